"""Making a nogood smaller: if it falls into pieces, a short search tries to do without each one."""

from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import any_set, repeat
from minmoves_solvers.native.span import Ints, Vectors, local_ints, local_vectors, skip
from minmoves_solvers.puzzles.flood.search.graph import MAX_COLOURS
from minmoves_solvers.puzzles.flood.search.nogoods.covers import (
    BAR,
    CHILDREN,
    MADE,
    NODES,
    ORDER,
    POSITION,
    Searcher,
    expand,
    find_cover,
    find_covers,
    node_at,
    sets_of,
    state_at,
)
from minmoves_solvers.puzzles.flood.search.nogoods.learning import (
    SHAPE,
    combine,
    keep_with_edges,
    learn_from_bound,
)
from minmoves_solvers.puzzles.flood.search.nogoods.sets import (
    MOST_VECTORS,
    NONE,
    Rules,
    add,
    add_around,
    copy,
    is_won,
    last_of,
    make_state,
    meets,
    size_of,
)
from minmoves_solvers.puzzles.flood.search.nogoods.store import Store, row_of

_MOST_PIECES = 12
_PIECE_VECTORS = _MOST_PIECES * MOST_VECTORS
_BAR_UNIT = 1 << 16
# In millionths, this is what the bar is multiplied by after each fate of a trial. It settles where
# 45% of a level's trials succeed.
_AFTER_SUCCESS, _AFTER_FAILURE, _AFTER_NO_TRIAL = 978_000, 1_018_000, 999_800


@inline
def is_full(store: Store, own: Searcher) -> bool:
    return own.counters[MADE] + MAX_COLOURS + 2 > store.room


@kernel
def shrink(rules: Rules, store: Store, own: Searcher, left: Depth, regions: Vectors) -> int:
    """Try to do without each piece but the largest. Give a nogood within the regions, or NONE."""
    width, node, best = rules.width, node_at(rules, own, left), NONE
    pieces, sizes, rest = (
        local_vectors(_PIECE_VECTORS),
        local_ints(_MOST_PIECES),
        local_vectors(MOST_VECTORS),
    )
    count = _find_pieces(rules, regions, pieces, sizes)
    for _ in range(count - 1):
        smallest = 0
        for place in range(count):
            smallest = place if sizes[place] < sizes[smallest] else smallest
        piece, sizes[smallest] = skip(pieces, smallest * width), rules.regions
        if not meets(regions, piece, width):
            continue
        for at in range(width):
            rest[at] = regions[at] & ~piece[at]
        # Small sets can nearly always be won, and are not worth a trial.
        size = _BAR_UNIT * size_of(rest, width)
        if size < node[BAR]:
            node[BAR] = node[BAR] * _AFTER_NO_TRIAL // 1_000_000
            continue
        make_state(rules, rest, state_at(rules, own, left))
        if is_won(rules, state_at(rules, own, left)):
            continue
        nogood, bar = _trial(rules, store, own, left), node[BAR] if node[BAR] else size * 4 // 5
        node[BAR] = bar * (_AFTER_FAILURE if nogood == NONE else _AFTER_SUCCESS) // 1_000_000
        if nogood != NONE:
            best, regions = nogood, row_of(rules, store, nogood)
    return best


@inline
def _find_pieces(rules: Rules, regions: Vectors, pieces: Vectors, sizes: Ints) -> int:
    """Split a set into its connected pieces, and count them. The last takes whatever is left."""
    width, count = rules.width, 0
    rest, fresh, around = (
        local_vectors(MOST_VECTORS),
        local_vectors(MOST_VECTORS),
        local_vectors(MOST_VECTORS),
    )
    copy(regions, rest, width)
    while meets(rest, rest, width):
        piece = skip(pieces, count * width)
        add(around, last_of(rest, rest, 0, width))
        if count == _MOST_PIECES - 1:
            copy(rest, around, width)
        while True:
            found = repeat(0)
            for at in range(width):
                fresh[at] = own = around[at] & rest[at]
                piece[at], rest[at], found = piece[at] | own, rest[at] ^ own, found | own
            if not any_set(found):
                break
            add_around(rules, fresh, around)
        sizes[count], count = size_of(piece, width), count + 1
    return count


@inline
def _trial(rules: Rules, store: Store, own: Searcher, base: Depth) -> int:
    """Search from the state at `base` for a short while, and shrink nothing.

    Most trials end in a win, so it hurries to one, and lists covers only when every child has some.
    """
    shape, edges = local_vectors(SHAPE), local_ints(MAX_COLOURS)
    left, is_entering, last_node = base, True, own.counters[NODES] + 10 + 2 * base
    while not is_full(store, own):
        node, nogood = node_at(rules, own, left), NONE
        if is_entering:
            nogood = learn_from_bound(rules, store, own, state_at(rules, own, left), left)
            own.counters[NODES] += nogood == NONE
            if nogood == NONE and (
                own.counters[NODES] > last_node or not expand(rules, store, own, left)
            ):
                return NONE
        is_entering = False
        while nogood == NONE and node[POSITION] < node[CHILDREN] and not is_entering:
            child = sets_of(rules, own, left, node[ORDER + node[POSITION]])
            node[POSITION] += 1
            if find_cover(rules, store, own, child, left - 1) == NONE:
                left, is_entering = left - 1, True
                copy(child, state_at(rules, own, left), 2 * rules.width)
        if is_entering:
            continue
        if nogood == NONE:
            find_covers(rules, store, own, left)
            combine(rules, store, own, left, shape, edges)
            nogood = keep_with_edges(rules, store, own, left, shape, edges)
        if left == base:
            return nogood
        left += 1
    return NONE
