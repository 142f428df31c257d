"""The plus press on boards of up to 64 cells: one linear map, then a scan of the coset."""

from functools import lru_cache
from typing import NamedTuple

from minmoves_solvers.core.batch import OPTIMAL, UNSOLVABLE, Boards, Results
from minmoves_solvers.core.gf2 import all_sums, word_array
from minmoves_solvers.core.meter import Meter, spread_time
from minmoves_solvers.core.numbers import Bitboard
from minmoves_solvers.native.bits import (
    lowest_bit,
    now_ns,
    popcount,
    reads_smaller,
    without_lowest_bit,
)
from minmoves_solvers.native.jit import entry
from minmoves_solvers.native.span import Ints, skip, view
from minmoves_solvers.puzzles.plus.algebra import plus_shape

MAX_CELLS = 64


class WordPlan(NamedTuple):
    # By cell: its share of a solution. That never uses the pivots, so their bits instead say which
    # null vectors the cell lies in; a board is solvable if those bits all cancel.
    shares: Ints
    pivot_mask: Bitboard
    alternatives: Ints  # every change that turns one solution into another


@lru_cache(maxsize=1024)
def word_plan(rows: int, cols: int, goals: int) -> WordPlan:
    shape = plus_shape(rows, cols)

    def packed(grid: list[int] | tuple[int, ...]) -> int:
        return sum(word << row * cols for row, word in enumerate(grid))

    nulls = [packed(grid) for grid in shape.null_basis]
    shares = []
    for cell in range(rows * cols):
        lights = [1 << cell % cols if row == cell // cols else 0 for row in range(rows)]
        flags = sum((null >> cell & 1) << at for null, at in zip(nulls, shape.pivots, strict=True))
        shares.append(packed(shape.presses_for(lights)) | flags)
    if goals == 2:  # every shape can be turned from all 0 to all 1
        nulls.append(packed(shape.presses_for([(1 << cols) - 1] * rows)))
    pivot_mask = sum(1 << pivot for pivot in shape.pivots)
    return WordPlan(view(word_array(shares)), pivot_mask, view(all_sums(nulls)))


@entry
def solve_in_word(boards: Boards, plan: WordPlan, meter: Meter, results: Results) -> None:
    started_at, cells = now_ns(), boards.rows * boards.cols
    for index in range(boards.total):
        board, solution = skip(boards.cells, index * cells), 0
        for cell in range(cells):
            solution ^= plan.shares[cell] & -board[cell]
        if solution & plan.pivot_mask:
            results.outcome[index] = UNSOLVABLE
            continue
        best, fewest = solution, popcount(solution)
        for alternative in range(1, plan.alternatives.size):
            presses = solution ^ plan.alternatives[alternative]
            if popcount(presses) < fewest + reads_smaller(presses, best):
                best, fewest = presses, popcount(presses)
        for move in range(fewest):
            results.moves[index * cells + move] = lowest_bit(best)
            best = without_lowest_bit(best)
        results.outcome[index] = OPTIMAL
        results.length[index] = results.lower_bound[index] = fewest
        results.nodes[index] = plan.alternatives.size
    spread_time(meter, results, boards.total, started_at)
