"""The four-class join: the lightest solution in a large null space, without visiting all of it.

Each pair of classes lists its combinations of values by rising level, and each combination fixes a
whole solution. Once the pairs have listed all below levels a and b, every unseen solution is at
least a + b presses above the sum of the four classes' minima.
"""

from typing import NamedTuple

from minmoves_solvers.core.batch import MEMORY_LIMIT
from minmoves_solvers.core.meter import Meter, count_nodes, halt, is_halted, must_stop
from minmoves_solvers.native.bits import larger, reads_smaller, smaller
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.span import Ints
from minmoves_solvers.puzzles.plus.search.chase import Chase, solver_around, weight_of
from minmoves_solvers.puzzles.plus.search.join_plan import HALF_BITS
from minmoves_solvers.puzzles.plus.search.join_tables import (
    Tables,
    level_range,
    rank_values,
    require_level,
    score_class,
    scores_of,
)

_NODES_BETWEEN_CHECKS = 1 << 15
_LOW_HALF = (1 << HALF_BITS) - 1


class Solution(NamedTuple):
    weight: int
    choice: int  # of null vectors


@kernel
def _minimise(
    shape: Chase, tables: Tables, presses: Ints, rival: int, meter: Meter
) -> tuple[int, int]:
    cells = shape.rows * shape.cols
    if tables.stride == 0:
        halt(meter, MEMORY_LIMIT)
    for kind in range(4):
        if must_stop(meter):
            return 0, 0
        score_class(tables, kind, presses, shape.cols)
        rank_values(tables, kind, 0, 1 << tables.plan.ranks[kind])
    # Ties are listed as well if that costs little more than the tables did.
    tie_budget = 4096 + 4 * tables.stride
    start = Solution(smaller(weight_of(presses), rival + 1), 0)
    best, lower, saw_every_tie = _search(tables, cells, start, 0, tie_budget, meter)
    if not saw_every_tie and best.weight <= rival:
        best = _break_ties(tables, cells, best, meter)
    return best.choice, lower


@kernel
def _search(
    tables: Tables, cells: int, best: Solution, lower: int, tie_budget: int, meter: Meter
) -> tuple[Solution, int, bool]:
    """Improve on `best` among the values in play, given that nothing is lighter than `lower`."""
    least = cells
    for kind in range(4):
        least -= tables.top_score[kind]
    least >>= 1
    level_a, level_b, spent_a, spent_b = 0, 0, 0, 0
    size_a, size_b = _level_size(tables, 0, 0), _level_size(tables, 1, 0)
    while least + level_a + level_b <= best.weight and size_a >= 0 and size_b >= 0:
        lower = larger(lower, least + level_a + level_b)
        pair = 0 if spent_a + size_a <= spent_b + size_b else 1
        affordable = spent_a + spent_b + (size_b if pair else size_a) <= tie_budget
        enough = -1 if affordable else lower
        if best.weight > enough:
            best = _list_level(
                tables, cells, pair, level_b if pair else level_a, best, enough, meter
            )
        if best.weight <= enough or is_halted(meter):
            return best, lower, False
        if pair:
            level_b, spent_b = level_b + 1, spent_b + size_b
            size_b = _level_size(tables, 1, level_b)
        else:
            level_a, spent_a = level_a + 1, spent_a + size_a
            size_a = _level_size(tables, 0, level_a)
    return best, best.weight, True


@inline
def _splits(tables: Tables, pair: int, level: int) -> tuple[int, int]:
    """The range of the first class's levels that the second can make up to `level`."""
    return larger(0, level - tables.top_level[3 - pair]), smaller(level, tables.top_level[pair]) + 1


@kernel
def _level_size(tables: Tables, pair: int, level: int) -> int:
    """Say how many combinations a pair has at a level, or -1 beyond its last."""
    require_level(tables, pair, level)
    require_level(tables, 3 - pair, level)
    low, high = _splits(tables, pair, level)
    size = 0
    for own in range(low, high):
        begin, end = level_range(tables, pair, own)
        other_begin, other_end = level_range(tables, 3 - pair, level - own)
        size += (end - begin) * (other_end - other_begin)
    return size if low < high else -1


@inline
def _look_up(table: Ints, kind: int, value: int) -> int:
    halves = kind << (HALF_BITS + 1)
    return (
        table[halves + (value & _LOW_HALF)] ^ table[halves + _LOW_HALF + 1 + (value >> HALF_BITS)]
    )


@kernel
def _list_level(
    tables: Tables, cells: int, pair: int, level: int, best: Solution, enough: int, meter: Meter
) -> Solution:
    """Weigh a level's solutions, stopping early at one that is light enough."""
    plan, partner, third, fourth = tables.plan, 3 - pair, 1 - pair, 2 + pair
    third_scores, fourth_scores = scores_of(tables, third), scores_of(tables, fourth)
    # Only the first row's classes, 0 and 1, ever have values out of play.
    first, extent = tables.first[third], tables.extent[third]
    rest = cells - tables.top_score[pair] - tables.top_score[partner] + 2 * level
    low, high = _splits(tables, pair, level)
    unchecked = _NODES_BETWEEN_CHECKS
    for own_level in range(low, high):
        begin, end = level_range(tables, pair, own_level)
        other_begin, other_end = level_range(tables, partner, level - own_level)
        if other_begin >= other_end:
            continue
        for position in range(begin, end):
            if unchecked >= _NODES_BETWEEN_CHECKS:
                unchecked = 0
                if must_stop(meter):
                    return best
            value = tables.ranked[position]
            own_values = _look_up(plan.opposite, pair, value)
            for other_position in range(other_begin, other_end):
                other = tables.ranked[other_position]
                values = own_values ^ _look_up(plan.opposite, partner, other)
                third_value = values & 0xFFFFFFFF
                weight = (rest - third_scores[third_value] - fourth_scores[values >> 32]) >> 1
                if weight <= best.weight and third_value ^ first < extent:
                    choice = _look_up(plan.choices, pair, value)
                    choice ^= _look_up(plan.choices, partner, other)
                    if weight < best.weight or reads_smaller(choice, best.choice):
                        best = Solution(weight, choice)
            count_nodes(meter, other_end - other_begin)
            unchecked += other_end - other_begin
            if best.weight <= enough:
                return best
    return best


@kernel
def _break_ties(tables: Tables, cells: int, best: Solution, meter: Meter) -> Solution:
    """Go through the pivots in order, leaving each unpressed if some lightest solution does."""
    for vector in range(tables.plan.pivots.size):
        if is_halted(meter):
            break
        kind = tables.plan.pivots[vector] & 1
        first, half = tables.first[kind], tables.extent[kind] >> 1
        rank_values(tables, kind, first, half)
        if best.choice >> vector & 1:
            found, _, _ = _search(
                tables, cells, Solution(best.weight + 1, 0), best.weight, 0, meter
            )
            if found.weight == best.weight:
                best = found
            else:
                rank_values(tables, kind, first + half, half)
    return best


solve_by_join = solver_around(_minimise)
