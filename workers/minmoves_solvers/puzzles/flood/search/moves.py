"""One real game at a time, on a state's own words: to check a win, and to write its moves."""

from minmoves_solvers.core.numbers import Colour, Depth
from minmoves_solvers.native.bits import low_bits, lowest_bit, without_lowest_bit
from minmoves_solvers.native.jit import kernel
from minmoves_solvers.native.span import Ints
from minmoves_solvers.puzzles.flood.search.graph import QUAD, Graph, Size


@kernel
def finish_colours(
    graph: Graph, size: Size, state: Ints, finished: int, moves: Ints, length: int
) -> tuple[int, int]:
    """Make the free moves of the colours that are not yet finished, and append them.

    Returns the finished colours, as bits, and the number of moves.
    """
    colour, words = 0, size.words
    while colour < size.colours:
        word = words - 1
        while word >= 0 and not graph.member_bits[colour * words + word] & ~state[word]:
            word -= 1
        if word >= 0 or finished >> colour & 1:
            colour += 1
            continue
        for word in range(words):
            state[word] |= graph.halo_bits[colour * words + word]
        moves[length] = graph.palette[colour]
        length += graph.palette[colour] != graph.goal  # that one's last move comes at the very end
        finished, colour = finished | 1 << colour, 0
    return finished, length


@kernel
def replay(
    graph: Graph, size: Size, path: Ints, depth: Depth, state: Ints, flooded: Ints, moves: Ints
) -> tuple[Depth, int]:
    """Play these paid moves from the start, passing over any that exposes nothing.

    Returns how many were made, or -1 if they do not win, and the length of the whole move list.
    """
    for word in range(size.words):
        state[word], flooded[word] = word == 0, 0
    _play(graph, size.words, 0, state, flooded)
    is_alone = graph.members.starts[1] == 1  # the start's colour then needs no move
    finished, length = finish_colours(graph, size, state, int(is_alone), moves, 0)
    paid = 0
    for step in range(depth):
        if _play(graph, size.words, path[step], state, flooded):
            moves[length] = graph.palette[path[step]]
            finished, length = finish_colours(graph, size, state, finished, moves, length + 1)
            paid += 1
    if graph.goal >= 0 and (size.regions > 1 or graph.palette[0] != graph.goal):
        moves[length], length = graph.goal, length + 1
    return paid if finished == low_bits(size.colours) else -1, length


@kernel
def _play(graph: Graph, words: int, colour: Colour, state: Ints, flooded: Ints) -> bool:
    """Returns whether that exposed anything."""
    fresh = 0
    for word in range(words):
        regions = state[word] & graph.member_bits[colour * words + word] & ~flooded[word]
        flooded[word] |= regions
        while regions:
            region = 64 * word + lowest_bit(regions)
            for at in range(graph.quads_from[region], graph.quads_from[region + 1]):
                for side in range(1, QUAD):
                    other = graph.quads[QUAD * at + side]
                    fresh |= ~state[other >> 6] & 1 << (other & 63)
                    state[other >> 6] |= 1 << (other & 63)
            regions = without_lowest_bit(regions)
    return fresh != 0


@kernel
def without_free_move(graph: Graph, size: Size) -> int:
    """As bits: the start's colour if it has no other region, and a goal colour."""
    colours = int(graph.members.starts[1] == 1)
    for colour in range(size.colours):
        colours |= (graph.palette[colour] == graph.goal) << colour
    return colours
