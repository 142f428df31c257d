"""The seam: every question that the rest of minmoves may ask of a puzzle."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import Boards, Cells
from minmoves_solvers.native.span import Ints, view
from minmoves_solvers.puzzles.solvable import SolvableBoards

Rgb = tuple[int, int, int]

# Okabe and Ito's colour-blind-safe set, then evenly spread hues.
_PALETTE = [
    (86, 180, 233),
    (230, 159, 0),
    (0, 158, 115),
    (240, 228, 66),
    (0, 114, 178),
    (213, 94, 0),
    (204, 121, 167),
]
_PALETTE += [(60 + 97 * n % 180, 60 + 53 * n % 170, 60 + (40 + 131 * n) % 190) for n in range(29)]


class MoveKind(Enum):
    COLOUR = auto()  # may be spelled in the board's symbols
    CELL = auto()  # row * cols + col; may be written as a row and a column


@dataclass(frozen=True)
class Puzzle(ABC):
    name: str  # identifies the rules: boards with equal names and cells have equal answers
    rule: str
    example: str
    alphabets: tuple[str, ...]  # the symbols for 0, 1, 2, ...; we write the first

    # The module with `solve` and `is_always_quick`. It is only named, so that what checks an answer
    # never loads what found it.
    search: ClassVar[str]
    move_kind: ClassVar[MoveKind]
    has_start: ClassVar[bool] = False
    # How many values a random board has, if that is the user's to choose.
    usual_colours: ClassVar[int | None] = None
    marks_mean: ClassVar[str]

    @property
    def states(self) -> int:
        """The values that a cell can have."""
        return len(self.alphabets[0])

    @property
    def ignores_colour_names(self) -> bool:
        """Whether swapping the cell values for others leaves the answer's length as it is."""
        return False

    @abstractmethod
    def move_count(self, rows: int, cols: int) -> int:
        """Legal moves are the numbers below this."""

    @abstractmethod
    def longest_solution(self, rows: int, cols: int) -> int:
        """No search gives more moves than this."""

    @abstractmethod
    def play(self, boards: Boards, offsets: Ints, moves: Ints) -> None:
        """Make moves[offsets[i] : offsets[i + 1]] on board i, in place."""

    @abstractmethod
    def is_won(self, cells: Cells) -> NDArray[np.bool_]: ...

    @abstractmethod
    def symmetries(self, rows: int, cols: int) -> list[NDArray[np.intp]]:
        """The orders of the cells that leave a board's length as it is, if it starts top left."""

    @abstractmethod
    def describe_move(self, move: int, cols: int, symbols: str) -> str: ...

    @abstractmethod
    def marked_cell(self, move: int | None, start: int) -> int | None:
        """What a picture marks after this move, or before any."""

    def invariants(self, rows: int, cols: int) -> Cells:
        """Grids of weights. A board is unsolvable exactly if its sum under one is not a won one's.

        Sums are modulo `states`. Checking does not trust these: it holds them to the rules.
        """
        return np.zeros((0, rows, cols), np.uint8)

    def won_boards(self, rows: int, cols: int) -> Cells:
        """All of them, if random moves from there make solvable boards; else none."""
        return np.zeros((0, rows, cols), np.uint8)

    def solvable_boards(self, rows: int, cols: int) -> SolvableBoards | None:
        """A numbering of them, if there is one and it is not just that of all boards."""
        return None

    def colours(self, symbols: str) -> list[Rgb]:
        """By cell value."""
        return _PALETTE

    def after(
        self,
        cells: Cells,
        starts: NDArray[np.int16],
        offsets: NDArray[np.integer],
        moves: NDArray[np.integer],
    ) -> Cells:
        """The boards after their moves, which must be legal."""
        played = cells.copy()
        boards = Boards.of(played, starts)
        self.play(boards, view(offsets.astype(np.int64)), view(moves.astype(np.int16)))
        return played


def mirrorings(rows: int, cols: int) -> list[NDArray[np.intp]]:
    """Every rotation and reflection that keeps the shape, as an order of the cells."""
    grid = np.arange(rows * cols).reshape(rows, cols)
    turns = (grid, grid.T) if rows == cols else (grid,)
    return [np.flip(turned, axes).ravel() for turned in turns for axes in ((), (0,), (1,), (0, 1))]
