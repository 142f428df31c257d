"""The sets of one pass: each stored once for its layer, and sieved when that layer's turn comes."""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.meter import Meter
from minmoves_solvers.native.bits import larger, smaller
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import Lanes, any_set, size_of
from minmoves_solvers.native.span import Ints, Vectors, ints, local_int32s, skip, vectors
from minmoves_solvers.puzzles.free.rules import COLOURS
from minmoves_solvers.puzzles.free.search.bound import IS_STOPPED, Room, hash_of, tick
from minmoves_solvers.puzzles.free.search.islands import NONE, Island, grown, is_within

AREAS, GROUPS = range(2)  # A *pool* is twice a layer's number, plus one of these.
# A state has a set and these numbers. An area is its origin played to the colour `STEP`, and a
# group is its origin with the partner `STEP`. No partner may have more nodes than `MOST_NODES`.
POOL, ORIGIN, STEP, MOST_NODES, _EARLIER, _KEY, _FIELDS = range(7)
USED, _SLOTS, _COUNTERS = range(3)
_FIRST_SLOTS, _DIGIT_BITS, _DIGITS = 256, 6, 64


class States(NamedTuple):
    sets: Vectors
    fields: Ints
    colours: Ints  # By state, these are the colours that it may be played to, as bits.
    slots: Ints  # This is a hash table of states. Only its beginning is in use.
    newest: Ints  # By pool, this is the state from which all its others are linked.
    # These are the states that the sieve has kept, pool after pool, and copies of their sets.
    kept: Ints
    kept_sets: Vectors
    kept_from: Ints
    spare: Ints
    counters: Ints

    @classmethod
    def allocate(cls, regions: int, words: int, memory_bytes: int) -> "States":
        """Whatever the limit, there is room for the first beam."""
        bytes_each = 16 * words + 4 * _FIELDS + 8 + 16 + 8
        count = max(min(memory_bytes // bytes_each, 1 << 28), (regions + 1) * (COLOURS + 10))
        return cls(
            sets=vectors(count, words),
            fields=ints(_FIELDS * count, np.int32),
            colours=ints(count),
            slots=ints(4 * count + _FIRST_SLOTS, np.int32),
            newest=ints(2 * regions + 8, np.int32),
            kept=ints(count, np.int32),
            kept_sets=vectors(count, words),
            kept_from=ints(2 * regions + 8, np.int32),
            spare=ints(count, np.int32),
            counters=ints(_COUNTERS),
        )


class Making(NamedTuple):
    """How a set was made, and what may be done with it."""

    pool: int
    origin: int
    step: int
    most_nodes: int
    colours: int


@inline
def fields_of(states: States, state: int) -> Ints:
    return skip(states.fields, _FIELDS * state)


@kernel
def clear(states: States) -> None:
    states.counters[USED], states.kept_from[2] = 0, 0
    for pool in range(states.newest.size):
        states.newest[pool] = NONE
    _fill_slots(states, _FIRST_SLOTS)


@kernel
def _fill_slots(states: States, size: int) -> None:
    states.counters[_SLOTS] = size
    for slot in range(size):
        states.slots[slot] = NONE
    for state in range(states.counters[USED]):
        states.slots[_slot_for(states, states.sets[state], fields_of(states, state)[POOL])] = state


@inline
def _slot_for(states: States, regions: Lanes, pool: int) -> int:
    mask = states.counters[_SLOTS] - 1
    slot = hash_of(regions, pool) & mask
    while states.slots[slot] != NONE:
        state = states.slots[slot]
        if not any_set(states.sets[state] ^ regions) and fields_of(states, state)[POOL] == pool:
            break
        slot = slot + 1 & mask
    return slot


@kernel
def add(states: States, regions: Lanes, making: Making) -> bool:
    """Store a set, or widen what its pool's copy may do. Return False if there is no room."""
    if 2 * states.counters[USED] >= states.counters[_SLOTS]:
        _fill_slots(states, 2 * states.counters[_SLOTS])
    slot = _slot_for(states, regions, making.pool)
    if states.slots[slot] == NONE:
        if states.counters[USED] == states.sets.size:
            return False
        states.slots[slot] = state = states.counters[USED]
        states.counters[USED] += 1
        states.sets[state], states.colours[state], own = regions, 0, fields_of(states, state)
        own[POOL], own[ORIGIN], own[STEP] = making.pool, making.origin, making.step
        own[MOST_NODES], own[_EARLIER] = 0, states.newest[making.pool]
        states.newest[making.pool] = state
    own = fields_of(states, states.slots[slot])
    own[MOST_NODES] = larger(own[MOST_NODES], making.most_nodes)
    states.colours[states.slots[slot]] |= making.colours
    return True


@kernel
def sieve(island: Island, states: States, room: Room, meter: Meter, pool: int, width: int) -> bool:
    """Keep a pool's sets but for those within an area of its layer, and at most `width` of them.

    Return whether the width left any out.
    """
    first, first_area = states.kept_from[pool], states.kept_from[pool & ~GROUPS]
    listed, count, state = skip(states.kept, first), 0, states.newest[pool]
    while state != NONE:
        listed[count], count, state = state, count + 1, fields_of(states, state)[_EARLIER]
    is_trimmed = count > 3 * width
    count = _keep_nearest(island, states, room, meter, listed, count, 3 * width)
    for place in range(count):
        fields_of(states, listed[place])[_KEY] = island.regions - size_of(
            states.sets[listed[place]]
        )
    _sort(states, listed, count)
    stop = first
    for place in range(count):
        tick(room, meter)
        if room.counters[IS_STOPPED]:
            break
        regions, area = states.sets[listed[place]], first_area
        last_area = first if pool & GROUPS else stop
        while area < last_area and not is_within(regions, states.kept_sets[area]):
            area += 1
        if area == last_area:
            states.kept[stop], states.kept_sets[stop], stop = listed[place], regions, stop + 1
    count = _keep_nearest(island, states, room, meter, listed, stop - first, width)
    for place in range(count):
        states.kept_sets[first + place] = states.sets[listed[place]]
    states.kept_from[pool + 1] = first + count
    return is_trimmed or count < stop - first


@kernel
def _keep_nearest(
    island: Island, states: States, room: Room, meter: Meter, listed: Ints, count: int, most: int
) -> int:
    """Put first the states with the least sum of distances to the regions, and count those kept."""
    if count <= most:
        return count
    for place in range(count):
        tick(room, meter)
        regions, distances = states.sets[listed[place]], 0
        while not is_within(island.everything, regions) and not room.counters[IS_STOPPED]:
            regions, distances = (
                grown(island, regions),
                distances + island.regions - size_of(regions),
            )
        fields_of(states, listed[place])[_KEY] = distances
    _sort(states, listed, count)
    return smaller(count, most)


@kernel
def _sort(states: States, listed: Ints, count: int) -> None:
    """Sort states by their keys, stably, a digit at a time."""
    highest, shift, tally = 0, 0, local_int32s(_DIGITS)
    for place in range(count):
        highest = larger(highest, fields_of(states, listed[place])[_KEY])
    while count > 1 and highest >> shift:
        for digit in range(_DIGITS):
            tally[digit] = 0
        for place in range(count):
            states.spare[place] = listed[place]
            tally[fields_of(states, listed[place])[_KEY] >> shift & _DIGITS - 1] += 1
        before = 0
        for digit in range(_DIGITS):
            tally[digit], before = before, before + tally[digit]
        for place in range(count):
            digit = fields_of(states, states.spare[place])[_KEY] >> shift & _DIGITS - 1
            listed[tally[digit]] = states.spare[place]
            tally[digit] += 1
        shift += _DIGIT_BITS
