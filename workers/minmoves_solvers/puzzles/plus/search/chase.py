"""The plus press at any size: chase the lights to one solution, then have it minimised."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeVar

from minmoves_solvers.core.batch import Boards, Results, moves_of
from minmoves_solvers.core.gf2 import word_array
from minmoves_solvers.core.meter import Meter, begin_board, count_nodes, end_board, is_halted
from minmoves_solvers.core.numbers import Bitboard
from minmoves_solvers.native.bits import (
    larger,
    low_bits,
    lowest_bit,
    popcount,
    reads_smaller,
    shift_down,
    smaller,
    without_lowest_bit,
)
from minmoves_solvers.native.jit import entry, inline, kernel
from minmoves_solvers.native.span import Ints, ints, skip, view
from minmoves_solvers.puzzles.plus.algebra import plus_shape

Tables = TypeVar("Tables")
_CELLS_PER_PRESS = 5


class Chase(NamedTuple):
    rows: int
    cols: int
    nullity: int
    corrections: Ints
    null_basis: Ints  # grid after grid


class Grids(NamedTuple):
    """Working room, a word a row."""

    lights: Ints
    presses: Ints
    best: Ints

    @classmethod
    def allocate(cls, rows: int) -> "Grids":
        return cls(ints(rows), ints(rows), ints(rows))


@lru_cache(maxsize=4096)
def chase_plan(rows: int, cols: int) -> Chase:
    shape = plus_shape(rows, cols)
    null_basis = view(word_array(row for grid in shape.null_basis for row in grid))
    return Chase(rows, cols, len(shape.pivots), view(word_array(shape.corrections)), null_basis)


def solver_around(
    minimise: Callable[[Chase, Tables, Ints, int, Meter], tuple[int, int]],
) -> Callable[[Boards, int, Chase, Tables, Grids, Meter, Results], None]:
    """Build the batch kernel for one way of minimising.

    `minimise` is given a solution and a length beyond which none is of interest. It returns which
    null vectors to add, as bits, and a lower bound on that goal's length.
    """

    @entry
    def solve(
        boards: Boards,
        goals: int,
        plan: Chase,
        tables: Tables,
        grids: Grids,
        meter: Meter,
        results: Results,
    ) -> None:
        cells = plan.rows * plan.cols
        for index in range(boards.total):
            if not begin_board(meter, results, index):
                return
            fewest, lower = -1, cells
            for goal in range(goals):
                lit = _read_lights(skip(boards.cells, index * cells), goal, plan, grids.lights)
                if not _find_solution(plan, grids.lights, grids.presses):
                    break  # one goal can be reached exactly if the other can
                rival = fewest if goal else cells
                chosen, proven = minimise(plan, tables, grids.presses, rival, meter)
                length = _add_null_vectors(plan, chosen, grids.presses)
                if is_halted(meter):
                    proven = larger(proven, (lit + _CELLS_PER_PRESS - 1) // _CELLS_PER_PRESS)
                lower = smaller(lower, proven)
                if goal == 0 or length < fewest + _comes_first(grids.presses, grids.best):
                    fewest = length
                    _keep(plan, grids.presses, grids.best, moves_of(results, index))
            end_board(meter, results, index, fewest, lower)

    return solve


@inline
def _read_lights(board: Ints, goal: int, plan: Chase, lights: Ints) -> int:
    lit = 0
    for row in range(plan.rows):
        word = 0
        for col in range(plan.cols):
            word |= (board[row * plan.cols + col] ^ goal) << col
        lights[row] = word
        lit += popcount(word)
    return lit


@inline
def _find_solution(plan: Chase, lights: Ints, presses: Ints) -> bool:
    left, first = _chase(plan, lights, 0, presses), 0
    for col in range(plan.cols):
        first ^= plan.corrections[col] & -(left >> col & 1)
    return _chase(plan, lights, first, presses) == 0


@inline
def _chase(plan: Chase, lights: Ints, pressed: Bitboard, presses: Ints) -> int:
    above, inside = 0, low_bits(plan.cols)
    for row in range(plan.rows):
        presses[row] = pressed
        toggled = above ^ pressed ^ (pressed << 1) ^ shift_down(pressed, 1)
        above, pressed = pressed, (lights[row] ^ toggled) & inside
    return pressed


@inline
def _add_null_vectors(plan: Chase, chosen: Bitboard, presses: Ints) -> int:
    for vector in range(plan.nullity):
        if chosen >> vector & 1:
            for row in range(plan.rows):
                presses[row] ^= plan.null_basis[vector * plan.rows + row]
    return weight_of(presses)


@inline
def weight_of(presses: Ints) -> int:
    weight = 0
    for row in range(presses.size):
        weight += popcount(presses[row])
    return weight


@inline
def _comes_first(grid: Ints, other: Ints) -> bool:
    for row in range(grid.size):
        if grid[row] != other[row]:
            return reads_smaller(grid[row], other[row])
    return False


@inline
def _keep(plan: Chase, presses: Ints, best: Ints, moves: Ints) -> None:
    length = 0
    for row in range(plan.rows):
        best[row] = word = presses[row]
        while word:
            moves[length] = row * plan.cols + lowest_bit(word)
            length += 1
            word = without_lowest_bit(word)


@kernel
def _scan(plan: Chase, grid: Ints, presses: Ints, _rival: int, meter: Meter) -> tuple[int, int]:
    """Try every solution in Gray-code order. Meant for small null spaces, it heeds no limit."""
    for row in range(plan.rows):
        grid[row] = presses[row]
    best, fewest = 0, weight_of(presses)
    for step in range(1, 1 << plan.nullity):
        vector, weight = skip(plan.null_basis, lowest_bit(step) * plan.rows), 0
        for row in range(plan.rows):
            grid[row] = word = grid[row] ^ vector[row]
            weight += popcount(word)
        # Two solutions first differ at a pivot, so their choices of vectors order them.
        if weight <= fewest and (weight < fewest or reads_smaller(step ^ (step >> 1), best)):
            best, fewest = step ^ (step >> 1), weight
    count_nodes(meter, 1 << plan.nullity)
    return best, fewest


solve_by_scan = solver_around(_scan)
