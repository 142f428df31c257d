"""The rules on bitboards of cells, for several sets at once, each with a board a lane."""

from typing import NamedTuple

from minmoves_solvers.native.jit import inline
from minmoves_solvers.native.lanes import Lanes, any_set, repeat, where_zero
from minmoves_solvers.native.span import Vectors

COLOURS = 6
CHILDREN = COLOURS - 1  # One colour never exposes anything.
_ROUNDS = 2  # Regions are filled in by so many steps each way between two tests.


class Grid(NamedTuple):
    """The shape, which all lanes share."""

    stride: Lanes
    first_column: Lanes
    everything: Lanes


class Joins(NamedTuple):
    """The cells that lie in one region with the next cell across, and with the next one down."""

    across: Lanes
    down: Lanes


@inline
def fill(sets: Vectors, count: int, grid: Grid, joins: Joins) -> None:
    """Add to each set the rest of every region that it has a cell of."""
    one = repeat(1)
    while True:
        cut_across = cut_down = repeat(0)
        for place in range(count):
            own = sets[place]
            for _ in range(_ROUNDS):
                own |= (own & joins.across) << one
                own |= own >> one & joins.across
                own |= (own & joins.down) << grid.stride
                own |= own >> grid.stride & joins.down
            sets[place] = own
            cut_across, cut_down = (
                cut_across | own ^ own >> one,
                cut_down | own ^ own >> grid.stride,
            )
        if not any_set(cut_across & joins.across | cut_down & joins.down):
            return


@inline
def grow(sets: Vectors, count: int, grid: Grid, joins: Joins) -> None:
    """Add to each set every region that touches it."""
    one = repeat(1)
    for place in range(count):
        own = sets[place]
        sideways = own << one & ~grid.first_column | (own & ~grid.first_column) >> one
        sets[place] = (own | sideways | own << grid.stride | own >> grid.stride) & grid.everything
    fill(sets, count, grid, joins)


@inline
def play_free_moves(sets: Vectors, count: int, cells: Vectors, halos: Vectors, grid: Grid) -> None:
    while True:
        changed = repeat(0)
        for place in range(count):
            own = sets[place]
            for colour in range(COLOURS):
                own |= where_zero(cells[colour] & ~own) & halos[colour]
            changed |= (own ^ sets[place]) & ~where_zero(own ^ grid.everything)
            sets[place] = own
        if not any_set(changed):
            return
