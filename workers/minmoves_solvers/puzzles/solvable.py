"""Numbering the solvable boards of a press puzzle. Released seeds depend on this numbering."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import Cells
from minmoves_solvers.core.gf2 import Basis
from minmoves_solvers.core.modular import Echelon
from minmoves_solvers.puzzles.options import HOLE


class Numbering(Protocol):
    """Each row of digits stands for a solvable board."""

    digits: int
    may_repeat: bool  # whether two rows can stand for one board

    def completed(self, free: Cells) -> Cells: ...


class SpannedBoards:
    """A won board, plus each row of an echelon form as often as a digit says."""

    def __init__(self, won: NDArray[np.uint8], changes: Echelon, modulus: int) -> None:
        self._won, self._changes, self._modulus = won, changes.rows.astype(np.float32), modulus
        self.digits, self.may_repeat = len(changes.rows), bool((changes.values > 1).any())

    def completed(self, free: Cells) -> Cells:
        sums = free.reshape(len(free), self.digits).astype(np.float32) @ self._changes
        boards = (sums.astype(np.int32).reshape(-1, *self._won.shape) + self._won) % self._modulus
        return np.where(self._won == HOLE, HOLE, boards).astype(np.uint8)


class SolvableBoards:
    """A toggle puzzle's solvable boards: any choice of the free cells fixes the others."""

    def __init__(self, invariants: Cells) -> None:
        self._shape, cells = invariants.shape[1:], math.prod(invariants.shape[1:])
        sets = np.packbits(invariants.reshape(-1, cells), axis=1, bitorder="little")
        basis = Basis(int.from_bytes(cell_set.tobytes(), "little") for cell_set in sets)
        self._partners = {
            pivot: [cell for cell in range(pivot + 1, cells) if vector >> cell & 1]
            for pivot, (vector, _) in basis.by_pivot.items()
        }
        self.free_cells = [cell for cell in range(cells) if cell not in self._partners]
        self.digits, self.may_repeat = len(self.free_cells), False

    def completed(self, free: Cells) -> Cells:
        boards = np.zeros((len(free), self._shape[0] * self._shape[1]), np.uint8)
        boards[:, self.free_cells] = free.reshape(len(free), len(self.free_cells))
        for pivot, partners in self._partners.items():
            boards[:, pivot] = np.bitwise_xor.reduce(boards[:, partners], axis=1)
        return boards.reshape(-1, *self._shape)
