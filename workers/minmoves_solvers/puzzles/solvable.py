"""Numbering the solvable boards of a press puzzle. Released seeds depend on this numbering."""

import math

import numpy as np

from minmoves_solvers.core.batch import Cells
from minmoves_solvers.core.gf2 import Basis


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

    def completed(self, free: Cells) -> Cells:
        boards = np.zeros((len(free), self._shape[0] * self._shape[1]), np.uint8)
        boards[:, self.free_cells] = free.reshape(len(free), len(self.free_cells))
        for pivot, partners in self._partners.items():
            boards[:, pivot] = np.bitwise_xor.reduce(boards[:, partners], axis=1)
        return boards.reshape(-1, *self._shape)
