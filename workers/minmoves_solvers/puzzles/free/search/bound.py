"""Whether the nodes that are left could finish a set.

Shrink the set to a point. A tree with t nodes above that point lies within a ball of radius t, and
a separate tree of n nodes within one of radius n - 1: a leaf is a point, a parent adds 1 to each
child's radius, and balls of radius a and b that meet fit within one of a + b.

A colour is *open* if it has a region outside the set. Each open colour has a last node, and so has
a goal; any other nodes are *spare*. Listed children first, the i-th colour to end does so within
spare + i nodes, which must then hold all of its regions.
"""

from typing import NamedTuple

from minmoves_solvers.core.meter import Meter, count_nodes, must_stop
from minmoves_solvers.native.bits import (
    lowest_bit,
    popcount,
    shift_down,
    smaller,
    without_lowest_bit,
    wrapping_product,
)
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import Lanes, any_set, size_of, word_at, word_count
from minmoves_solvers.native.span import Ints, Vectors, ints, vectors
from minmoves_solvers.puzzles.free.search.islands import (
    NONE,
    Island,
    balls_of,
    first_of,
    grown,
    is_within,
)

HOPELESS, NEEDS_PARTNERS, HOPEFUL = range(3)
# A stamp tells this island's remembered answers from those of earlier ones.
RINGS_MADE, TICKS, IS_STOPPED, STAMP, _COUNTERS = range(5)
_MEMO_BITS, _TICKS_A_LOOK = 13, 256
_SCRAMBLE = 0x9E3779B97F4A7C15 - (1 << 64)


class Room(NamedTuple):
    rings: Vectors  # By steps, this is what lies so near the set in hand. They are made on demand.
    memo_sets: Vectors
    memo_answers: Ints
    counters: Ints

    @classmethod
    def allocate(cls, regions: int, words: int) -> "Room":
        memo = 1 << _MEMO_BITS
        return cls(vectors(regions + 1, words), vectors(memo, words), ints(memo), ints(_COUNTERS))


@inline
def tick(room: Room, meter: Meter) -> None:
    room.counters[TICKS] += 1
    if room.counters[TICKS] % _TICKS_A_LOOK == 0:
        room.counters[IS_STOPPED] = must_stop(meter)


@inline
def hash_of(regions: Lanes, seed: int) -> int:
    """Give 32 bits."""
    for word in range(word_count(regions)):
        seed = wrapping_product(seed ^ shift_down(seed, 32) ^ word_at(regions, word), _SCRAMBLE)
    return shift_down(wrapping_product(seed ^ shift_down(seed, 32), _SCRAMBLE), 32)


@kernel
def prospect(island: Island, room: Room, meter: Meter, own: Lanes, left: int, goal: int) -> int:
    """Say whether `left` more nodes might finish a set, or any part of it."""
    count_nodes(meter, 1)
    tick(room, meter)
    of_colour, open_colours = island.tables.of_colour, 0
    for colour in range(island.colours):
        open_colours |= (any_set(of_colour[colour] & ~own) & (colour != goal)) << colour
    spare = left - (goal != NONE) - popcount(open_colours)
    room.rings[0], room.counters[RINGS_MADE] = own, 0
    waiting, nodes = open_colours, spare + 1
    while waiting and spare >= 0:
        colour = _colour_that_ends(island, room, meter, waiting, nodes)
        if colour == NONE:
            break
        waiting, nodes = waiting ^ 1 << colour, nodes + 1
    if spare >= 0 and not waiting and _fits_one_ball(island, room, island.everything, left):
        return HOPEFUL

    # The set's node may yet get more children. If it is its colour's last, then another colour may
    # end before it, among those children.
    while open_colours and spare >= -1:
        outside = of_colour[lowest_bit(open_colours)] & ~own
        if _fits_separate_trees(island, room, meter, outside, spare + 2):
            return NEEDS_PARTNERS
        open_colours = without_lowest_bit(open_colours)
    return HOPELESS


@inline
def _colour_that_ends(island: Island, room: Room, meter: Meter, colours: int, nodes: int) -> int:
    """Give one of these colours that so many nodes could hold, trying the cheapest tests first."""
    for test in range(3):
        rest = colours
        while rest:
            colour, rest = lowest_bit(rest), without_lowest_bit(rest)
            members = island.tables.of_colour[colour]
            if test == 0:
                fits = is_within(members, _ring(island, room, nodes))
            elif test == 1:
                fits = _fits_one_ball(island, room, members, nodes)
            else:
                fits = _fits_with_separate_trees(island, room, meter, members, nodes)
            if fits:
                return colour
    return NONE


@inline
def _ring(island: Island, room: Room, steps: int) -> Lanes:
    if room.counters[RINGS_MADE] < steps:
        _make_rings(island, room, steps)
    return room.rings[smaller(steps, room.counters[RINGS_MADE])]


@kernel
def _make_rings(island: Island, room: Room, steps: int) -> None:
    made = room.counters[RINGS_MADE]
    while made < steps and not is_within(island.everything, room.rings[made]):
        room.rings[made + 1], made = grown(island, room.rings[made]), made + 1
    room.counters[RINGS_MADE] = made


@inline
def _centres_for(regions: Lanes, balls: Vectors, centres: Lanes) -> Lanes:
    """Keep those centres whose balls hold all these regions."""
    for word in range(word_count(regions)):
        bits = word_at(regions, word)
        while bits:
            centres, bits = centres & balls[64 * word + lowest_bit(bits)], without_lowest_bit(bits)
    return centres


@kernel
def _fits_one_ball(island: Island, room: Room, regions: Lanes, radius: int) -> bool:
    """A centre j steps from the point covers radius - j rings through it, and the rest directly."""
    if is_within(regions, _ring(island, room, radius)):
        return True
    centres, balls = island.everything, balls_of(island, radius)
    for steps in range(1, radius + 1):
        inner = _ring(island, room, radius - steps)
        centres, regions = _centres_for(regions & ~inner, balls, centres), regions & inner
        if not any_set(centres):
            break
        if any_set(centres & _ring(island, room, steps)):
            return True
    return False


@kernel
def _fits_with_separate_trees(
    island: Island, room: Room, meter: Meter, regions: Lanes, nodes: int
) -> bool:
    """Some of the nodes may belong to trees that are not yet joined to the point's."""
    for radius in range(nodes - 1, -1, -1):
        apart, balls = nodes - radius, balls_of(island, radius)
        for steps in range(radius + 1):
            beyond = regions & ~_ring(island, room, radius + steps)
            if not _fits_separate_trees(island, room, meter, beyond, apart):
                continue
            if steps == 0:
                return True
            rest = regions & ~_ring(island, room, radius - steps)
            centres = _ring(island, room, steps) & ~_ring(island, room, steps - 1)
            for word in range(word_count(centres)):
                bits = word_at(centres, word)
                while bits:
                    ball, bits = balls[64 * word + lowest_bit(bits)], without_lowest_bit(bits)
                    if _fits_separate_trees(island, room, meter, rest & ~ball, apart):
                        return True
    return False


@inline
def _fits_separate_trees(
    island: Island, room: Room, meter: Meter, regions: Lanes, nodes: int
) -> bool:
    """Say whether trees with so many nodes in all could hold these regions of one colour."""
    size = size_of(regions)
    if size <= nodes or size > island.tables.most_held[nodes]:
        return size <= nodes
    return _share_out(island, room, meter, regions, nodes)


@kernel
def _share_out(island: Island, room: Room, meter: Meter, regions: Lanes, nodes: int) -> bool:
    """Either one tree holds them all, or a smaller one holds the first and others the rest."""
    size = size_of(regions)
    if size <= nodes or size > island.tables.most_held[nodes]:
        return size <= nodes
    slot, question = hash_of(regions, nodes) >> 32 - _MEMO_BITS, room.counters[STAMP] << 10 | nodes
    if room.memo_answers[slot] >> 1 == question and not any_set(room.memo_sets[slot] ^ regions):
        return room.memo_answers[slot] & 1 != 0
    tick(room, meter)
    fits = any_set(_centres_for(regions, balls_of(island, nodes - 1), island.everything))
    fits, first, own = fits or room.counters[IS_STOPPED] != 0, first_of(regions), 1
    while own < nodes and not fits:
        balls, widest = balls_of(island, own - 1), balls_of(island, 2 * own - 2)[first]
        if _share_out(island, room, meter, regions & ~widest, nodes - own):
            centres = balls[first]
            while any_set(centres) and not fits:
                centre = first_of(centres)
                fits = _share_out(island, room, meter, regions & ~balls[centre], nodes - own)
                centres ^= island.tables.balls[centre]
        own += 1
    room.memo_sets[slot], room.memo_answers[slot] = regions, question << 1 | fits
    return fits
