"""Finds the fewest presses in the plainest way: eliminate, then weigh every solution.

It needs no certificate, only what each press does, which it is told by playing it.
"""

import math
import time

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.native.bits import now_ns, smaller
from minmoves_solvers.native.jit import entry
from minmoves_solvers.native.span import Ints, ints, skip, view

Rows = NDArray[np.uint8]


class BeyondLimitsError(Exception):
    pass


class Echelon:
    """Each row is some presses after their effect, in Howell form, so K need not be a prime."""

    def __init__(self, effects: Rows, modulus: int, seconds: float) -> None:
        self._cells, self._modulus = effects.shape[1], modulus
        rows, deadline = (
            np.hstack([effects, np.eye(len(effects), dtype=np.uint8)]),
            time.monotonic() + (seconds or math.inf),
        )
        self._pivots: list[tuple[int, int, Rows]] = []  # a column, the value there, and the row
        for column in range(rows.shape[1]):
            if time.monotonic() > deadline:
                raise BeyondLimitsError
            # Euclid's algorithm on the rows, starting from a row of zeros that stands for K.
            pivot, value = np.zeros(rows.shape[1], np.uint8), modulus
            while len(odd := np.flatnonzero(rows[:, column] % value)):
                other, other_value = rows[odd[0]].copy(), int(rows[odd[0], column])
                while other_value:
                    rest = self._minus(pivot, np.uint8(value // other_value), other)
                    pivot, other, value, other_value = other, rest, other_value, value % other_value
                rows[odd[0]] = other
            if value < modulus:
                hit = np.flatnonzero(rows[:, column])
                rows[hit] = self._minus(rows[hit], rows[hit, column, None] // value, pivot)
                self._pivots.append((column, value, pivot))
        self._width = rows.shape[1]

    def fewest_presses(
        self, changes: Rows, seconds: float, most_solutions: int
    ) -> NDArray[np.int64]:
        """Count the presses for each wanted change: -1 if none make it, -2 beyond the limits."""
        rests = np.zeros((len(changes), self._width), np.uint8)
        rests[:, : self._cells] = (self._modulus - changes) % self._modulus
        for column, value, pivot in self._pivots:
            if column < self._cells:
                rests = self._minus(rests, rests[:, column, None] // value, pivot)
        quiet = [
            (self._modulus // value, row)
            for column, value, row in self._pivots
            if column >= self._cells
        ]
        fewest = np.where(rests[:, : self._cells].any(axis=1), -1, -2)
        if math.prod(order for order, _ in quiet) <= most_solutions:
            orders = view(np.array([order for order, _ in quiet], np.int64))
            vectors = view(np.array([row[self._cells :] for _, row in quiet], np.uint8))
            limit = int(min(seconds or math.inf, 1e9) * 1e9)
            _weigh_all(
                view(rests[:, self._cells :]),
                vectors,
                orders,
                ints(len(quiet)),
                self._modulus,
                limit,
                view(fewest),
            )
        return fewest

    def _minus(self, rows: Rows, times: Rows | np.uint8, other: Rows) -> Rows:
        if self._modulus == 2:
            return np.asarray(rows ^ (times & other))
        return np.asarray((rows + (self._modulus - times) * other) % self._modulus)


@entry
def _weigh_all(
    solutions: Ints,
    vectors: Ints,
    orders: Ints,
    digits: Ints,
    modulus: int,
    nanoseconds: int,
    fewest: Ints,
) -> None:
    """Count like an odometer: adding the rising digit's vector reaches each solution."""
    size = solutions.size // fewest.size
    for board in range(fewest.size):
        if fewest[board] == -1:
            continue
        presses, best, deadline = skip(solutions, board * size), 0, now_ns() + nanoseconds
        for press in range(size):
            best += presses[press]
        for digit in range(orders.size):
            digits[digit] = 0
        while best >= 0:
            digit = orders.size - 1
            while digit >= 0 and digits[digit] == orders[digit] - 1:
                digits[digit], digit = 0, digit - 1
            if digit < 0:
                break
            digits[digit] += 1
            weight = 0
            for press in range(size):
                total = presses[press] + vectors[digit * size + press]
                presses[press] = total = total - modulus if total >= modulus else total
                weight += total
            is_late = digit < orders.size - 4 and now_ns() > deadline
            best = -2 if is_late else smaller(best, weight)
        fewest[board] = best
