"""A private copy of the input, made before any solving.

So every reading error comes up at once and not hours later, the rows are counted, their columns
have one type throughout, and an input that changes in mid-run does no harm.
"""

import struct
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa

from minmoves.formats.batches import conformed, in_blocks, merged_schema, without_rows
from minmoves.settings.job import Reading
from minmoves.storage.packing import pack, unpack
from minmoves.tables.flags import with_flags

_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class Spool:
    file: IO[bytes]
    stored_schema: pa.Schema
    reading: Reading
    rows: int

    @property
    def schema(self) -> pa.Schema:
        return with_flags(without_rows(self.stored_schema), self.reading).schema

    def blocks(self) -> Iterator[tuple[int, pa.RecordBatch]]:
        """The table from its beginning, each block with the number of its first row."""
        first = 0
        for block in in_blocks(self._batches()):
            yield first, with_flags(block, self.reading)
            first += len(block)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        self.file.seek(0)
        while header := self.file.read(_LENGTH.size):
            batch = unpack(self.file.read(*_LENGTH.unpack(header)))
            yield conformed(batch, self.stored_schema)


@contextmanager
def spooled(batches: Iterable[pa.RecordBatch], reading: Reading, folder: Path) -> Iterator[Spool]:
    with tempfile.TemporaryFile(dir=folder) as file:
        schema, rows = pa.schema([]), 0
        for batch in batches:
            schema, rows = merged_schema(schema, batch.schema), rows + len(batch)
            data = pack(batch)
            file.write(_LENGTH.pack(len(data)))
            file.write(data)
        yield Spool(file, schema, reading, rows)
