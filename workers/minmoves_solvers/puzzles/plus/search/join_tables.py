"""For one board and each class of cells: the presses that every value costs, and their order."""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.native.bits import larger, lowest_bit, smaller, without_lowest_bit
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import SHORTS, add_shorts, repeat, shorts_from, subtract_shorts
from minmoves_solvers.native.span import Ints, Vectors, as_shorts, ints, skip, vectors
from minmoves_solvers.puzzles.plus.search.join_plan import JoinPlan

LEVELS = 32 * 32 + 3  # a class has at most 32 x 32 cells
_BYTES_PER_VALUE = 4 * (2 + 4) + 4
_SORTED_WHOLE_BELOW = 128  # values
_FIRST_SORTED = 30  # in hundredths of the levels: few searches go further


class Tables(NamedTuple):
    """A value's *score* is its class's unpressed cells less its pressed ones."""

    plan: JoinPlan
    stride: int  # values a class; 0 if the memory limit leaves no room for them
    scores: Vectors
    ranked: Ints  # the values in play, by *level*: presses more than the class's fewest
    listed: Ints  # those of one class, before they are sorted
    level_starts: Ints
    top_score: Ints
    top_level: Ints
    sorted_level: Ints  # `ranked` holds the values up to this level
    first: Ints  # the values in play are first[k] up to first[k] + extent[k]
    extent: Ints

    @classmethod
    def allocate(cls, plan: JoinPlan, memory_bytes: int) -> "Tables":
        stride = 1 << int(plan.ranks.array.max())
        if stride * _BYTES_PER_VALUE > memory_bytes:
            stride = 0
        ranked, level_starts = ints(4 * stride, np.int32), ints(4 * LEVELS, np.int32)
        by_class = (ints(4) for _ in range(5))
        scores, listed = vectors(4 * stride // SHORTS), ints(stride + 1, np.int32)
        return cls(plan, stride, scores, ranked, listed, level_starts, *by_class)


@inline
def scores_of(tables: Tables, kind: int) -> Ints:
    return skip(as_shorts(tables.scores), kind * tables.stride)


@kernel
def score_class(tables: Tables, kind: int, presses: Ints, cols: int) -> None:
    """Do one Walsh-Hadamard transform. Its steps within a vector happen as the cells are added."""
    size = (1 << tables.plan.ranks[kind]) // SHORTS
    scores = skip(tables.scores, kind * tables.stride // SHORTS)
    for position in range(size):
        scores[position] = repeat(0)
    for row in range(kind >> 1, presses.size, 2):
        for col in range(kind & 1, cols, 2):
            signature = tables.plan.signatures[row * cols + col]
            sign = repeat(-(presses[row] >> col & 1))
            wave = subtract_shorts(tables.plan.waves[signature % SHORTS] ^ sign, sign)
            scores[signature // SHORTS] = add_shorts(scores[signature // SHORTS], wave)
    span = 1
    while span < size:
        for pair in range(size >> 1):
            low = pair + (pair & -span)
            a, b = scores[low], scores[low + span]
            scores[low], scores[low + span] = add_shorts(a, b), subtract_shorts(a, b)
        span *= 2


@kernel
def rank_values(tables: Tables, kind: int, first: int, extent: int) -> None:
    """Put a range of a class's values in play, and sort the lightest by level."""
    scores, top, bottom = skip(scores_of(tables, kind), first), -LEVELS, LEVELS
    for offset in range(extent):
        top, bottom = larger(top, scores[offset]), smaller(bottom, scores[offset])
    top_level = (top - bottom) >> 1
    tables.top_score[kind], tables.top_level[kind] = top, top_level
    tables.first[kind], tables.extent[kind] = first, extent
    is_small = extent < _SORTED_WHOLE_BELOW
    _sort_up_to(tables, kind, top_level if is_small else top_level * _FIRST_SORTED // 100)


@inline
def require_level(tables: Tables, kind: int, level: int) -> None:
    if smaller(level, tables.top_level[kind]) > tables.sorted_level[kind]:
        _sort_up_to(tables, kind, tables.top_level[kind])


@kernel
def _sort_up_to(tables: Tables, kind: int, last_level: int) -> None:
    scores, ranked = scores_of(tables, kind), skip(tables.ranked, kind * tables.stride)
    starts, top = skip(tables.level_starts, kind * LEVELS), tables.top_score[kind]
    count, tables.sorted_level[kind] = _list_down_to(tables, kind, top - 2 * last_level), last_level
    for level in range(last_level + 3):
        starts[level] = 0
    # Counted two places up and placed one place up, each level ends up with its start in place.
    for place in range(count):
        starts[((top - scores[tables.listed[place]]) >> 1) + 2] += 1
    for level in range(last_level):
        starts[level + 2] += starts[level + 1]
    for place in range(count):
        slot = ((top - scores[tables.listed[place]]) >> 1) + 1
        ranked[starts[slot]] = tables.listed[place]
        starts[slot] += 1


@inline
def _list_down_to(tables: Tables, kind: int, least_score: int) -> int:
    """List the values in play that score at least so much, and return their number."""
    first, stop = tables.first[kind], tables.first[kind] + tables.extent[kind]
    scores, count = skip(tables.scores, kind * tables.stride // SHORTS), 0
    for group in range(first // SHORTS, (stop + SHORTS - 1) // SHORTS):
        chosen = shorts_from(scores[group], least_score)
        while chosen:
            tables.listed[count] = value = group * SHORTS + lowest_bit(chosen)
            count, chosen = count + (first <= value < stop), without_lowest_bit(chosen)
    return count


@inline
def level_range(tables: Tables, kind: int, level: int) -> tuple[int, int]:
    """Say where the values of a level that has been required lie in `ranked`."""
    offset, starts = kind * tables.stride, skip(tables.level_starts, kind * LEVELS)
    return offset + starts[level], offset + starts[level + 1]
