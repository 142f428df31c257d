"""The nodes of the search by levels: playing a move on one, and the bound on what it leads to."""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.bits import (
    highest_bit,
    larger,
    lowest_bit,
    shift_down,
    smaller,
    without_lowest_bit,
)
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import Lanes, nonzero_bytes, smaller_bytes
from minmoves_solvers.native.span import (
    Ints,
    Vectors,
    as_bytes,
    as_words,
    ints,
    local_ints,
    skip,
    vectors,
)
from minmoves_solvers.puzzles.flood.search.graph import MAX_COLOURS
from minmoves_solvers.puzzles.flood.search.levels.targets import (
    ENTRY,
    EXPOSED,
    FAR,
    MOST_BYTES,
    STEPS,
    TARGETS,
    Shape,
    Tables,
    fields_in_use,
    hidden_after,
)

MOST_LEVELS, MOST_NODES, MOST_OPEN, MOST_CLOSED = FAR - 1, 6000, 6007, 1021
COLOUR_BITS = 6  # A move is a node's number, and then the colour's bit.
# A node is an entry and then these words. The front has the bytes in which a region is exposed but
# not flooded. The open targets are the last of each unfinished colour.
NODE = ENTRY + 1
UNFINISHED, OPEN_TARGETS, FRONT, TO_PLAY = range(4 * ENTRY, 4 * NODE)
# A layer is these words, and then a *window* for each colour's bit: the first byte in which any of
# its nodes has a front, and the table for that byte. All its windows are `SPAN` bytes long.
OPEN_COUNTS, CLOSED_COUNT, LAYER_FRONT, SPAN, WINDOWS, LAYER = 0, 2, 3, 4, 5, 5 + MOST_BYTES
HOPEFULS = 64
_STEPS_AND_END = STEPS + 1


class Tree(NamedTuple):
    nodes: Vectors
    move_to: Ints  # This is by node.
    layers: Ints  # These are by depth.
    open: Ints  # By depth, the children of even and of odd levels: each a score and a move.
    closed: Ints  # By depth, these are the hidden regions of each node that was expanded.
    hopefuls: Vectors  # These are children that await the full bound.
    spare: Ints
    tally: Ints

    @classmethod
    def allocate(cls) -> "Tree":
        depths = MOST_LEVELS + 2
        return cls(
            nodes=vectors(NODE * (MOST_NODES + 16)),
            move_to=ints(MOST_NODES + 16, np.int32),
            layers=ints(LAYER * depths),
            open=ints(2 * MOST_OPEN * depths),
            closed=ints(8 * (MOST_CLOSED * depths + 1)),
            hopefuls=vectors(3 * (HOPEFULS + MAX_COLOURS)),
            spare=ints(MOST_OPEN),
            tally=ints(TARGETS * FAR + 1, np.int32),
        )


@inline
def layer_of(tree: Tree, depth: Depth) -> Ints:
    return skip(tree.layers, LAYER * depth)


@inline
def open_of(tree: Tree, depth: Depth, side: int) -> Ints:
    return skip(tree.open, MOST_OPEN * (2 * depth + side))


@inline
def parent_of(tree: Tree, child: int) -> Vectors:
    return skip(tree.nodes, NODE * ((child & 0xFFFFFFFF) >> COLOUR_BITS))


@inline
def bytes_beyond(ours: Vectors, theirs: Vectors) -> int:
    """Give the bytes in which one entry exposes what another does not."""
    low, high = (ours[EXPOSED] & ~theirs[EXPOSED], ours[EXPOSED + 1] & ~theirs[EXPOSED + 1])
    return nonzero_bytes(low) | nonzero_bytes(high) << 32


@inline
def distances_after(tables: Tables, layer: Ints, parent: Vectors, bit: int) -> tuple[Lanes, Lanes]:
    """Play a colour on a node's distances: two look-ups for each byte of its window."""
    window, near, far = layer[WINDOWS + bit], parent[0], parent[1]
    exposed = skip(as_bytes(skip(parent, EXPOSED)), window & 255)
    table = skip(tables.distances, 32 * (window >> 8))
    for byte in range(layer[SPAN]):
        low, high = (
            skip(table, 2 * (exposed[byte] & 15)),
            skip(table, 32 + (exposed[byte] >> 3 & 30)),
        )
        near = smaller_bytes(near, smaller_bytes(low[0], high[0]))
        far = smaller_bytes(far, smaller_bytes(low[1], high[1]))
        table = skip(table, 64)
    return near, far


@inline
def exposed_after(
    tables: Tables, shape: Shape, layer: Ints, parent: Vectors, bit: int
) -> tuple[Lanes, Lanes]:
    window, low, high = layer[WINDOWS + bit], parent[EXPOSED], parent[EXPOSED + 1]
    exposed = skip(as_bytes(skip(parent, EXPOSED)), window & 255)
    size = 32 if shape.bytes > 32 else 16
    table = skip(tables.exposures, size * (window >> 8))
    for byte in range(layer[SPAN]):
        first, second = exposed[byte] & 15, size + (exposed[byte] >> 4 & 15)
        low |= table[first] | table[second]
        if shape.bytes > 32:
            high |= table[first + 16] | table[second + 16]
        table = skip(table, 2 * size)
    return low, high


@inline
def play_free_move(tables: Tables, shape: Shape, node: Vectors) -> int:
    """Make one free move, and return its colour, or -1 if there is none."""
    words, everything = as_words(node), skip(tables.of_colour, ENTRY * MAX_COLOURS)
    ready = words[UNFINISHED] & ~fields_in_use(bytes_beyond(everything, node), shape.tops)
    if not ready:
        return -1
    colour = tables.colour_at[lowest_bit(ready)]
    free = skip(tables.of_colour, ENTRY * colour)
    for half in range(2):
        node[half] = smaller_bytes(node[half], free[half])
        node[EXPOSED + half] |= free[EXPOSED + half]
    words[UNFINISHED] ^= 1 << lowest_bit(ready)
    words[OPEN_TARGETS] &= ~tables.targets_of[colour]
    return colour


@inline
def complete(
    tables: Tables, shape: Shape, layer: Ints, parent: Vectors, bit: int, node: Vectors
) -> None:
    """Make the rest of a node whose exposed regions are those just after the move."""
    node[0], node[1] = distances_after(tables, layer, parent, bit)
    node[ENTRY] = parent[ENTRY]
    while play_free_move(tables, shape, node) >= 0:
        pass
    words, fresh = as_words(node), bytes_beyond(node, parent)
    words[FRONT] = front = words[FRONT] & ~tables.field_of[bit] | fresh
    # If this move exposed none of a colour, playing that one first would have been no worse. Of the
    # two orders, only the one that plays the lower colour first is kept.
    worthwhile = fields_in_use(fresh | front & -1 << bit, shape.tops)
    words[TO_PLAY] = (words[UNFINISHED] | shape.goal) & worthwhile


@kernel
def widen(tables: Tables, shape: Shape, layer: Ints, front: int) -> None:
    """Have a layer's windows take in the fronts of its new nodes."""
    layer[LAYER_FRONT] = front = layer[LAYER_FRONT] | front
    span, colours = 1, shape.tops
    while colours:
        own, colours = front & tables.field_of[lowest_bit(colours)], without_lowest_bit(colours)
        span = larger(span, highest_bit(own) + 1 - lowest_bit(own))
    layer[SPAN], colours, first, table = span, shape.tops, 0, 0
    while colours:
        skipped = smaller(lowest_bit(shift_down(front, first)), shape.span - span)
        layer[WINDOWS + lowest_bit(colours)] = first + skipped | 2 * (table + skipped) << 8
        first, table = lowest_bit(colours) + 1, table + shape.span
        colours = without_lowest_bit(colours)


@inline
def may_win(
    reach: Ints, target_tops: int, near: Lanes, far: Lanes, open_targets: int, left: Depth
) -> bool:
    """Say whether the relaxed game exposes all targets in so many moves.

    Until some colour is whole there is no free move, so the steps before that are skipped.
    """
    hidden, before_end = local_ints(_STEPS_AND_END), 0  # It is indexed by the steps before the end.
    hidden[0] = hidden_after(near, far, left)
    while before_end < left:
        hidden[before_end + 1] = earlier = hidden_after(near, far, left - before_end - 1)
        if not open_targets & ~fields_in_use(earlier, target_tops):
            break
        before_end += 1
        if before_end == STEPS:
            return True
    while before_end >= 0:
        now = hidden[before_end]
        while True:
            ready = open_targets & ~fields_in_use(now, target_tops)
            if not ready:
                break
            exposed = skip(reach, STEPS * lowest_bit(ready))
            now &= ~exposed[0]
            if not now:
                return True
            for later in range(before_end):
                hidden[later] &= ~exposed[before_end - later]
            open_targets ^= 1 << lowest_bit(ready)
        before_end -= 1
    return False
