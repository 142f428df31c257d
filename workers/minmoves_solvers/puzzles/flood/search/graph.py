"""A board as a graph of same-colour regions, numbered by their distance from the start."""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.native.bits import larger
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.span import Ints, ints

MAX_COLOURS = 36
GROUP = 4  # neighbour lists are padded to a multiple of this, so that loops can be unrolled


class Size(NamedTuple):
    regions: int
    colours: int
    words: int  # of a state


class Lists(NamedTuple):
    """List i is items[starts[i] : starts[i + 1]]."""

    starts: Ints
    items: Ints


class Graph(NamedTuple):
    """Region 0 holds the start. Colours are renumbered from 0 in order of appearance."""

    colour_of: Ints
    palette: Ints  # the board's own number for each colour
    neighbours: Lists  # by region; padded with the region itself
    members: Lists  # by colour: its regions, furthest first
    halo: Lists  # by colour: the regions that touch it, furthest first
    # By region: the furthest one of its colour that touches no colour which it does not touch.
    escort: Ints
    reach: Ints  # the first i regions touch only the first reach[i]

    @classmethod
    def allocate(cls, cells: int) -> "Graph":
        return cls(
            colour_of=ints(cells, np.int32),
            palette=ints(MAX_COLOURS, np.int32),
            neighbours=Lists(ints(cells + 1, np.int32), ints((4 + GROUP) * cells, np.int32)),
            members=Lists(ints(MAX_COLOURS + 1, np.int32), ints(cells + 1, np.int32)),
            halo=Lists(ints(MAX_COLOURS + 1, np.int32), ints(4 * cells + 1, np.int32)),
            escort=ints(cells, np.int32),
            reach=ints(cells + 1, np.int32),
        )


class Survey(NamedTuple):
    """Working room for finding the regions of a board of one shape."""

    beside: Ints  # four cells for each cell; at an edge, the cell itself
    region_of: Ints
    seeds: Ints
    cells: Lists  # by region
    marks: Ints

    @classmethod
    def allocate(cls, rows: int, cols: int) -> "Survey":
        size = rows * cols
        grid = np.pad(np.arange(size).reshape(rows, cols), 1, mode="edge")
        sides = (grid[:-2, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:], grid[2:, 1:-1])
        beside = ints(4 * size, np.int32)
        beside.array[:] = np.stack(sides, axis=-1).ravel()
        return cls(
            beside=beside,
            region_of=ints(size, np.int32),
            seeds=ints(4 * size + 2, np.int32),
            cells=Lists(ints(size + 1, np.int32), ints(size + 1, np.int32)),
            marks=ints(size + MAX_COLOURS),
        )


@kernel
def find_regions(board: Ints, start: int, survey: Survey) -> int:
    """Label the cells breadth first from the start, and return the number of regions."""
    region_of, seeds, (starts, members) = survey.region_of, survey.seeds, survey.cells
    for cell in range(region_of.size):
        region_of[cell] = -1
    seeds[0] = start
    regions, labelled, next_seed, seed_count = 0, 0, 0, 1
    while labelled < region_of.size:
        seed = seeds[next_seed]
        next_seed += 1
        if region_of[seed] >= 0:
            continue
        starts[regions] = visited = labelled
        region_of[seed], members[labelled] = regions, seed
        labelled += 1
        while visited < labelled:
            for side in range(4):
                other = survey.beside[4 * members[visited] + side]
                # Written without branches, which random boards would defeat.
                unlabelled, alike = region_of[other] < 0, board[other] == board[seed]
                members[labelled] = seeds[seed_count] = other
                region_of[other] += (regions + 1) * (unlabelled & alike)
                labelled += unlabelled & alike
                seed_count += unlabelled > alike
            visited += 1
        regions += 1
    starts[regions] = labelled
    return regions


@kernel
def name_colours(board: Ints, regions: int, survey: Survey, graph: Graph) -> int:
    """Give each region its colour, and return the number of colours."""
    renumbered, colours = survey.marks, 0
    for own in range(MAX_COLOURS):
        renumbered[own] = -1
    for region in range(regions):
        own = board[survey.cells.items[survey.cells.starts[region]]]
        if renumbered[own] < 0:
            renumbered[own], graph.palette[colours] = colours, own
            colours += 1
        graph.colour_of[region] = renumbered[own]
    return colours


@kernel
def link_regions(regions: int, survey: Survey, graph: Graph) -> None:
    """Fill in `neighbours` and `reach`."""
    (starts, items), listed_for = graph.neighbours, survey.marks
    for region in range(regions):
        listed_for[region] = -1
    end, furthest = 0, 0
    for region in range(regions):
        starts[region], listed_for[region] = end, region
        for position in range(survey.cells.starts[region], survey.cells.starts[region + 1]):
            for side in range(4):
                other = survey.region_of[survey.beside[4 * survey.cells.items[position] + side]]
                items[end] = other
                end += listed_for[other] != region
                listed_for[other] = region
                furthest = larger(furthest, other)
        for spare in range(GROUP - 1):
            items[end + spare] = region
        end = (end + GROUP - 1) & -GROUP
        graph.reach[region + 1] = furthest + 1
    starts[regions] = end


@kernel
def list_by_colour(regions: int, colours: int, survey: Survey, graph: Graph) -> None:
    """Fill in `members`, `halo` and `escort`."""
    touched, (starts, items) = survey.marks, graph.neighbours
    for region in range(regions):
        found = 0
        for position in range(starts[region], starts[region + 1]):
            found |= 1 << graph.colour_of[items[position]]
        touched[region] = found & ~(1 << graph.colour_of[region])
    graph.members.starts[0] = graph.halo.starts[0] = member_count = halo_count = 0
    for colour in range(colours):
        for region in range(regions - 1, -1, -1):
            member_count = _append_if(
                graph.members.items, member_count, region, graph.colour_of[region] == colour
            )
            halo_count = _append_if(
                graph.halo.items, halo_count, region, touched[region] >> colour & 1 != 0
            )
        graph.members.starts[colour + 1] = member_count
        graph.halo.starts[colour + 1] = halo_count
    for region in range(regions):
        position = graph.members.starts[graph.colour_of[region]]
        while touched[graph.members.items[position]] & ~touched[region]:
            position += 1
        graph.escort[region] = graph.members.items[position]


@inline
def _append_if(items: Ints, count: int, item: int, wanted: bool) -> int:
    items[count] = item
    return count + wanted
