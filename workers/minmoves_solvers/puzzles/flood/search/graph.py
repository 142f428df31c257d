"""A board as a graph of same-colour regions, numbered by their distance from the start."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.numbers import Colour
from minmoves_solvers.native.bits import (
    larger,
    lowest_bit,
    reverse_bits,
    smaller,
    without_lowest_bit,
)
from minmoves_solvers.native.jit import kernel
from minmoves_solvers.native.span import Ints, ints, view
from minmoves_solvers.puzzles.options import HOLE

MAX_COLOURS = 36
_NO_REGION = 1 << 20  # of a hole
QUAD = 5  # numbers: a region and four of its neighbours, so that loops over them need no branches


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

    goal: Colour  # the board's own number for it, or -1. It has no free move, so no halo.
    colour_of: Ints
    palette: Ints  # the board's own number for each colour
    quads: Ints  # spare places repeat a neighbour
    quads_from: Ints  # by region
    members: Lists  # by colour: its regions, furthest first
    halo: Lists  # by colour: the regions that touch it, furthest first
    member_bits: Ints  # the same two, as a state for each colour
    halo_bits: Ints
    reach: Ints  # the first i regions touch only the first reach[i]
    back: Ints  # those from i on touch only those from back[i] on
    earliest_finish: Ints  # one number: no colour is wholly exposed before this region is

    @classmethod
    def allocate(cls, cells: int, goal: Colour) -> "Graph":
        def int32s(size: int) -> Ints:
            return ints(size, np.int32)

        by_colour = MAX_COLOURS * ((cells + 63) // 64)
        return cls(
            goal=goal,
            colour_of=int32s(cells),
            palette=int32s(MAX_COLOURS),
            quads=ints(QUAD * (3 * cells + 1), np.uint16),
            quads_from=int32s(cells + 1),
            members=Lists(int32s(MAX_COLOURS + 1), int32s(cells + 1)),
            halo=Lists(int32s(MAX_COLOURS + 1), int32s(8 * cells + 1)),
            member_bits=ints(by_colour),
            halo_bits=ints(by_colour),
            reach=int32s(cells + 1),
            back=int32s(cells + 1),
            earliest_finish=ints(1),
        )


class Survey(NamedTuple):
    """Working room for finding the regions of a board of one shape."""

    sides: int
    beside: Ints  # so many cells for each cell; at an edge, the cell itself
    region_of: Ints
    seeds: Ints
    cells: Lists  # by region
    marks: Ints
    neighbours: Ints  # of the region in hand

    @classmethod
    def allocate(cls, neighbours: NDArray[np.int32]) -> "Survey":
        size, sides = neighbours.shape
        return cls(
            sides=sides,
            beside=view(neighbours),
            region_of=ints(size, np.int32),
            seeds=ints(8 * size + 2, np.int32),
            cells=Lists(ints(size + 1, np.int32), ints(size + 1, np.int32)),
            marks=ints(size + MAX_COLOURS),
            neighbours=ints(size + 4, np.int32),
        )


@kernel
def find_graph(board: Ints, start: int, survey: Survey, graph: Graph) -> Size:
    """Find the regions and link them. There are none if holes cut a cell off from the start."""
    regions = _find_regions(board, start, survey)
    if regions == 0:
        return Size(0, 0, 0)
    size = Size(regions, _name_colours(board, regions, survey, graph), (regions + 63) >> 6)
    _link_regions(size, survey, graph)
    return size


@kernel
def build_graph(board: Ints, start: int, survey: Survey, graph: Graph) -> Size:
    """Find the graph, and add what the layered search needs to know of each colour."""
    size = find_graph(board, start, survey, graph)
    for colour in range(size.colours):
        if graph.palette[colour] == graph.goal:
            for word in range(size.words):
                graph.halo_bits[colour * size.words + word] = 0
    _list_by_colour(size, graph.member_bits, graph.members)
    _list_by_colour(size, graph.halo_bits, graph.halo)
    graph.earliest_finish[0] = size.regions
    for colour in range(size.colours):
        furthest = graph.members.items[graph.members.starts[colour]]
        graph.earliest_finish[0] = smaller(graph.earliest_finish[0], furthest)
    return size


@kernel
def _find_regions(board: Ints, start: int, survey: Survey) -> int:
    """Label the cells breadth first from the start, and return the number of regions."""
    region_of, seeds, (starts, members) = survey.region_of, survey.seeds, survey.cells
    cells = 0
    for cell in range(region_of.size):
        region_of[cell], cells = (
            _NO_REGION if board[cell] == HOLE else -1,
            cells + (board[cell] != HOLE),
        )
    seeds[0] = start
    regions, labelled, next_seed, seed_count = 0, 0, 0, 1
    while labelled < cells:
        if next_seed == seed_count:
            return 0
        seed = seeds[next_seed]
        next_seed += 1
        if region_of[seed] >= 0:
            continue
        starts[regions] = visited = labelled
        region_of[seed], members[labelled] = regions, seed
        labelled += 1
        while visited < labelled:
            for side in range(survey.sides):
                other = survey.beside[survey.sides * members[visited] + side]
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
def _name_colours(board: Ints, regions: int, survey: Survey, graph: Graph) -> int:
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
def _link_regions(size: Size, survey: Survey, graph: Graph) -> None:
    listed_for, neighbours, words = survey.marks, survey.neighbours, size.words
    for region in range(size.regions):
        listed_for[region] = -1
    for word in range(size.colours * words):
        graph.member_bits[word] = graph.halo_bits[word] = 0
    quads, furthest = 0, 0
    for region in range(size.regions):
        graph.quads_from[region], listed_for[region], count, nearest = quads, region, 0, region
        for position in range(survey.cells.starts[region], survey.cells.starts[region + 1]):
            for side in range(survey.sides):
                other = survey.region_of[
                    survey.beside[survey.sides * survey.cells.items[position] + side]
                ]
                other = region if other == _NO_REGION else other
                neighbours[count] = other
                count += listed_for[other] != region
                listed_for[other] = region
                furthest, nearest = larger(furthest, other), smaller(nearest, other)
        graph.reach[region + 1], graph.back[region] = furthest + 1, nearest
        word, bit = region >> 6, 1 << (region & 63)
        graph.member_bits[graph.colour_of[region] * words + word] |= bit
        for first in range(0, count, 4):
            graph.quads[QUAD * quads] = region
            for side in range(4):
                graph.quads[QUAD * quads + 1 + side] = other = neighbours[
                    smaller(first + side, count - 1)
                ]
                graph.halo_bits[graph.colour_of[other] * words + word] |= bit
            quads += 1
    graph.quads_from[size.regions], graph.back[size.regions] = quads, size.regions
    for region in range(size.regions - 1, -1, -1):
        graph.back[region] = smaller(graph.back[region], graph.back[region + 1])


@kernel
def _list_by_colour(size: Size, bits: Ints, lists: Lists) -> None:
    lists.starts[0] = count = 0
    for colour in range(size.colours):
        for word in range(size.words - 1, -1, -1):
            regions = reverse_bits(bits[colour * size.words + word])
            while regions:
                lists.items[count] = 64 * word + 63 - lowest_bit(regions)
                count += 1
                regions = without_lowest_bit(regions)
        lists.starts[colour + 1] = count
