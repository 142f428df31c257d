"""What the search by levels works out for a board before it starts.

A state has a bit a region, and each colour's regions fill a *field* of whole bytes. It also holds
its relaxed distance to each of 64 *targets*, the regions that are hardest to reach. A move is then
a few look-ups: for every four regions of one colour, a table says what flooding any of them
exposes, and to what distances that leads. A set of colours has the bit of each field's last byte.
"""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.native.bits import (
    larger,
    low_bits,
    lowest_bit,
    shift_down,
    smaller,
    without_lowest_bit,
    wrapping_sum,
)
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import (
    Lanes,
    add_bytes,
    any_set,
    bytes_above,
    repeat,
    repeat_byte,
    smaller_bytes,
    subtract_bytes,
)
from minmoves_solvers.native.span import (
    Ints,
    Vectors,
    as_bytes,
    as_words,
    ints,
    local_ints,
    local_vectors,
    skip,
    vectors,
    view,
)
from minmoves_solvers.puzzles.flood.search.graph import MAX_COLOURS, QUAD, Graph, Size, Survey

TARGETS, MOST_BYTES = 64, 64
FAR = 100  # A greater distance counts as this, which only weakens the bound.
STEPS = 8  # Free moves are followed for so many of the relaxed game's last steps.
# An entry is two vectors of distances, and then the regions in one vector or two.
ENTRY, EXPOSED = 4, 2
_MOST_TABLES, _BITS, _WORDS, _RANKS = 320, 8 * MOST_BYTES, MOST_BYTES // 8, 256


class Shape(NamedTuple):
    """What a board's fields look like. It has no bytes if the board is too large."""

    bytes: int
    span: int  # This is the length of the longest field.
    tops: int  # This is the set of all colours.
    target_tops: int  # The targets are in order of colour, and this has each colour's last.
    goal: int  # This is a set with the goal's colour, which is worth playing even when it is whole.


class Tables(NamedTuple):
    remoteness: Ints  # By cell, this says how far it is from the middle.
    bit_of: Ints  # By region, this is its bit in a state.
    rank_of: Ints
    tally: Ints
    field_from: Ints  # By colour, this is its first byte.
    colour_at: Ints  # By byte, this is its colour.
    field_of: Ints  # By a colour's bit, these are its bytes.
    targets_of: Ints  # This is by colour.
    quads: Ints  # These are the graph's, in bits.
    of_region: Vectors  # By bit, this is the entry for flooding that region alone.
    of_colour: Vectors  # This is the entry for its free move. The last has all regions.
    distances: Vectors  # By four regions and any subset of them, these are two vectors.
    exposures: Vectors  # Likewise, these are one or two.
    # By a colour's last target and k, these are the targets that its free move and k steps expose.
    reach: Ints

    @classmethod
    def allocate(cls, rows: int, cols: int) -> "Tables":
        row, col = np.indices((rows, cols))
        squares = (2 * row + 1 - rows) ** 2 + (2 * col + 1 - cols) ** 2
        return cls(
            remoteness=view((squares // max(rows, cols)).astype(np.int32)),
            bit_of=ints(_BITS, np.int32),
            rank_of=ints(_BITS, np.int32),
            tally=ints(_RANKS, np.int32),
            field_from=ints(MAX_COLOURS + 1, np.int32),
            colour_at=ints(MOST_BYTES, np.int32),
            field_of=ints(MOST_BYTES),
            targets_of=ints(MAX_COLOURS),
            quads=ints(QUAD * (3 * rows * cols + 1), np.uint16),
            of_region=vectors(ENTRY * (_BITS + 4)),
            of_colour=vectors(ENTRY * (MAX_COLOURS + 1)),
            distances=vectors(_MOST_TABLES * 16 * 2),
            exposures=vectors(_MOST_TABLES * 16 * 2),
            reach=ints(TARGETS * STEPS),
        )


@inline
def fields_in_use(bits: int, tops: int) -> int:
    """Give the top bit of each field of a word that is not 0. A carry finds them all at once."""
    return (wrapping_sum(bits & ~tops, ~tops) | bits) & tops


@inline
def hidden_after(near: Lanes, far: Lanes, steps: int) -> int:
    """Give the targets that so many relaxed steps leave hidden, from two vectors of distances."""
    return bytes_above(near, steps) | bytes_above(far, steps) << 32


@kernel
def prepare(graph: Graph, size: Size, survey: Survey, tables: Tables) -> Shape:
    if size.regions > _BITS:
        return Shape(0, 0, 0, 0, 0)
    counts, bit_of, field_from = tables.targets_of, tables.bit_of, tables.field_from
    for colour in range(size.colours):
        counts[colour] = 0
    for region in range(size.regions):
        bit_of[region] = counts[graph.colour_of[region]]
        counts[graph.colour_of[region]] += 1
    span = 0
    for colour in range(size.colours):
        field_from[colour + 1] = field_from[colour] + ((counts[colour] + 7) >> 3)
        span = larger(span, field_from[colour + 1] - field_from[colour])
    length, tops, goal = field_from[size.colours], 0, 0
    if length > MOST_BYTES or 2 * span * size.colours > _MOST_TABLES:
        return Shape(0, 0, 0, 0, 0)
    for colour in range(size.colours):
        first, last = field_from[colour], field_from[colour + 1] - 1
        goal |= (graph.palette[colour] == graph.goal) << last
        tables.field_of[last], tops = low_bits(last + 1 - first) << first, tops | 1 << last
        for byte in range(first, last + 1):
            tables.colour_at[byte] = colour
    _rank_regions(graph, size, survey, tables)
    target_tops = _place_targets(size, length, tables)
    _measure(graph, size, length, tables)
    shape = Shape(length, span, tops, target_tops, goal)
    _tabulate(graph, size, shape, tables)
    return shape


@inline
def _rank_regions(graph: Graph, size: Size, survey: Survey, tables: Tables) -> None:
    """Each colour's last region ranks highest, then those far from the start and the middle."""
    depth_of, counts = survey.marks, tables.targets_of
    depth_of[0] = 0
    for region in range(size.regions):
        if region:
            depth_of[region] = depth_of[graph.back[region]] + 1
        colour, first_cell = (
            graph.colour_of[region],
            survey.cells.items[survey.cells.starts[region]],
        )
        rank = smaller(2 * depth_of[region] + tables.remoteness[first_cell], _RANKS - 2)
        is_last = tables.bit_of[region] + 1 == counts[colour]
        tables.bit_of[region] += 8 * tables.field_from[colour]
        tables.rank_of[region] = _RANKS - 1 if is_last else rank


@inline
def _place_targets(size: Size, length: int, tables: Tables) -> int:
    """Clear each region's entry, and give the highest ranked a distance of 0 from themselves."""
    for rank in range(_RANKS):
        tables.tally[rank] = 0
    for region in range(size.regions):
        tables.tally[tables.rank_of[region]] += 1
    cut, wanted = _RANKS, TARGETS
    while cut and wanted > 0:
        cut -= 1
        wanted -= tables.tally[cut]
    chosen, ties = local_ints(_WORDS), wanted + tables.tally[cut]
    for region in range(size.regions - 1, -1, -1):
        ties -= tables.rank_of[region] == cut
        is_target, bit = tables.rank_of[region] > cut - (ties >= 0), tables.bit_of[region]
        chosen[bit >> 6] |= is_target << (bit & 63)
    entries = tables.of_region
    for bit in range(8 * length):
        entries[ENTRY * bit] = entries[ENTRY * bit + 1] = repeat_byte(FAR)
        entries[ENTRY * bit + EXPOSED] = entries[ENTRY * bit + EXPOSED + 1] = repeat(0)
    for colour in range(size.colours):
        tables.targets_of[colour] = 0
    count, target_tops = 0, 0
    for word in range(_WORDS):
        bits = chosen[word]
        while bits:
            bit, bits = 64 * word + lowest_bit(bits), without_lowest_bit(bits)
            as_bytes(skip(entries, ENTRY * bit))[count] = 0
            tables.targets_of[tables.colour_at[bit >> 3]] |= 1 << count
            count += 1
    for spare in range(count, TARGETS):  # These are the start, and so are never hidden.
        as_bytes(entries)[spare] = 0
    for colour in range(size.colours):
        target_tops |= tables.targets_of[colour] & ~shift_down(tables.targets_of[colour], 1)
    return target_tops


@inline
def _measure(graph: Graph, size: Size, length: int, tables: Tables) -> None:
    """Give each region its neighbours, and its distances by sweeping to and fro."""
    entries, quads, count = tables.of_region, tables.quads, graph.quads_from[size.regions]
    for quad in range(count):
        own = ENTRY * tables.bit_of[graph.quads[QUAD * quad]]
        quads[QUAD * quad], touching = own, as_words(skip(entries, own + EXPOSED))
        for side in range(1, QUAD):
            bit = tables.bit_of[graph.quads[QUAD * quad + side]]
            quads[QUAD * quad + side] = ENTRY * bit
            touching[bit >> 6] |= 1 << (bit & 63)
    way, one = -1, repeat_byte(1)
    while True:
        changed, at = repeat(0), QUAD * (count - 1) if way < 0 else 0
        for _ in range(count):
            own, first, second, third, fourth = (
                quads[at],
                quads[at + 1],
                quads[at + 2],
                quads[at + 3],
                quads[at + 4],
            )
            for half in range(2):
                nearest = smaller_bytes(
                    smaller_bytes(entries[first + half], entries[second + half]),
                    smaller_bytes(entries[third + half], entries[fourth + half]),
                )
                best = smaller_bytes(add_bytes(nearest, one), entries[own + half])
                changed, entries[own + half] = changed | best ^ entries[own + half], best
            at += QUAD * way
        way = -way
        if not any_set(changed):
            break
    # Flooding a region exposes its neighbours, from which every target is one step nearer.
    for bit in range(8 * length):
        for half in range(2):
            distances = entries[ENTRY * bit + half]
            entries[ENTRY * bit + half] = subtract_bytes(distances, smaller_bytes(distances, one))


@inline
def _tabulate(graph: Graph, size: Size, shape: Shape, tables: Tables) -> None:
    """All colours get equally many tables, so that a move takes no unforeseen branch."""
    nothing, everything = (
        skip(tables.of_region, ENTRY * _BITS),
        skip(tables.of_colour, ENTRY * MAX_COLOURS),
    )
    halves = 1 + (shape.bytes > 32)
    for place in range(4 * ENTRY):
        nothing[place] = repeat_byte(FAR) if place % ENTRY < EXPOSED else repeat(0)
    everything[EXPOSED] = everything[EXPOSED + 1] = repeat(0)
    for colour in range(size.colours):
        free = skip(tables.of_colour, ENTRY * colour)
        for place in range(ENTRY):
            free[place] = nothing[place]
        for four in range(2 * shape.span):
            first, table = 8 * tables.field_from[colour] + 4 * four, 2 * shape.span * colour + four
            is_own = first < 8 * tables.field_from[colour + 1]
            regions = skip(tables.of_region, ENTRY * (first if is_own else _BITS))
            for half in range(2):
                sums = skip(tables.distances, 32 * table + half)
                free[half] = smaller_bytes(
                    free[half], _nearest_of_subsets(skip(regions, half), sums)
                )
            for half in range(halves):
                unions = skip(tables.exposures, 16 * (halves * table + half))
                free[EXPOSED + half] |= _unions_of_subsets(skip(regions, EXPOSED + half), unions)
        everything[EXPOSED] |= free[EXPOSED]
        everything[EXPOSED + 1] |= free[EXPOSED + 1]
        if graph.palette[colour] == graph.goal:  # Its last move comes at the very end.
            for place in range(ENTRY):
                free[place] = nothing[place]
        reach = skip(
            tables.reach, STEPS * lowest_bit(tables.targets_of[colour] & shape.target_tops)
        )
        for steps in range(STEPS):
            reach[steps] = ~hidden_after(free[0], free[1], steps)


@inline
def _nearest_of_subsets(regions: Vectors, table: Vectors) -> Lanes:
    """Fill in every other vector of a table, and return that of all four regions."""
    sums = local_vectors(16)
    table[0] = sums[0] = repeat_byte(FAR)
    for subset in range(1, 16):
        added = regions[ENTRY * lowest_bit(subset)]
        table[2 * subset] = sums[subset] = smaller_bytes(sums[without_lowest_bit(subset)], added)
    return sums[15]


@inline
def _unions_of_subsets(regions: Vectors, table: Vectors) -> Lanes:
    unions = local_vectors(16)
    table[0] = unions[0] = repeat(0)
    for subset in range(1, 16):
        added = regions[ENTRY * lowest_bit(subset)]
        table[subset] = unions[subset] = unions[without_lowest_bit(subset)] | added
    return unions[15]
