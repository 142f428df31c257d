"""The linear algebra of the plus-shaped press, memoized by shape. A row is an integer."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from minmoves_solvers.core.batch import Cells
from minmoves_solvers.core.gf2 import Basis, word_array


@dataclass(frozen=True)
class PlusShape:
    rows: int
    cols: int
    # Chasing the lights down leaves some in the last row. For each cell of that row, the presses
    # in the first row that make up for it, if the board can be solved. They avoid the pivots.
    corrections: tuple[int, ...]
    # Press grids that change nothing. Each has a pivot: its first cell, which no other presses.
    null_basis: tuple[tuple[int, ...], ...]
    pivots: tuple[int, ...]

    def presses_for(self, lights: list[int]) -> list[int]:
        """A solution, if there is one; linear in the lights either way."""
        left, first = chase(lights, self.cols, 0)[1], 0
        for col, correction in enumerate(self.corrections):
            first ^= correction * (left >> col & 1)
        return chase(lights, self.cols, first)[0]


def chase(lights: list[int], cols: int, first: int) -> tuple[list[int], int]:
    """Press `first`, then always the cells below those lit. Returns the presses and what stays."""
    presses, above, row = [], 0, first
    for lit in lights:
        presses.append(row)
        above, row = row, (lit ^ above ^ row ^ row << 1 ^ row >> 1) & ((1 << cols) - 1)
    return presses, row


@lru_cache(maxsize=4096)
def plus_shape(rows: int, cols: int) -> PlusShape:
    dark, effects, quiet = [0] * rows, Basis(), Basis()
    for col in range(cols):
        effect, first = effects.reduce(chase(dark, cols, 1 << col)[1], 1 << col)
        if not effects.add(effect, first):
            quiet.add(first)
    firsts = (effects.by_pivot.get(col, (0, 0))[1] for col in range(cols))
    pivots = tuple(sorted(quiet.by_pivot))
    return PlusShape(
        rows,
        cols,
        corrections=tuple(quiet.reduce(first)[0] for first in firsts),
        null_basis=tuple(tuple(chase(dark, cols, quiet.by_pivot[col][0])[0]) for col in pivots),
        pivots=pivots,
    )


def invariants(rows: int, cols: int) -> Cells:
    """Give the null vectors as grids. Pressing is symmetric, so no press changes their parity."""
    words = word_array(row for grid in plus_shape(rows, cols).null_basis for row in grid)
    return (words.reshape(-1, rows, 1) >> np.arange(cols) & 1).astype(np.uint8)
