"""The rules of the refrigerator, played cell by cell. Nothing here is shared with the search."""

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import Boards, Cells
from minmoves_solvers.native.jit import entry
from minmoves_solvers.native.span import Ints, skip
from minmoves_solvers.proofs.fridge import fewest_presses
from minmoves_solvers.puzzles.presses import PressPuzzle
from minmoves_solvers.puzzles.puzzle import Puzzle
from minmoves_solvers.puzzles.wired.rules import variant_of


class Fridge(PressPuzzle):
    search = f"{__package__}.search.solver"

    options = ("states", "goal", "holes")

    def varied(self, options: dict[str, str]) -> Puzzle:
        return variant_of(self, options, None)

    def play(self, boards: Boards, offsets: Ints, moves: Ints) -> None:
        _press(boards, offsets, moves)

    def checked_lengths(self, cells: Cells, seconds: float, most: int) -> NDArray[np.int64]:
        if cells.shape[1] % 2 == cells.shape[2] % 2 == 0:  # there is only one solution to weigh
            return super().checked_lengths(cells, seconds, most)
        return fewest_presses(cells, seconds, most)[None]

    def invariants(self, rows: int, cols: int) -> Cells:
        """Pairs of parallel lines of odd length: a press changes the parity of both."""
        row_of, col_of = np.indices((rows, cols))
        pairs = [np.isin(row_of, (0, row)) for row in range(1, rows) if cols % 2]
        pairs += [np.isin(col_of, (0, col)) for col in range(1, cols) if rows % 2]
        return np.array(pairs, np.uint8).reshape(-1, rows, cols)


FAMILY = (
    Fridge(
        "fridge",
        rule="The refrigerator: toggle a cell's row and column until all are open",
        example="-+--/----/----/-+--",
        alphabets=("-+", "01"),
    ),
)


@entry
def _press(boards: Boards, offsets: Ints, moves: Ints) -> None:
    rows, cols = boards.rows, boards.cols
    for index in range(boards.total):
        board = skip(boards.cells, index * rows * cols)
        for move in range(offsets[index], offsets[index + 1]):
            row, col = moves[move] // cols, moves[move] % cols
            for other in range(cols):
                board[row * cols + other] ^= 1
            for other in range(rows):
                board[other * cols + col] ^= 1
            board[row * cols + col] ^= 1  # its row and its column cancelled each other
