"""One board's search in flight: what is kept of it, how it begins, and how it ends."""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.batch import OPTIMAL, Boards, Results, moves_of
from minmoves_solvers.core.numbers import Bitboard, Depth
from minmoves_solvers.native.bits import (
    low_bits,
    lowest_bit,
    shift_down,
)
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import (
    WORDS,
    nonzero_bytes,
    of_words,
    repeat,
    repeat_byte,
    word_at,
    zero_words,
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
)
from minmoves_solvers.puzzles.flood.search.word.bitboards import (
    CHILDREN,
    COLOURS,
    Grid,
    Joins,
    fill,
    grow,
)

MAX_CELLS = 64
IN_FLIGHT = 6 * WORDS
MOST_NODES, MOST_LEVELS = 1020, 16  # With more, a board is left to the other searches.
SCORES, BIN = 64, 2  # There are lists by score for even levels, for odd ones, and for the dead.

# A game is a record of words. By colour, it has the cells and the regions that touch them. By
# depth, it has the last eight states that were expanded, and the number of those.
CELLS, ACROSS, DOWN, HALOS, PALETTE, INDEX = 0, 6, 7, 8, 14, 15
LEVEL, USED, CURRENT, EFFORT, ABSENT, FILLED = 16, 17, 18, 19, 20, 21
STATE, COLOUR, SEEN_COUNTS, SEEN, GAME_VECTORS = 24, 25, 28, 44, 43
# A node is a state and its links: 16 bits each for the next in its list, parent, depth and colour.
NODE_WORDS = 2 * (MOST_NODES + 2 * CHILDREN)


class Flight(NamedTuple):
    games: Vectors
    nodes: Ints
    heads: Ints  # By game, list and score, this is the first node, or 0.
    queues: Ints  # By moves left, these are the games that wait.
    queued: Ints

    @classmethod
    def allocate(cls) -> "Flight":
        return cls(
            vectors(IN_FLIGHT * GAME_VECTORS),
            ints(IN_FLIGHT * NODE_WORDS),
            ints(IN_FLIGHT * 3 * SCORES, np.int16),
            ints(MOST_LEVELS * IN_FLIGHT, np.int32),
            ints(MOST_LEVELS, np.int32),
        )


@inline
def game_of(flight: Flight, game: int) -> Vectors:
    return skip(flight.games, game * GAME_VECTORS)


@inline
def _whole_colours(game: Vectors, exposed: Bitboard) -> int:
    """Give, as bits, the colours whose cells are all exposed."""
    hidden = repeat(~exposed)
    return (zero_words(game[0] & hidden) | zero_words(game[1] & hidden) << WORDS) & low_bits(
        COLOURS
    )


@inline
def enqueue(flight: Flight, game: int, left: Depth) -> None:
    flight.queues[left * IN_FLIGHT + flight.queued[left]] = game
    flight.queued[left] += 1


@kernel
def begin(
    boards: Boards, index: int, grid: Grid, flight: Flight, game: int, results: Results
) -> bool:
    """Set a game up for a board, and say whether it now waits to be expanded."""
    own, nodes = game_of(flight, game), skip(flight.nodes, game * NODE_WORDS)
    record, cells, everything = (
        as_words(own),
        boards.rows * boards.cols,
        word_at(grid.everything, 0),
    )
    board, copy = skip(boards.cells, index * cells), local_vectors(2)
    for cell in range(cells):
        as_bytes(copy)[cell] = board[cell]

    # Step 1. Find each colour's cells, and the cells that are joined to the next across and down.
    rest, palette, across, down, start_colour = everything, 0, 0, 0, 0
    for colour in range(COLOURS):
        value = board[lowest_bit(rest) if rest else 0]
        others = (
            nonzero_bytes(copy[0] ^ repeat_byte(value))
            | nonzero_bytes(copy[1] ^ repeat_byte(value)) << 32
        )
        record[CELLS + colour] = alike = rest & ~others
        start_colour += colour * (alike >> boards.starts[index] & 1)
        rest, palette = rest ^ alike, palette | value << 8 * colour
        across |= alike & shift_down(alike & ~word_at(grid.first_column, 0), 1)
        down |= alike & shift_down(alike, word_at(grid.stride, 0))
    if rest:
        return False
    record[ACROSS], record[DOWN], record[PALETTE], record[INDEX] = across, down, palette, index

    # Step 2. Grow each colour by a ring of regions, and the start's region too.
    joins, sets = Joins(repeat(across), repeat(down)), local_vectors(2)
    sets[0] = repeat(1 << boards.starts[index])
    fill(sets, 1, grid, joins)
    start = word_at(sets[0], 0)
    record[ABSENT] = _whole_colours(own, start)
    sets[0], sets[1] = own[0], of_words(record[CELLS + 4], record[CELLS + 5], start, 0)
    grow(sets, 2, grid, joins)
    for colour in range(COLOURS):
        record[HALOS + colour] = word_at(sets[colour // WORDS], colour % WORDS)
    record[STATE] = nodes[2] = exposed = word_at(sets[1], 2)
    record[COLOUR], nodes[3] = start_colour, 0

    # Step 3. The first level is the length of the relaxed game.
    level, finished = 0, 0
    while True:
        while exposed != everything:
            ready = _whole_colours(own, exposed) & ~finished
            if not ready:
                break
            exposed, finished = (
                exposed | record[HALOS + lowest_bit(ready)],
                finished | ready & -ready,
            )
        if exposed == everything:
            break
        sets[0], level = repeat(exposed), level + 1
        grow(sets, 1, grid, joins)
        exposed = word_at(sets[0], 0)
    record[LEVEL], record[USED], record[CURRENT], record[EFFORT] = level, 2, 1, 1
    if level == 0:
        write_moves(own, nodes, results)
    if level == 0 or level >= MOST_LEVELS:
        return False
    record[FILLED] = record[FILLED + 1] = 0
    for vector in range(SEEN_COUNTS // WORDS, GAME_VECTORS):
        own[vector] = repeat(0)
    for head in range(2 * SCORES):
        flight.heads[game * 3 * SCORES + head] = 0
    enqueue(flight, game, level - 1)
    return True


@kernel
def write_moves(game: Vectors, nodes: Ints, results: Results) -> None:
    """Write the moves that lead to the current node, free ones included."""
    record, path = as_words(game), local_ints(MOST_LEVELS)
    index, node, finished, length = record[INDEX], record[CURRENT], record[ABSENT], 0
    for depth in range(record[LEVEL], -1, -1):
        path[depth], node = node, nodes[2 * node + 1] >> 16 & 0xFFFF
    moves = moves_of(results, index)
    for depth in range(record[LEVEL] + 1):
        exposed = nodes[2 * path[depth]]
        if depth:
            moves[length] = record[PALETTE] >> 8 * (nodes[2 * path[depth] + 1] >> 48) & 255
            length += 1
        while True:
            ready = _whole_colours(game, exposed) & ~finished
            if not ready:
                break
            exposed, finished = (
                exposed | record[HALOS + lowest_bit(ready)],
                finished | ready & -ready,
            )
            moves[length] = record[PALETTE] >> 8 * lowest_bit(ready) & 255
            length += 1
    assert finished == low_bits(COLOURS), "a search's solution does not win"
    results.length[index] = results.lower_bound[index] = length
    results.nodes[index], results.outcome[index] = record[EFFORT], OPTIMAL
