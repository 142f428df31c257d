"""From one layer to the next: expand it, drop what is refuted, rank the rest, and merge them.

These are the steps of docs/flood-it.md. Suppose that the children expose {1 2}, {1 2 3} and {1 4}.
The first is a subset of the second, so it joins that node and nothing is lost. If the hull of the
third is also within the second's, the next layer is the one node {1 2 3 4}. No real game has that
state, but it wins whenever any of the three does, so refuting it refutes them all.
"""

from typing import NamedTuple

from minmoves_solvers.core.batch import MEMORY_LIMIT
from minmoves_solvers.core.crew import Crew
from minmoves_solvers.core.meter import Meter, count_nodes, halt, is_halted
from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.bits import larger, low_bits, smaller
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import LANES
from minmoves_solvers.native.span import Ints, skip
from minmoves_solvers.puzzles.flood.search.dominance import choose_columns, compare_in_pairs
from minmoves_solvers.puzzles.flood.search.graph import Graph, Size
from minmoves_solvers.puzzles.flood.search.steps import (
    EXPAND,
    HULL,
    SIEVE,
    SPLIT,
    SURVEY,
    UNITE,
    Step,
    run_step,
)
from minmoves_solvers.puzzles.flood.search.workspace import (
    CHILD_COUNT,
    COLOUR_BITS,
    EFFORT,
    MOST_REPLAYS,
    RANK_BUCKETS,
    WIN,
    Children,
    Layer,
    Nodes,
    Scratch,
    Sieve,
    Workspace,
    state_of,
)

NO_SOLUTION = 1 << 20
_CLUSTER_FROM = 8 * LANES  # fewer states than this are cheaper to test than to group
_COMPARED_IN_PAIRS = 80  # and so few are cheaper to compare than to slice
_MOST_SPLITS = 64
_UNITED_BY_ONE, _MOST_UNITERS = 8 * LANES, 4


class Context(NamedTuple):
    """It holds all that a step of the search needs."""

    graph: Graph
    size: Size
    work: Workspace
    scratch: Scratch
    crew: Crew
    meter: Meter


@kernel
def _run(context: Context, step: Step, items: int) -> None:
    run_step(
        step,
        items,
        context.graph,
        context.size,
        context.work,
        context.scratch,
        context.crew,
        context.meter,
    )


@inline
def _blocks_of(count: int) -> int:
    return (count + LANES - 1) // LANES


@inline
def _edge_of(move: int, colours: int) -> int:
    return (move >> COLOUR_BITS) * colours + (move & low_bits(COLOUR_BITS))


@kernel
def expand(context: Context, layer: Layer, allowance: Depth) -> tuple[int, int, Depth]:
    """List the children whose bound is within the allowance.

    Returns how many play on and how many have won, and the least bound among them all.
    """
    counters, children, colours = context.work.counters, context.work.children, context.size.colours
    counters[CHILD_COUNT] = counters[EFFORT] = 0
    parents = layer.stop - layer.first
    _run(context, Step(EXPAND, layer.first, parents, (allowance, 0)), _blocks_of(parents))
    count_nodes(context.meter, counters[EFFORT])
    if counters[CHILD_COUNT] > context.work.capacity and not is_halted(context.meter):
        halt(context.meter, MEMORY_LIMIT)
    count, wins, least = 0, 0, allowance + 1
    if is_halted(context.meter):
        return count, wins, least
    for run in range(_blocks_of(parents) * colours):
        for row in range(
            children.runs[2 * run], children.runs[2 * run] + children.runs[2 * run + 1]
        ):
            least = smaller(least, children.bounds[row])
            if children.bounds[row]:
                children.order[count] = row
                count += 1
                continue
            context.work.nodes.edges[_edge_of(children.moves[row], colours)] = WIN
            if wins < MOST_REPLAYS:
                children.wins[wins] = children.moves[row]
            wins += 1
    return count, wins, least


@kernel
def drop_refuted(context: Context, count: int, moves_left: Depth) -> int:
    """Send each child that a refuted node covers to that node. Returns how many are left."""
    work, picks, children = context.work, context.work.sieve.picks, context.work.children
    kept, node = 0, work.nodes.last_kept[moves_left]
    if node < 0 or count == 0:
        return count
    while node >= 0 or kept % LANES:  # they fill whole blocks
        if kept + count >= work.capacity:
            halt(context.meter, MEMORY_LIMIT)
            return 0
        picks[kept] = 2 * work.capacity + node if node >= 0 else picks[kept - 1]
        kept, node = kept + 1, work.nodes.next_kept[node] if node >= 0 else node
    for place in range(count):
        picks[kept + place] = children.order[place]
    _find_covers(context, 0, kept + count, kept)
    if is_halted(context.meter):
        return 0
    left = 0
    for place in range(kept, kept + count):
        cover = work.sieve.cover[place]
        if cover < 0:
            children.order[left] = picks[place]
            left += 1
        else:
            edge = _edge_of(children.moves[picks[place]], context.size.colours)
            work.nodes.edges[edge] = picks[cover] - 2 * work.capacity
    return left


@kernel
def rank(children: Children, rows: Ints, count: int) -> None:
    """Sort by score, stably. Unless scores must share buckets, no subset comes first."""
    low, high, shift, tally = NO_SOLUTION << 10, 0, 0, children.tally
    for place in range(count):
        children.spare[place] = rows[place]
        low, high = (
            smaller(low, children.scores[rows[place]]),
            larger(high, children.scores[rows[place]]),
        )
    while (high - low) >> shift >= smaller(RANK_BUCKETS, 2 * count + 64):
        shift += 1
    for bucket in range(((high - low) >> shift) + 2):
        tally[bucket] = 0
    for place in range(count):
        tally[((children.scores[rows[place]] - low) >> shift) + 1] += 1
    for bucket in range((high - low) >> shift):
        tally[bucket + 1] += tally[bucket]
    for place in range(count):
        bucket = (children.scores[children.spare[place]] - low) >> shift
        rows[tally[bucket]] = children.spare[place]
        tally[bucket] += 1


@kernel
def merge(
    context: Context, begin: int, end: int, grow: int, shrink: int, first: int, moves_left: Depth
) -> int:
    """Add a node for each of these children whose hull survives the sieve; the others join one.

    Hulls only choose the groups: a node is the union of the states themselves. Returns the number
    after that of the last node.
    """
    work, size, count = context.work, context.size, end - begin
    picks, children, nodes = work.sieve.picks, work.children, work.nodes
    if count <= 0 or is_halted(context.meter):
        return first
    for place in range(count):
        picks[place] = children.order[begin + place]
    if shrink:
        _run(context, Step(HULL, 0, count, (grow, shrink)), _blocks_of(count))
        rank(children, picks, count)
    _find_covers(context, work.capacity if shrink else 0, count, 0)
    if is_halted(context.meter):
        return first
    node_of, stop = children.spare, first
    room = smaller(nodes.links.size, nodes.edges.size // size.colours)
    for place in range(count):
        move, cover = children.moves[picks[place]], work.sieve.cover[place]
        if cover != place:
            node_of[place] = node_of[cover]
        elif stop == room:
            halt(context.meter, MEMORY_LIMIT)
            return first
        else:
            node_of[place], nodes.links[stop], nodes.moves_left[stop] = stop, move, moves_left
            if not shrink:
                for word in range(size.words):
                    state_of(work, size, stop)[word] = work.states[picks[place] * size.words + word]
            stop += 1
        nodes.edges[_edge_of(move, size.colours)] = node_of[place]
    if shrink:
        items = smaller(count // _UNITED_BY_ONE + 1, _MOST_UNITERS)
        _run(context, Step(UNITE, first, count, (items, stop - first)), items)
    return stop


@kernel
def _find_covers(context: Context, base: int, count: int, strikers: int) -> None:
    """Find a superset for each pick. Picks count from row `base`; the `strikers` only strike."""
    work, sieve, words = context.work, context.work.sieve, context.size.words
    if count <= _COMPARED_IN_PAIRS:
        compare_in_pairs(skip(work.states, base * words), words, sieve, count, context.scratch)
        return
    segments = 1 if count - strikers >= _CLUSTER_FROM else 0
    sieve.segments[0], sieve.segments[2] = strikers, count
    for _ in range(_MOST_SPLITS):
        if segments == 0:
            break
        _run(context, Step(SPLIT, base, 0, (0, 0)), segments)
        segments = 0 if is_halted(context.meter) else _halves(sieve, segments)
    if count > LANES:
        for word in range(words):
            sieve.varying[word] = 0
        _run(context, Step(SURVEY, base, count, (0, 0)), _blocks_of(count))
    states = skip(work.states, base * words)
    width = choose_columns(states, words, sieve, count, work.children.tally, context.scratch)
    _run(context, Step(SIEVE, base, count, (width, strikers // LANES)), _blocks_of(count))


@inline
def _halves(sieve: Sieve, segments: int) -> int:
    """Replace the segments that have been split by those of their halves that are still large."""
    count = 0
    for segment in range(segments):
        ends = skip(sieve.segments, 3 * segment)
        for half in range(2):
            if LANES < ends[half + 1] - ends[half] < ends[2] - ends[0]:
                sieve.next_segments[3 * count], sieve.next_segments[3 * count + 2] = (
                    ends[half],
                    ends[half + 1],
                )
                count += 1
    for entry in range(3 * count):
        sieve.segments[entry] = sieve.next_segments[entry]
    return count


@kernel
def keep_refuted(nodes: Nodes, states: Ints, size: Size, first: int, stop: int) -> int:
    """Keep those of a pass's nodes that reach no win, close the gaps, and return the new stop."""
    colours, kept = size.colours, first
    for node in range(stop - 1, first - 1, -1):  # an edge never leads to an earlier one of them
        nodes.renamed[node] = WIN if nodes.moves_left[node] == WIN else 0
        for edge in range(node * colours, (node + 1) * colours):
            target = nodes.edges[edge]
            if target == WIN or (target >= first and nodes.renamed[target] == WIN):
                nodes.renamed[node] = WIN
    for node in range(first, stop):
        if nodes.renamed[node] != WIN:
            nodes.renamed[node] = kept
            kept += 1
    for node in range(first, stop):
        place, left = nodes.renamed[node], nodes.moves_left[node]
        if place == WIN:
            continue
        for colour in range(colours):
            target = nodes.edges[node * colours + colour]
            nodes.edges[place * colours + colour] = (
                nodes.renamed[target] if target >= first else target
            )
        for word in range(size.words):
            states[place * size.words + word] = states[node * size.words + word]
        nodes.next_kept[place], nodes.last_kept[left] = nodes.last_kept[left], place
    return kept
