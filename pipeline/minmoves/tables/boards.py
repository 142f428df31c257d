"""The input table: its columns under their fixed names, with the flags written into it."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from minmoves.errors import InputError, UsageError
from minmoves.formats.as_text import as_text
from minmoves.formats.column_names import find_column, no_column, unused_name
from minmoves.formats.nested import with_nested_column
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source
from minmoves.tables.flags import puzzle_named
from minmoves.tables.plan import Plan, planned
from minmoves_solvers.codec.columns import (
    distinct_text,
    is_list,
    is_number,
    is_text,
    plain,
    plain_type,
)
from minmoves_solvers.codec.decoding import BOARD_COLUMNS, WIRING_COLUMN
from minmoves_solvers.codec.notation import goal_warning, symbols_problem, without_giants
from minmoves_solvers.codec.pieces import ANSWER_COLUMNS, LABEL_SCHEMA, RESULT_SCHEMA, RUN_FIGURES
from minmoves_solvers.puzzles.puzzle import MoveKind
from minmoves_solvers.puzzles.registry import find_puzzle

log = logging.getLogger(__name__)


def check_reading(reading: Reading) -> None:
    if reading.puzzle is None:
        return
    puzzle = puzzle_named(reading.puzzle)
    if reading.symbols and (problem := symbols_problem(puzzle, reading.symbols)):
        raise UsageError(problem)
    if warning := goal_warning(reading.puzzle, reading.symbols or ""):
        log.warning(warning)
    # Where any area may be played, a start is ignored, so that one file serves both games.
    if reading.start is not None and puzzle.move_kind in (MoveKind.CELL, MoveKind.BUTTON):
        raise UsageError(f"{puzzle.name} has no start cell")
    if reading.palette and len(reading.palette) > puzzle.states:
        raise UsageError(f"{puzzle.name} has {puzzle.states} values, but --palette has more words")


def planned_boards(
    sources: Sequence[Source], reading: Reading, folder: Path | None = None, least_parts: int = 1
) -> AbstractContextManager[Plan]:
    check_reading(reading)
    return planned(sources, reading, partial(_prepared, reading), folder, least_parts)


def _prepared(
    reading: Reading, batch: pa.RecordBatch, source: Source, first: int
) -> pa.RecordBatch:
    return checked(batch, reading, source.name, first)


def checked(batch: pa.RecordBatch, reading: Reading, where: str, first_row: int) -> pa.RecordBatch:
    """A batch with our columns' names spelled our way, once they are known to be usable."""
    try:
        batch = with_nested_column(batch, reading.board_column, is_required=first_row == 0)
        names = _fixed_names(tuple(batch.schema.names), reading.board_column)
        if names != batch.schema.names:
            fields = map(pa.Field.with_name, batch.schema, names)
            batch = pa.record_batch(batch.columns, schema=pa.schema(fields))
        _check_board_type(plain_type(batch["board"].type))
        _check_shape_is_known(batch, reading)
        if "puzzle" in batch.schema.names:
            _warn_of_goals(batch, reading)
            _check_puzzle_column(batch["puzzle"], reading.puzzle, first_row)
        elif reading.puzzle is None and (len(batch) or first_row):
            raise InputError("it does not say which puzzle it holds; name one with --puzzle")
        for name in set(BOARD_COLUMNS[1:]).intersection(batch.schema.names):
            if pa.types.is_nested(batch[name].type) and name != "palette":
                raise InputError(f"the column {name!r} holds {batch[name].type}, not single values")
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return batch


def for_workers(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Only the columns that say what a board is."""
    columns = {
        name: plain(batch[name])
        for name in (*BOARD_COLUMNS, WIRING_COLUMN)
        if name in batch.schema.names
    }
    return pa.record_batch(columns | {"board": without_giants(columns["board"])})


def has_results(names: Sequence[str]) -> bool:
    """Say whether this is a result table. It has all of the figures of its run, or none."""
    figures = set(RUN_FIGURES).intersection(names)
    return set(ANSWER_COLUMNS) <= set(names) and len(figures) in (0, len(RUN_FIGURES))


@lru_cache(maxsize=8)
def _fixed_names(names: tuple[str, ...], board_column: str) -> list[str]:
    board = find_column(names, board_column)
    if board is None:
        raise InputError(f"{no_column(names, board_column)}. --board-column names another")
    others = [name for name in names if name != board]
    renamed = {"board": unused_name("board", names), board: "board"}
    results = {found: n for n in RESULT_SCHEMA.names if (found := find_column(others, n))}
    if has_results(list(results.values())):
        renamed |= results
        later = others[others.index(find_column(others, "message") or "") :]
        renamed |= {
            found: n
            for n in LABEL_SCHEMA.names
            if n not in names and (found := find_column(later, n))
        }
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


def _check_shape_is_known(batch: pa.RecordBatch, reading: Reading) -> None:
    """Other libraries' tensors are flat lists too, with their shape in a form of their own."""
    field = batch.schema.field("board")
    stored = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
    name, kind = getattr(field.type, "extension_name", stored), plain_type(field.type)
    is_flat = is_list(kind) and not is_list(kind.value_type)
    has_size = reading.size or {"rows", "cols"} & set(batch.schema.names)
    if "tensor" in name and name != "arrow.fixed_shape_tensor" and is_flat and not has_size:
        raise InputError(f"the board column is a {name}, whose shape is not read; give --size")


def _warn_of_goals(batch: pa.RecordBatch, reading: Reading) -> None:
    has_symbols = "symbols" in batch.schema.names
    if pa.types.is_nested(batch["puzzle"].type) or not (has_symbols or reading.symbols):
        return
    names, name_of = distinct_text(batch["puzzle"])
    for code, name in enumerate(names):
        if "goal" in name.lower():
            own = (
                as_text(batch["symbols"]).filter(pa.array(name_of == code)) if has_symbols else None
            )
            for symbols in [""] if own is None else distinct_text(own)[0]:
                if warning := goal_warning(name, symbols or reading.symbols or ""):
                    log.warning(warning)


def _check_puzzle_column(column: pa.Array, flag: str | None, first_row: int) -> None:
    if flag is None or pa.types.is_nested(column.type):
        return
    names, name_of = distinct_text(column)
    for code, name in enumerate(names):
        if name and find_puzzle(name) != find_puzzle(flag):
            row = first_row + int(np.argmax(name_of == code))
            raise InputError(f"row {row} (from 0) is {name[:40]!r}, but --puzzle says {flag!r}")
