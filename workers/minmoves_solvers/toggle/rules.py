"""The rules of the toggle puzzles, played cell by cell. Nothing here is shared with the solvers."""

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.batch import Boards, Cells
from minmoves_solvers.native.jit import entry
from minmoves_solvers.native.span import Ints, skip


@entry
def press_plus(boards: Boards, offsets: Ints, moves: Ints) -> None:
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


@entry
def press_cross(boards: Boards, offsets: Ints, moves: Ints) -> None:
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


def all_zero(cells: Cells) -> NDArray[np.bool_]:
    return np.asarray(~cells.any(axis=(1, 2)))


def all_alike(cells: Cells) -> NDArray[np.bool_]:
    return np.asarray(all_zero(cells) | cells.all(axis=(1, 2)))
