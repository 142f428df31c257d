"""Dropping each state whose exposed regions are a subset of another's, repeats included.

The candidates are sliced into blocks, supersets before their subsets. Each one that is still alive
when its turn comes strikes out, a block at a time, all that have none of the regions it lacks.
"""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.meter import Meter, must_stop
from minmoves_solvers.core.numbers import Lane, Region
from minmoves_solvers.native.bits import lowest_bit, popcount, smaller
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import LANES, WORDS, Lanes, all_set, any_set, repeat, word_at
from minmoves_solvers.native.span import Ints, Vectors, as_words, ints, skip, vectors
from minmoves_solvers.puzzles.flood.search.sliced import (
    lanes_in_use,
    slice_states,
    transpose,
    word_of,
)

STRIDE = 8  # columns merged between two looks at whether a block is settled
CLUSTER_FROM = 8 * LANES  # fewer candidates than this are cheaper to test than to group
MAX_SPLITS = 64


class Sieve(NamedTuple):
    """Working room. A *column* is a region in which the candidates differ."""

    block: Vectors
    sample: Ints
    frequency: Ints  # by region, in the sample
    tally: Ints
    columns: Ints  # commonest first: lacking those is what rules out most subsets
    slices: Vectors  # each block's columns, then an empty one
    struck: Vectors  # by block
    shared: Ints  # by block, as bits: the columns that all of its states have
    lacks: Ints  # for each survivor of the block in hand, the columns that it lacks
    lacks_from: Ints  # by lane
    lacks_to: Ints
    splits: Ints

    @classmethod
    def allocate(cls, words: int, capacity: int) -> "Sieve":
        regions, blocks = 64 * words, capacity // LANES + 1
        return cls(
            block=vectors(regions),
            sample=ints(LANES, np.int32),
            frequency=ints(regions, np.int32),
            tally=ints(LANES + 2, np.int32),
            columns=ints(regions, np.int32),
            slices=vectors(blocks * (regions + 1)),
            struck=vectors(blocks),
            shared=ints(blocks * words),
            lacks=ints(LANES * (regions + 2 * STRIDE), np.uint16),
            lacks_from=ints(LANES, np.int32),
            lacks_to=ints(LANES, np.int32),
            splits=ints(MAX_SPLITS + 1),
        )


@kernel
def drop_dominated(
    states: Ints, words: int, order: Ints, spare: Ints, count: int, sieve: Sieve, meter: Meter
) -> int:
    """Keep the undominated among the first `count` of `order` at its front; return how many.

    On entry no state may come after a proper subset of itself.
    """
    if count >= CLUSTER_FROM:
        _cluster(states, words, order, spare, count, sieve, meter)
    width = _choose_columns(states, words, order, count, sieve)
    blocks = (count + LANES - 1) // LANES
    for block in range(blocks):
        if must_stop(meter):
            return 0
        lanes = smaller(LANES, count - block * LANES)
        if blocks > 1:  # else the sample was this very block
            slice_states(states, words, skip(order, block * LANES), lanes, sieve.block)
        _index_block(sieve, block, lanes, width)
    kept = 0
    for block in range(blocks):
        if must_stop(meter):
            return 0
        kept = _settle_block(sieve, block, width, order, kept)
        for later in range(block + 1, blocks):
            _strike_later_block(sieve, block, later, width)
    return kept


@kernel
def _count_sample(states: Ints, words: int, order: Ints, count: int, sieve: Sieve) -> None:
    """Slice an even sample of the candidates, and count the lanes that have each region."""
    lanes = smaller(count, LANES)
    for lane in range(lanes):
        sieve.sample[lane] = order[lane * count // LANES if count > LANES else lane]
    slice_states(states, words, sieve.sample, lanes, sieve.block)
    bits = as_words(sieve.block)
    for region in range(64 * words):
        total = 0
        for word in range(WORDS):
            total += popcount(bits[region * WORDS + word])
        sieve.frequency[region] = total


@kernel
def _cluster(
    states: Ints, words: int, order: Ints, spare: Ints, count: int, sieve: Sieve, meter: Meter
) -> None:
    """Group like states, so that most pairs of blocks can be ruled out without a look inside.

    Splits again and again on the most even region, its holders first: supersets stay in front.
    """
    ends, depth, begin = sieve.splits, 0, 0
    ends[0] = count
    while depth >= 0 and not must_stop(meter):
        part, size = skip(order, begin), ends[depth] - begin
        holders = 0
        if size > LANES and depth < MAX_SPLITS:
            _count_sample(states, words, part, size, sieve)
            region, least_skew = 0, LANES
            for other in range(64 * words):
                skew = abs(sieve.frequency[other] - LANES // 2)
                if skew < least_skew:
                    region, least_skew = other, skew
            holders = _holders_first(states, words, part, spare, size, region)
        if 0 < holders < size:
            depth += 1
            ends[depth] = begin + holders
        else:
            begin = ends[depth]
            depth -= 1


@inline
def _holders_first(
    states: Ints, words: int, order: Ints, spare: Ints, count: int, region: Region
) -> int:
    holders = 0
    for position in range(count):
        state = order[position]
        order[holders] = spare[position - holders] = state
        holders += states[state * words + (region >> 6)] >> (region & 63) & 1
    for position in range(holders, count):
        order[position] = spare[position - holders]
    return holders


@kernel
def _choose_columns(states: Ints, words: int, order: Ints, count: int, sieve: Sieve) -> int:
    _count_sample(states, words, order, count, sieve)
    tally, varying, width = sieve.tally, sieve.lacks, 0
    for rarity in range(LANES + 2):
        tally[rarity] = 0
    for word in range(words):
        differing, first = 0, states[order[0] * words + word]
        for position in range(count):
            differing |= first ^ states[order[position] * words + word]
        while differing:
            varying[width] = region = 64 * word + lowest_bit(differing)
            tally[LANES - sieve.frequency[region] + 1] += 1
            width += 1
            differing &= differing - 1
    for rarity in range(LANES):
        tally[rarity + 1] += tally[rarity]
    for position in range(width):
        rarity = LANES - sieve.frequency[varying[position]]
        sieve.columns[tally[rarity]] = varying[position]
        tally[rarity] += 1
    return width


@inline
def _index_block(sieve: Sieve, block: int, lanes: int, width: int) -> None:
    index, words = skip(sieve.slices, block * (width + 1)), (width + 63) >> 6
    for word in range(words):
        shared = 0
        for column in range(64 * word, smaller(64 * word + 64, width)):
            index[column] = sieve.block[sieve.columns[column]]
            shared |= all_set(index[column]) << (column & 63)
        sieve.shared[block * words + word] = shared
    index[width] = repeat(0)
    for word in range(WORDS):
        as_words(sieve.struck)[block * WORDS + word] = ~lanes_in_use(lanes, word)


@kernel
def _settle_block(sieve: Sieve, block: int, width: int, order: Ints, kept: int) -> int:
    """Find a block's survivors, list the columns that they lack, and append them to the kept."""
    index, words = skip(sieve.slices, block * (width + 1)), (width + 63) >> 6
    for column in range(64 * words):
        sieve.block[column] = ~index[column] if column < width else repeat(0)
    transpose(sieve.block, words)
    struck, end = sieve.struck[block], 0
    for word in range(WORDS):
        survivors, alive = 0, ~word_at(struck, word)
        while alive:
            lane = 64 * word + lowest_bit(alive)
            survivors |= alive & -alive
            sieve.lacks_from[lane] = begin = end
            sieve.lacks_to[lane] = end = _list_lacks(sieve, lane, words, width, begin)
            struck = _with_subsets(index, sieve.lacks, begin, end, struck)
            order[kept] = order[block * LANES + lane]
            kept += 1
            alive = ~word_at(struck, word)  # a state is a subset of itself, so this moves on
        as_words(sieve.struck)[block * WORDS + word] = ~survivors
    return kept


@inline
def _list_lacks(sieve: Sieve, lane: Lane, words: int, width: int, end: int) -> int:
    """Append a state's missing columns, padded to whole strides with the empty column."""
    for word in range(words):
        lacking = word_of(sieve.block, lane, word)
        position, end = end, end + popcount(lacking)
        while lacking:
            for offset in range(STRIDE):
                sieve.lacks[position + offset] = 64 * word + lowest_bit(lacking)
                lacking &= lacking - 1
            position += STRIDE
    for offset in range(STRIDE):
        sieve.lacks[end + offset] = width
    return (end + STRIDE - 1) & -STRIDE


@inline
def _with_subsets(index: Vectors, lacks: Ints, begin: int, end: int, struck: Lanes) -> Lanes:
    """Add to `struck` the lanes that have none of these columns."""
    safe = struck
    while begin < end:
        for offset in range(STRIDE):
            safe |= index[lacks[begin + offset]]
        if all_set(safe):
            return struck
        begin += STRIDE
    return struck | ~safe


@inline
def _strike_later_block(sieve: Sieve, block: int, later: int, width: int) -> None:
    # Only a survivor that has every column which the later block shares can dominate any of it.
    own = skip(sieve.slices, block * (width + 1))
    words = (width + 63) >> 6
    rivals = ~sieve.struck[block]
    for word in range(words - 1, -1, -1):
        needed = sieve.shared[later * words + word] & ~sieve.shared[block * words + word]
        while needed:
            rivals &= own[64 * word + lowest_bit(needed)]
            needed &= needed - 1
        if not any_set(rivals):
            return
    index, struck = skip(sieve.slices, later * (width + 1)), sieve.struck[later]
    for word in range(WORDS):
        waiting = word_at(rivals, word)
        while waiting:
            lane = 64 * word + lowest_bit(waiting)
            begin, end = sieve.lacks_from[lane], sieve.lacks_to[lane]
            struck = _with_subsets(index, sieve.lacks, begin, end, struck)
            waiting &= waiting - 1
    sieve.struck[later] = struck
