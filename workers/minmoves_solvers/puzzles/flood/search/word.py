"""The search for boards of up to 64 cells and few colours: one word a state, depth first.

Iterative deepening with a memo of refuted states has almost no set-up, so it wins on easy boards.
It has no answer until it ends; after a fixed effort it leaves the board to the layered search.
"""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.batch import Boards, Results, moves_of
from minmoves_solvers.core.meter import (
    Meter,
    begin_board,
    count_nodes,
    end_board,
    nodes_left,
    pause_board,
)
from minmoves_solvers.core.numbers import Bitboard, Colour, Depth
from minmoves_solvers.native.bits import (
    low_bits,
    lowest_bit,
    popcount,
    shift_down,
    smaller,
    without_lowest_bit,
    wrapping_product,
)
from minmoves_solvers.native.jit import entry, inline, kernel
from minmoves_solvers.native.span import Ints, ints, skip
from minmoves_solvers.puzzles.flood.search.graph import MAX_COLOURS

MAX_CELLS = 64
_MOST_COLOURS = 8
_MOST_NODES = 20_000
_MEMO_BITS = 10
_GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)


class Bitboards(NamedTuple):
    """Bits are cells. Spare bits count as exposed, so a won game is -1."""

    palette: Ints
    cells_of: Ints  # by colour
    halo_of: Ints  # by colour: the regions that touch it
    region_at: Ints  # by cell
    touching: Ints  # by byte and its value: the regions that touch those cells

    @classmethod
    def allocate(cls) -> "Bitboards":
        return cls(*map(ints, [MAX_COLOURS] * 3 + [MAX_CELLS, 8 * 256]))


class Stack(NamedTuple):
    """By depth: the state, and its children still to be tried, the most promising last."""

    state: Ints
    waiting: Ints
    children: Ints
    refuted: Ints  # the memo: a whole state
    refuted_for: Ints  # ... its board's number, then the most moves that were not enough
    boards_seen: Ints

    @classmethod
    def allocate(cls) -> "Stack":
        depths, slots = MAX_CELLS + 1, 1 << _MEMO_BITS
        children = ints(depths * _MOST_COLOURS)
        return cls(
            ints(depths), ints(depths, np.int32), children, ints(slots), ints(slots), ints(1)
        )


@entry
def solve_in_word(
    boards: Boards, bits: Bitboards, stack: Stack, meter: Meter, results: Results
) -> None:
    """Solve the easy boards, and leave the others pending."""
    cells, earlier = boards.rows * boards.cols, stack.boards_seen[0]
    stack.boards_seen[0] += boards.total
    for index in range(boards.total):
        if not begin_board(meter, results, index):
            return
        colours = _read_colours(skip(boards.cells, index * cells), cells, bits)
        if colours > _MOST_COLOURS:
            continue
        _link_cells(boards.rows, boards.cols, colours, bits)
        flood = bits.region_at[boards.starts[index]]
        opening = flood | _touching(bits, flood) | ~low_bits(cells)
        stack.state[0] = _with_free_moves(bits, opening)
        depth, nodes = _deepen(
            bits, stack, colours, earlier + index, smaller(_MOST_NODES, nodes_left(meter))
        )
        count_nodes(meter, nodes)
        if depth < 0:
            pause_board(meter, results, index)
        else:
            moves = moves_of(results, index)
            length = _spell_out(bits, stack, colours, depth, flood, opening, moves)
            end_board(meter, results, index, length, length)


@inline
def _read_colours(board: Ints, cells: int, bits: Bitboards) -> int:
    cells_of, present = bits.cells_of, 0
    for colour in range(MAX_COLOURS):
        cells_of[colour] = bits.halo_of[colour] = 0
    for cell in range(cells):
        cells_of[board[cell]] |= 1 << cell
        present |= 1 << board[cell]
    colours = popcount(present)
    for colour in range(colours):
        bits.palette[colour] = own = lowest_bit(present)
        cells_of[colour] = cells_of[own]
        present = without_lowest_bit(present)
    return colours


@kernel
def _link_cells(rows: int, cols: int, colours: int, bits: Bitboards) -> None:
    """Fill in `region_at`, `touching` and `halo_of`."""
    first_column, everything = 0, low_bits(rows * cols)
    for row in range(rows):
        first_column |= 1 << (row * cols)
    for colour in range(colours):
        unvisited = alike = bits.cells_of[colour]
        while unvisited:
            region, grown = 0, unvisited & -unvisited
            while grown != region:
                region, grown = grown, _dilated(grown, cols, first_column) & alike
            unvisited ^= region
            while grown:
                bits.region_at[lowest_bit(grown)] = region
                grown = without_lowest_bit(grown)
    for cell in range(MAX_CELLS):
        around, regions = _dilated(1 << cell, cols, first_column) & everything, 0
        while around and cell < rows * cols:
            regions |= bits.region_at[lowest_bit(around)]
            around = without_lowest_bit(around)
        table, bit = skip(bits.touching, 256 * (cell >> 3)), 1 << (cell & 7)
        for value in range(bit):
            table[bit + value] = table[value] | regions
    for colour in range(colours):
        bits.halo_of[colour] = _touching(bits, bits.cells_of[colour])


@inline
def _dilated(cells: Bitboard, cols: int, first_column: Bitboard) -> Bitboard:
    sideways = (cells << 1) & ~first_column | shift_down(cells & ~first_column, 1)
    # In two steps, because a shift by 64 is undefined.
    return cells | sideways | cells << (cols - 1) << 1 | shift_down(shift_down(cells, cols - 1), 1)


@inline
def _touching(bits: Bitboards, cells: Bitboard) -> Bitboard:
    regions = 0
    for byte in range(8):
        regions |= bits.touching[256 * byte + (cells >> (8 * byte) & 255)]
    return regions


@inline
def _with_free_moves(bits: Bitboards, exposed: Bitboard) -> Bitboard:
    before = 0
    while exposed != before:
        before = exposed
        for colour in range(_MOST_COLOURS):  # unused colours have no halo
            exposed |= bits.halo_of[colour] & -((bits.cells_of[colour] & ~before) == 0)
    return exposed


@inline
def _after_move(bits: Bitboards, exposed: Bitboard, colour: Colour) -> Bitboard:
    return _with_free_moves(bits, exposed | _touching(bits, exposed & bits.cells_of[colour]))


@inline
def _could_win(bits: Bitboards, exposed: Bitboard, moves: int) -> bool:
    """Say whether the relaxed game, in which a move plays every colour, is won in so many."""
    for _ in range(moves):
        exposed = _with_free_moves(bits, exposed | _touching(bits, exposed))
    return exposed == -1


@kernel
def _deepen(
    bits: Bitboards, stack: Stack, colours: int, board: int, most_nodes: int
) -> tuple[int, int]:
    """Give the fewest paid moves (-1 if the effort ran out) and the effort. The path is on the
    stack.
    """
    budget, nodes, depth = -1, 0, -1
    while nodes < most_nodes:
        if depth < 0:
            budget, depth = budget + 1, 0
        elif stack.waiting[depth] == 0:
            depth -= 1
            continue
        else:
            stack.waiting[depth] -= 1
            stack.state[depth + 1] = stack.children[depth * _MOST_COLOURS + stack.waiting[depth]]
            depth += 1
        state, left = stack.state[depth], budget - depth
        nodes += 1
        if state == -1:
            return depth, nodes
        stack.waiting[depth] = 0
        if _is_first_try(stack, state, board, left) and _could_win(bits, state, left):
            children = skip(stack.children, depth * _MOST_COLOURS)
            stack.waiting[depth] = _list_children(bits, colours, state, children)
    return -1, nodes


@inline
def _is_first_try(stack: Stack, state: Bitboard, board: int, left: Depth) -> bool:
    """Consult the memo, and enter this try: if it does not fail, the search is over anyway."""
    slot, attempt = (
        shift_down(wrapping_product(state, _GOLDEN), 64 - _MEMO_BITS),
        board * 2 * MAX_CELLS + left + 1,
    )
    if stack.refuted[slot] == state and stack.refuted_for[slot] >= attempt:
        return False
    stack.refuted[slot], stack.refuted_for[slot] = state, attempt
    return True


@inline
def _list_children(bits: Bitboards, colours: int, state: Bitboard, children: Ints) -> int:
    """List the children that no sibling contains, by rising size."""
    count = 0
    for colour in range(colours):
        child, place = _after_move(bits, state, colour), count
        if child == state:
            continue
        while place and popcount(children[place - 1]) > popcount(child):
            children[place] = children[place - 1]
            place -= 1
        children[place] = child
        count += 1
    kept = 0
    for place in range(count):
        contained = False
        for sibling in range(place + 1, count):
            contained |= children[place] & ~children[sibling] == 0
        children[kept] = children[place]
        kept += not contained
    return kept


@kernel
def _spell_out(
    bits: Bitboards,
    stack: Stack,
    colours: int,
    depth: Depth,
    flood: Bitboard,
    exposed: Bitboard,
    moves: Ints,
) -> int:
    """Write the moves that lead along the stack's states, free moves included."""
    length, step = 0, 0
    while True:
        chosen = -1
        for colour in range(colours):
            if bits.cells_of[colour] & ~flood and not bits.cells_of[colour] & ~exposed:
                chosen = colour
        if chosen < 0:
            if step == depth:
                return length
            step, chosen = step + 1, 0
            while _after_move(bits, exposed, chosen) != stack.state[step]:
                chosen += 1
        flood |= exposed & bits.cells_of[chosen]
        exposed |= _touching(bits, flood)
        moves[length] = bits.palette[chosen]
        length += 1
