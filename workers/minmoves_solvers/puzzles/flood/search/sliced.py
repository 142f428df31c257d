"""Turning states on their side.

A state is stored as a row of words, one bit a region. A *block* holds `LANES` states the other way
round, one vector a region and one bit a state, so that one instruction works on all of them.
"""

from minmoves_solvers.core.numbers import Lane
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import LANES, WORDS, repeat
from minmoves_solvers.native.span import Ints, Vectors, as_words, skip


@kernel
def slice_states(states: Ints, words: int, picks: Ints, count: int, block: Vectors) -> None:
    """Fill a block with the first `count` picked states. Spare lanes repeat the first."""
    for word in range(words):
        square = skip(block, 64 * word)
        if count < LANES:
            first = repeat(states[picks[0] * words + word])
            for row in range(64):
                square[row] = first
        cells = as_words(square)
        for lane in range(count):
            cells[_place_of(lane)] = states[picks[lane] * words + word]
    transpose(block, words)


@kernel
def transpose(block: Vectors, words: int) -> None:
    """Mirror each 64x64 square of bits in its diagonal. This slices, and also undoes slicing."""
    for word in range(words):
        square = skip(block, 64 * word)
        span, mask = 32, 0xFFFFFFFF
        while span:
            shift, keep = repeat(span), repeat(mask)
            for pair in range(32):
                row = pair + (pair & -span)
                low, high = square[row], square[row + span]
                swapped = ((low >> shift) ^ high) & keep
                square[row] = low ^ (swapped << shift)
                square[row + span] = high ^ swapped
            span >>= 1
            mask ^= mask << span


@inline
def word_of(unsliced: Vectors, lane: Lane, word: int) -> int:
    """One word of one state, from a block that has been transposed back."""
    return as_words(unsliced)[LANES * word + _place_of(lane)]


@inline
def lanes_in_use(count: int, word: int) -> int:
    """One word of the vector in which the first `count` lanes are set."""
    used = count - 64 * word
    return 0 if used <= 0 else -1 if used >= 64 else ~(-1 << used)


@inline
def _place_of(lane: Lane) -> int:
    return (lane & 63) * WORDS + (lane >> 6)
