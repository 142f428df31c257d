"""The input table's columns as validated boards, grouped by puzzle and shape."""

from dataclasses import dataclass, field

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
from minmoves_solvers.codec.refusals import Refusals, unknown_puzzle
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.puzzle import Puzzle
from minmoves_solvers.puzzles.registry import find_puzzle

NUMBER_COLUMNS = ("rows", "cols", "start_row", "start_col")
BOARD_COLUMNS = ("board", "puzzle", *NUMBER_COLUMNS, "symbols")


@dataclass
class Decoded:
    groups: list[Group] = field(default_factory=list)
    problems: dict[int, str] = field(default_factory=dict)  # by position: why it is not a board


def decode(table: pa.RecordBatch) -> Decoded:
    """Needs the columns `board` and `puzzle`, and heeds the rest of BOARD_COLUMNS."""
    decoded = Decoded()
    names, name_of = distinct_text(table["puzzle"])
    alphabets, alphabet_of = [""], np.zeros(len(table), np.int32)
    if "symbols" in table.schema.names:
        alphabets, alphabet_of = distinct_text(table["symbols"])
    used = [name for name in ("board", *NUMBER_COLUMNS) if name in table.schema.names]
    columns = pa.record_batch({name: plain(table[name]) for name in used})
    for positions in group_positions(name_of.astype(np.int64) * len(alphabets) + alphabet_of):
        name, symbols = names[name_of[positions[0]]], alphabets[alphabet_of[positions[0]]]
        puzzle = find_puzzle(name)
        problem = notation.symbols_problem(puzzle, symbols) if puzzle else unknown_puzzle(name)
        if puzzle is None or problem:
            decoded.problems.update(dict.fromkeys(positions.tolist(), str(problem)))
        else:
            part = columns if len(positions) == len(table) else columns.take(positions)
            _Part(part, positions, puzzle, symbols, decoded).decode()
    return decoded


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
        cols = count // np.maximum(rows, 1)
        fits = (rows * cols == count) & (count > 0) & (scan.fault.array == Fault.NONE)
        fits &= (given_rows == MISSING) | (given_rows == rows)
        fits &= (given_cols == MISSING) | (given_cols == cols)
        valid = fits & (rows <= MAX_SIDE) & (cols <= MAX_SIDE)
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
        for members in group_positions((rows * (MAX_SIDE + 1) + cols)[chosen]):
            indices = chosen[members]
            cells = _cells_of(scan, indices, int(rows[indices[0]]), int(cols[indices[0]]))
            group = Group(self.puzzle, self.positions[indices], cells, starts[indices])
            self.decoded.groups.append(group)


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
    """The rows that separators mark, or else that the columns give, or else a square's."""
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
