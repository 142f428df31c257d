"""The refrigerator as parallel lines, each a word: rows, or columns where that suits better.

A press set is the board with some whole lines, and some whole *crossings* (the perpendicular
lines), flipped. Once the crossings are chosen, the best choice of lines is immediate.
"""

from typing import NamedTuple

from minmoves_solvers.core.numbers import Bitboard
from minmoves_solvers.native.bits import low_bits, lowest_bit, popcount, smaller, without_lowest_bit
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.span import Ints, ints


class Lines(NamedTuple):
    """If just one side is odd, the lines have that length. If both are, the shorter."""

    total: int
    length: int
    are_rows: bool
    words: Ints

    @classmethod
    def allocate(cls, rows: int, cols: int) -> "Lines":
        are_rows = rows % 2 == 0 or (cols % 2 == 1 and cols <= rows)
        total, length = (rows, cols) if are_rows else (cols, rows)
        return cls(total, length, are_rows, ints(total))


@inline
def read_lines(board: Ints, lines: Lines) -> tuple[int, int]:
    """Load a board, and return which lines and which crossings have odd parity."""
    line_step, step = (lines.length, 1) if lines.are_rows else (1, lines.total)
    odd_lines, odd_crossings = 0, 0
    for line in range(lines.total):
        word = 0
        for position in range(lines.length):
            word |= board[line * line_step + position * step] << position
        lines.words[line] = word
        odd_lines |= (popcount(word) & 1) << line
        odd_crossings ^= word
    return odd_lines, odd_crossings


@inline
def is_solvable(lines: Lines, odd_lines: Bitboard, odd_crossings: Bitboard) -> bool:
    """Parallel lines of odd length must share a parity."""
    lines_agree = odd_lines == 0 or odd_lines == low_bits(lines.total)
    crossings_agree = odd_crossings == 0 or odd_crossings == low_bits(lines.length)
    return (lines_agree or not lines.length & 1) and (crossings_agree or not lines.total & 1)


@inline
def fewest_presses(lines: Lines, crossings: Bitboard) -> int:
    """Give the presses with the best choice of lines, where lines are of odd length."""
    presses, flips, cheapest_mend = 0, popcount(crossings), lines.length
    for line in range(lines.total):
        kept = popcount(lines.words[line] ^ crossings)
        cost = smaller(kept, lines.length - kept)
        presses += cost
        flips += cost != kept
        cheapest_mend = smaller(cheapest_mend, lines.length - 2 * cost)
    return presses + cheapest_mend * (flips & 1)  # the flips must be even in number


@inline
def best_lines(lines: Lines, crossings: Bitboard) -> int:
    """The choice of lines that `fewest_presses` counts."""
    flipped, mend, cheapest_mend = 0, 0, lines.length + 1
    for line in range(lines.total):
        excess = 2 * popcount(lines.words[line] ^ crossings) - lines.length
        flipped |= (excess > 0) << line
        if abs(excess) < cheapest_mend:
            mend, cheapest_mend = line, abs(excess)
    return flipped ^ ((popcount(flipped) + popcount(crossings) & 1) << mend)


@kernel
def write_presses(lines: Lines, flipped: Bitboard, crossings: Bitboard, moves: Ints) -> int:
    """List the pressed cells in ascending order, and return their number."""
    count = 0
    if lines.are_rows:
        for row in range(lines.total):
            word = (lines.words[row] ^ crossings ^ -(flipped >> row & 1)) & low_bits(lines.length)
            while word:
                moves[count] = row * lines.length + lowest_bit(word)
                count += 1
                word = without_lowest_bit(word)
        return count
    for row in range(lines.length):
        for col in range(lines.total):
            moves[count] = row * lines.total + col
            count += ((lines.words[col] ^ crossings) >> row ^ flipped >> col) & 1
    return count
