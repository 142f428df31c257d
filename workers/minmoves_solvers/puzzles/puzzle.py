"""The seam: every question that the rest of minmoves may ask of a puzzle."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers import MAX_SIDE
from minmoves_solvers.core.batch import Boards, Cells, Positions
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.native.span import Ints, view
from minmoves_solvers.puzzles.options import HOLE, Steps
from minmoves_solvers.puzzles.solvable import Numbering


class MoveKind(Enum):
    COLOUR = auto()  # may be spelled in the board's symbols
    CELL = auto()  # row * cols + col; may be written as a row and a column
    BUTTON = auto()
    AREA = auto()  # cell * 36 + colour; may be written as a row, a column and a colour


@dataclass(frozen=True)
class Puzzle(ABC):
    name: str  # with its options, in their one spelling
    rule: str
    example: str
    alphabets: tuple[str, ...]  # the symbols for 0, 1, 2, ...; we write the first
    holes: str | None = None  # the symbol of what is no cell

    # The module with `solve` and `is_always_quick`. It is only named, so that what checks an answer
    # never loads what found it.
    search: ClassVar[str]
    labeller: ClassVar[str]  # likewise, the one with `labels_of`
    prover: ClassVar[str | None] = None  # and with `certificate_of`, if its checker needs that
    options: ClassVar[tuple[str, ...]] = ()  # that its name may have, in the order that we write
    move_kind: ClassVar[MoveKind]
    has_wiring: ClassVar[bool] = False  # whether it reads the column `buttons`
    longest_row: ClassVar[int] = MAX_SIDE  # of a board with only one
    has_start: ClassVar[bool] = False
    counts_solutions: ClassVar[bool] = True
    # How many values a random board has, if that is the user's to choose.
    usual_colours: ClassVar[int | None] = None

    @property
    def states(self) -> int:
        """The values that a cell can have."""
        return len(self.alphabets[0])

    @property
    def key(self) -> bytes:
        """Identifies the rules: boards with equal keys and cells have equal answers."""
        return self.name.encode()

    @property
    def neighbourhood(self) -> Steps | None:
        """Give the steps from a cell to those that it touches, if its options decide them."""
        return None

    def varied(self, options: dict[str, str]) -> "Puzzle":
        """Give the puzzle with these of its `options`, or raise NamingError."""
        return self

    def wired(self, buttons: Sequence[Sequence[int]]) -> "Puzzle":
        return self

    def by_layout(self, cells: Cells) -> list[tuple["Puzzle", NDArray[np.intp]]]:
        """The boards, apart wherever their holes change what a move does."""
        return [(self, np.arange(len(cells)))]

    def misfit(self, rows: int, cols: int) -> str | None:
        """Say why it cannot be played on this shape, if it cannot."""
        return None

    def is_move(self, rows: int, cols: int) -> NDArray[np.bool_]:
        """Say which of the numbers below `move_count` are legal."""
        return np.ones(self.move_count(rows, cols), bool)

    def as_we_write(self, cells: Cells, moves: NDArray[np.int64]) -> NDArray[np.int64]:
        """Give each board's one legal move as we number it, if several numbers mean the same."""
        return moves

    def most_needed(self, rows: int, cols: int, values: int) -> int:
        """No board of so many values needs more moves."""
        return self.longest_solution(rows, cols)

    def is_cut_off(self, positions: Positions) -> Cells | None:
        """Mark each board's cells that no moves could ever reach, if the rules allow any."""
        return None

    @abstractmethod
    def faults_in_proofs(
        self,
        positions: Positions,
        lengths: NDArray[np.integer],
        certificates: Sequence[bytes],
        limits: Limits,
    ) -> list[str | None]:
        """For each board, None if a second program proves that fewer moves do not win."""

    @property
    def named_colour(self) -> int | None:
        """The colour that the rules single out, though a board need not have it."""
        return None

    @property
    def values_that_matter(self) -> tuple[int, ...] | None:
        """All other values may be swapped without changing a board's length. None if none may."""
        return None

    @abstractmethod
    def rules_in_order(self, rows: int, cols: int, order: NDArray[np.intp]) -> Hashable:
        """Sum the rules up with the cells in this order. Equal sums mean the same game."""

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

    def invariants(self, rows: int, cols: int) -> Cells:
        """Grids of weights. A board is unsolvable exactly if its sum under one is not a won one's.

        Sums are modulo `states`. Checking does not trust these: it holds them to the rules.
        """
        return np.zeros((0, rows, cols), np.uint8)

    def won_boards(self, rows: int, cols: int) -> Cells:
        """List the won boards, if random moves from there make solvable ones, or else none."""
        return np.zeros((0, rows, cols), np.uint8)

    def solvable_boards(self, rows: int, cols: int) -> Numbering | None:
        """A numbering of them, if there is one and it is not just that of all boards."""
        return None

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


def by_holes(cells: Cells) -> list[tuple[bytes, NDArray[np.intp]]]:
    """Give each layout of holes, as a byte a cell, with the boards that have it."""
    flags = np.ascontiguousarray((cells == HOLE).reshape(len(cells), -1))
    distinct, layout_of = np.unique(flags.view(f"V{flags.shape[1]}").ravel(), return_inverse=True)
    order = np.argsort(layout_of, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(layout_of[order])) + 1)
    return [(own.tobytes(), at) for own, at in zip(distinct, members, strict=True)]


def mirrorings(rows: int, cols: int) -> list[NDArray[np.intp]]:
    """Every rotation and reflection that keeps the shape, as an order of the cells."""
    grid = np.arange(rows * cols).reshape(rows, cols)
    turns = (grid, grid.T) if rows == cols else (grid,)
    return [np.flip(turned, axes).ravel() for turned in turns for axes in ((), (0,), (1,), (0, 1))]
