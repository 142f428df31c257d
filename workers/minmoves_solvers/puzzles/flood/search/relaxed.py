"""Moves, the lower bound, the score and the hull, for a whole block of states at once.

The bound, an idea of Aaron and Simon Puchert's, counts the paid moves of a relaxed game in which
a paid move plays every colour at once. No real game is shorter. If only one move of the allowance
is left, it has to be a real one: near the end there are few ways to go, and one must serve all.
"""

from typing import NamedTuple

from minmoves_solvers.core.numbers import Colour, Depth, Region
from minmoves_solvers.native.bits import smaller
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import Lanes, all_set, any_set, repeat
from minmoves_solvers.native.span import Vectors, local_ints, local_vectors, skip
from minmoves_solvers.puzzles.flood.search.graph import MAX_COLOURS, QUAD, Graph, Lists, Size
from minmoves_solvers.puzzles.flood.search.workspace import Scratch

BOUND_SHIFT = 32  # in the word that follows a child's state; below it is the count for its score
_COUNTED_AT_ONCE, _MEMBERS_A_LOOK = 16, 4
_ROUGH_SCORE_WORDS = 3  # a state this small is scored well enough by every other step


class Band(NamedTuple):
    """Regions before `first` are exposed in every lane, and those from `stop` on in none."""

    first: Region
    stop: Region


@kernel
def find_useful_colours(graph: Graph, size: Size, exposed: Vectors, useful: Vectors) -> None:
    """For each colour, the lanes in which playing it would expose something."""
    band = _band_of(exposed, size.regions)
    for colour in range(size.colours):
        useful[colour] = repeat(0)
    for at in range(graph.quads_from[graph.back[band.first]], graph.quads_from[band.stop]):
        quad = skip(graph.quads, QUAD * at)
        enclosed = exposed[quad[1]] & exposed[quad[2]] & exposed[quad[3]] & exposed[quad[4]]
        useful[graph.colour_of[quad[0]]] |= exposed[quad[0]] & ~enclosed


@kernel
def play_and_bound(
    graph: Graph, size: Size, scratch: Scratch, wanted: Lanes, allowance: Depth, ends_really: bool
) -> tuple[Lanes, int]:
    """Make each lane's move from `parents` into `children`, then play the relaxed game.

    Returns the wanted lanes that win it within the allowance, and the number from which a lane's
    count must be taken to give its score: the hidden regions, summed over the steps of that game.
    """
    now, after = scratch.ahead, scratch.further
    for region in range(size.regions):
        now[region] = scratch.parents[region]
        after[region] = now[region] & scratch.playing[graph.colour_of[region]]
    for region in range(size.regions, 64 * size.words + _COUNTED_AT_ONCE):
        now[region] = after[region] = repeat(0)
    band, unfinished = _band_of(now, size.regions), 0
    for colour in range(size.colours):  # the parents have made their free moves
        done = _wholly_exposed(graph.members, colour, now, repeat(-1), band.first)
        scratch.finished[colour], scratch.unfinished[unfinished] = done, colour
        unfinished += not all_set(done)
    band = _grow(graph, after, now, band)
    band, won, unfinished = _play_free_moves(graph, scratch, unfinished, now, band)
    for region in range(64 * size.words):
        scratch.children[region] = after[region] = now[region]
    digits, counted, moves = skip(scratch.children, 64 * size.words), 0, 0
    for digit in range(64):
        digits[digit] = repeat(0)
    while moves < allowance and any_set(wanted & ~won):
        band = _narrowed(now, after, band)
        if size.words > _ROUGH_SCORE_WORDS or moves & 1 == 0:
            counted += size.regions - band.first
            _count(now, band, digits, counted)
        carry, digit, moves = ~won, BOUND_SHIFT, moves + 1
        while moves >> (digit - BOUND_SHIFT):
            digits[digit], carry, digit = digits[digit] ^ carry, digits[digit] & carry, digit + 1
        if ends_really and moves == allowance:
            won |= _won_by_one_move(graph, size, scratch, unfinished, now, after, band)
        else:
            band = _grow(graph, now, after, band)
            now, after = after, now
            band, won, unfinished = _play_free_moves(graph, scratch, unfinished, now, band)
    return wanted & won, counted


@inline
def _won_by_one_move(
    graph: Graph,
    size: Size,
    scratch: Scratch,
    unfinished: int,
    now: Vectors,
    after: Vectors,
    band: Band,
) -> Lanes:
    """Try each colour in turn. Before the band, `after` must be exposed in every lane."""
    listed, finished, won = local_ints(MAX_COLOURS), local_vectors(MAX_COLOURS), repeat(0)
    for place in range(unfinished):
        listed[place] = scratch.unfinished[place]
        finished[place] = scratch.finished[listed[place]]
    members, grown = graph.members, Band(band.first, graph.reach[band.stop])
    for colour in range(size.colours):
        position, stop = members.starts[colour], members.starts[colour + 1]
        if members.items[position] < graph.back[band.first]:
            continue
        for region in range(band.first, size.regions):
            after[region] = now[region]
        while position < stop and members.items[position] >= graph.back[band.first]:
            region, position = members.items[position], position + 1
            for at in range(graph.quads_from[region], graph.quads_from[region + 1]):
                for side in range(1, QUAD):
                    after[graph.quads[QUAD * at + side]] |= now[region]
        for place in range(unfinished):
            scratch.unfinished[place] = listed[place]
            scratch.finished[listed[place]] = finished[place]
        won |= _play_free_moves(graph, scratch, unfinished, after, grown)[1]
    return won


@kernel
def make_hulls(graph: Graph, size: Size, scratch: Scratch, grow: int, shrink: int) -> Vectors:
    """Make the hulls of those in `ahead`, filling in the detail by which near-twins differ."""
    now, after = scratch.ahead, scratch.further
    band = _band_of(now, size.regions)
    for region in range(64 * size.words):
        after[region] = now[region]
    for _ in range(grow):
        band = _grow(graph, now, after, band)
        now, after = after, now
        band = _narrowed(now, after, band)
    for region in range(size.regions):
        after[region] = now[region]
    first, stop = band
    for _ in range(shrink):
        first = graph.back[first]
        for at in range(graph.quads_from[first], graph.quads_from[stop]):
            quad = skip(graph.quads, QUAD * at)
            after[quad[0]] &= now[quad[1]] & now[quad[2]] & now[quad[3]] & now[quad[4]]
        now, after = after, now
        while stop > first and not any_set(now[stop - 1]):
            stop -= 1
            after[stop] = repeat(0)
    return now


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
def _grow(graph: Graph, source: Vectors, target: Vectors, band: Band) -> Band:
    """Expose every region that touches a source.

    The target may be a step behind: each region that it lacks touches an exposed one.
    """
    stop = graph.reach[band.stop]
    for at in range(graph.quads_from[band.first], graph.quads_from[stop]):
        quad = skip(graph.quads, QUAD * at)
        target[quad[0]] |= source[quad[1]] | source[quad[2]] | source[quad[3]] | source[quad[4]]
    return Band(band.first, stop)


@inline
def _play_free_moves(
    graph: Graph, scratch: Scratch, unfinished: int, exposed: Vectors, band: Band
) -> tuple[Band, Lanes, int]:
    """Finish every colour that is wholly exposed, until none is.

    Also returns the lanes won, and how many colours are still listed as unfinished in any lane.
    """
    stop, place, quiet, finished = band.stop, 0, 0, scratch.finished
    if stop <= graph.earliest_finish[0]:
        return band, repeat(0), unfinished
    while quiet < unfinished:
        place = place if place < unfinished else 0
        colour = scratch.unfinished[place]
        ready = _wholly_exposed(graph.members, colour, exposed, ~finished[colour], band.first)
        place, quiet = place + 1, quiet + 1
        if any_set(ready):
            finished[colour] |= ready
            position, last = graph.halo.starts[colour], graph.halo.starts[colour + 1] - 1
            while position <= last and graph.halo.items[position] >= band.first:
                for offset in range(_MEMBERS_A_LOOK):
                    exposed[graph.halo.items[smaller(position + offset, last)]] |= ready
                position += _MEMBERS_A_LOOK
            stop, quiet = graph.reach[stop], 1
            if all_set(finished[colour]):
                place, unfinished, quiet = place - 1, unfinished - 1, 0
                scratch.unfinished[place] = scratch.unfinished[unfinished]
    won = repeat(-1)
    for place in range(unfinished):
        won &= finished[scratch.unfinished[place]]
    return Band(band.first, stop), won, unfinished


@inline
def _wholly_exposed(
    members: Lists, colour: Colour, exposed: Vectors, lanes: Lanes, first: Region
) -> Lanes:
    position, last = members.starts[colour], members.starts[colour + 1] - 1
    lanes &= exposed[members.items[position]]
    while position < last and any_set(lanes) and members.items[position] >= first:
        for _ in range(_MEMBERS_A_LOOK):
            position = smaller(position + 1, last)
            lanes &= exposed[members.items[position]]
    return lanes


@inline
def _count(exposed: Vectors, band: Band, digits: Vectors, most: int) -> None:
    """Add each lane's exposed regions to its counter, by carry-save adders."""
    ones, twos, fours, eights = digits[0], digits[1], digits[2], digits[3]
    for region in range(band.first, band.stop, _COUNTED_AT_ONCE):
        ones, twos, fours, low = _add_eight(skip(exposed, region), ones, twos, fours)
        ones, twos, fours, high = _add_eight(skip(exposed, region + 8), ones, twos, fours)
        eights, carry = _add(eights, low, high)
        digit = 4
        while most >> digit:
            digits[digit], carry, digit = digits[digit] ^ carry, digits[digit] & carry, digit + 1
    digits[0], digits[1], digits[2], digits[3] = ones, twos, fours, eights


@inline
def _add_eight(
    bits: Vectors, ones: Lanes, twos: Lanes, fours: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    ones, first = _add(ones, bits[0], bits[1])
    ones, second = _add(ones, bits[2], bits[3])
    twos, low = _add(twos, first, second)
    ones, first = _add(ones, bits[4], bits[5])
    ones, second = _add(ones, bits[6], bits[7])
    twos, high = _add(twos, first, second)
    fours, carry = _add(fours, low, high)
    return ones, twos, fours, carry


@inline
def _add(digit: Lanes, a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    return digit ^ a ^ b, a & b | digit & (a ^ b)
