"""The input table's columns as validated boards, grouped by puzzle and shape."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from minmoves_solvers import notation
from minmoves_solvers.batch import Cells
from minmoves_solvers.columns import (
    MISSING,
    NOT_WHOLE,
    distinct_text,
    group_positions,
    is_list,
    plain,
    rows_as_binary,
    to_mask,
    whole_numbers,
)
from minmoves_solvers.notation import FLAT_OR_ONE_ROW, MAX_BOARD_BYTES, MAX_SIDE, Fault, Scan
from minmoves_solvers.puzzle import PUZZLES, Puzzle, find_puzzle

NUMBER_COLUMNS = ("rows", "cols", "start_row", "start_col")
BOARD_COLUMNS = ("board", "puzzle", *NUMBER_COLUMNS, "symbols")

Positions = NDArray[np.intp]
_EXPONENT = re.compile(r"\s*\d([.,]\d+)?[eE]\+\d+\s*|\s*\d+\.0\s*")
_LOST_ZEROS = "; if it went through a spreadsheet as a number, it may have lost leading zeros"


@dataclass(frozen=True)
class Group:
    """Valid boards of one puzzle and shape."""

    puzzle: Puzzle
    positions: Positions
    cells: Cells
    starts: NDArray[np.int16]

    @classmethod
    def of(cls, puzzle: Puzzle, cells: Cells) -> "Group":
        """Boards that stand alone, starting top left."""
        return cls(puzzle, np.arange(len(cells)), cells, np.zeros(len(cells), np.int16))

    @property
    def shape(self) -> tuple[int, int]:
        return self.cells.shape[1], self.cells.shape[2]

    def subset(self, chosen: NDArray[Any]) -> "Group":
        return Group(self.puzzle, self.positions[chosen], self.cells[chosen], self.starts[chosen])

    def keys(self) -> pa.Array:
        """Bytes that are equal exactly for identical boards, however they were written."""
        count = len(self.cells)
        label = np.frombuffer(bytes(self.shape) + self.puzzle.name.encode() + b":", np.uint8)
        starts = self.starts.astype("<i2").view(np.uint8).reshape(count, 2)
        cells = self.cells.reshape(count, self.shape[0] * self.shape[1])
        return rows_as_binary(np.hstack([np.tile(label, (count, 1)), starts, cells]))

    def texts(self) -> pa.Array:
        return rows_joined(np.frombuffer(self.puzzle.alphabets[0].encode(), np.uint8)[self.cells])

    def as_table(self) -> pa.RecordBatch:
        names = pa.repeat(self.puzzle.name, len(self.cells))
        return pa.record_batch({"puzzle": names, "board": self.texts()})


def rows_joined(symbols: NDArray[np.uint8]) -> pa.Array:
    """Board text from ASCII[boards, rows, cols], always with a separator."""
    count, rows, cols = symbols.shape
    text = np.full((count, rows, cols + 1), ord("/"), np.uint8)
    text[:, :, :cols] = symbols
    flat = text.reshape(count, rows * (cols + 1))
    return rows_as_binary(flat if rows == 1 else flat[:, :-1]).cast(pa.string())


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
        problem = (
            symbols and notation.symbols_problem(puzzle, symbols)
            if puzzle
            else unknown_puzzle(name)
        )
        if puzzle is None or problem:
            decoded.problems.update(dict.fromkeys(positions.tolist(), str(problem)))
        else:
            part = columns if len(positions) == len(table) else columns.take(positions)
            _Part(part, positions, puzzle, symbols, decoded).decode()
    return decoded


def unknown_puzzle(name: str) -> str:
    problem = f"unknown puzzle {name[:40]!r}" if name else "no puzzle is named"
    return f"{problem}; the puzzles are {', '.join(PUZZLES)}"


@dataclass
class _Part:
    """Rows that share a puzzle and its symbols."""

    table: pa.RecordBatch
    positions: Positions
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
            part = _Part(rest, self.positions[bracketed], self.puzzle, "", self.decoded)
            part._gather(
                notation.scan_bracketed(rest["board"], self.puzzle), np.ones(len(rest), bool)
            )

    def _numbers(self, name: str) -> NDArray[np.int64]:
        if name in self.table.schema.names and (self.puzzle.floods or "start" not in name):
            return whole_numbers(self.table[name])
        return np.full(len(self.table), MISSING)

    def _gather(self, scan: Scan, wanted: NDArray[np.bool_]) -> None:
        given_rows, given_cols, start_row, start_col = map(self._numbers, NUMBER_COLUMNS)
        count, found_rows = scan.cell_count.array, scan.rows.array
        rows = _rows_of(count, found_rows, given_rows, given_cols)
        cols = count // np.maximum(rows, 1)
        fits = (rows * cols == count) & (count > 0) & (scan.fault.array == Fault.NONE)
        fits &= (given_rows == MISSING) | (given_rows == rows)
        fits &= (given_cols == MISSING) | (given_cols == cols)
        valid = fits & (rows <= MAX_SIDE) & (cols <= MAX_SIDE)
        starts = np.zeros(len(count), np.int64)
        if self.puzzle.floods:
            inside = (start_row >= 0) & (start_row < rows) & (start_col >= 0) & (start_col < cols)
            valid &= inside | ((start_row == MISSING) & (start_col == MISSING))
            starts = np.where(inside, start_row * cols + start_col, 0)
        for index in np.flatnonzero(wanted & ~valid).tolist():
            shape = (int(rows[index]), int(cols[index])) if fits[index] else None
            numbers = [
                int(column[index]) for column in (given_rows, given_cols, start_row, start_col)
            ]
            self.decoded.problems[int(self.positions[index])] = self._explain(
                scan, index, shape, numbers
            )
        chosen = np.flatnonzero(wanted & valid)
        for members in group_positions((rows * (MAX_SIDE + 1) + cols)[chosen]):
            indices = chosen[members]
            height, width = int(rows[indices[0]]), int(cols[indices[0]])
            if len(indices) == len(count):
                cells = scan.cells.array[: len(count) * height * width]
            else:
                windows = sliding_window_view(scan.cells.array, height * width)
                cells = windows[scan.first_cell.array[indices]]
            self.decoded.groups.append(
                Group(
                    self.puzzle,
                    self.positions[indices],
                    cells.reshape(-1, height, width),
                    starts[indices].astype(np.int16),
                )
            )

    def _explain(
        self, scan: Scan, index: int, shape: tuple[int, int] | None, numbers: list[int]
    ) -> str:
        if scan.fault[index] == Fault.TOO_LONG:
            return (
                f"the board is over {MAX_BOARD_BYTES:,} bytes; the largest is {MAX_SIDE}x{MAX_SIDE}"
            )
        board = self.table["board"][index].as_py()
        if isinstance(board, bytes):
            board = board.decode(errors="replace")
        if scan.fault[index] != Fault.NONE:
            return self._explain_fault(scan, index, board)
        for name, number in zip(NUMBER_COLUMNS, numbers, strict=True):
            if number == NOT_WHOLE:
                return (
                    f"{name} is {self.table[name][index].as_py()!r:.40}, not a whole number from 0"
                )
        if shape is None:
            hint = _LOST_ZEROS if isinstance(board, str) and board.strip().isdigit() else ""
            return _explain_shape(
                scan.cell_count[index], scan.rows[index], numbers[0], numbers[1], hint
            )
        if max(shape) > MAX_SIDE:
            return f"the board is {shape[0]}x{shape[1]}; the largest is {MAX_SIDE}x{MAX_SIDE}"
        if MISSING in numbers[2:]:
            return "only one of start_row and start_col is given"
        return (
            f"the start cell {numbers[2]},{numbers[3]} is outside the {shape[0]}x{shape[1]} board; "
            "positions count from 0"
        )

    def _explain_fault(self, scan: Scan, index: int, board: Any) -> str:
        row = scan.rows[index]
        if scan.fault[index] == Fault.RAGGED:
            return f"row {row} (from 0) is empty or not as long as the rows above it"
        if scan.fault[index] == Fault.SPACING:
            return (
                "some cells are spaced and some are not; write one symbol a cell and / between rows"
            )
        if isinstance(board, str) and _EXPONENT.fullmatch(board):
            return (
                f"{board.strip()!r} is a board that was turned into a number; save boards as text"
            )
        values = notation.symbol_values(self.puzzle, self.symbols)
        if isinstance(board, str) and not board.lstrip().startswith("["):
            odd = next((c for c in board if c not in values and c not in " \t\r\n/|\xa0"), "?")
            known = self.symbols or " or ".join(self.puzzle.alphabets)
            return f"{odd!r} in row {row} (from 0) is not a {self.puzzle.name} symbol ({known})"
        highest = len(self.puzzle.alphabets[0]) - 1
        return f"row {row} (from 0) has a cell that is not a whole number from 0 to {highest}"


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


def _explain_shape(count: int, found_rows: int, rows: int, cols: int, hint: str) -> str:
    if count == 0:
        return "the board is empty"
    if rows != MISSING or cols != MISSING:
        size = "x".join("?" if side == MISSING else str(side) for side in (rows, cols))
        if found_rows > 0:
            return (
                f"the board is {found_rows}x{count // found_rows}, but its size is given as {size}"
            )
        return f"the board has {count} cells, which does not fit the size {size}{hint}"
    if found_rows == FLAT_OR_ONE_ROW:
        return (
            "the closing line break could mean one row; drop it for a square, or end the row with /"
        )
    return f"{count} cells do not make a square; put / between the rows, or give the size{hint}"
