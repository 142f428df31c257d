"""Which waiting children become nodes: the best, unless a node of their depth contains them."""

from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.bits import (
    larger,
    low_bits,
    lowest_bit,
    smaller,
    without_lowest_bit,
)
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import (
    WORDS,
    of_words,
    repeat,
    where_zero,
    zero_words,
)
from minmoves_solvers.native.span import Ints, Vectors, as_words, local_vectors, skip
from minmoves_solvers.puzzles.flood.search.levels.nodes import (
    CLOSED_COUNT,
    COLOUR_BITS,
    FRONT,
    LAYER_FRONT,
    MOST_CLOSED,
    NODE,
    OPEN_COUNTS,
    Tree,
    complete,
    exposed_after,
    layer_of,
    open_of,
    parent_of,
    widen,
)
from minmoves_solvers.puzzles.flood.search.levels.targets import (
    EXPOSED,
    Shape,
    Tables,
)

GROUP = 2 * WORDS  # So many children are tested as subsets at once.
_GROUP_VECTORS = 2 * GROUP
_FEW = 12  # So few children are sorted by comparing all pairs.


@inline
def sort_best_last(tree: Tree, children: Ints, count: int) -> None:
    """Sort by falling score, which is the sum of a child's distances."""
    if count <= _FEW:
        for place in range(count):
            tree.spare[place] = children[place]
        for place in range(count):
            before = 0
            for other in range(count):
                before += tree.spare[other] > tree.spare[place]
            children[before] = tree.spare[place]
        return
    tally, low, high, before = tree.tally, tree.tally.size, 0, 0
    for place in range(count):
        tree.spare[place], score = children[place], children[place] >> 32
        tally[score] += 1
        low, high = smaller(low, score), larger(high, score)
    for score in range(high, low - 1, -1):
        tally[score], before = before, before + tally[score]
    for place in range(count):
        score = tree.spare[place] >> 32
        children[tally[score]] = tree.spare[place]
        tally[score] += 1
    for score in range(low, high + 1):
        tally[score] = 0


@kernel
def admit(
    tables: Tables, shape: Shape, tree: Tree, depth: Depth, side: int, used: int, width: int
) -> int:
    """Make nodes of about `width` of the best children, but for subsets of this depth's nodes.

    Return the new number of nodes.
    """
    layer, parents, children = (
        layer_of(tree, depth),
        layer_of(tree, depth - 1),
        open_of(tree, depth, side),
    )
    closed, words = skip(tree.closed, 8 * MOST_CLOSED * depth), larger((shape.bytes + 7) >> 3, 3)
    exposed, by_word = local_vectors(_GROUP_VECTORS), local_vectors(_GROUP_VECTORS)
    waiting, rows, stop, front = layer[OPEN_COUNTS + side], layer[CLOSED_COUNT], used + width, 0
    while used < stop and waiting:
        count = smaller(smaller(waiting, width), GROUP)
        for place in range(count):
            child = children[waiting - 1 - place]
            exposed[2 * place], exposed[2 * place + 1] = exposed_after(
                tables, shape, parents, parent_of(tree, child), child & low_bits(COLOUR_BITS)
            )
        _turn(exposed, by_word, words)
        # Most boards have three words, and with a constant the loop has no branches.
        if words == 3:
            survivors = low_bits(count) & ~_covered(by_word, 3, closed, rows)
        else:
            survivors = low_bits(count) & ~_covered(by_word, words, closed, rows)
        while survivors:
            place, survivors = lowest_bit(survivors), without_lowest_bit(survivors)
            child, node = children[waiting - 1 - place], skip(tree.nodes, NODE * used)
            node[EXPOSED], node[EXPOSED + 1] = exposed[2 * place], exposed[2 * place + 1]
            complete(
                tables, shape, parents, parent_of(tree, child), child & low_bits(COLOUR_BITS), node
            )
            row = skip(closed, words * rows)
            for word in range(8):
                row[word] = ~as_words(node)[WORDS * EXPOSED + word]
            survivors &= ~_covered(by_word, words, row, 1)
            tree.move_to[used], front = child & 0xFFFFFFFF, front | as_words(node)[FRONT]
            used, rows = used + 1, rows + 1
        waiting -= count
    layer[OPEN_COUNTS + side], layer[CLOSED_COUNT] = waiting, rows
    if front & ~layer[LAYER_FRONT]:
        widen(tables, shape, layer, front)
    return used


@inline
def _turn(exposed: Vectors, by_word: Vectors, words: int) -> None:
    """Turn a group of states on its side: for each word, two vectors with a state a lane."""
    own = as_words(exposed)
    for word in range(8):
        if word < 3 or word < words:
            for half in range(2):
                at = 32 * half + word
                by_word[2 * word + half] = of_words(
                    own[at], own[at + 8], own[at + 16], own[at + 24]
                )


@inline
def _covered(by_word: Vectors, words: int, closed: Ints, rows: int) -> int:
    """Give, as bits, those of a group's states that expose nothing which some closed node hides."""
    first_hits = second_hits = repeat(0)
    for row in range(rows):
        hidden, first, second = skip(closed, words * row), repeat(0), repeat(0)
        for word in range(8):
            if word < 3 or word < words:  # Constant bounds keep the states in registers.
                first |= by_word[2 * word] & repeat(hidden[word])
                second |= by_word[2 * word + 1] & repeat(hidden[word])
        first_hits, second_hits = first_hits | where_zero(first), second_hits | where_zero(second)
    return zero_words(~first_hits) | zero_words(~second_hits) << WORDS
