"""Turning states on their side.

A state is stored as a row of words, one bit a region. A *block* holds `LANES` states the other way
round, one vector a region and one bit a state, so that one instruction works on all of them.
"""

from minmoves_solvers.core.numbers import Lane
from minmoves_solvers.native.bits import popcount
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import LANES, WORDS, Lanes, of_words, repeat, word_at
from minmoves_solvers.native.span import Ints, Vectors, as_words, skip


@kernel
def slice_states(states: Ints, words: int, picks: Ints, count: int, block: Vectors) -> None:
    """Fill a block with the first `count` picked states. Spare lanes repeat the first."""
    cells = as_words(block)
    for word in range(words):
        first, differing = states[picks[0] * words + word], 0
        square, own = skip(block, 64 * word), skip(cells, LANES * word)
        if count < LANES:
            for row in range(64):
                square[row] = repeat(first)
        for lane in range(count):
            own[_place_of(lane)] = bits = states[picks[lane] * words + word]
            differing |= bits ^ first
        if differing:
            _transpose_square(square)
        else:
            for row in range(64):
                square[row] = repeat(-(first >> row & 1))


@kernel
def transpose(block: Vectors, words: int) -> None:
    """Mirror each 64x64 square of bits in its diagonal. This slices, and also undoes slicing."""
    for word in range(words):
        _transpose_square(skip(block, 64 * word))


@kernel
def _transpose_square(square: Vectors) -> None:
    for row in range(8):
        _swap_bits(skip(square, row), 8)
    for row in range(0, 64, 8):
        _swap_bits(skip(square, row), 1)


@inline
def _swap_bits(rows: Vectors, step: int) -> None:
    """Three of the six rounds, on eight vectors that can stay in registers."""
    wide = 0x00000000FFFFFFFF if step == 8 else 0x0F0F0F0F0F0F0F0F
    middle = wide ^ wide << 2 * step
    narrow = middle ^ middle << step
    a, e = _swapped(rows[0], rows[4 * step], 4 * step, wide)
    b, f = _swapped(rows[step], rows[5 * step], 4 * step, wide)
    c, g = _swapped(rows[2 * step], rows[6 * step], 4 * step, wide)
    d, h = _swapped(rows[3 * step], rows[7 * step], 4 * step, wide)
    (a, c), (b, d) = _swapped(a, c, 2 * step, middle), _swapped(b, d, 2 * step, middle)
    (e, g), (f, h) = _swapped(e, g, 2 * step, middle), _swapped(f, h, 2 * step, middle)
    rows[0], rows[step] = _swapped(a, b, step, narrow)
    rows[2 * step], rows[3 * step] = _swapped(c, d, step, narrow)
    rows[4 * step], rows[5 * step] = _swapped(e, f, step, narrow)
    rows[6 * step], rows[7 * step] = _swapped(g, h, step, narrow)


@inline
def _swapped(low: Lanes, high: Lanes, shift: int, mask: int) -> tuple[Lanes, Lanes]:
    exchanged = (low >> repeat(shift) ^ high) & repeat(mask)
    return low ^ exchanged << repeat(shift), high ^ exchanged


@inline
def copy_lane(unsliced: Vectors, lane: Lane, words: int, state: Ints) -> None:
    for word in range(words):
        state[word] = word_of(unsliced, lane, word)


@inline
def first_lanes(count: int) -> Lanes:
    return of_words(
        lanes_in_use(count, 0),
        lanes_in_use(count, 1),
        lanes_in_use(count, 2),
        lanes_in_use(count, 3),
    )


@inline
def lanes_set(lanes: Lanes) -> int:
    total = 0
    for word in range(WORDS):
        total += popcount(word_at(lanes, word))
    return total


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
