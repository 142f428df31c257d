"""Writing the reading options into a table, so that it stands alone."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves.errors import UsageError
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import with_column
from minmoves.settings.job import Reading
from minmoves_solvers.codec.columns import MISSING, plain, whole_numbers
from minmoves_solvers.codec.decoding import BOARD_COLUMNS, decode
from minmoves_solvers.puzzles.options import NamingError
from minmoves_solvers.puzzles.puzzle import Puzzle
from minmoves_solvers.puzzles.registry import puzzle_called


def with_flags(batch: pa.RecordBatch, reading: Reading) -> pa.RecordBatch:
    """Add what the flags say, wherever the columns are silent, so that the table stands alone."""
    rows, cols = reading.size or (None, None)
    puzzle = puzzle_named(reading.puzzle).name if reading.puzzle else None
    start = (MISSING, MISSING) if reading.start == "center" else reading.start or (None, None)
    values = (
        puzzle,
        rows,
        cols,
        *start,
        reading.symbols,
        reading.palette and ",".join(reading.palette),
    )
    if "puzzle" not in batch.schema.names and puzzle is None:  # only a table without rows
        batch = batch.append_column("puzzle", pa.nulls(len(batch), pa.string()))
    for name, value in zip(BOARD_COLUMNS[1:], values, strict=True):
        if value == MISSING:
            batch = _filled(batch, name, pa.nulls(len(batch), pa.int64()))
        elif value is not None:
            batch = _filled(batch, name, pa.repeat(value, len(batch)))
    return _with_centres(batch) if reading.start == "center" else batch


def _with_centres(batch: pa.RecordBatch) -> pa.RecordBatch:
    centres = np.full((2, len(batch)), MISSING)
    for group in decode(batch.drop_columns(["start_row", "start_col"]), checks_starts=False).groups:
        if group.puzzle.has_start:
            centres[:, group.positions] = np.array(group.shape)[:, None] // 2
    for name, centre in zip(("start_row", "start_col"), centres, strict=True):
        batch = _filled(batch, name, pa.array(centre, mask=centre == MISSING))
    return batch


def _filled(batch: pa.RecordBatch, name: str, values: pa.Array) -> pa.RecordBatch:
    """Fill a column in. Its type depends only on the input's, so all blocks of a table agree."""
    if name in batch.schema.names and not pa.types.is_null(batch[name].type):
        own = plain(batch[name])
        holds_numbers = pa.types.is_integer(own.type) or pa.types.is_floating(own.type)
        if pa.types.is_string(values.type) or not holds_numbers:
            own, values = as_text(own), as_text(values)
            is_silent = pc.equal(pc.utf8_trim_whitespace(own), "").fill_null(True)
        else:
            is_silent, values = pa.array(whole_numbers(own) == MISSING), values.cast(own.type)
        values = pc.if_else(is_silent, values, own)
    return with_column(batch, name, values)


def puzzle_named(name: str) -> Puzzle:
    try:
        return puzzle_called(name)
    except NamingError as error:
        raise UsageError(str(error)) from None
