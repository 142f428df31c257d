"""Saying why a row is not a board."""

import re
from dataclasses import dataclass

import pyarrow as pa

from minmoves_solvers import MAX_SIDE
from minmoves_solvers.codec.columns import MISSING, NOT_WHOLE
from minmoves_solvers.codec.notation import (
    FLAT_OR_ONE_ROW,
    MAX_BOARD_BYTES,
    Fault,
    Scan,
    number_values,
    symbol_values,
)
from minmoves_solvers.codec.palettes import outside_palette, palette_of
from minmoves_solvers.core.wording import counted
from minmoves_solvers.puzzles.puzzle import Puzzle

_EXPONENT = re.compile(r"\s*\d([.,]\d+)?[eE]\+\d+\s*|\s*\d+\.0\s*")
_CELL = re.compile(r"""[^][\s"',;/|]+""")
_WORD = re.compile(r"[^\W\d][\w-]+|#[0-9a-fA-F]{3,8}")
_WORDS_IN_A_ROW = re.compile(r"""\w["']?[ \t,;]+["']?[\w#]""")
_LARGEST = f"the largest is {MAX_SIDE}x{MAX_SIDE}"
_LOST_ZEROS = "; if it went through a spreadsheet as a number, it may have lost leading zeros"


@dataclass(frozen=True)
class Refusals:
    """For rows that share a puzzle and its symbols, and were scanned together."""

    table: pa.RecordBatch
    scan: Scan
    puzzle: Puzzle
    symbols: str

    def reason(self, index: int, shape: tuple[int, int] | None, numbers: dict[str, int]) -> str:
        """`shape` is None if the cells fit none. `numbers` has the row's size and start cell."""
        if self.scan.fault[index] == Fault.TOO_LONG:
            return f"the board is over {MAX_BOARD_BYTES:,} bytes; {_LARGEST}"
        board = self.table["board"][index].as_py()
        text = board.decode(errors="replace") if isinstance(board, bytes) else board
        text = text if isinstance(text, str) else None
        if self.scan.fault[index] in (Fault.SYMBOL, Fault.SPACING) and (
            cause := self._of_words(index, str(board) if text is None else text)
        ):
            return cause
        if self.scan.fault[index] != Fault.NONE:
            return self._of_notation(index, text)
        for name, number in numbers.items():
            if number == NOT_WHOLE:
                given = self.table[name][index].as_py()
                return f"{name} is {given!r:.40}, not a whole number from 0"
        if shape is None:
            hint = _LOST_ZEROS if text and text.strip().isdigit() else ""
            return self._of_shape(index, numbers["rows"], numbers["cols"], hint)
        size, row, col = f"{shape[0]}x{shape[1]}", numbers["start_row"], numbers["start_col"]
        if max(shape) > (self.puzzle.longest_row if shape[0] == 1 else MAX_SIDE):
            return f"the board is {size}; {_LARGEST}"
        if MISSING in (row, col):
            return "only one of start_row and start_col is given"
        return f"the start cell {row},{col} is outside the {size} board; positions count from 0"

    def _of_words(self, index: int, text: str) -> str | None:
        cells = _CELL.findall(text)
        if not (_WORDS_IN_A_ROW.search(text) and all(map(_WORD.fullmatch, cells))):
            return None
        if words := palette_of(self.table.slice(index, 1)):
            return outside_palette(cells[0], words)
        return "its cells are words; list them with --palette, or write one symbol a cell"

    def _of_notation(self, index: int, text: str | None) -> str:
        fault, row = self.scan.fault[index], f"row {self.scan.rows[index]} (from 0)"
        if fault == Fault.RAGGED:
            return f"{row} is empty or not as long as the rows above it"
        if fault == Fault.SPACING:
            advice = "write one symbol a cell and / between rows"
            return f"some cells are spaced and some are not; {advice}"
        if text is None or text.lstrip().startswith("["):
            numbers = number_values(self.puzzle, self.symbols)
            if any(number != value for number, value in numbers.items()):
                return f"{row} has a number that is not among the symbols ({self.symbols})"
            return f"{row} has a cell that is not a whole number from 0 to {max(numbers)}"
        if _EXPONENT.fullmatch(text):
            return f"{text.strip()!r} is a board that was turned into a number; save boards as text"
        values = symbol_values(self.puzzle, self.symbols)
        odd = next((c for c in text if c not in values and c not in " \t\r\n/|\xa0"), "?")
        known = self.symbols or " or ".join(self.puzzle.alphabets)
        cause = f"the character {odd!r} in {row} is not a {self.puzzle.name} symbol ({known})"
        return f"{cause}; --symbols names others"

    def _of_shape(self, index: int, rows: int, cols: int, hint: str) -> str:
        count, found = self.scan.cell_count[index], self.scan.rows[index]
        if count == 0:
            return "the board is empty"
        if rows != MISSING or cols != MISSING:
            size = "x".join("?" if side == MISSING else str(side) for side in (rows, cols))
            if found > 0:
                return f"the board is {found}x{count // found}, but its size is given as {size}"
            cells = counted(count, "cell")
            return f"the board has {cells}, which does not fit the size {size}{hint}"
        if found == FLAT_OR_ONE_ROW:
            advice = "drop it for a square, or end the row with /"
            return f"the closing line break could mean one row; {advice}"
        return f"{count} cells do not make a square; put / between the rows, or give --size{hint}"
