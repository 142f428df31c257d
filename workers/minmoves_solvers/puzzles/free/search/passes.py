"""Solving one island. A *pass* tries every game within a budget, and a *beam* only some."""

from typing import NamedTuple

from minmoves_solvers.core.batch import MEMORY_LIMIT
from minmoves_solvers.core.meter import Meter, halt, must_stop, nodes_left
from minmoves_solvers.native.bits import larger
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import Lanes, any_set
from minmoves_solvers.native.span import Ints
from minmoves_solvers.puzzles.free.rules import COLOURS
from minmoves_solvers.puzzles.free.search.bound import HOPEFUL, HOPELESS, IS_STOPPED, Room, prospect
from minmoves_solvers.puzzles.free.search.islands import NONE, Island, first_of, grown, is_within
from minmoves_solvers.puzzles.free.search.states import (
    AREAS,
    GROUPS,
    MOST_NODES,
    ORIGIN,
    POOL,
    STEP,
    Making,
    States,
    add,
    clear,
    fields_of,
    sieve,
)

_EVERY_STATE, _EVERY_COLOUR = 1 << 40, -1


class Search(NamedTuple):
    island: Island
    goal: int
    palette: Ints
    states: States
    room: Room
    meter: Meter
    moves: Ints  # These are the best solution's.


@kernel
def first_solution(search: Search) -> int:
    """Play on from one region, whatever the limits, and give the number of moves."""
    island, states, goal = search.island, search.states, search.goal
    if island.regions == 1:
        if goal == NONE or any_set(island.tables.of_colour[goal]):
            return 0
        search.moves[0] = island.tables.first_cell[0] * COLOURS + search.palette[goal]
        return 1
    clear(states)
    for region in range(island.regions):
        add(states, island.tables.balls[region], Making(2, NONE, NONE, 0, _EVERY_COLOUR))
    for nodes in range(1, island.regions):
        pool = 2 * nodes
        sieve(island, states, search.room, search.meter, pool, 1)
        states.kept_from[pool + 2] = states.kept_from[pool + 1]
        state = states.kept[states.kept_from[pool]]
        own = states.sets[state]
        for colour in range(island.colours):
            played = own | grown(island, own) & island.tables.of_colour[colour]
            if is_within(island.everything, played):
                return _write_moves(search, state, colour)
            if any_set(played ^ own):
                add(states, played, Making(pool + 2, state, colour, 0, _EVERY_COLOUR))
    raise AssertionError("the first beam found no solution")


@kernel
def improve(search: Search, best: int, lower: int, widest: int) -> tuple[int, int]:
    """Bring the bounds together. Passes raise the lower one, and beams get as much work as they."""
    width, credit, meter = 1, 0, search.meter
    lower = larger(lower, 1) if search.island.regions > 1 else best
    while lower < best and not must_stop(meter):
        before, is_beam = nodes_left(meter), credit > 0 and width < widest
        width *= 4 if is_beam else 1
        budget = best - 1 if is_beam else lower
        left_open, is_whole = _descend(search, budget, lower, width if is_beam else _EVERY_STATE)
        best = left_open + 1 if left_open < budget else best
        lower = larger(lower, left_open + 1) if is_whole else lower
        credit += nodes_left(meter) - before - 1 if is_beam else before - nodes_left(meter)
    return best, lower


@kernel
def _descend(search: Search, budget: int, lower: int, width: int) -> tuple[int, bool]:
    """Look for ever shorter games. Give the budget that is left, and whether it is refuted."""
    island, states, room, meter = search.island, search.states, search.room, search.meter
    is_whole, nodes = True, 1
    clear(states)
    for region in range(island.regions):
        leaf = island.tables.balls[region]
        if prospect(island, room, meter, leaf, budget, search.goal) == HOPEFUL:
            _keep(search, leaf, Making(2, NONE, NONE, 1, _EVERY_COLOUR))
    while nodes <= budget and budget >= lower and not room.counters[IS_STOPPED]:
        for pool in range(2 * nodes, 2 * nodes + 2):
            is_whole &= not sieve(
                island, states, room, meter, pool, width if nodes > 1 else _EVERY_STATE
            )
        for place in range(states.kept_from[2 * nodes], states.kept_from[2 * nodes + 2]):
            if not room.counters[IS_STOPPED]:
                budget = _expand(search, place, nodes, budget)
        nodes += 1
    return budget, is_whole and not room.counters[IS_STOPPED]


@inline
def _keep(search: Search, regions: Lanes, making: Making) -> None:
    if not add(search.states, regions, making):
        halt(search.meter, MEMORY_LIMIT)
        search.room.counters[IS_STOPPED] = True


@kernel
def _expand(search: Search, place: int, nodes: int, budget: int) -> int:
    """Play each colour on a kept state, and find it partners. A win lowers the budget."""
    island, states, goal = search.island, search.states, search.goal
    state, own = states.kept[place], states.kept_sets[place]
    touched = grown(island, own)
    for colour in range(island.colours):
        gain = touched & ~own & island.tables.of_colour[colour]
        if nodes > budget or not any_set(gain) or not states.colours[state] >> colour & 1:
            continue
        if is_within(island.everything, own | gain):
            if nodes + (goal != NONE and colour != goal) <= budget:
                budget = _write_moves(search, state, colour) - 1
            continue
        outlook = prospect(island, search.room, search.meter, own | gain, budget - nodes, goal)
        if outlook == HOPEFUL:
            making = Making(2 * (nodes + 1) + AREAS, state, colour, nodes + 1, _EVERY_COLOUR)
            _keep(search, own | gain, making)
        if outlook != HOPELESS:
            _add_partners(search, place, colour, touched, nodes, budget)
    return budget


@inline
def _add_partners(
    search: Search, place: int, colour: int, touched: Lanes, nodes: int, budget: int
) -> None:
    """A group starts from its area with the most nodes, so no partner has more than that."""
    island, states, members = search.island, search.states, search.island.tables.of_colour[colour]
    state, own = states.kept[place], states.kept_sets[place]
    played = own | touched & members
    meeting, most_nodes = grown(island, played & ~own), fields_of(states, state)[MOST_NODES]
    for theirs in range(1, most_nodes + 1):
        left = budget - nodes - theirs
        # Two areas of one layer are paired only once.
        stop = states.kept_from[2 * theirs + GROUPS]
        for other in range(states.kept_from[2 * theirs], place if place < stop else stop):
            partner = states.kept_sets[other]
            if left < 0 or search.room.counters[IS_STOPPED]:
                return
            if any_set(partner & touched) or not any_set(partner & meeting):
                continue
            both = played | partner | grown(island, partner) & members
            if is_within(island.everything, both) or (
                prospect(island, search.room, search.meter, both, left, search.goal) != HOPELESS
            ):
                pool = 2 * (nodes + theirs) + GROUPS
                making = Making(pool, state, states.kept[other], most_nodes, 1 << colour)
                _keep(search, own | partner, making)


@kernel
def _write_moves(search: Search, state: int, colour: int) -> int:
    """Write the game that ends by playing a colour on a state, last move first, and count it.

    A node's children are played after all of them have been built. They never touch, so building
    one does not disturb another.
    """
    states, first_cell, moves = search.states, search.island.tables.first_cell, search.moves
    length = place = fields_of(states, state)[POOL] >> 1
    if search.goal != NONE and colour != search.goal:
        moves[length], length = first_cell[0] * COLOURS + search.palette[search.goal], length + 1
    unbuilt, waiting = states.spare, 0
    while True:
        while state != NONE:
            own, area = fields_of(states, state), state
            area, state = (own[STEP], own[ORIGIN]) if own[POOL] & GROUPS else (state, NONE)
            place -= 1
            moves[place] = (
                first_cell[first_of(states.sets[area])] * COLOURS + search.palette[colour]
            )
            unbuilt[waiting] = area
            waiting += fields_of(states, area)[ORIGIN] != NONE
        if waiting == 0:
            return length
        waiting -= 1
        own = fields_of(states, unbuilt[waiting])
        state, colour = own[ORIGIN], own[STEP]
