"""Moves and the lower bound, for a whole block of states at once.

The bound, an idea of Aaron and Simon Puchert's, counts the paid moves of a relaxed game in which
a paid move plays every colour at once. No real game is shorter.
"""

from typing import NamedTuple

from minmoves_solvers.core.numbers import Colour, Depth
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import Lanes, all_set, any_set, repeat
from minmoves_solvers.native.span import Vectors, vectors
from minmoves_solvers.puzzles.flood.search.graph import GROUP, MAX_COLOURS, Graph, Lists, Size

MAX_BOUND = 127  # a relaxed move crosses at least one cell, and no path needs more than 126


class Band(NamedTuple):
    """Regions before `first` are exposed in every lane, and those from `stop` on in none."""

    first: int
    stop: int


class Blocks(NamedTuple):
    """Working room. Each vector has one bit a state."""

    parents: Vectors
    children: Vectors
    ahead: Vectors
    further: Vectors
    playing: Vectors  # by colour
    finished: Vectors  # by colour
    won_after: Vectors  # by the number of relaxed moves

    @classmethod
    def allocate(cls, words: int) -> "Blocks":
        return cls(*map(vectors, [64 * words] * 4 + [MAX_COLOURS] * 2 + [MAX_BOUND + 1]))


@kernel
def find_useful_colours(graph: Graph, size: Size, exposed: Vectors, useful: Vectors) -> None:
    """For each colour, the lanes in which playing it would expose something."""
    starts, items = graph.neighbours
    for colour in range(size.colours):
        useful[colour] = repeat(0)
    for region in range(size.regions):
        if not any_set(exposed[region]):
            continue
        enclosed = exposed[region]
        for position in range(starts[region], starts[region + 1], GROUP):
            for offset in range(GROUP):
                enclosed &= exposed[items[position + offset]]
        useful[graph.colour_of[region]] |= exposed[region] ^ enclosed


@kernel
def play_and_bound(graph: Graph, size: Size, blocks: Blocks, allowance: Depth) -> int:
    """Make each lane's move from `parents` into `children`, then play the relaxed game.

    Fills `won_after` for up to `allowance` relaxed moves, and returns how many entries it filled.
    """
    now, after = blocks.ahead, blocks.further
    for region in range(size.regions):
        after[region] = now[region] = blocks.parents[region]
        blocks.children[region] = now[region] & blocks.playing[graph.colour_of[region]]
    for colour in range(size.colours):
        blocks.finished[colour] = repeat(0)
    band = _band_of(now, size.regions)
    source, won = blocks.children, repeat(0)
    for moves in range(allowance + 1):
        band = _spread(graph.neighbours, source, now, after, band.first, graph.reach[band.stop])
        now, after = after, now
        band, all_finished = _play_free_moves(graph, size.colours, now, blocks.finished, band)
        blocks.won_after[moves], won = all_finished ^ won, all_finished
        if moves == 0:
            for region in range(64 * size.words):
                blocks.children[region] = now[region] if region < size.regions else repeat(0)
            _fill_pockets(graph, now, blocks.children, band)
        if all_set(won):
            return moves + 1
        source, band = now, _narrowed(now, after, band)
    return allowance + 1


@inline
def _fill_pockets(graph: Graph, exposed: Vectors, filled: Vectors, band: Band) -> None:
    """Count a hidden region as exposed if all its neighbours are and its escort is not.

    It leads nowhere new, and whichever move exposes the escort will expose it too. States that
    differ only in such pockets then fall to the subset test.
    """
    starts, items = graph.neighbours
    for region in range(band.first, band.stop):
        enclosed = ~(exposed[graph.escort[region]] | exposed[region])
        if graph.escort[region] == region or not any_set(enclosed):
            continue
        for position in range(starts[region], starts[region + 1]):
            if items[position] != region:
                enclosed &= exposed[items[position]]
        filled[region] |= enclosed


@inline
def _band_of(exposed: Vectors, regions: int) -> Band:
    first, stop = 0, regions
    while first < regions and all_set(exposed[first]):
        first += 1
    while not any_set(exposed[stop - 1]):
        stop -= 1
    return Band(first, stop)


@inline
def _narrowed(exposed: Vectors, spare: Vectors, band: Band) -> Band:
    first = band.first
    while first < band.stop and all_set(exposed[first]):
        spare[first] = exposed[first]
        first += 1
    return Band(first, band.stop)


@inline
def _spread(
    neighbours: Lists, source: Vectors, before: Vectors, after: Vectors, first: int, stop: int
) -> Band:
    """Expose every region that touches a source."""
    starts, items = neighbours
    position = starts[first]
    for region in range(first, stop):
        exposed, end = before[region], starts[region + 1]
        while True:
            for offset in range(GROUP):
                exposed |= source[items[position + offset]]
            position += GROUP
            if position >= end:
                break
        after[region] = exposed
    return Band(first, stop)


@inline
def _play_free_moves(
    graph: Graph, colours: int, exposed: Vectors, finished: Vectors, band: Band
) -> tuple[Band, Lanes]:
    """Finish every colour that is wholly exposed, until none is. Also returns the lanes won."""
    stop, colour, quiet = band.stop, 0, 0
    while quiet < colours:
        ready = _wholly_exposed(graph.members, colour, exposed, ~finished[colour], band.first)
        quiet += 1
        if any_set(ready):
            finished[colour] |= ready
            for position in range(graph.halo.starts[colour], graph.halo.starts[colour + 1]):
                region = graph.halo.items[position]
                if region < band.first:
                    break
                exposed[region] |= ready
            stop, quiet = graph.reach[stop], 1
        colour = colour + 1 if colour + 1 < colours else 0
    won = finished[0]
    for colour in range(1, colours):
        won &= finished[colour]
    return Band(band.first, stop), won


@inline
def _wholly_exposed(
    members: Lists, colour: Colour, exposed: Vectors, lanes: Lanes, first: int
) -> Lanes:
    for position in range(members.starts[colour], members.starts[colour + 1]):
        region = members.items[position]
        lanes &= exposed[region]
        if region < first or not any_set(lanes):
            break
    return lanes
