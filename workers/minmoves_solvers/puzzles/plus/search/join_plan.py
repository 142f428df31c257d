"""What the four-class join needs to know of a shape, memoized.

Cells fall into four classes by the parity of row and column. A class's *value* says how a null
vector looks on that class. Classes k and 3 - k form a pair, whose values fix the whole vector.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.gf2 import Basis, all_sums, hadamard_rows
from minmoves_solvers.native.lanes import SHORTS
from minmoves_solvers.native.span import Ints, Vectors, view
from minmoves_solvers.puzzles.plus.algebra import PlusShape, plus_shape

HALF_BITS = 10  # linear maps on values are looked up in two halves


class JoinPlan(NamedTuple):
    ranks: Ints  # by class: the bits in its value
    signatures: Ints  # by cell: the bits of its class's value whose parity toggles it
    pivots: Ints  # in order, they are the highest bits of their classes' values
    opposite: Ints  # by class and half value: its share of the other pair's values, 32 bits each
    choices: Ints  # likewise: its share of the choice of null vectors
    waves: Vectors  # the rows of the Hadamard matrix that fills one vector


@lru_cache(maxsize=256)
def join_plan(rows: int, cols: int) -> JoinPlan:
    shape = plus_shape(rows, cols)
    signatures = np.zeros((rows, cols), np.int32)
    readings = [_describe_class(shape, kind, signatures) for kind in range(4)]
    opposite = np.zeros((4, 2, 1 << HALF_BITS), np.int64)
    choices = np.zeros_like(opposite)
    for kind in range(4):
        units = _unit_choices(readings[kind], readings[3 - kind], len(shape.pivots))
        low, high = (1, 2) if kind in (0, 3) else (0, 3)
        images = [
            _value(readings[low], unit) | _value(readings[high], unit) << 32 for unit in units
        ]
        for table, shares in ((opposite, images), (choices, units)):
            for half, part in enumerate((shares[:HALF_BITS], shares[HALF_BITS:])):
                table[kind, half, : 1 << len(part)] = all_sums(part)
    ranks = np.array([len(reading) for reading in readings])
    assert 1 << ranks.min() >= SHORTS
    pivots = np.array(shape.pivots)
    return JoinPlan(
        ranks=view(ranks),
        signatures=view(signatures),
        pivots=view(pivots),
        opposite=view(opposite),
        choices=view(choices),
        waves=hadamard_rows(),
    )


def _describe_class(shape: PlusShape, kind: int, signatures: np.ndarray) -> list[int]:
    """Give the null vectors that flip each bit of the class's value, and fill in the signatures."""
    toggled_by = {
        (row, col): sum((grid[row] >> col & 1) << bit for bit, grid in enumerate(shape.null_basis))
        for row in range(kind >> 1, shape.rows, 2)
        for col in range(kind & 1, shape.cols, 2)
    }
    pivots = [toggled_by[0, col] for col in shape.pivots if (0, col) in toggled_by]
    spanned = Basis()
    readings = [vector for vector in [*pivots, *toggled_by.values()] if spanned.add(vector)][::-1]
    coordinates = _tagged(readings)
    for cell, vector in toggled_by.items():
        signatures[cell] = coordinates.reduce(vector)[1]
    return readings


def _unit_choices(own: list[int], partner: list[int], nullity: int) -> list[int]:
    """Give, for each bit of a class's value, the null vectors that set only it within the pair."""
    inverse = _tagged(own + partner).by_pivot
    assert len(inverse) == len(own + partner) == nullity, "a pair must fix the null vector"
    return [
        sum((tag >> bit & 1) << vector for vector, (_, tag) in inverse.items())
        for bit in range(len(own))
    ]


def _tagged(vectors: list[int]) -> Basis:
    basis = Basis()
    for position, vector in enumerate(vectors):
        basis.add(vector, 1 << position)
    return basis


def _value(readings: list[int], choice: int) -> int:
    return sum(((reading & choice).bit_count() & 1) << bit for bit, reading in enumerate(readings))
