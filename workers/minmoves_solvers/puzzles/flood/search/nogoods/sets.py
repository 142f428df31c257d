"""Sets of regions, and the rules for one state at a time.

A set is some vectors, with a bit a region. A *state* is two sets: the exposed regions, and the
*front*, which has those of them that may touch a hidden one.
"""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.numbers import Colour, Region
from minmoves_solvers.native.bits import (
    highest_bit,
    larger,
    lowest_bit,
    smaller,
    without_lowest_bit,
)
from minmoves_solvers.native.jit import entry, inline, kernel
from minmoves_solvers.native.lanes import (
    LANES,
    WORDS,
    add_words,
    any_set,
    bit_counts,
    repeat,
    word_sum,
    zero_words,
)
from minmoves_solvers.native.span import Ints, Vectors, as_words, ints, local_vectors, skip, vectors
from minmoves_solvers.puzzles.flood.search.graph import QUAD, Graph, Size

MOST_VECTORS = 16
NONE = -1


class Rules(NamedTuple):
    width: int  # This is the number of vectors in a set.
    colours: int
    regions: int
    goal: Colour  # It has no free move.
    members: Vectors  # These are a set for each colour, and then the set of all regions.
    furthest: Ints  # By colour, this is its last region.
    # Neighbours have like numbers, so nearly all of a region's lie within a window of two vectors.
    # There is an empty one after every 64, for loops that take the bits of a word four at a time.
    windows: Vectors
    sprawling: Vectors  # These regions have neighbours beyond their window.
    quads: Ints
    quads_from: Ints

    @classmethod
    def of(cls, graph: Graph, size: Size) -> "Rules":
        width = max(2, -(-size.regions // LANES))
        palette = graph.palette.array[: size.colours].tolist()
        rules = cls(
            width,
            size.colours,
            size.regions,
            palette.index(graph.goal) if graph.goal in palette else NONE,
            vectors(width * (size.colours + 1)),
            ints(size.colours, np.int32),
            vectors(2 * 65 * WORDS * width),
            vectors(width),
            graph.quads,
            graph.quads_from,
        )
        _fill_in(rules, graph.colour_of)
        return rules


@entry
def _fill_in(rules: Rules, colour_of: Ints) -> None:
    for region in range(rules.regions):
        add(of_colour(rules, colour_of[region]), region)
        add(of_colour(rules, rules.colours), region)
        rules.furthest[colour_of[region]] = region
        window = skip(rules.windows, 2 * (region + (region >> 6)))
        for at in range(QUAD * rules.quads_from[region], QUAD * rules.quads_from[region + 1]):
            bit = rules.quads[at] - LANES * _window_start(rules, region >> 6)
            if not 0 <= bit < 2 * LANES:
                add(rules.sprawling, region)
            elif rules.quads[at] != region:
                add(window, bit)


@inline
def _window_start(rules: Rules, word: int) -> int:
    return smaller(larger((word - 2) >> 2, 0), rules.width - 2)


@inline
def of_colour(rules: Rules, colour: Colour) -> Vectors:
    return skip(rules.members, rules.width * colour)


@inline
def add(regions: Vectors, region: Region) -> None:
    as_words(regions)[region >> 6] |= 1 << (region & 63)


@inline
def has(regions: Vectors, region: Region) -> bool:
    return as_words(regions)[region >> 6] >> (region & 63) & 1 != 0


@inline
def copy(source: Vectors, target: Vectors, count: int) -> None:
    for at in range(count):
        target[at] = source[at]


@inline
def meets(ours: Vectors, theirs: Vectors, width: int) -> bool:
    both = ours[0] & theirs[0] | ours[1] & theirs[1]
    for at in range(2, width):
        both |= ours[at] & theirs[at]
    return any_set(both)


@inline
def count_beyond(ours: Vectors, theirs: Vectors, width: int) -> int:
    """Count the regions that one set has and another lacks."""
    counts = repeat(0)
    for at in range(width):
        counts = add_words(counts, bit_counts(ours[at] & ~theirs[at]))
    return word_sum(counts)


@inline
def size_of(regions: Vectors, width: int) -> int:
    counts = repeat(0)
    for at in range(width):
        counts = add_words(counts, bit_counts(regions[at]))
    return word_sum(counts)


@inline
def words_in_use(regions: Vectors, width: int) -> int:
    """Give a bit for each word of a set that is not 0."""
    used = 0
    for at in range(width):
        used |= (zero_words(regions[at]) ^ 15) << WORDS * at
    return used


@inline
def last_of(ours: Vectors, theirs: Vectors, flip: int, width: int) -> Region:
    """Give the last region that two sets share, or NONE. A `flip` of -1 inverts the second."""
    for at in range(width - 1, -1, -1):
        used = zero_words(ours[at] & (theirs[at] ^ repeat(flip))) ^ 15
        if used:
            word = WORDS * at + highest_bit(used)
            return 64 * word + highest_bit(as_words(ours)[word] & (as_words(theirs)[word] ^ flip))
    return NONE


@kernel
def add_around(rules: Rules, sources: Vectors, target: Vectors) -> None:
    """Add to a set every region that touches one of the sources."""
    used = words_in_use(sources, rules.width)
    while used:
        word, used = lowest_bit(used), without_lowest_bit(used)
        bits, windows = as_words(sources)[word], skip(rules.windows, 2 * 65 * word)
        own = skip(target, _window_start(rules, word))
        low, high = own[0], own[1]
        while bits:
            for _ in range(4):
                window, bits = skip(windows, 2 * lowest_bit(bits)), without_lowest_bit(bits)
                low, high = low | window[0], high | window[1]
        own[0], own[1] = low, high
    if meets(sources, rules.sprawling, rules.width):
        for word in range(WORDS * rules.width):
            bits = as_words(sources)[word] & as_words(rules.sprawling)[word]
            while bits:
                region, bits = 64 * word + lowest_bit(bits), without_lowest_bit(bits)
                for quad in range(rules.quads_from[region], rules.quads_from[region + 1]):
                    for side in range(1, QUAD):
                        add(target, rules.quads[QUAD * quad + side])


@inline
def is_whole(rules: Rules, exposed: Vectors, colour: Colour) -> bool:
    if not has(exposed, rules.furthest[colour]):
        return False
    return last_of(of_colour(rules, colour), exposed, -1, rules.width) == NONE


@inline
def is_won(rules: Rules, exposed: Vectors) -> bool:
    """Say whether only free moves are left."""
    if not has(exposed, rules.regions - 1):
        return False
    return last_of(of_colour(rules, rules.colours), exposed, -1, rules.width) == NONE


@kernel
def play(rules: Rules, state: Vectors, colour: Colour, after: Vectors) -> None:
    """Make a move and then the free ones. The colour after the last stands for all at once."""
    width, sources, touched = rules.width, local_vectors(MOST_VECTORS), local_vectors(MOST_VECTORS)
    while colour != NONE:
        members = of_colour(rules, colour)
        for at in range(width):
            sources[at], touched[at] = state[width + at] & members[at], state[at]
        add_around(rules, sources, touched)
        for at in range(width):
            after[width + at] = state[width + at] & ~sources[at] | touched[at] & ~state[at]
            after[at] = touched[at]
        state, colour = after, free_colour(rules, after)


@inline
def free_colour(rules: Rules, state: Vectors) -> Colour:
    """Give a colour whose free move is due, or NONE."""
    for colour in range(rules.colours):
        if (
            is_whole(rules, state, colour)
            and colour != rules.goal
            and meets(skip(state, rules.width), of_colour(rules, colour), rules.width)
        ):
            return colour
    return NONE


@kernel
def make_state(rules: Rules, hidden: Vectors, state: Vectors) -> None:
    """Make the state that hides just these regions, and then its free moves."""
    width, everything, around = (
        rules.width,
        of_colour(rules, rules.colours),
        local_vectors(MOST_VECTORS),
    )
    add_around(rules, hidden, around)
    for at in range(width):
        state[at], state[width + at] = everything[at] & ~hidden[at], around[at] & ~hidden[at]
    play(rules, state, free_colour(rules, state), state)
