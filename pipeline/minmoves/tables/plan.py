"""An input cut into parts that any process can read by itself.

Parquet is planned from its footers. Other formats say neither how many rows they have nor of what
types, so they are read once into a spool, and a part carries its share of that.
"""

import hashlib
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa

from minmoves.formats import batches
from minmoves.formats.batches import (
    BLOCK_BYTES,
    bytes_to_decode,
    conformed,
    in_blocks,
    merged_schema,
    without_rows,
)
from minmoves.formats.int96 import with_one_time_unit
from minmoves.formats.parquet import Footer, footer_of
from minmoves.formats.registry import format_of, read_table, with_partitions
from minmoves.settings.job import Reading
from minmoves.storage.packing import pack, unpack
from minmoves.storage.sources import Source
from minmoves.tables.flags import with_flags

# Checks a source's batch and gives it our column names. The number is its first row in the source.
Prepare = Callable[[pa.RecordBatch, Source, int], pa.RecordBatch]

_FOOTER_READERS = 16
_cursor = threading.local()


@dataclass(frozen=True)
class Slice:
    """Consecutive rows of some row groups, or of a spooled batch."""

    # Row groups of a file; or a batch: its size and offset in the spool, its bytes, or itself.
    origin: Source | tuple[int, int] | bytes | pa.RecordBatch
    first_in_source: int
    skip: int
    rows: int


@dataclass(frozen=True)
class Part:
    index: int
    first: int
    rows: int
    slices: tuple[Slice, ...]


@dataclass(frozen=True)
class PartReader:
    """All that a worker needs to read a part."""

    reading: Reading
    prepare: Prepare
    stored_schema: pa.Schema

    def blocks(self, part: Part) -> Iterator[pa.RecordBatch]:
        """Read a part as blocks. There is at least one, and seldom more."""
        own = (conformed(b, self.stored_schema) for s in part.slices for b in self._batches(s))
        for block in in_blocks(own) if part.rows else [without_rows(self.stored_schema)]:
            yield with_flags(block, self.reading)

    def _batches(self, piece: Slice) -> Iterator[pa.RecordBatch]:
        if isinstance(piece.origin, bytes):
            yield unpack(piece.origin).slice(piece.skip, piece.rows)
            return
        source = piece.origin
        assert isinstance(source, Source)
        # A row group can only be read from its beginning, so go on from the last slice of it.
        key, position, held, coming = vars(_cursor).pop("at", (None, 0, None, None))
        if key != source or position > piece.skip:
            position, held, coming = 0, None, read_table(source, self.reading)
        stop = piece.skip + piece.rows
        for batch in coming if held is None else chain([held], coming):
            begin, end = max(piece.skip - position, 0), min(stop - position, len(batch))
            if begin < end:
                first = piece.first_in_source + position + begin
                yield self.prepare(batch.slice(begin, end - begin), source, first)
            if position + len(batch) >= stop:
                _cursor.at = (source, position, batch, coming)
                break
            position += len(batch)
        else:
            raise source.error("it has fewer rows than its footer says")
        source.require_unchanged()


class Spool:
    """A nameless file for the batches of input that is not Parquet. It is made when needed."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None

    def add(self, data: pa.Buffer) -> tuple[int, int]:
        """Keep these bytes, and give their size and offset."""
        self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        offset = self._file.tell()
        self._file.write(data)
        self._file.flush()
        return len(data), offset

    def read(self, size: int, offset: int) -> bytes:
        assert self._file is not None
        return os.pread(self._file.fileno(), size, offset)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()


@dataclass(frozen=True)
class Plan:
    reader: PartReader
    parts: list[Part]
    spool: Spool
    fingerprint: str  # changes whenever the input may have: of sizes, times, footers and the spool

    @property
    def rows(self) -> int:
        return self.parts[-1].first + self.parts[-1].rows

    @property
    def schema(self) -> pa.Schema:
        return with_flags(without_rows(self.reader.stored_schema), self.reader.reading).schema

    def packed(self, part: Part) -> Part:
        """Give the part in a form that another process can read."""

        def portable(piece: Slice) -> Slice:
            if isinstance(piece.origin, pa.RecordBatch):  # a pickled slice carries its whole parent
                return replace(piece, origin=pack(piece.origin, compression=None).to_pybytes())
            if isinstance(piece.origin, tuple):
                return replace(piece, origin=self.spool.read(*piece.origin))
            return piece

        return replace(part, slices=tuple(map(portable, part.slices)))

    def blocks(self) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Read the whole table, each block with the number of its first row."""
        for part in self.parts:
            yield from numbered(self.reader.blocks(self.packed(part)), part.first)


def numbered(blocks: Iterable[pa.RecordBatch], first: int) -> Iterator[tuple[int, pa.RecordBatch]]:
    for block in blocks:
        yield first, block
        first += len(block)


@contextmanager
def planned(
    sources: Sequence[Source],
    reading: Reading,
    prepare: Prepare,
    folder: Path | None = None,
    least_parts: int = 1,
) -> Iterator[Plan]:
    def surveyed(source: Source) -> tuple[Source, Footer | None]:
        if source.copy is not None or format_of(source, reading) != "parquet":
            return source, None
        return footer_of(source)

    with ThreadPoolExecutor(_FOOTER_READERS) as readers:
        surveys = list(readers.map(surveyed, with_one_time_unit(sources)))
    with closing(Spool(folder)) as spool:
        schema, digest = pa.schema([]), hashlib.sha256()
        extents: list[tuple[Slice, int]] = []  # each with the rows that would fill a block
        for source, footer in surveys:
            first = 0
            digest.update(repr(sorted(source.partitions.items())).encode())
            if footer is not None:
                digest.update(footer.digest + repr(source.stamp).encode())
                head = with_partitions(without_rows(footer.schema), source)
                schema = merged_schema(schema, prepare(head, source, footer.rows).schema)
                for group, (rows, filling) in enumerate(footer.groups):
                    own = replace(source, groups=range(group, group + 1))
                    extents.append((Slice(own, first, 0, rows), filling))
                    first += rows
                continue
            source = source.stamped()
            for batch in read_table(source, reading):
                batch = prepare(batch, source, first)
                schema, origin = merged_schema(schema, batch.schema), batch
                if not source.in_memory:
                    digest.update(data := pack(batch))
                    origin = spool.add(data)
                size = batch.nbytes + int(bytes_to_decode(batch).sum())
                filling = max(1, len(batch) * BLOCK_BYTES // max(size, 1))
                extents.append((Slice(origin, first, 0, len(batch)), filling))
                first += len(batch)
            source.require_unchanged()
        parts = list(_parts_of(extents, least_parts)) or [Part(0, 0, 0, ())]
        try:
            yield Plan(PartReader(reading, prepare, schema), parts, spool, digest.hexdigest())
        finally:
            vars(_cursor).clear()


def _parts_of(extents: list[tuple[Slice, int]], least_parts: int) -> Iterator[Part]:
    """Small extents are joined, and large ones cut evenly."""
    total = sum(extent.rows for extent, _ in extents)
    most_rows = min(batches.BLOCK_ROWS, max(1, -(-total // least_parts)))
    held: list[Slice] = []
    index, first, rows, fullness = 0, 0, 0, 0.0
    for extent, filling in extents:
        fitting = min(most_rows, filling)
        cuts = -(-extent.rows // fitting)
        for cut in range(cuts):
            begin, end = (extent.rows * at // cuts for at in (cut, cut + 1))
            if held and fullness + (end - begin) / fitting > 1.0001:
                yield Part(index, first, rows, tuple(held))
                held, index, first, rows, fullness = [], index + 1, first + rows, 0, 0.0
            held.append(replace(extent, skip=begin, rows=end - begin))
            rows, fullness = rows + end - begin, fullness + (end - begin) / fitting
    if held:
        yield Part(index, first, rows, tuple(held))
