"""The input table: its columns under their fixed names, with the flags written into it."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves.errors import InputError, UsageError
from minmoves.formats.catalog import read_table
from minmoves.formats.int96 import with_one_time_unit
from minmoves.formats.sources import Source
from minmoves.formats.tables import as_text, find_column, no_column, with_column
from minmoves.job import Reading
from minmoves_solvers.boards import BOARD_COLUMNS, decode
from minmoves_solvers.columns import (
    MISSING,
    distinct_text,
    is_list,
    is_number,
    is_text,
    plain,
    plain_type,
    whole_numbers,
)
from minmoves_solvers.notation import symbols_problem, without_giants
from minmoves_solvers.puzzle import Puzzle, find_puzzle
from minmoves_solvers.refusals import unknown_puzzle
from minmoves_solvers.results import RESULT_SCHEMA

log = logging.getLogger(__name__)


def puzzle_named(name: str) -> Puzzle:
    puzzle = find_puzzle(name)
    if puzzle is None:
        raise UsageError(unknown_puzzle(name))
    return puzzle


def check_reading(reading: Reading) -> None:
    if reading.puzzle is None:
        return
    puzzle = puzzle_named(reading.puzzle)
    if reading.symbols and (problem := symbols_problem(puzzle, reading.symbols)):
        raise UsageError(problem)
    if reading.start is not None and not puzzle.floods:
        raise UsageError(f"{puzzle.name} has no start cell")


def read_boards(sources: Sequence[Source], reading: Reading) -> Iterator[pa.RecordBatch]:
    check_reading(reading)
    for source in with_one_time_unit(sources):
        first_row = 0
        for batch in read_table(source, reading):
            yield checked(batch, reading, source.name, first_row)
            first_row += len(batch)


def checked(batch: pa.RecordBatch, reading: Reading, where: str, first_row: int) -> pa.RecordBatch:
    """A batch with our columns' names spelled our way, once they are known to be usable."""
    try:
        names = _fixed_names(batch.schema.names, reading.board_column)
        if names != batch.schema.names:
            fields = map(pa.Field.with_name, batch.schema, names)
            batch = pa.record_batch(batch.columns, schema=pa.schema(fields))
        _check_board_type(plain_type(batch["board"].type))
        if "puzzle" in batch.schema.names:
            _check_puzzle_column(batch["puzzle"], reading.puzzle, first_row)
        elif reading.puzzle is None and len(batch):
            raise InputError("it does not say which puzzle it holds; name one with --puzzle")
        for name in set(BOARD_COLUMNS[1:]).intersection(batch.schema.names):
            if pa.types.is_nested(batch[name].type):
                raise InputError(f"the column {name!r} holds {batch[name].type}, not single values")
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return batch


def with_flags(batch: pa.RecordBatch, reading: Reading) -> pa.RecordBatch:
    """Add what the flags say, wherever the columns are silent, so that the table stands alone."""
    rows, cols = reading.size or (None, None)
    puzzle = puzzle_named(reading.puzzle).name if reading.puzzle else None
    start = (MISSING, MISSING) if reading.start == "center" else reading.start or (None, None)
    values = (puzzle, rows, cols, *start, reading.symbols)
    if "puzzle" not in batch.schema.names and puzzle is None:  # only a table without rows
        batch = batch.append_column("puzzle", pa.nulls(len(batch), pa.string()))
    for name, value in zip(BOARD_COLUMNS[1:], values, strict=True):
        if value == MISSING:
            batch = _filled(batch, name, pa.nulls(len(batch), pa.int64()))
        elif value is not None:
            batch = _filled(batch, name, pa.repeat(value, len(batch)))
    return _with_centres(batch) if reading.start == "center" else batch


def for_workers(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Only the columns that say what a board is."""
    columns = {name: plain(batch[name]) for name in BOARD_COLUMNS if name in batch.schema.names}
    return pa.record_batch(columns | {"board": without_giants(columns["board"])})


def has_results(names: Sequence[str]) -> bool:
    return set(RESULT_SCHEMA.names) <= set(names)


def carried_names(names: Sequence[str]) -> dict[str, str]:
    """The input's columns that go on into the result, and what each is called there."""
    ours = set(RESULT_SCHEMA.names)
    if has_results(names):
        return {name: name for name in names if name not in ours}
    carried = {name: _unused(name, names) if name in ours else name for name in names}
    for name, new_name in carried.items():
        if new_name != name:
            log.warning("the input's column %r is kept as %r", name, new_name)
    return carried


def _unused(name: str, names: Sequence[str]) -> str:
    return _unused(f"input_{name}", names) if name in names else name


def _fixed_names(names: list[str], board_column: str) -> list[str]:
    board = find_column(names, board_column)
    if board is None:
        raise InputError(f"{no_column(names, board_column)}. --board-column names another")
    others = [name for name in names if name != board]
    renamed = {"board": _unused("board", names), board: "board"}
    results = {find_column(others, name): name for name in RESULT_SCHEMA.names}
    for found, name in ({} if None in results else results).items():
        renamed[str(found)] = name
    for name in BOARD_COLUMNS[1:]:
        renamed[find_column(others, name) or ""] = name
    renamed.pop("", None)
    return [renamed.get(name, name) for name in names]


def _check_board_type(kind: pa.DataType) -> None:
    cell, depth = kind, 0
    while is_list(cell):
        cell, depth = cell.value_type, depth + 1
    if depth == 0 and is_number(cell):
        raise InputError(
            f"the board column holds numbers ({kind}), which lose leading zeros and digits; save "
            "the boards as text"
        )
    is_listed_value = depth > 0 and (is_number(cell) or cell == pa.bool_())
    if depth > 2 or not (is_listed_value or is_text(cell) or pa.types.is_null(cell)):
        raise InputError(f"the board column holds {kind}, not text or lists of whole numbers")


def _check_puzzle_column(column: pa.Array, flag: str | None, first_row: int) -> None:
    if flag is None or pa.types.is_nested(column.type):
        return
    names, name_of = distinct_text(column)
    for code, name in enumerate(names):
        if name and find_puzzle(name) != find_puzzle(flag):
            row = first_row + int(np.argmax(name_of == code))
            raise InputError(f"row {row} (from 0) is {name[:40]!r}, but --puzzle says {flag!r}")


def _with_centres(batch: pa.RecordBatch) -> pa.RecordBatch:
    centres = np.full((2, len(batch)), MISSING)
    for group in decode(batch.drop_columns(["start_row", "start_col"])).groups:
        if group.puzzle.floods:
            centres[:, group.positions] = np.array(group.shape)[:, None] // 2
    for name, centre in zip(("start_row", "start_col"), centres, strict=True):
        batch = _filled(batch, name, pa.array(centre, mask=centre == MISSING))
    return batch


def _filled(batch: pa.RecordBatch, name: str, values: pa.Array) -> pa.RecordBatch:
    """The column's type depends only on the input's type, so all blocks of a table agree."""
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
