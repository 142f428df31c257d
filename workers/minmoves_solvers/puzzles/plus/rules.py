"""The rules of the plus press, played cell by cell. No search uses them."""

from minmoves_solvers.core.batch import Boards, Cells
from minmoves_solvers.native.jit import entry
from minmoves_solvers.native.span import Ints, skip
from minmoves_solvers.puzzles.options import NamingError
from minmoves_solvers.puzzles.plus import algebra
from minmoves_solvers.puzzles.presses import PressPuzzle
from minmoves_solvers.puzzles.puzzle import Puzzle
from minmoves_solvers.puzzles.wired.rules import variant_of


class Plus(PressPuzzle):
    search = f"{__package__}.search.solver"

    options = ("press", "wrap", "states", "goal", "holes")

    def varied(self, options: dict[str, str]) -> Puzzle:
        if "goal" in options and len(self.goals) > 1:
            raise NamingError(
                f"{self.name} may end on any one value; did you mean lights-out:goal=...?"
            )
        return variant_of(self, options, "plus")

    def play(self, boards: Boards, offsets: Ints, moves: Ints) -> None:
        _press(boards, offsets, moves)

    def invariants(self, rows: int, cols: int) -> Cells:
        return algebra.invariants(rows, cols)


FAMILY = (
    Plus(
        "flip",
        rule="Flip Game: toggle a cell and its four neighbours until all are alike",
        example="bwwb/bbwb/bwwb/bwww",
        alphabets=("wb", "01"),
        goals=(0, 1),
    ),
    Plus(
        "lights-out",
        rule="Lights Out: toggle a cell and its four neighbours until all are 0",
        example="010/111/011",
        alphabets=("01",),
    ),
)


@entry
def _press(boards: Boards, offsets: Ints, moves: Ints) -> None:
    rows, cols = boards.rows, boards.cols
    for index in range(boards.total):
        board = skip(boards.cells, index * rows * cols)
        for move in range(offsets[index], offsets[index + 1]):
            cell = moves[move]
            row, col = cell // cols, cell % cols
            board[cell] ^= 1
            if row > 0:
                board[cell - cols] ^= 1
            if row < rows - 1:
                board[cell + cols] ^= 1
            if col > 0:
                board[cell - 1] ^= 1
            if col < cols - 1:
                board[cell + 1] ^= 1
