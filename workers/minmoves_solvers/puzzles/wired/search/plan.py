"""What the search needs to know of a game and a shape, memoized."""

import math
import time
from collections import OrderedDict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core import modular
from minmoves_solvers.core.gf2 import hadamard_rows
from minmoves_solvers.core.modular import Echelon
from minmoves_solvers.native.span import Ints, Vectors, view
from minmoves_solvers.puzzles.presses import PressPuzzle

SCAN, TRANSFORM = range(2)  # how all of a cluster's solutions are visited
TRANSFORMED_BITS = 12  # null vectors: their scores then fit the fastest cache
_TRANSFORM_FROM, _SETS_FROM = 1 << 13, 1 << 20  # solutions
_MOST_SETS, _MOST_SOLUTIONS = 32, 1 << 60


class Basis(NamedTuple):
    """Packed rows in echelon form."""

    rows: Ints
    pivots: Ints
    values: Ints


class Plan(NamedTuple):
    """A *cluster* is null vectors that share no press with the others, so is minimised alone.

    It has one basis for each of its *information sets*: pivots that no other basis uses.
    """

    modulus: int
    cell_words: int
    press_words: int
    widest_press: int
    solving: Basis  # an effect, and then the presses that have it
    goals: Ints
    nulls: Basis
    first: Ints  # by cluster: its first null vector
    nullity: Ints
    sets: Ints
    solutions: Ints
    method: Ints
    support: Ints  # its presses, packed with every bit of their entries set
    waves: Vectors  # the rows of the Hadamard matrix that fills one vector


def bytes_to_plan(puzzle: PressPuzzle, rows: int, cols: int) -> int:
    """About; some copies of the matrix, a byte an entry."""
    presses = puzzle.move_count(rows, cols)
    return 8 * presses * (presses + rows * cols)


_plans: OrderedDict[tuple[PressPuzzle, int, int], Plan] = OrderedDict()
_KEPT_PLANS = 4


def plan_of(puzzle: PressPuzzle, rows: int, cols: int, seconds: float) -> Plan:
    """Raises TimeoutError."""
    key = (puzzle, rows, cols)
    _plans[key] = plan = _plans.pop(key, None) or _make_plan(puzzle, rows, cols, seconds)
    if len(_plans) > _KEPT_PLANS:
        _plans.popitem(last=False)
    return plan


def _make_plan(puzzle: PressPuzzle, rows: int, cols: int, seconds: float) -> Plan:
    modulus, cells, effects = puzzle.states, rows * cols, puzzle.effects(rows, cols)
    deadline, presses = time.monotonic() + seconds, len(effects)
    matrix = modular.beside_identity(effects)[
        effects.any(axis=1)
    ]  # no best solution has an idle press
    whole = modular.echelon_of(matrix, modulus, cells, seconds)
    is_null = whole.pivots >= cells
    halves = (whole.rows[~is_null, :cells], whole.rows[~is_null, cells:])
    solving = np.hstack([modular.packed(half, modulus) for half in halves])
    nulls = Echelon(
        whole.rows[is_null, cells:], whole.pivots[is_null] - cells, whole.values[is_null]
    )
    bases: list[Echelon] = []
    facts, supports = [], np.zeros((0, presses), np.uint8)
    for members in _clusters(nulls.rows):
        own = Echelon(nulls.rows[members], nulls.pivots[members], nulls.values[members])
        solutions = min(math.prod((modulus // own.values).tolist()), _MOST_SOLUTIONS)
        sets = list(_information_sets(own, modulus, deadline)) if solutions > _SETS_FROM else [own]
        method = TRANSFORM if modulus == 2 and solutions >= _TRANSFORM_FROM else SCAN
        facts.append(
            (sum(len(basis.rows) for basis in bases), len(members), len(sets), solutions, method)
        )
        bases += sets
        supports = np.vstack(
            [supports, own.rows.any(axis=0) * np.uint8(1 if modulus == 2 else 255)]
        )
    rows_of_all, pivots, values = map(np.concatenate, zip(*bases or [nulls], strict=True))
    first, nullity, set_counts, counts, methods = map(
        view, np.array(facts, np.int64).reshape(-1, 5).T
    )
    return Plan(
        modulus=modulus,
        cell_words=modular.words_for(cells, modulus),
        press_words=modular.words_for(presses, modulus),
        widest_press=max(1, int(effects.sum(axis=1).max())),
        solving=Basis(view(solving), view(whole.pivots[~is_null]), view(whole.values[~is_null])),
        goals=view(puzzle.won_boards(rows, cols)),
        nulls=Basis(view(modular.packed(rows_of_all, modulus)), view(pivots), view(values)),
        first=first,
        nullity=nullity,
        sets=set_counts,
        solutions=counts,
        method=methods,
        support=view(modular.packed(supports, modulus)),
        waves=hadamard_rows(),
    )


def _clusters(vectors: NDArray[np.uint8]) -> list[NDArray[np.intp]]:
    label_of_press = np.arange(vectors.shape[1])
    for vector in vectors:
        touched = label_of_press[vector != 0]
        label_of_press[np.isin(label_of_press, touched)] = touched[0]
    labels = label_of_press[(vectors != 0).argmax(axis=1)]
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _information_sets(basis: Echelon, modulus: int, deadline: float) -> Iterator[Echelon]:
    is_used, nullity = np.zeros(basis.rows.shape[1], bool), len(basis.rows)
    for _ in range(_MOST_SETS):
        yield basis
        is_used[basis.pivots] = True
        order = np.argsort(is_used, kind="stable")
        found = modular.echelon_of(basis.rows[:, order], modulus, 0, deadline - time.monotonic())
        basis = Echelon(found.rows[:, np.argsort(order)], order[found.pivots], found.values)
        if len(basis.rows) != nullity or is_used[basis.pivots].any():
            return
