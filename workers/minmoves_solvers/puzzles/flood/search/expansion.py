"""One step of the layered search: the children of a layer that could still win in time."""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.batch import MEMORY_LIMIT
from minmoves_solvers.core.meter import Meter, count_nodes, halt, must_stop
from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.bits import larger, lowest_bit, popcount, smaller
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import LANES, WORDS, repeat, word_at
from minmoves_solvers.native.span import Ints, as_words, ints, skip
from minmoves_solvers.puzzles.flood.search.graph import MAX_COLOURS, Graph, Size
from minmoves_solvers.puzzles.flood.search.relaxed import (
    MAX_BOUND,
    Blocks,
    find_useful_colours,
    play_and_bound,
)
from minmoves_solvers.puzzles.flood.search.sliced import (
    lanes_in_use,
    slice_states,
    transpose,
    word_of,
)

COLOUR_BITS = 6  # a link is its parent's place in the trail, then the colour played
_SCORE_BITS = 16  # a rank is the bound, then a score by which fuller states come first


class Layer(NamedTuple):
    states: Ints
    size: int
    trail_at: int  # where the links of these states begin in the trail


class Candidates(NamedTuple):
    states: Ints
    links: Ints
    ranks: Ints
    order: Ints
    spare: Ints
    tally: Ints
    lanes: Ints  # 0, 1, 2, ...
    queued_parents: Ints
    queued_colours: Ints

    @classmethod
    def allocate(cls, words: int, capacity: int) -> "Candidates":
        lanes = ints(LANES, np.int32)
        lanes.array[:] = np.arange(LANES)
        queue = LANES * (MAX_COLOURS + 1)
        return cls(
            states=ints(capacity * words),
            links=ints(capacity),
            ranks=ints(capacity, np.int32),
            order=ints(capacity, np.int32),
            spare=ints(capacity, np.int32),
            tally=ints((MAX_BOUND + 1) * (64 * words + 1) + 1, np.int32),
            lanes=lanes,
            queued_parents=ints(queue, np.int32),
            queued_colours=ints(queue, np.int32),
        )


@inline
def bound_at(candidates: Candidates, position: int) -> int:
    """The paid moves that the candidate at this place in the order still needs, at least."""
    return candidates.ranks[candidates.order[position]] >> _SCORE_BITS


@kernel
def expand(
    graph: Graph,
    size: Size,
    layer: Layer,
    allowance: Depth,
    blocks: Blocks,
    candidates: Candidates,
    meter: Meter,
) -> int:
    """List the children whose bound is within the allowance, best first; return their number."""
    parents, colours = candidates.queued_parents, candidates.queued_colours
    count, queued = 0, 0
    for first in range(0, layer.size, LANES):
        lanes = smaller(LANES, layer.size - first)
        states = skip(layer.states, first * size.words)
        slice_states(states, size.words, candidates.lanes, lanes, blocks.parents)
        find_useful_colours(graph, size, blocks.parents, blocks.playing)
        queued = _queue_moves(blocks, size.colours, first, lanes, candidates, queued)
        # A part-filled block waits for the next parents' moves, if there are any.
        while queued >= (LANES if first + lanes < layer.size else 1):
            if count + LANES > candidates.links.size:
                halt(meter, MEMORY_LIMIT)
            if must_stop(meter):
                return 0
            lanes_used = smaller(LANES, queued)
            queued -= lanes_used
            count_nodes(meter, lanes_used)
            slice_states(
                layer.states, size.words, skip(parents, queued), lanes_used, blocks.parents
            )
            _set_moves(blocks, size.colours, skip(colours, queued), lanes_used)
            bounds = play_and_bound(graph, size, blocks, allowance)
            count = _collect(
                blocks, size.words, bounds, layer, queued, lanes_used, candidates, count
            )
    _sort(candidates, count)
    return count


@kernel
def _queue_moves(
    blocks: Blocks, colours: int, first: int, lanes: int, candidates: Candidates, queued: int
) -> int:
    for word in range((lanes + 63) >> 6):
        for colour in range(colours):
            useful = word_at(blocks.playing[colour], word) & lanes_in_use(lanes, word)
            while useful:
                candidates.queued_parents[queued] = first + 64 * word + lowest_bit(useful)
                candidates.queued_colours[queued] = colour
                queued += 1
                useful &= useful - 1
    return queued


@inline
def _set_moves(blocks: Blocks, colours: int, colour_of_lane: Ints, lanes: int) -> None:
    for colour in range(colours):
        blocks.playing[colour] = repeat(0)
    playing = as_words(blocks.playing)
    for lane in range(LANES):
        colour = colour_of_lane[lane if lane < lanes else 0]
        playing[colour * WORDS + (lane >> 6)] |= 1 << (lane & 63)


@kernel
def _collect(
    blocks: Blocks,
    words: int,
    bounds: int,
    layer: Layer,
    queued_at: int,
    lanes: int,
    candidates: Candidates,
    count: int,
) -> int:
    """Append the children that won the relaxed game."""
    transpose(blocks.children, words)
    for bound in range(bounds):
        for word in range((lanes + 63) >> 6):
            winners = word_at(blocks.won_after[bound], word) & lanes_in_use(lanes, word)
            while winners:
                lane, hidden = 64 * word + lowest_bit(winners), 64 * words
                for part in range(words):
                    exposed = word_of(blocks.children, lane, part)
                    candidates.states[count * words + part] = exposed
                    hidden -= popcount(exposed)
                parent = layer.trail_at + candidates.queued_parents[queued_at + lane]
                colour = candidates.queued_colours[queued_at + lane]
                candidates.links[count] = parent << COLOUR_BITS | colour
                candidates.ranks[count] = bound << _SCORE_BITS | hidden
                count += 1
                winners &= winners - 1
    return count


@kernel
def _sort(candidates: Candidates, count: int) -> None:
    """A counting sort by rank. A superset never ranks after its subset."""
    ranks, tally, buckets = candidates.ranks, candidates.tally, candidates.spare
    low_bound, low_score, high_score, last_bucket = MAX_BOUND, 1 << _SCORE_BITS, 0, 0
    for index in range(count):
        score = ranks[index] & ~(-1 << _SCORE_BITS)
        low_bound = smaller(low_bound, ranks[index] >> _SCORE_BITS)
        low_score, high_score = smaller(low_score, score), larger(high_score, score)
    for index in range(count):
        bound, score = ranks[index] >> _SCORE_BITS, ranks[index] & ~(-1 << _SCORE_BITS)
        buckets[index] = (bound - low_bound) * (high_score - low_score + 1) + score - low_score
        last_bucket = larger(last_bucket, buckets[index])
    for bucket in range(last_bucket + 2):
        tally[bucket] = 0
    for index in range(count):
        tally[buckets[index] + 1] += 1
    for bucket in range(last_bucket):
        tally[bucket + 1] += tally[bucket]
    for index in range(count):
        candidates.order[tally[buckets[index]]] = index
        tally[buckets[index]] += 1
