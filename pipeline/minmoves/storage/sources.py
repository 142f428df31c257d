"""One input file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa

from minmoves.errors import InputError, explaining
from minmoves.settings.job import PathName
from minmoves.storage.datasets import PartFile, Partitioned
from minmoves.storage.places import Place, open_place, stamp_of

UNFINISHED_SUFFIX = ".unfinished"
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
PARQUET_MAGIC = b"PAR1"
_COMPRESSED_BYTES_A_READ = 4 << 20


@dataclass(frozen=True, eq=False)
class InMemory:
    """A table that a Python program hands us in place of a file."""

    name: str  # for messages
    table: pa.Table

    def __str__(self) -> str:
        return self.name


Input = PathName | InMemory


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    path: Place
    partitions: dict[str, str | None] = field(default_factory=dict)
    copy: IO[bytes] | None = None  # of a stream that can be read only once
    time_unit: str | None = None  # for Parquet's INT96 timestamps; None to go by its own values
    groups: range | None = None  # Parquet's row groups, if not all
    stamp: tuple[int, int] | None = None  # as it was when the input was planned
    footer_digest: bytes | None = None  # Parquet's, likewise
    rows: int | None = None  # by its dataset's manifest
    listed: PartFile | None = None  # what that manifest says of this file
    partitioned: Partitioned | None = None  # the path is then the dataset's
    in_memory: InMemory | None = None  # the path then means nothing

    @property
    def suffix(self) -> str:
        path = Path(self.path.name)
        return (path.with_suffix("") if path.suffix in _COMPRESSIONS else path).suffix.lower()

    def stamped(self) -> "Source":
        if self.copy is not None or self.partitioned or self.in_memory:
            return self
        with explaining(InputError, f"cannot read {self.name}"):
            return replace(self, stamp=stamp_of(self.path))

    def require_unchanged(self) -> None:
        if self.stamp is not None and self.stamped().stamp != self.stamp:
            raise self.error("the input changed while it was being read")

    @contextmanager
    def open(self) -> Iterator[pa.NativeFile]:
        """Open the content at its beginning, decompressed."""
        with explaining(InputError, f"cannot read {self.name}"):
            if self.copy is not None:
                self.copy.seek(0)
                yield pa.PythonFile(_KeptOpen(self.copy), mode="r")
                return
            with open_place(self.path) as file:
                compression = _COMPRESSIONS.get(self.path.suffix)
                # In `x.parquet.gz`, the suffix usually names the codec inside.
                is_packed = compression and file.read(len(PARQUET_MAGIC)) != PARQUET_MAGIC
                file.seek(0)
                if not is_packed:
                    yield file
                    return
                # Arrow would ask a bucket for 64 kB at a time.
                buffered = pa.BufferedInputStream(file, _COMPRESSED_BYTES_A_READ)
                yield pa.CompressedInputStream(buffered, compression)

    def whole(self, most_bytes: int) -> bytes:
        """For a format that cannot be read a piece at a time."""
        too_large = self.error(
            f"it is over {most_bytes >> 20:,} MB; split it, or save it as Parquet"
        )
        if self.stored_size() > most_bytes:
            raise too_large
        with self.open() as file:
            content = b"".join(
                islice(iter(lambda: file.read(1 << 20), b""), (most_bytes >> 20) + 1)
            )
        if len(content) > most_bytes:
            raise too_large
        return content

    def stored_size(self) -> int:
        """Give the file's size without reading it. If it is compressed, its content is larger."""
        if self.copy is not None:
            return self.copy.seek(0, io.SEEK_END)
        with explaining(InputError, f"cannot read {self.name}"):
            return stamp_of(self.path)[0]

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{'' if line is None else f', line {line}'}: {cause}")


class _KeptOpen(io.FileIO):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file.fileno(), closefd=False)
        self.seek(0)
