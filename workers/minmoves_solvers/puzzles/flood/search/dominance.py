"""The sieve: for each picked state, an earlier one whose exposed regions include its own.

The picks are sliced into blocks, supersets before their subsets. In each block, the survivors of
earlier ones strike out the lanes that have none of the regions which they lack; then its own do.
"""

from minmoves_solvers.native.bits import lowest_bit, smaller, without_lowest_bit
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import (
    LANES,
    WORDS,
    Lanes,
    all_set,
    any_set,
    repeat,
    word_at,
    zero_words,
)
from minmoves_solvers.native.span import Ints, Vectors, as_words, skip
from minmoves_solvers.native.threads import atomic_get, atomic_or, yield_core
from minmoves_solvers.puzzles.flood.search.sliced import (
    copy_lane,
    first_lanes,
    lanes_set,
    slice_states,
    transpose,
)
from minmoves_solvers.puzzles.flood.search.workspace import SLOTS, Scratch, Sieve

# The nearest blocks strike the most, so they go first; but not those that others may be working on.
_LAG = 3
_STRIDE = 8  # columns merged between two looks at whether a block is settled


@kernel
def compare_in_pairs(states: Ints, words: int, sieve: Sieve, count: int, scratch: Scratch) -> None:
    """Compare each of a few picks with the survivors so far, `WORDS` of those at a time."""
    survivors, hidden, kept = scratch.sample, scratch.parents, 0
    for place in range(count):
        state, cover = skip(states, sieve.picks[place] * words), place
        for group in range((kept + WORDS - 1) // WORDS):
            beyond = repeat(0)
            for word in range(words):
                beyond |= hidden[group * words + word] & repeat(state[word])
            if zero_words(beyond):
                cover = survivors[group * WORDS + lowest_bit(zero_words(beyond))]
                break
        sieve.cover[place] = cover
        if cover == place:
            for word in range(words):
                if kept % WORDS == 0:
                    hidden[kept // WORDS * words + word] = repeat(-1)
                as_words(hidden)[(kept // WORDS * words + word) * WORDS + kept % WORDS] = ~state[
                    word
                ]
            survivors[kept], kept = place, kept + 1


@kernel
def count_sample(states: Ints, words: int, picks: Ints, count: int, scratch: Scratch) -> None:
    """Slice an even sample of the picks, and count the lanes that have each region."""
    lanes = smaller(count, LANES)
    for lane in range(lanes):
        scratch.sample[lane] = picks[lane * count // LANES if count > LANES else lane]
    slice_states(states, words, scratch.sample, lanes, scratch.parents)
    for region in range(64 * words):
        scratch.frequency[region] = lanes_set(scratch.parents[region])


@kernel
def split_segment(
    states: Ints, words: int, picks: Ints, spare: Ints, count: int, scratch: Scratch
) -> int:
    """Put the holders of the most even region first, and return their number.

    Like states end up together, so that most pairs of blocks need no look inside.
    """
    count_sample(states, words, picks, count, scratch)
    region, least_skew, holders = 0, LANES, 0
    for other in range(64 * words):
        skew = abs(scratch.frequency[other] - LANES // 2)
        if skew < least_skew:
            region, least_skew = other, skew
    for place in range(count):
        picks[holders] = spare[place - holders] = state = picks[place]
        holders += states[state * words + (region >> 6)] >> (region & 63) & 1
    for place in range(holders, count):
        picks[place] = spare[place - holders]
    return holders


@kernel
def survey_block(
    states: Ints, words: int, sieve: Sieve, first: int, lanes: int, scratch: Scratch
) -> None:
    """Add the regions in which these picks differ from the very first."""
    differing, reference = scratch.present, skip(states, sieve.picks[0] * words)
    for word in range(words):
        differing[word] = 0
    for place in range(first, first + lanes):
        state = skip(states, sieve.picks[place] * words)
        for word in range(words):
            differing[word] |= state[word] ^ reference[word]
    for word in range(words):
        if differing[word] & ~sieve.varying[word]:
            atomic_or(sieve.varying, word, differing[word])


@kernel
def choose_columns(
    states: Ints, words: int, sieve: Sieve, count: int, tally: Ints, scratch: Scratch
) -> int:
    """Returns their number. One block is its own sample, and needs no survey."""
    count_sample(states, words, sieve.picks, count, scratch)
    varying, width = scratch.varying_regions, 0
    for rarity in range(LANES + 2):
        tally[rarity] = 0
    for region in range(64 * words):
        rarity = LANES - scratch.frequency[region]
        does_vary = (rarity > 0) & (rarity < LANES)
        if count > LANES:
            does_vary = sieve.varying[region >> 6] >> (region & 63) & 1 != 0
        varying[width] = region
        tally[rarity + 1] += does_vary
        width += does_vary
    for rarity in range(LANES):
        tally[rarity + 1] += tally[rarity]
    for position in range(width):
        rarity = LANES - scratch.frequency[varying[position]]
        sieve.columns[tally[rarity]] = varying[position]
        tally[rarity] += 1
    return width


@kernel
def sieve_block(
    states: Ints,
    words: int,
    sieve: Sieve,
    scratch: Scratch,
    block: int,
    count: int,
    width: int,
    strikers: int,
    stamp: int,
) -> None:
    """With `strikers`, so many first blocks only strike, and the others are only struck."""
    lanes, parts = smaller(LANES, count - block * LANES), (width + 63) >> 6
    if count > LANES:
        slice_states(states, words, skip(sieve.picks, block * LANES), lanes, scratch.parents)
    index = skip(sieve.slices, block * parts * SLOTS)
    for column in range(parts * 64):
        bits = scratch.parents[sieve.columns[column]] if column < width else repeat(0)
        index[column + (column >> 6)] = bits
    for part in range(parts):
        index[part * SLOTS + 64] = repeat(0)
    for place in range(block * LANES, block * LANES + lanes):
        sieve.cover[place] = -1
    struck, shared, standing = ~first_lanes(lanes), skip(sieve.shared, block * parts), lanes
    _summarise(index, width, struck, shared, scratch.present)
    blocks = block if strikers == 0 else strikers if block >= strikers else 0
    for turn in range(blocks):
        earlier = blocks - 1 - _LAG - turn if turn < blocks - _LAG else turn
        if 3 * lanes_set(~struck) < 2 * standing:
            standing = lanes_set(~struck)
            _summarise(index, width, struck, shared, scratch.present)
        while atomic_get(sieve.settled, earlier) != stamp:
            yield_core()
        rivals = _rivals(sieve, earlier, block, parts)
        if any_set(rivals):
            for part in range(WORDS):
                waiting = word_at(rivals, part)
                while waiting:
                    striker = earlier * LANES + 64 * part + lowest_bit(waiting)
                    struck = _strike(sieve, scratch.present, index, parts, striker, block, struck)
                    waiting = without_lowest_bit(waiting)
        if all_set(struck):
            break
    sieve.survivors[block] = repeat(0)
    if (strikers == 0 or block < strikers) and not all_set(struck):
        _settle_block(sieve, scratch, index, parts, block, struck, strikers == 0)


@kernel
def _summarise(index: Vectors, width: int, struck: Lanes, shared: Ints, present: Ints) -> None:
    """Note the columns that all of the lanes which still stand have, and those that any has."""
    for part in range((width + 63) >> 6):
        in_all, in_any, slots = 0, 0, skip(index, part * SLOTS)
        for slot in range(smaller(64, width - 64 * part)):
            in_all |= all_set(slots[slot] | struck) << slot
            in_any |= any_set(slots[slot] & ~struck) << slot
        shared[part], present[part] = in_all, in_any


@inline
def _settle_block(
    sieve: Sieve,
    scratch: Scratch,
    index: Vectors,
    parts: int,
    block: int,
    struck: Lanes,
    strikes_itself: bool,
) -> None:
    """Find the block's survivors, and note the columns that each lacks."""
    for part in range(parts):
        for slot in range(64):
            scratch.children[64 * part + slot] = ~index[part * SLOTS + slot]
    transpose(scratch.children, parts)
    for part in range(WORDS):
        survivors, alive = 0, ~word_at(struck, part)
        while alive:
            lane = 64 * part + lowest_bit(alive)
            survivors |= alive & -alive
            striker = block * LANES + lane
            copy_lane(scratch.children, lane, parts, skip(sieve.lacks, striker * parts))
            alive = without_lowest_bit(alive)
            if strikes_itself:  # a state is a subset of itself, so it becomes its own cover
                struck = _strike(sieve, scratch.present, index, parts, striker, block, struck)
                alive = ~word_at(struck, part)
        as_words(sieve.survivors)[block * WORDS + part] = survivors


@inline
def _rivals(sieve: Sieve, earlier: int, block: int, parts: int) -> Lanes:
    """Only a survivor that has every column which a block shares can cover any of it."""
    rivals = sieve.survivors[earlier]
    for part in range(parts - 1, -1, -1):
        if not any_set(rivals):
            break
        own = skip(sieve.slices, (earlier * parts + part) * SLOTS)
        needed = sieve.shared[block * parts + part] & ~sieve.shared[earlier * parts + part]
        while needed:
            rivals &= own[lowest_bit(needed)]
            needed = without_lowest_bit(needed)
    return rivals


@inline
def _strike(
    sieve: Sieve, present: Ints, index: Vectors, parts: int, striker: int, block: int, struck: Lanes
) -> Lanes:
    """Add to `struck` the lanes that have none of the columns which the striker lacks."""
    safe = struck
    for part in range(parts):
        lacking, slots = (
            sieve.lacks[striker * parts + part] & present[part],
            skip(index, part * SLOTS),
        )
        while lacking:
            for _ in range(_STRIDE):  # once the bits run out, this takes the empty slot
                safe |= slots[lowest_bit(lacking)]
                lacking = without_lowest_bit(lacking)
            if all_set(safe):
                return struck
    for part in range(WORDS):
        subsets = ~word_at(safe, part)
        while subsets:
            sieve.cover[block * LANES + 64 * part + lowest_bit(subsets)] = striker
            subsets = without_lowest_bit(subsets)
    return struck | ~safe
