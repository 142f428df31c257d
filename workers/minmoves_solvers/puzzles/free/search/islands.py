"""One island of a board as a graph of regions, with the tables that grow sets of those.

A set is one vector with a bit a region. These kernels are compiled for usual or for wide vectors,
whichever their tables hold.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.numbers import Region
from minmoves_solvers.native.bits import larger, lowest_bit, smaller, without_lowest_bit
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import (
    Lanes,
    any_set,
    size_of,
    word_at,
    word_count,
    zero_words,
)
from minmoves_solvers.native.span import Ints, Vectors, as_words, ints, skip, vectors, view
from minmoves_solvers.puzzles.free.rules import COLOURS
from minmoves_solvers.puzzles.options import HOLE

NONE = -1
_MOST_RADII = 128  # A larger ball counts as the whole island, which only weakens the bound.


class Cells(NamedTuple):
    """A board's cells, sorted into islands and regions. Both are in order of their first cells."""

    beside: Ints  # These are so many cells for each cell; at an edge, the cell itself.
    island_of: Ints
    region_of: Ints  # Each island numbers its own.
    regions_in: Ints  # This is by island.
    stack: Ints
    palette: Ints  # Colours are numbered in order of appearance, and this has the board's own.
    number_of: Ints

    @classmethod
    def allocate(cls, neighbours: NDArray[np.int32]) -> "Cells":
        sizes = [len(neighbours)] * 4 + [COLOURS] * 2
        return cls(view(neighbours), *(ints(size, np.int32) for size in sizes))


class Tables(NamedTuple):
    first_cell: Ints  # This is by region.
    of_colour: Vectors
    # By a byte's place in a set and its value, these are its regions with their neighbours.
    grown_bytes: Vectors
    balls: Vectors  # By radius and centre, these are the regions within so many steps.
    # By their nodes, this is the most regions of one colour that separate trees can hold.
    most_held: Ints

    @classmethod
    def allocate(cls, regions: int, words: int) -> "Tables":
        return cls(
            ints(regions, np.int32),
            vectors(COLOURS, words),
            vectors(8 * words * 256, words),
            vectors((min(regions, _MOST_RADII) + 2) * regions, words),
            ints(regions + 4, np.int32),
        )


class Island(NamedTuple):
    regions: int
    colours: int  # These are the whole board's.
    radius: int  # A ball of this radius is the whole island, wherever its centre.
    everything: Lanes
    tables: Tables


@inline
def is_within(ours: Lanes, theirs: Lanes) -> bool:
    return not any_set(ours & ~theirs)


@inline
def first_of(regions: Lanes) -> Region:
    word = lowest_bit(~zero_words(regions))
    return 64 * word + lowest_bit(word_at(regions, word))


@inline
def balls_of(island: Island, radius: int) -> Vectors:
    return skip(island.tables.balls, smaller(radius, island.radius) * island.regions)


@inline
def grown(island: Island, regions: Lanes) -> Lanes:
    """Give a set with all that touches it."""
    found = regions
    for word in range(word_count(regions)):
        if 64 * word < island.regions:
            bits, table = word_at(regions, word), skip(island.tables.grown_bytes, 8 * 256 * word)
            for byte in range(8):
                found |= table[256 * byte + (bits >> 8 * byte & 255)]
    return found


@kernel
def sort_cells(board: Ints, goal: int, cells: Cells) -> tuple[int, int]:
    """Give the numbers of islands and of colours. A goal is a colour, even if no cell has it."""
    islands, colours = 0, 0
    for colour in range(COLOURS):
        cells.number_of[colour] = NONE
    for cell in range(cells.stack.size):
        cells.island_of[cell] = cells.region_of[cell] = NONE
    for cell in range(cells.stack.size + 1):
        colour = board[cell] if cell < cells.stack.size else goal
        if colour != HOLE and colour != NONE and cells.number_of[colour] == NONE:
            cells.number_of[colour], cells.palette[colours] = colours, colour
            colours += 1
    for cell in range(cells.stack.size):
        if board[cell] != HOLE and cells.island_of[cell] == NONE:
            _label(board, cells, cells.island_of, cell, islands, False)
            cells.regions_in[islands], islands = 0, islands + 1
        if board[cell] != HOLE and cells.region_of[cell] == NONE:
            _label(
                board, cells, cells.region_of, cell, cells.regions_in[cells.island_of[cell]], True
            )
            cells.regions_in[cells.island_of[cell]] += 1
    return islands, colours


@kernel
def _label(
    board: Ints, cells: Cells, labels: Ints, first: int, label: int, by_colour: bool
) -> None:
    sides, waiting = cells.beside.size // cells.stack.size, 1
    labels[first], cells.stack[0] = label, first
    while waiting:
        waiting -= 1
        beside = skip(cells.beside, sides * cells.stack[waiting])
        for side in range(sides):
            other = beside[side]
            is_joined = board[other] == board[first] if by_colour else board[other] != HOLE
            if is_joined and labels[other] == NONE:
                labels[other], cells.stack[waiting], waiting = label, other, waiting + 1


@kernel
def survey(board: Ints, cells: Cells, number: int, colours: int, tables: Tables) -> Island:
    """Fill in the tables for one island."""
    regions, balls, sides = cells.regions_in[number], tables.balls, cells.beside.size
    everything = nothing = balls[0] ^ balls[0]
    sides //= cells.stack.size
    for colour in range(colours):
        tables.of_colour[colour] = nothing
    for region in range(regions):
        balls[region] = balls[regions + region] = nothing
        as_words(skip(balls, region))[region >> 6] = 1 << (region & 63)
        everything |= balls[region]
    for cell in range(cells.stack.size - 1, -1, -1):
        if cells.island_of[cell] == number:
            region = cells.region_of[cell]
            tables.first_cell[region], touching = cell, balls[regions + region] | balls[region]
            tables.of_colour[cells.number_of[board[cell]]] |= balls[region]
            for side in range(sides):
                other = cells.region_of[cells.beside[sides * cell + side]]
                touching |= balls[region if other == NONE else other]
            balls[regions + region] = touching
    for byte in range(8 * ((regions + 63) >> 6)):
        table, touching_each = skip(tables.grown_bytes, 256 * byte), skip(balls, regions + 8 * byte)
        table[0] = nothing
        for value in range(1, 1 << larger(0, smaller(8, regions - 8 * byte))):
            table[value] = table[without_lowest_bit(value)] | touching_each[lowest_bit(value)]
    island = Island(regions, colours, _widen_balls(regions, everything, balls), everything, tables)
    _count_most_held(island)
    return island


@inline
def _widen_balls(regions: int, everything: Lanes, balls: Vectors) -> int:
    """Make the balls from radius 2 on, and give the radius at which all are the whole island."""
    radius, common = 1, everything ^ everything
    while not is_within(everything, common):
        radius, common = radius + 1, everything
        inner, outer = skip(balls, (radius - 1) * regions), skip(balls, radius * regions)
        for centre in range(regions):
            ball = everything if radius == _MOST_RADII else inner[centre]
            touching = as_words(skip(balls, regions + centre))
            for word in range((regions + 63) >> 6):
                bits = touching[word]
                while bits:
                    ball, bits = (
                        ball | inner[64 * word + lowest_bit(bits)],
                        without_lowest_bit(bits),
                    )
            outer[centre], common = ball, common & ball
    return radius


@inline
def _count_most_held(island: Island) -> None:
    """A tree of n nodes lies within a ball of radius n - 1."""
    most_held = island.tables.most_held
    for nodes in range(1, island.regions + 4):
        most = island.regions
        if nodes <= island.radius:
            most, balls = 0, balls_of(island, nodes - 1)
            for centre in range(island.regions):
                for colour in range(island.colours):
                    most = larger(most, size_of(balls[centre] & island.tables.of_colour[colour]))
            for own in range(1, nodes):
                most = larger(most, most_held[own] + most_held[nodes - own])
        most_held[nodes] = most
