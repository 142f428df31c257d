"""The rules of Flood-It, played cell by cell. Nothing here is shared with the searches."""

import string

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import Boards, Cells
from minmoves_solvers.native.jit import entry, kernel
from minmoves_solvers.native.span import Ints, ints, skip
from minmoves_solvers.puzzles.puzzle import MoveKind, Puzzle, mirrorings


class Flood(Puzzle):
    search = f"{__package__}.search.solver"
    move_kind = MoveKind.COLOUR
    has_start = True
    usual_colours = 6
    marks_mean = "The start cell is marked."

    @property
    def ignores_colour_names(self) -> bool:
        return True

    def move_count(self, rows: int, cols: int) -> int:
        return self.states

    def longest_solution(self, rows: int, cols: int) -> int:
        return rows * cols

    def play(self, boards: Boards, offsets: Ints, moves: Ints) -> None:
        _play(boards, offsets, moves, ints(boards.rows * boards.cols, np.int32))

    def is_won(self, cells: Cells) -> NDArray[np.bool_]:
        return np.asarray((cells == cells[:, :1, :1]).all(axis=(1, 2)))

    def symmetries(self, rows: int, cols: int) -> list[NDArray[np.intp]]:
        return [order for order in mirrorings(rows, cols) if order[0] == 0]

    def describe_move(self, move: int, cols: int, symbols: str) -> str:
        return f"play {symbols[move]}"

    def marked_cell(self, move: int | None, start: int) -> int | None:
        return start


FAMILY = (
    Flood(
        "flood",
        rule="Flood-It: recolour the start cell's area until the board is one colour",
        example="012/112/221",
        alphabets=(string.digits + string.ascii_lowercase,),
    ),
)


@entry
def _play(boards: Boards, offsets: Ints, moves: Ints, stack: Ints) -> None:
    for index in range(boards.total):
        board = skip(boards.cells, index * boards.rows * boards.cols)
        for move in range(offsets[index], offsets[index + 1]):
            _recolour(board, boards.rows, boards.cols, boards.starts[index], moves[move], stack)


@kernel
def _recolour(board: Ints, rows: int, cols: int, start: int, colour: int, stack: Ints) -> None:
    old = board[start]
    board[start], stack[0] = colour, (start // cols) << 8 | start % cols
    waiting = 1 if colour != old else 0
    while waiting:
        waiting -= 1
        row, col = stack[waiting] >> 8, stack[waiting] & 255
        for r, c in ((row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)):
            if 0 <= r < rows and 0 <= c < cols and board[r * cols + c] == old:
                board[r * cols + c], stack[waiting] = colour, r << 8 | c
                waiting += 1
