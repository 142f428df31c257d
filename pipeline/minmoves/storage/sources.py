"""From the paths that a user names to the files behind them."""

import hashlib
import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import pyarrow as pa

from minmoves.errors import InputError, explaining
from minmoves.settings.values import STANDARD_STREAM

UNFINISHED_SUFFIX = ".unfinished"
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
# How the names begin of what systems, and tools such as Spark, leave among the data.
_CLUTTER = (
    *(".", "__MACOSX", "Thumbs.db", "desktop.ini"),
    *("_SUCCESS", "_metadata", "_common_metadata", "_started", "_committed", "_temporary"),
)
_HIVE_NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL")


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    path: Path
    partitions: dict[str, str | None] = field(default_factory=dict)
    copy: IO[bytes] | None = None  # of a stream that can be read only once
    time_unit: str | None = None  # for Parquet's INT96 timestamps; None to go by its own values

    @property
    def suffix(self) -> str:
        path = self.path.with_suffix("") if self.path.suffix in _COMPRESSIONS else self.path
        return path.suffix.lower()

    @contextmanager
    def open(self) -> Iterator[pa.NativeFile]:
        """The content from its beginning, decompressed."""
        with explaining(InputError, f"cannot read {self.name}"):
            if self.copy is not None:
                self.copy.seek(0)
                yield pa.PythonFile(_KeptOpen(self.copy), mode="r")
                return
            self.path.open("rb").close()  # for the system's own wording of what is wrong
            with pa.OSFile(os.fsencode(self.path)) as file:
                compression = _COMPRESSIONS.get(self.path.suffix)
                yield pa.CompressedInputStream(file, compression) if compression else file

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{'' if line is None else f', line {line}'}: {cause}")


class _KeptOpen(io.FileIO):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file.fileno(), closefd=False)
        self.seek(0)


@contextmanager
def open_sources(paths: Sequence[Path]) -> Iterator[list[Source]]:
    with ExitStack() as copies:
        sources = []
        for path in paths:
            name = "standard input" if path == STANDARD_STREAM else str(path)
            with explaining(InputError, f"cannot read {name}"):
                if path != STANDARD_STREAM and path.is_dir():
                    sources += _files_in(path)
                elif path != STANDARD_STREAM and path.is_file():
                    sources.append(Source(name, path))
                else:
                    copy = copies.enter_context(tempfile.TemporaryFile())
                    _copy_stream(path, copy)
                    sources.append(Source(name, path, copy=copy))
        yield sources


def content_digest(sources: Sequence[Source]) -> str:
    digest = hashlib.sha256()
    for source in sources:
        content = hashlib.sha256()
        with source.open() as file:
            while chunk := file.read(1 << 20):
                content.update(chunk)
        digest.update(content.digest() + repr(sorted(source.partitions.items())).encode())
    return digest.hexdigest()


def _copy_stream(path: Path, copy: IO[bytes]) -> None:
    with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else path.open("rb") as stream:
        shutil.copyfileobj(stream, copy)
    copy.flush()


def _files_in(folder: Path) -> list[Source]:
    def fail(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    paths = []
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        folders[:] = [name for name in folders if not _is_clutter(name)]
        paths += [Path(parent, name) for name in files if not _is_clutter(name)]
    if not paths:
        raise InputError(f"{folder}: the folder holds no files")
    paths.sort(key=_in_natural_order)
    return [Source(str(path), path, _partitions_of(path.relative_to(folder))) for path in paths]


def _is_clutter(name: str) -> bool:
    return name.startswith(_CLUTTER) or name.endswith(UNFINISHED_SUFFIX)


def _in_natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], str(path)


def _partitions_of(relative: Path) -> dict[str, str | None]:
    pairs = (part.split("=", 1) for part in relative.parent.parts if "=" in part)
    return {unquote(key): None if value in _HIVE_NULLS else unquote(value) for key, value in pairs}
