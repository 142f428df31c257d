"""Refuting a budget, depth first, or finding a win within it.

The nogoods of good states cover the most. So a sweep takes the states of the last beam: the deepest
layer first, its best state first, and the start last.

A long sweep has two *searchers*, which take every other state. They work in rounds of so many
nodes, and see each other's nogoods only between rounds. So it makes no difference whether one
thread runs both or each has its own.
"""

from typing import NamedTuple

from minmoves_solvers.core.batch import MEMORY_LIMIT, Results
from minmoves_solvers.core.crew import Crew, await_a_step, await_step_done, claim, finish_item, post
from minmoves_solvers.core.meter import (
    Meter,
    begin_board,
    count_nodes,
    halt,
    must_stop,
    pause_board,
)
from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.bits import smaller
from minmoves_solvers.native.jit import entry, inline, kernel
from minmoves_solvers.native.span import Ints, as_words, local_ints, local_vectors
from minmoves_solvers.puzzles.flood.search.graph import MAX_COLOURS
from minmoves_solvers.puzzles.flood.search.nogoods.covers import (
    BASE,
    CHILDREN,
    COVER_COUNT,
    ENLISTED,
    IS_ENTERING,
    LISTED,
    MADE,
    NEXT_STATE,
    NODES,
    ORDER,
    OUTCOME,
    POSITION,
    TOP,
    UNLISTED,
    Searcher,
    expand,
    find_cover,
    find_covers,
    node_at,
    numbers_of,
    offer,
    searcher_of,
    sets_of,
    state_at,
)
from minmoves_solvers.puzzles.flood.search.nogoods.learning import (
    SHAPE,
    combine,
    keep_with_edges,
    learn_from_bound,
)
from minmoves_solvers.puzzles.flood.search.nogoods.sets import (
    MOST_VECTORS,
    NONE,
    Rules,
    copy,
    make_state,
    of_colour,
)
from minmoves_solvers.puzzles.flood.search.nogoods.shrinking import is_full, shrink
from minmoves_solvers.puzzles.flood.search.nogoods.store import SEARCHERS, Store, enlist, member_of

# A searcher's outcome is one of these, or else the nogood that covers the start.
UNDECIDED, WON = -1, -2
NODE_WEIGHT = 128  # A node here costs about as much as so many of the other searches'.
_LOOKS_A_NODE = 4  # Finding so many states covered counts as a node.


class Sweep(NamedTuple):
    budget: Depth
    searchers: int
    round_nodes: int
    most_nodes: int  # After these, the next beam has its turn.
    words: int
    states: Ints  # These are the beam's.
    depth_of: Ints
    order: Ints


@entry
def run_sweep(
    rules: Rules,
    store: Store,
    every: Searcher,
    sweep: Sweep,
    crew: Crew,
    helper: int,
    meter: Meter,
    result: Results,
) -> int:
    """Return the searcher that has an outcome, or NONE. A helper from 1 only helps whoever does."""
    if helper:
        while await_a_step(crew, helper):
            _take_part(rules, store, every, sweep, crew)
        return NONE
    for number in range(sweep.searchers):
        own = searcher_of(rules, every, number)
        own.counters[TOP], own.counters[OUTCOME] = NONE, UNDECIDED
        own.counters[NEXT_STATE] = number - sweep.searchers
        _enlist_news(rules, store, own)
    begin_board(meter, result, 0)
    nodes, decided = 0, NONE
    while decided == NONE and nodes < sweep.most_nodes and not must_stop(meter):
        post(crew, sweep.searchers)
        _take_part(rules, store, every, sweep, crew)
        await_step_done(crew)
        for number in range(sweep.searchers - 1, -1, -1):
            own = searcher_of(rules, every, number)
            _enlist_news(rules, store, own)
            nodes += own.counters[NODES]
            count_nodes(meter, NODE_WEIGHT * own.counters[NODES])
            decided = number if own.counters[OUTCOME] != UNDECIDED else decided
            if is_full(store, own):
                halt(meter, MEMORY_LIMIT)
    pause_board(meter, result, 0)
    return decided


@kernel
def _take_part(rules: Rules, store: Store, every: Searcher, sweep: Sweep, crew: Crew) -> None:
    number = claim(crew)
    while number >= 0:
        _play_round(rules, store, searcher_of(rules, every, number), sweep)
        finish_item(crew)
        number = claim(crew)


@kernel
def _enlist_news(rules: Rules, store: Store, own: Searcher) -> None:
    for made in range(own.counters[ENLISTED], own.counters[MADE]):
        enlist(rules, store, own.number * store.room + made)
    own.counters[ENLISTED] = own.counters[MADE]
    for left in range(own.levels):
        node_at(rules, own, left)[UNLISTED] = NONE


@inline
def _play_round(rules: Rules, store: Store, own: Searcher, sweep: Sweep) -> None:
    """Carry the search on from the node at the top of the stack."""
    counters, looks = own.counters, 0
    counters[NODES] = 0
    while (
        counters[NODES] < sweep.round_nodes
        and counters[OUTCOME] == UNDECIDED
        and not is_full(store, own)
    ):
        if counters[TOP] == NONE:
            nogood, looks = _take_next_state(rules, store, own, sweep), looks + 1
            counters[NODES] += looks % _LOOKS_A_NODE == 0
        else:
            nogood = _step(rules, store, own)
        if counters[TOP] == NONE and counters[NEXT_STATE] >= sweep.order.size - 1:
            counters[OUTCOME] = nogood


@inline
def _take_next_state(rules: Rules, store: Store, own: Searcher, sweep: Sweep) -> int:
    """Give the nogood that covers the beam's next state, or else put that state on the stack."""
    counters, hidden = own.counters, local_vectors(MOST_VECTORS)
    counters[NEXT_STATE] = place = smaller(
        counters[NEXT_STATE] + sweep.searchers, sweep.order.size - 1
    )
    node, everything = sweep.order[place], as_words(of_colour(rules, rules.colours))
    for word in range(sweep.words):
        as_words(hidden)[word] = everything[word] & ~sweep.states[node * sweep.words + word]
    left = sweep.budget - sweep.depth_of[node]
    make_state(rules, hidden, state_at(rules, own, left))
    nogood = find_cover(rules, store, own, state_at(rules, own, left), left)
    if nogood == NONE:
        counters[TOP], counters[BASE], counters[IS_ENTERING] = left, left, True
    return nogood


@inline
def _step(rules: Rules, store: Store, own: Searcher) -> int:
    """Go down to a child that nothing covers, or else learn the top node's nogood and return it."""
    counters, left = own.counters, own.counters[TOP]
    node = node_at(rules, own, left)

    # Step 1. Make a new node's children and find their covers. An old one may have gained some.
    if counters[IS_ENTERING]:
        counters[NODES] += 1
        if not expand(rules, store, own, left):
            counters[OUTCOME] = WON
            return NONE
        find_covers(rules, store, own, left)
    for place in range(node[LISTED], store.sizes[left - 1]):
        nogood = member_of(store, left - 1, place)
        if not 0 <= nogood - own.number * store.room < store.room:
            offer(rules, store, own, left, nogood)
    node[LISTED] = store.sizes[left - 1]

    # Step 2. Have the first child that has no cover refuted, by the bound or by a search.
    while node[POSITION] < node[CHILDREN]:
        colour = node[ORDER + node[POSITION]]
        if numbers_of(rules, own, left, colour)[COVER_COUNT] == 0:
            child = sets_of(rules, own, left, colour)
            nogood = learn_from_bound(rules, store, own, child, left - 1)
            if nogood == NONE:
                copy(child, state_at(rules, own, left - 1), 2 * rules.width)
                counters[TOP], counters[IS_ENTERING] = left - 1, True
                return NONE
            offer(rules, store, own, left, nogood)
        node[POSITION] += 1

    # Step 3. Learn a nogood, shrink it, and hand it to the parent's children.
    shape, edges = local_vectors(SHAPE), local_ints(MAX_COLOURS)
    combine(rules, store, own, left, shape, edges)
    nogood = shrink(rules, store, own, left, shape)
    if nogood == NONE:
        nogood = keep_with_edges(rules, store, own, left, shape, edges)
    counters[TOP], counters[IS_ENTERING] = NONE if left == counters[BASE] else left + 1, False
    if left != counters[BASE]:
        offer(rules, store, own, left + 1, nogood)
    return nogood


def winning_colours(every: Searcher, number: int) -> tuple[int, list[int]]:
    """Give the place of the beam's state from which a searcher won, and its moves from there."""
    counters = every.counters.array.reshape(SEARCHERS, -1)[number]
    nodes = every.nodes.array.reshape(SEARCHERS, every.levels, -1)[number]
    stack = nodes[counters[TOP] : counters[BASE] + 1][::-1]
    return int(counters[NEXT_STATE]), [int(node[ORDER + node[POSITION]]) for node in stack]
