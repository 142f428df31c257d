"""Exhausting one level after another, and writing down the moves of the first win."""

from typing import NamedTuple

from minmoves_solvers.core.batch import PENDING, Boards, Results, moves_of
from minmoves_solvers.core.meter import (
    Meter,
    begin_board,
    count_nodes,
    end_board,
    nodes_left,
    pause_board,
)
from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.bits import (
    larger,
    low_bits,
    lowest_bit,
    popcount,
    smaller,
    without_lowest_bit,
)
from minmoves_solvers.native.jit import entry, inline, kernel
from minmoves_solvers.native.lanes import (
    WORDS,
    add_bytes,
    byte_sum,
    of_words,
)
from minmoves_solvers.native.span import Ints, as_words, local_ints, local_vectors, skip
from minmoves_solvers.puzzles.flood.search.graph import MAX_COLOURS, Graph, Size, Survey, find_graph
from minmoves_solvers.puzzles.flood.search.levels.admission import GROUP, admit, sort_best_last
from minmoves_solvers.puzzles.flood.search.levels.nodes import (
    CLOSED_COUNT,
    COLOUR_BITS,
    FRONT,
    HOPEFULS,
    LAYER_FRONT,
    MOST_CLOSED,
    MOST_LEVELS,
    MOST_NODES,
    MOST_OPEN,
    NODE,
    OPEN_COUNTS,
    OPEN_TARGETS,
    TO_PLAY,
    UNFINISHED,
    Tree,
    bytes_beyond,
    complete,
    distances_after,
    exposed_after,
    layer_of,
    may_win,
    open_of,
    parent_of,
    play_free_move,
    widen,
)
from minmoves_solvers.puzzles.flood.search.levels.targets import (
    ENTRY,
    EXPOSED,
    FAR,
    Shape,
    Tables,
    fields_in_use,
    hidden_after,
    prepare,
)

_FIRST_WIDTH, _WIDENING = 4, 4
_GIVEN_UP = -1


class Patience(NamedTuple):
    """When a board is handed over. It depends on no limit, so neither does a proven answer."""

    nodes_before_a_level: int = 8_000  # The next level would cost several times as much again.
    nodes: int = 30_000
    takes_large_boards: bool = False


PATIENCE = Patience()


@entry
def solve_by_levels(
    boards: Boards,
    most_moves: Ints,
    survey: Survey,
    graph: Graph,
    tables: Tables,
    tree: Tree,
    patience: Patience,
    meter: Meter,
    results: Results,
) -> None:
    """Solve the pending boards that are easy, and give the others a lower bound.

    Where `most_moves` is not negative and too few, the length is given as one more.
    """
    cells = boards.rows * boards.cols
    for index in range(boards.total):
        if results.outcome[index] != PENDING or not begin_board(meter, results, index):
            continue
        size = find_graph(skip(boards.cells, index * cells), boards.starts[index], survey, graph)
        if size.regions == 0:
            end_board(meter, results, index, -1, 0)
            continue
        shape = Shape(0, 0, 0, 0, 0)
        if size.regions > 1 and (patience.takes_large_boards or not _is_large(size)):
            shape = prepare(graph, size, survey, tables)
        if shape.bytes == 0:
            pause_board(meter, results, index)
            continue
        _make_root(tables, shape, tree)
        # Every solution has a free move for each unfinished colour, and ends with a goal's.
        free = popcount(as_words(tree.nodes)[UNFINISHED] & ~shape.goal) + (graph.goal >= 0)
        last_level = MOST_LEVELS if most_moves[index] < 0 else most_moves[index] - free
        most_nodes = smaller(patience.nodes, nodes_left(meter))
        own = Patience(patience.nodes_before_a_level, most_nodes, patience.takes_large_boards)
        level, move, effort = _search(tables, shape, tree, smaller(last_level, MOST_LEVELS), own)
        count_nodes(meter, effort)
        if move != _GIVEN_UP:
            length = _write_moves(graph, tables, shape, tree, level, move, moves_of(results, index))
            end_board(meter, results, index, length, level + free)
        elif most_moves[index] >= 0 and level > last_level:
            end_board(meter, results, index, most_moves[index] + 1, most_moves[index] + 1)
        else:
            results.lower_bound[index] = level + free
            pause_board(meter, results, index)


@inline
def _is_large(size: Size) -> bool:
    """Say whether most random boards of this size outlast the patience. It is fitted to those."""
    return size.regions > 70 + 2 * size.colours + 22_000 // size.colours**3


@kernel
def _make_root(tables: Tables, shape: Shape, tree: Tree) -> None:
    """Make node 0 before its free moves. The start's region has the first bit."""
    root, start = tree.nodes, local_vectors(ENTRY)
    start[EXPOSED] = of_words(1, 0, 0, 0)
    for place in range(ENTRY):
        root[place] = tables.of_region[place] | start[place]
    words = as_words(root)
    words[UNFINISHED] = fields_in_use(
        bytes_beyond(skip(tables.of_colour, ENTRY * MAX_COLOURS), start), shape.tops
    )
    words[OPEN_TARGETS] = shape.target_tops & ~(
        0 if words[UNFINISHED] & tables.field_of[lowest_bit(shape.tops)] else tables.targets_of[0]
    )


@inline
def _clear(layer: Ints) -> None:
    layer[OPEN_COUNTS] = layer[OPEN_COUNTS + 1] = layer[CLOSED_COUNT] = layer[LAYER_FRONT] = 0


@kernel
def _search(
    tables: Tables, shape: Shape, tree: Tree, last_level: Depth, patience: Patience
) -> tuple[Depth, int, int]:
    """Give the first level that is not exhausted, the last move of a win in it, and the effort."""
    root, nothing = tree.nodes, local_vectors(ENTRY)
    words, level = as_words(root), 1
    while play_free_move(tables, shape, root) >= 0:
        pass
    if not words[UNFINISHED]:
        return 0, 0 if last_level >= 0 else _GIVEN_UP, 1
    while level < MOST_LEVELS and not may_win(
        tables.reach, shape.target_tops, root[0], root[1], words[OPEN_TARGETS], level
    ):
        level += 1
    nothing[EXPOSED] = of_words(1, 0, 0, 0)
    words[FRONT] = bytes_beyond(root, nothing)
    words[TO_PLAY] = (words[UNFINISHED] | shape.goal) & fields_in_use(words[FRONT], shape.tops)
    for depth in range(level + 1):
        _clear(layer_of(tree, depth))
    widen(tables, shape, tree.layers, words[FRONT])
    used, effort = 1, 1 + _expand(tables, shape, tree, 0, 0, 1, level)
    while level <= last_level and effort <= patience.nodes_before_a_level:
        width, is_waiting, side = _FIRST_WIDTH, True, level & 1
        while is_waiting:
            is_waiting = False
            for depth in range(1, level):
                layer, below = layer_of(tree, depth), layer_of(tree, depth + 1)
                if layer[OPEN_COUNTS + side] == 0:
                    continue
                most = smaller(width + GROUP, layer[OPEN_COUNTS + side])
                children = most * popcount(shape.tops) + larger(
                    below[OPEN_COUNTS], below[OPEN_COUNTS + 1]
                )
                is_full = used + most > MOST_NODES or layer[CLOSED_COUNT] + most > MOST_CLOSED
                if is_full or children >= MOST_OPEN or effort >= patience.nodes:
                    return level, _GIVEN_UP, effort
                sort_best_last(tree, open_of(tree, depth, side), layer[OPEN_COUNTS + side])
                first, used = used, admit(tables, shape, tree, depth, side, used, width)
                effort += _expand(tables, shape, tree, depth, first, used, level)
                is_waiting |= layer[OPEN_COUNTS + side] > 0
            # These children have exposed the targets, but perhaps not the whole board.
            layer, parents, node = (
                layer_of(tree, level),
                layer_of(tree, level - 1),
                skip(tree.nodes, NODE * used),
            )
            while layer[OPEN_COUNTS + side]:
                layer[OPEN_COUNTS + side] -= 1
                child = open_of(tree, level, side)[layer[OPEN_COUNTS + side]]
                parent, bit = parent_of(tree, child), child & low_bits(COLOUR_BITS)
                node[EXPOSED], node[EXPOSED + 1] = exposed_after(
                    tables, shape, parents, parent, bit
                )
                complete(tables, shape, parents, parent, bit, node)
                if not as_words(node)[UNFINISHED]:
                    return level, child & 0xFFFFFFFF, effort
                if layer[OPEN_COUNTS + 1 - side] == MOST_OPEN:
                    return level, _GIVEN_UP, effort
                open_of(tree, level, 1 - side)[layer[OPEN_COUNTS + 1 - side]] = child
                layer[OPEN_COUNTS + 1 - side] += 1
            width *= _WIDENING
        level += 1
        _clear(layer_of(tree, level))
    return level, _GIVEN_UP, effort


@kernel
def _expand(
    tables: Tables, shape: Shape, tree: Tree, depth: Depth, first: int, stop: int, level: Depth
) -> int:
    """File the children of some nodes under this level or the next, and count them."""
    layer, counts, side = (
        layer_of(tree, depth),
        skip(layer_of(tree, depth + 1), OPEN_COUNTS),
        level & 1,
    )
    now, later = open_of(tree, depth + 1, side), open_of(tree, depth + 1, 1 - side)
    passed, failed, left, number = counts[side], counts[1 - side], level - depth - 1, first
    while number < stop:
        hopefuls = 0
        while number < stop and hopefuls < HOPEFULS:
            parent = skip(tree.nodes, NODE * number)
            colours, open_targets = as_words(parent)[TO_PLAY], as_words(parent)[OPEN_TARGETS]
            while colours:
                near, far = distances_after(tables, layer, parent, lowest_bit(colours))
                child = (
                    byte_sum(add_bytes(near, far)) << 32
                    | number << COLOUR_BITS
                    | lowest_bit(colours)
                )
                # Most have no colour whole even at the end. Writing it twice saves a branch.
                is_hopeful = (
                    open_targets & ~fields_in_use(hidden_after(near, far, left), shape.target_tops)
                    != 0
                )
                own = skip(tree.hopefuls, 3 * hopefuls)
                own[0], own[1], later[failed] = near, far, child
                as_words(own)[2 * WORDS], as_words(own)[2 * WORDS + 1] = child, open_targets
                hopefuls, failed = hopefuls + is_hopeful, failed + 1 - is_hopeful
                colours = without_lowest_bit(colours)
            number += 1
        for place in range(hopefuls):
            own = skip(tree.hopefuls, 3 * place)
            child, open_targets = as_words(own)[2 * WORDS], as_words(own)[2 * WORDS + 1]
            wins = may_win(tables.reach, shape.target_tops, own[0], own[1], open_targets, left)
            now[passed] = later[failed] = child
            passed, failed = passed + wins, failed + 1 - wins
    effort = passed + failed - counts[0] - counts[1]
    counts[side], counts[1 - side] = passed, failed
    return effort


@kernel
def _write_moves(
    graph: Graph, tables: Tables, shape: Shape, tree: Tree, depth: Depth, move: int, moves: Ints
) -> int:
    """Play the paid moves that lead to a win again, and write them with the free ones."""
    path, length, node = local_ints(FAR), 0, tree.nodes
    for step in range(depth, 0, -1):
        path[step], move = move & low_bits(COLOUR_BITS), tree.move_to[move >> COLOUR_BITS]
    _make_root(tables, shape, tree)
    for step in range(depth + 1):
        if step:
            layer = layer_of(tree, step - 1)
            node[EXPOSED], node[EXPOSED + 1] = exposed_after(tables, shape, layer, node, path[step])
            moves[length], length = graph.palette[tables.colour_at[path[step]]], length + 1
        while True:
            colour = play_free_move(tables, shape, node)
            if colour < 0:
                break
            if graph.palette[colour] != graph.goal:
                moves[length], length = graph.palette[colour], length + 1
    assert not as_words(node)[UNFINISHED], "a search's solution does not win"
    if graph.goal >= 0:
        moves[length], length = graph.goal, length + 1
    return length
