"""The search for boards of any size: breadth first, a whole layer of states at a time.

The *exact* layers lose no state that could beat the best known solution, so when they run out, that
solution is optimal. Whenever they have grown enough, a *dive* follows only their most promising
states to the end, in search of a better solution and thereby a tighter cut.
"""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.batch import MEMORY_LIMIT, PENDING, Boards, Results, moves_of
from minmoves_solvers.core.meter import Meter, begin_board, end_board, halt, is_halted, set_exempt
from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.bits import larger, smaller
from minmoves_solvers.native.jit import entry, folded, kernel
from minmoves_solvers.native.lanes import LANES
from minmoves_solvers.native.span import Ints, ints, skip
from minmoves_solvers.puzzles.flood.search.dominance import Sieve, drop_dominated
from minmoves_solvers.puzzles.flood.search.expansion import (
    COLOUR_BITS,
    Candidates,
    Layer,
    bound_at,
    expand,
)
from minmoves_solvers.puzzles.flood.search.graph import (
    MAX_COLOURS,
    Graph,
    Size,
    Survey,
    find_regions,
    link_regions,
    list_by_colour,
    name_colours,
)
from minmoves_solvers.puzzles.flood.search.moves import spell_out
from minmoves_solvers.puzzles.flood.search.relaxed import Blocks

# The dive schedule, in candidates. It depends on no limit, so neither does a proven answer.
_FIRST_DIVE_AT, _FIRST_WIDTH = 128, 48
_GROWTH_BETWEEN_DIVES = 4
_CANDIDATES_PER_DIVER = 32

_NO_SOLUTION = 1 << 20
_TRAIL_PER_CANDIDATE = 4
# Whatever the limit, the first dive must fit. It starts from the children of too few to dive from.
_WIDEST_FIRST_DIVE = max(_FIRST_DIVE_AT, _FIRST_DIVE_AT * MAX_COLOURS // _CANDIDATES_PER_DIVER)
_LEAST_CAPACITY = _WIDEST_FIRST_DIVE * MAX_COLOURS + 2 * LANES


class Dives(NamedTuple):
    """Tests make them early and narrow, since good dives would hide an unsound cut."""

    first_at: int = _FIRST_DIVE_AT
    first_width: int = _FIRST_WIDTH


DIVES = Dives()


class Workspace(NamedTuple):
    blocks: Blocks
    candidates: Candidates
    sieve: Sieve
    exact: Ints
    beam: Ints
    trail: Ints  # for every kept state, the link to its parent
    best_path: Ints  # the paid moves of the best solution

    @classmethod
    def allocate(cls, cells: int, memory_bytes: int) -> "Workspace":
        words = (cells + 63) // 64
        # Three copies of a state and a share of the beam's, a link, three indices, and the trail.
        bytes_each = 25 * words + 8 + 12 + 8 * _TRAIL_PER_CANDIDATE
        capacity = min(max(memory_bytes // bytes_each, _LEAST_CAPACITY), 1 << 30)
        return cls(
            blocks=Blocks.allocate(words),
            candidates=Candidates.allocate(words, capacity),
            sieve=Sieve.allocate(words, capacity),
            exact=ints(capacity * words),
            beam=ints(capacity // _CANDIDATES_PER_DIVER * words),
            trail=ints(max(capacity * _TRAIL_PER_CANDIDATE, capacity + _WIDEST_FIRST_DIVE * cells)),
            best_path=ints(cells + 1, np.int32),
        )


@entry
def solve_layered(
    boards: Boards,
    survey: Survey,
    graph: Graph,
    work: Workspace,
    dives: Dives,
    meter: Meter,
    results: Results,
) -> None:
    """Solve the boards that are still pending."""
    cells = boards.rows * boards.cols
    for index in range(boards.total):
        if results.outcome[index] != PENDING or not begin_board(meter, results, index):
            continue
        board = skip(boards.cells, index * cells)
        regions = find_regions(board, boards.starts[index], survey)
        if regions == 1:
            end_board(meter, results, index, 0, 0)
            continue
        size = Size(regions, name_colours(board, regions, survey, graph), (regions + 63) >> 6)
        link_regions(regions, survey, graph)
        list_by_colour(regions, size.colours, survey, graph)
        best, lower = _search(graph, size, work, dives, meter)
        moves = moves_of(results, index)
        length = spell_out(graph, size, work.best_path, best, survey.marks, moves)
        end_board(meter, results, index, length, length - (best - lower))


@folded
def _search(
    graph: Graph, size: Size, work: Workspace, dives: Dives, meter: Meter
) -> tuple[int, int]:
    """The depth of the best solution found, and a depth that none can beat.

    The root is the start region alone, so the first move only exposes its neighbours.
    """
    for word in range(size.words):
        work.exact[word] = word == 0
    candidates, layer = work.candidates, Layer(work.exact, 1, 0)
    best, lower, depth, dive_at = _NO_SOLUTION, 1, 0, dives.first_at
    set_exempt(meter, True)
    while lower < best:
        depth += 1
        count = expand(graph, size, layer, best - 1 - depth, work.blocks, candidates, meter)
        if is_halted(meter):
            break
        if count == 0:
            lower = best
            break
        lower = larger(lower, depth + bound_at(candidates, 0))
        if bound_at(candidates, 0) == 0:
            best = _record_win(work, depth)
            break
        trail_end, width, left_out = layer.trail_at + layer.size, 0, _NO_SOLUTION
        beam = Layer(work.beam, 0, 0)
        if count >= dive_at:
            width = larger(dives.first_width, count // _CANDIDATES_PER_DIVER)
            dive_at = count * _GROWTH_BETWEEN_DIVES
            left_out = depth + bound_at(candidates, width)
            beam = _select(size, work, width, count, work.beam, trail_end + count, meter)
        layer = _select(size, work, count, count, work.exact, trail_end, meter)
        if width:
            best, floor = _dive(graph, size, work, beam, depth, width, best, meter)
            lower = larger(lower, smaller(floor, left_out))
            set_exempt(meter, False)
        if is_halted(meter):
            break
    set_exempt(meter, False)
    assert best != _NO_SOLUTION, "the first dive ran out of room"
    return best, smaller(lower, best)


@folded
def _dive(
    graph: Graph,
    size: Size,
    work: Workspace,
    layer: Layer,
    depth: Depth,
    width: int,
    best: Depth,
    meter: Meter,
) -> tuple[int, int]:
    """A beam search. Returns the best depth now known, and the least that it may have missed."""
    candidates, floor = work.candidates, _NO_SOLUTION
    while not is_halted(meter):
        depth += 1
        count = expand(graph, size, layer, best - 1 - depth, work.blocks, candidates, meter)
        if is_halted(meter):
            break
        if count == 0:
            return best, floor
        if bound_at(candidates, 0) == 0:
            return _record_win(work, depth), floor
        if count > width:
            floor = smaller(floor, depth + bound_at(candidates, width))
        trail_end = layer.trail_at + layer.size
        layer = _select(size, work, smaller(count, width), count, work.beam, trail_end, meter)
    return best, 0


@kernel
def _select(
    size: Size, work: Workspace, width: int, count: int, states: Ints, trail_at: int, meter: Meter
) -> Layer:
    """The undominated among the best `width` candidates, as a new layer."""
    candidates, words = work.candidates, size.words
    if trail_at + width > work.trail.size:
        halt(meter, MEMORY_LIMIT)
        return Layer(states, 0, trail_at)
    order, spare = candidates.order, candidates.spare
    if width < count:  # the whole order may be needed again, so work on a copy
        order, spare = spare, skip(spare, width)
        for position in range(width):
            order[position] = candidates.order[position]
    kept = drop_dominated(candidates.states, words, order, spare, width, work.sieve, meter)
    for position in range(kept):
        chosen = order[position]
        work.trail[trail_at + position] = candidates.links[chosen]
        for word in range(words):
            states[position * words + word] = candidates.states[chosen * words + word]
    return Layer(states, kept, trail_at)


@kernel
def _record_win(work: Workspace, depth: Depth) -> int:
    """Follow the first candidate's links back to the root."""
    link = work.candidates.links[work.candidates.order[0]]
    for move in range(depth - 1, -1, -1):
        work.best_path[move] = link & ~(-1 << COLOUR_BITS)
        link = work.trail[link >> COLOUR_BITS]
    return depth
