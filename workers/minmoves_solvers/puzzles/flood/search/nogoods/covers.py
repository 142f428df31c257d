"""A searcher's nodes in hand, and the nogoods that cover their children."""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.numbers import Colour, Depth
from minmoves_solvers.native.bits import lowest_bit, without_lowest_bit
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import all_set
from minmoves_solvers.native.span import Ints, Vectors, ints, local_int32s, skip, vectors
from minmoves_solvers.puzzles.flood.search.nogoods.sets import (
    NONE,
    Rules,
    has,
    is_whole,
    is_won,
    last_of,
    meets,
    play,
)
from minmoves_solvers.puzzles.flood.search.nogoods.store import (
    PAGE,
    PROBES,
    SEARCHERS,
    Store,
    add_probe,
    choose_probes,
    columns_of,
    member_of,
    page_of,
    row_of,
    ruled_out,
    take_lane,
    vacant,
)

# A child is these sets: its state, what the move exposed, and what its parent must hide for it,
# bare and with all that touches that.
FRESH, NEED, _SETS = 2, 3, 5
# It also has these numbers, then its covers, and then its probes.
RANK, CHOICE, COVER_COUNT, COVERS = range(4)
_ENOUGH_COVERS, _MOST_COVERS = 16, 25
_CHILD_PROBES, _NUMBERS = COVERS + _MOST_COVERS, COVERS + _MOST_COVERS + PROBES
_SHARED_PROBES, _OWN_PROBES = 16, 8
# A node has these numbers, and then the colours of its children in order.
CHILDREN, POSITION, LISTED, UNLISTED, BAR, ORDER = range(6)
# A searcher has these counters.
MADE, ENLISTED, NODES, TOP, BASE, NEXT_STATE, IS_ENTERING, OUTCOME, COUNTERS = *range(8), 16


class Searcher(NamedTuple):
    """It has one node in hand for each number of moves left. Allocated, it holds all searchers."""

    number: int
    levels: int
    states: Vectors
    nodes: Ints
    child_sets: Vectors
    child_numbers: Ints
    counters: Ints

    @classmethod
    def allocate(cls, rules: Rules, levels: int) -> "Searcher":
        nodes = SEARCHERS * levels
        return cls(
            0,
            levels,
            vectors(nodes * 2 * rules.width),
            ints(nodes * (ORDER + rules.colours)),
            vectors(nodes * rules.colours * _SETS * rules.width),
            ints(nodes * rules.colours * _NUMBERS, np.int32),
            ints(SEARCHERS * COUNTERS),
        )


@inline
def searcher_of(rules: Rules, every: Searcher, number: int) -> Searcher:
    nodes = number * every.levels
    return Searcher(
        number,
        every.levels,
        skip(every.states, nodes * 2 * rules.width),
        skip(every.nodes, nodes * (ORDER + rules.colours)),
        skip(every.child_sets, nodes * rules.colours * _SETS * rules.width),
        skip(every.child_numbers, nodes * rules.colours * _NUMBERS),
        skip(every.counters, number * COUNTERS),
    )


@inline
def state_at(rules: Rules, own: Searcher, left: Depth) -> Vectors:
    return skip(own.states, left * 2 * rules.width)


@inline
def node_at(rules: Rules, own: Searcher, left: Depth) -> Ints:
    return skip(own.nodes, left * (ORDER + rules.colours))


@inline
def sets_of(rules: Rules, own: Searcher, left: Depth, colour: Colour) -> Vectors:
    return skip(own.child_sets, (left * rules.colours + colour) * _SETS * rules.width)


@inline
def numbers_of(rules: Rules, own: Searcher, left: Depth, colour: Colour) -> Ints:
    return skip(own.child_numbers, (left * rules.colours + colour) * _NUMBERS)


@kernel
def expand(rules: Rules, store: Store, own: Searcher, left: Depth) -> bool:
    """Make a node's children, best first. If a move wins, put it first and return False."""
    state, node, width = state_at(rules, own, left), node_at(rules, own, left), rules.width
    node[CHILDREN] = node[POSITION] = 0
    for colour in range(rules.colours):
        if colour != rules.goal and is_whole(rules, state, colour):
            continue
        child, numbers = sets_of(rules, own, left, colour), numbers_of(rules, own, left, colour)
        play(rules, state, colour, child)
        if is_won(rules, child):
            node[ORDER] = colour
            return False
        fresh = skip(child, FRESH * width)
        for at in range(width):
            fresh[at] = child[at] & ~state[at]
        # The more nogoods a move escapes, the better it is. One that exposes nothing comes last.
        weight = choose_probes(
            rules, store, left - 1, fresh, _OWN_PROBES, skip(numbers, _CHILD_PROBES)
        )
        numbers[RANK] = -weight if meets(fresh, fresh, width) else 1
        node[ORDER + node[CHILDREN]] = colour
        node[CHILDREN] += 1
    sort_children(rules, own, left, RANK)
    return True


@kernel
def sort_children(rules: Rules, own: Searcher, left: Depth, by: int) -> None:
    node = node_at(rules, own, left)
    order = skip(node, ORDER)
    for count in range(1, node[CHILDREN]):
        colour, place = order[count], count
        rank = numbers_of(rules, own, left, colour)[by]
        while place and numbers_of(rules, own, left, order[place - 1])[by] > rank:
            order[place], place = order[place - 1], place - 1
        order[place] = colour


@kernel
def offer(rules: Rules, store: Store, own: Searcher, left: Depth, nogood: int) -> None:
    """Give a nogood of the level below to the children that it covers."""
    node, regions = node_at(rules, own, left), row_of(rules, store, nogood)
    for place in range(node[CHILDREN]):
        numbers = numbers_of(rules, own, left, node[ORDER + place])
        covers = not meets(regions, sets_of(rules, own, left, node[ORDER + place]), rules.width)
        count = numbers[COVER_COUNT]
        numbers[COVERS + count], numbers[COVER_COUNT] = (
            nogood,
            count + (covers & (count < _MOST_COVERS - 1)),
        )


@kernel
def find_covers(rules: Rules, store: Store, own: Searcher, left: Depth) -> None:
    """List nogoods for a node's children in one scan, newest first, until each has enough."""
    state, node, width, below = (
        state_at(rules, own, left),
        node_at(rules, own, left),
        rules.width,
        left - 1,
    )
    waiting = 0
    for place in range(node[CHILDREN]):
        numbers_of(rules, own, left, node[ORDER + place])[COVER_COUNT] = 0
        waiting |= 1 << node[ORDER + place]
    nogood, node[LISTED] = node_at(rules, own, below)[UNLISTED], store.sizes[below]
    while nogood != NONE:
        if not meets(row_of(rules, store, nogood), state, width):
            offer(rules, store, own, left, nogood)
        nogood = store.earlier[nogood]
    for place in range(store.sizes[below] - 1, store.sliced[below] - 1, -1):
        if not meets(row_of(rules, store, member_of(store, below, place)), state, width):
            offer(rules, store, own, left, member_of(store, below, place))
    shared = local_int32s(PROBES)
    choose_probes(rules, store, below, skip(state, width), _SHARED_PROBES, shared)
    for place in range((store.sliced[below] - 1) >> 9, -1, -1):
        page = page_of(store, below, place)
        columns, members = columns_of(rules, store, page), skip(store.members, PAGE * page)
        parent_low, parent_high = vacant(store, below, place)
        parent_low, parent_high = ruled_out(columns, shared, parent_low, parent_high)
        colours = waiting
        while colours and not all_set(parent_low & parent_high):
            colour, colours = lowest_bit(colours), without_lowest_bit(colours)
            child, numbers = sets_of(rules, own, left, colour), numbers_of(rules, own, left, colour)
            probes = skip(numbers, _CHILD_PROBES)
            low, high = ruled_out(columns, probes, parent_low, parent_high)
            while not all_set(low & high):
                lane, low, high = take_lane(low, high)
                regions = row_of(rules, store, members[lane])
                if not meets(regions, child, width):
                    numbers[COVERS + numbers[COVER_COUNT]] = members[lane]
                    numbers[COVER_COUNT] += numbers[COVER_COUNT] < _MOST_COVERS - 1
                    if numbers[COVER_COUNT] >= _ENOUGH_COVERS:
                        waiting ^= 1 << colour
                        break
                    continue
                # A false hit yields a region that the probes lacked, which rules out more.
                region = last_of(regions, child, 0, width)
                column = skip(columns, 2 * region + 2)
                low, high = low | column[0], high | column[1]
                if has(state, region):
                    parent_low, parent_high = parent_low | column[0], parent_high | column[1]
                add_probe(shared if has(state, region) else probes, region)
        if not waiting:
            return


@kernel
def find_cover(rules: Rules, store: Store, own: Searcher, state: Vectors, left: Depth) -> int:
    """Give any nogood of a level that covers a state, or NONE."""
    width, probes = rules.width, local_int32s(PROBES)
    nogood = node_at(rules, own, left)[UNLISTED]
    while nogood != NONE:
        if not meets(row_of(rules, store, nogood), state, width):
            return nogood
        nogood = store.earlier[nogood]
    choose_probes(rules, store, left, skip(state, width), _SHARED_PROBES, probes)
    for place in range((store.sliced[left] + PAGE - 1) >> 9):
        page = page_of(store, left, place)
        columns, members = columns_of(rules, store, page), skip(store.members, PAGE * page)
        low, high = vacant(store, left, place)
        low, high = ruled_out(columns, probes, low, high)
        while not all_set(low & high):
            lane, low, high = take_lane(low, high)
            regions = row_of(rules, store, members[lane])
            if not meets(regions, state, width):
                return members[lane]
            region = last_of(regions, state, 0, width)
            low, high = low | columns[2 * region + 2], high | columns[2 * region + 3]
            add_probe(probes, region)
    for place in range(store.sliced[left], store.sizes[left]):
        if not meets(row_of(rules, store, member_of(store, left, place)), state, width):
            return member_of(store, left, place)
    return NONE
