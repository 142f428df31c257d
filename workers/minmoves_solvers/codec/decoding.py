"""The input table's columns as validated boards, grouped by puzzle and shape."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from minmoves_solvers import MAX_SIDE
from minmoves_solvers.codec import notation
from minmoves_solvers.codec.columns import (
    MISSING,
    distinct_text,
    group_positions,
    is_list,
    plain,
    to_mask,
    whole_numbers,
)
from minmoves_solvers.codec.group import Group
from minmoves_solvers.codec.notation import FLAT_OR_ONE_ROW, MAX_BOARD_BYTES, Fault, Scan
from minmoves_solvers.codec.palettes import with_words_as_symbols
from minmoves_solvers.codec.refusals import Refusals
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.options import HOLE, NamingError
from minmoves_solvers.puzzles.puzzle import Puzzle
from minmoves_solvers.puzzles.registry import puzzle_called

NUMBER_COLUMNS = ("rows", "cols", "start_row", "start_col")
BOARD_COLUMNS = ("board", "puzzle", *NUMBER_COLUMNS, "symbols", "palette")
WIRING_COLUMN = "buttons"


@dataclass
class Decoded:
    groups: list[Group] = field(default_factory=list)
    problems: dict[int, str] = field(default_factory=dict)  # by position: why it is not a board
    checks_starts: bool = True


def decode(table: pa.RecordBatch, *, checks_starts: bool = True) -> Decoded:
    """Needs the columns `board` and `puzzle`, and heeds the rest of BOARD_COLUMNS."""
    decoded = Decoded(checks_starts=checks_starts)
    table, misspelled = with_words_as_symbols(table)
    names, name_of = distinct_text(table["puzzle"])
    alphabets, alphabet_of = [""], np.zeros(len(table), np.int32)
    if "symbols" in table.schema.names:
        alphabets, alphabet_of = distinct_text(table["symbols"])
    used = [name for name in ("board", "palette", *NUMBER_COLUMNS) if name in table.schema.names]
    columns = pa.record_batch({name: plain(table[name]) for name in used})
    for positions in group_positions(name_of.astype(np.int64) * len(alphabets) + alphabet_of):
        name, symbols = names[name_of[positions[0]]], alphabets[alphabet_of[positions[0]]]
        try:
            puzzle = puzzle_called(name)
            problem = notation.symbols_problem(puzzle, symbols)
        except NamingError as error:
            problem = str(error)
        if problem:
            decoded.problems.update(dict.fromkeys(positions.tolist(), problem))
            continue
        for game, own in _by_wiring(puzzle, table, positions):
            part = columns if len(own) == len(table) else columns.take(own)
            _Part(part, own, game, symbols, decoded).decode()
    decoded.problems |= misspelled
    return decoded


def _by_wiring(
    puzzle: Puzzle, table: pa.RecordBatch, positions: NDArray[np.intp]
) -> Iterator[tuple[Puzzle, NDArray[np.intp]]]:
    if not puzzle.has_wiring or WIRING_COLUMN not in table.schema.names:
        yield puzzle.wired([]), positions
        return
    column = plain(table[WIRING_COLUMN]).take(positions)
    if is_list(column.type):
        column = pa.array(map(partial(json.dumps, default=str), column.to_pylist()), pa.string())
    texts, text_of = distinct_text(column)
    for members in group_positions(text_of):
        yield puzzle.wired(_buttons_in(texts[text_of[members[0]]])), positions[members]


def _buttons_in(text: str) -> list[list[int]]:
    """Empty if these are no lists of whole numbers."""
    with suppress(ValueError, TypeError, OverflowError, RecursionError):
        buttons = json.loads(text.replace("(", "[").replace(",)", "]").replace(")", "]"))
        if all(
            isinstance(cells, list) and all(cell == int(cell) for cell in cells)
            for cells in buttons
        ):
            return [list(map(int, cells)) for cells in buttons]
    return []


@dataclass
class _Part:
    """Rows that share a puzzle and its symbols."""

    table: pa.RecordBatch
    positions: NDArray[np.intp]
    puzzle: Puzzle
    symbols: str
    decoded: Decoded

    def decode(self) -> None:
        boards = self.table["board"]
        if pa.types.is_null(boards.type):
            boards = boards.cast(pa.string())
        scan = notation.scan_boards(boards, self.puzzle, self.symbols)
        bracketed = np.zeros(len(boards), bool)
        if not is_list(boards.type) and (scan.fault.array == Fault.SYMBOL).any():
            bracketed = to_mask(pc.match_substring_regex(boards, notation.BRACKETED))
            bracketed &= scan.fault.array == Fault.SYMBOL
        self._gather(scan, ~bracketed)
        if bracketed.any():
            rest = self.table.filter(pa.array(bracketed))
            part = _Part(rest, self.positions[bracketed], self.puzzle, self.symbols, self.decoded)
            scan = notation.scan_bracketed(rest["board"], self.puzzle, self.symbols)
            part._gather(scan, np.ones(len(rest), bool))

    def _numbers(self, name: str) -> NDArray[np.int64]:
        if name in self.table.schema.names and (self.puzzle.has_start or "start" not in name):
            return whole_numbers(self.table[name])
        return np.full(len(self.table), MISSING)

    def _gather(self, scan: Scan, wanted: NDArray[np.bool_]) -> None:
        given = {name: self._numbers(name) for name in NUMBER_COLUMNS}
        given_rows, given_cols, start_row, start_col = given.values()
        count, found_rows = scan.cell_count.array, scan.rows.array
        rows = _rows_of(count, found_rows, given_rows, given_cols)
        if self.puzzle.has_wiring:  # its shape means nothing, so a flat board may be one row
            rows = np.where((rows == 0) | ((found_rows <= 0) & (rows > MAX_SIDE)), 1, rows)
        cols = count // np.maximum(rows, 1)
        fits = (rows * cols == count) & (count > 0) & (scan.fault.array == Fault.NONE)
        fits &= (given_rows == MISSING) | (given_rows == rows)
        fits &= (given_cols == MISSING) | (given_cols == cols)
        valid = (
            fits
            & (rows <= MAX_SIDE)
            & (cols <= np.where(rows == 1, self.puzzle.longest_row, MAX_SIDE))
        )
        starts = np.zeros(len(count), np.int16)
        if self.puzzle.has_start:
            inside = (start_row >= 0) & (start_row < rows) & (start_col >= 0) & (start_col < cols)
            valid &= inside | ((start_row == MISSING) & (start_col == MISSING))
            starts[:] = np.where(inside, start_row * cols + start_col, 0)
        refusals = Refusals(self.table, scan, self.puzzle, self.symbols)
        for index in np.flatnonzero(wanted & ~valid).tolist():
            shape = (int(rows[index]), int(cols[index])) if fits[index] else None
            numbers = {name: int(column[index]) for name, column in given.items()}
            reason = refusals.reason(index, shape, numbers)
            self.decoded.problems[int(self.positions[index])] = reason
        chosen = np.flatnonzero(wanted & valid)
        for members in group_positions((cols * (MAX_SIDE + 1) + rows)[chosen]):
            indices = chosen[members]
            cells = _cells_of(scan, indices, int(rows[indices[0]]), int(cols[indices[0]]))
            self._admit(Group(self.puzzle, self.positions[indices], cells, starts[indices]))

    def _admit(self, group: Group) -> None:
        if misfit := self.puzzle.misfit(*group.shape):
            self.decoded.problems.update(dict.fromkeys(group.positions.tolist(), misfit))
            return
        if not (self.puzzle.holes and self.decoded.checks_starts):
            self.decoded.groups.append(group)
            return
        flat = group.cells.reshape(len(group.cells), -1)
        is_off = (flat[np.arange(len(flat)), group.starts] == HOLE) & self.puzzle.has_start
        self.decoded.problems.update(
            dict.fromkeys(group.positions[is_off].tolist(), "it starts on a hole")
        )
        group = group.subset(~is_off)
        for puzzle, members in self.puzzle.by_layout(group.cells) if len(group.cells) else ():
            self.decoded.groups.append(replace(group.subset(members), puzzle=puzzle))


def _cells_of(scan: Scan, indices: NDArray[np.intp], rows: int, cols: int) -> Cells:
    if len(indices) == scan.cell_count.size:  # all of one shape, so nothing need be copied
        return scan.cells.array[: len(indices) * rows * cols].reshape(-1, rows, cols)
    windows = sliding_window_view(scan.cells.array, rows * cols)
    return np.asarray(windows[scan.first_cell.array[indices]]).reshape(-1, rows, cols)


def _rows_of(
    count: NDArray[np.int32],
    found: NDArray[np.int32],
    given_rows: NDArray[np.int64],
    given_cols: NDArray[np.int64],
) -> NDArray[np.int32]:
    """Give the rows that separators mark, or else that the columns give, or else a square's."""
    if (found > 0).all():
        return found
    side = np.rint(np.sqrt(count)).astype(np.int32)
    is_square = side * side == count
    # After a closing line break, a square number of cells could be one row or a flat board.
    one_row = (found == FLAT_OR_ONE_ROW) & (~is_square | (count == 1))
    flat = np.where(one_row, 1, side * (is_square & (found != FLAT_OR_ONE_ROW)))
    flat = np.where(given_cols > 0, count // np.maximum(given_cols, 1), flat)
    flat = np.where(given_rows > 0, np.minimum(given_rows, MAX_BOARD_BYTES), flat)
    return np.where(found > 0, found, flat).astype(np.int32)
