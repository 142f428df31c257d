"""The nogoods that have been learnt, and finding those that cover a state.

Each level's nogoods are listed in pages, and each page is also kept on its side: a *column* for
each region, with a bit for each nogood that has it. A few *probes*, regions that the state exposes
and that many nogoods have, rule out nearly all of a page at once. Whole sets settle the rest.
"""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.numbers import Depth, Region
from minmoves_solvers.native.bits import larger, lowest_bit, without_lowest_bit
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import (
    LANES,
    WORDS,
    Lanes,
    any_set,
    of_words,
    repeat,
    where_zero,
    word_at,
    zero_words,
)
from minmoves_solvers.native.span import Ints, Vectors, as_words, ints, local_vectors, skip, vectors
from minmoves_solvers.puzzles.flood.search.nogoods.sets import Rules, words_in_use
from minmoves_solvers.puzzles.flood.search.sliced import first_lanes, transpose

PAGE = 2 * LANES
PROBES = 68  # A list of probes is its length, up to 64 regions, and padding to a multiple of four.
SEARCHERS = 2
_KEY_BITS = 13  # A key is a region's count in a sample of the nogoods, and then the region.
_SLICED_AT_ONCE, _SAMPLE_EVERY, _SQUARE = 32, 16, 64


class Store(NamedTuple):
    room: int  # Each searcher numbers its nogoods within a stretch of this length.
    most_pages: int
    rows: Vectors  # By nogood, these are its set, and the same with all that touches it.
    edges: Ints  # By nogood and colour, this covers the child. It is NONE if the bound does.
    level_of: Ints
    earlier: Ints  # By nogood, this is its searcher's one before it that is not yet listed.
    # These are by level. The newest few that are listed are not yet on their side.
    sizes: Ints
    sliced: Ints
    pages: Ints
    keys: Ints
    # These are by page.
    members: Ints
    columns: Vectors
    pages_used: Ints

    @classmethod
    def allocate(cls, rules: Rules, levels: int, memory_bytes: int) -> "Store":
        page_vectors = 2 * (LANES * rules.width + 1)
        page_bytes = 32 * page_vectors + 4 * PAGE + 4 * levels
        bytes_each = 64 * rules.width + 4 * rules.colours + 6 + page_bytes // PAGE
        count = min(max(0, memory_bytes - levels * page_bytes) // bytes_each, 1 << 26)
        pages = count // PAGE + levels
        return cls(
            room=count // SEARCHERS,
            most_pages=pages,
            rows=vectors(2 * rules.width * count),
            edges=ints(rules.colours * count, np.int32),
            level_of=ints(count, np.int16),
            earlier=ints(count, np.int32),
            sizes=ints(levels),
            sliced=ints(levels),
            pages=ints(levels * pages, np.int32),
            keys=ints(levels * _keys_a_level(rules.width), np.int32),
            members=ints(PAGE * pages, np.int32),
            columns=vectors(page_vectors * pages),
            pages_used=ints(1),
        )


def _keys_a_level(width: int) -> int:
    return 65 * WORDS * width


@inline
def _keys_of(rules: Rules, store: Store, level: Depth) -> Ints:
    """There is an empty key after every 64, for loops that take a word's bits four at a time."""
    return skip(store.keys, level * 65 * WORDS * rules.width)


@inline
def row_of(rules: Rules, store: Store, nogood: int) -> Vectors:
    return skip(store.rows, 2 * rules.width * nogood)


@inline
def page_of(store: Store, level: Depth, place: int) -> int:
    return store.pages[level * store.most_pages + place]


@inline
def member_of(store: Store, level: Depth, place: int) -> int:
    return store.members[PAGE * page_of(store, level, place >> 9) + (place & (PAGE - 1))]


@inline
def columns_of(rules: Rules, store: Store, page: int) -> Vectors:
    """Column 0 is empty, and each region's is one further than its number."""
    return skip(store.columns, 2 * (LANES * rules.width + 1) * page)


@kernel
def enlist(rules: Rules, store: Store, nogood: int) -> None:
    """Add a nogood to its level's list, where every searcher will find it."""
    level, regions = store.level_of[nogood], row_of(rules, store, nogood)
    place = store.sizes[level]
    if place % PAGE == 0:
        store.pages[level * store.most_pages + place // PAGE] = store.pages_used[0]
        store.pages_used[0] += 1
    store.members[PAGE * page_of(store, level, place >> 9) + place % PAGE] = nogood
    store.sizes[level] = place + 1
    if place < _SLICED_AT_ONCE or place % _SAMPLE_EVERY == 0:
        keys = _keys_of(rules, store, level)
        for word in range(WORDS * rules.width):
            bits = as_words(regions)[word]
            while bits:
                bit, bits = lowest_bit(bits), without_lowest_bit(bits)
                keys[65 * word + bit] = (
                    keys[65 * word + bit] + (1 << _KEY_BITS)
                ) | 64 * word + bit + 1
    if (place + 1) % _SLICED_AT_ONCE == 0:
        _slice_newest(rules, store, level)


@inline
def _slice_newest(rules: Rules, store: Store, level: Depth) -> None:
    first, square = store.sliced[level] & -64, local_vectors(_SQUARE)
    page, count = page_of(store, level, first >> 9), store.sizes[level] - first
    members = skip(store.members, PAGE * page + first % PAGE)
    words = skip(as_words(skip(columns_of(rules, store, page), 2)), first % PAGE >> 6)
    for vector in range(rules.width):
        used = repeat(0)
        for place in range(64):
            square[place] = (
                row_of(rules, store, members[place])[vector] if place < count else repeat(0)
            )
            used |= square[place]
        if not any_set(used):
            continue
        transpose(square, 1)
        for word in range(WORDS):
            if not word_at(used, word):
                continue
            for bit in range(64):
                words[2 * WORDS * (LANES * vector + 64 * word + bit)] = as_words(square)[
                    WORDS * bit + word
                ]
    store.sliced[level] = store.sizes[level]


@kernel
def choose_probes(
    rules: Rules, store: Store, level: Depth, regions: Vectors, count: int, probes: Ints
) -> int:
    """Deal regions into heaps and take the commonest of each, which spreads the probes out.

    Return how often the sample has any of the regions.
    """
    keys, used, dealt, weight = (
        _keys_of(rules, store, level),
        words_in_use(regions, rules.width),
        0,
        0,
    )
    for heap in range(count):
        probes[1 + heap] = 0
    while used:
        word, used = lowest_bit(used), without_lowest_bit(used)
        bits, own = as_words(regions)[word], skip(keys, 65 * word)
        while bits:
            for _ in range(4):
                key, bits, heap = (
                    own[lowest_bit(bits)],
                    without_lowest_bit(bits),
                    1 + (dealt & count - 1),
                )
                probes[heap], dealt, weight = (
                    larger(probes[heap], key),
                    dealt + (key != 0),
                    weight + (key >> _KEY_BITS),
                )
    for heap in range(count):
        probes[1 + heap] &= (1 << _KEY_BITS) - 1
    probes[0] = count
    return weight


@inline
def add_probe(probes: Ints, region: Region) -> None:
    if probes[0] < PROBES - 4:
        for padding in range(4):
            probes[1 + probes[0] + padding] = region + 1
        probes[0] += 1


@inline
def vacant(store: Store, level: Depth, place: int) -> tuple[Lanes, Lanes]:
    """Give the lanes of a level's page that hold no nogood yet."""
    count = store.sliced[level] - PAGE * place
    if count >= PAGE:
        return repeat(0), repeat(0)
    return ~first_lanes(count), ~first_lanes(count - LANES)


@inline
def ruled_out(columns: Vectors, probes: Ints, low: Lanes, high: Lanes) -> tuple[Lanes, Lanes]:
    """Add the lanes of a page's nogoods that have any of the probes."""
    for first in range(1, 1 + probes[0], 4):
        for place in range(4):
            column = skip(columns, 2 * probes[first + place])
            low, high = low | column[0], high | column[1]
    return low, high


@inline
def take_lane(low: Lanes, high: Lanes) -> tuple[int, Lanes, Lanes]:
    """Give the first lane that is not ruled out, and rule it out."""
    word = lowest_bit(~(zero_words(~low) | zero_words(~high) << WORDS))
    bit = lowest_bit(~word_at(low if word < WORDS else high, word & 3))
    low |= where_zero(of_words(0, 1, 2, 3) ^ repeat(word)) & repeat(1 << bit)
    high |= where_zero(of_words(4, 5, 6, 7) ^ repeat(word)) & repeat(1 << bit)
    return 64 * word + bit, low, high
