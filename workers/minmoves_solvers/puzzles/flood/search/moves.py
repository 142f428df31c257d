"""From the layered search's paid moves to a whole move list."""

from minmoves_solvers.core.numbers import Colour, Depth
from minmoves_solvers.native.bits import larger
from minmoves_solvers.native.jit import kernel
from minmoves_solvers.native.span import Ints, skip
from minmoves_solvers.puzzles.flood.search.graph import Graph, Size

_HIDDEN, _EXPOSED, _FLOODED = range(3)


@kernel
def spell_out(graph: Graph, size: Size, path: Ints, depth: Depth, marks: Ints, moves: Ints) -> int:
    """Write the whole move list, free moves included, in the board's own colours."""
    state, hidden = marks, skip(marks, size.regions)
    for region in range(size.regions):
        state[region] = _EXPOSED if region == 0 else _HIDDEN
    for colour in range(size.colours):
        hidden[colour] = graph.members.starts[colour + 1] - graph.members.starts[colour]
    hidden[0] -= 1
    length = -1  # the root's move is not a real one
    for step in range(depth):
        colour = path[step]
        while colour < size.colours:
            moves[larger(length, 0)] = graph.palette[colour]
            length += 1
            if hidden[colour] == 0:
                hidden[colour] = -1  # finished
            _expose_around(graph, colour, state, hidden)
            colour = 0
            while colour < size.colours and hidden[colour] != 0:
                colour += 1
    return length


@kernel
def _expose_around(graph: Graph, colour: Colour, state: Ints, hidden: Ints) -> None:
    starts, neighbours = graph.neighbours
    for member in range(graph.members.starts[colour], graph.members.starts[colour + 1]):
        region = graph.members.items[member]
        if state[region] != _EXPOSED:
            continue
        state[region] = _FLOODED
        for position in range(starts[region], starts[region + 1]):
            other = neighbours[position]
            fresh = state[other] == _HIDDEN
            state[other] += fresh
            hidden[graph.colour_of[other]] -= fresh
