"""What the puzzles share in which a move is a press: it adds 1 to some cells, in any order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.puzzle import MoveKind, Puzzle, Rgb, mirrorings
from minmoves_solvers.puzzles.solvable import SolvableBoards

_OFF_AND_ON = [(52, 58, 70), (250, 204, 80)]
_WHITE_AND_BLACK = [(226, 229, 234), (36, 40, 48)]
_BY_SYMBOLS = {"wb": _WHITE_AND_BLACK, "bw": _WHITE_AND_BLACK[::-1]}


@dataclass(frozen=True)
class PressPuzzle(Puzzle):
    goals: tuple[int, ...] = (0,)  # a board is won when all its cells have the same one of these

    move_kind = MoveKind.CELL
    marks_mean = "Each marked cell is the one just pressed, as row,column from 0."

    @property
    def ignores_colour_names(self) -> bool:
        return self.states == len(self.goals) == 2

    def move_count(self, rows: int, cols: int) -> int:
        return rows * cols

    def longest_solution(self, rows: int, cols: int) -> int:
        return self.move_count(rows, cols) * (self.states - 1)

    def is_won(self, cells: Cells) -> NDArray[np.bool_]:
        goals = self.won_boards(*cells.shape[1:])
        return np.asarray(np.any([(cells == goal).all(axis=(1, 2)) for goal in goals], axis=0))

    def won_boards(self, rows: int, cols: int) -> Cells:
        return np.array([np.full((rows, cols), goal) for goal in self.goals], np.uint8)

    def solvable_boards(self, rows: int, cols: int) -> SolvableBoards | None:
        return SolvableBoards(self.invariants(rows, cols)) if self.states == 2 else None

    def symmetries(self, rows: int, cols: int) -> list[NDArray[np.intp]]:
        return mirrorings(rows, cols)

    def describe_move(self, move: int, cols: int, symbols: str) -> str:
        return f"press {move // cols},{move % cols}"

    def marked_cell(self, move: int | None, start: int) -> int | None:
        return move

    def colours(self, symbols: str) -> list[Rgb]:
        if self.states > 2:
            return super().colours(symbols)
        return _BY_SYMBOLS.get(symbols.lower(), _OFF_AND_ON)
