"""The limit on one cell of a binary table."""

from typing import NamedTuple

import pyarrow as pa

from minmoves.errors import InputError
from minmoves.storage.sources import Source
from minmoves_solvers.codec.columns import plain

MAX_CELL_BYTES = 32_000_000
TOO_LARGE = f"has a cell of over {MAX_CELL_BYTES // 10**6} MB"


class GiantCell(NamedTuple):
    row: int  # in its batch
    column: str

    def refusal(self, source: Source, first_row: int) -> InputError:
        return source.error(f"row {first_row + self.row} (from 0) of {self.column!r} {TOO_LARGE}")


def giant_cell(batch: pa.RecordBatch) -> GiantCell | None:
    if batch.get_total_buffer_size() > MAX_CELL_BYTES:
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            if column.nbytes > MAX_CELL_BYTES and (row := _giant_in(plain(column))) is not None:
                return GiantCell(row, name)
    return None


def _giant_in(column: pa.Array) -> int | None:
    if column.nbytes <= MAX_CELL_BYTES:
        return None
    half = len(column) // 2
    if half == 0:
        return 0
    if (row := _giant_in(column[:half])) is not None:
        return row
    return None if (row := _giant_in(column[half:])) is None else half + row
