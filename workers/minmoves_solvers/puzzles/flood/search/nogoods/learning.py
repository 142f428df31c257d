"""Making nogoods: from the relaxed game, and from the covers of a node's children.

A *shape* is two sets: some regions, and the same with all that touches them.
"""

from minmoves_solvers.core.numbers import Colour, Depth, Region
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import repeat
from minmoves_solvers.native.span import Ints, Vectors, local_vectors, skip
from minmoves_solvers.puzzles.flood.search.graph import QUAD
from minmoves_solvers.puzzles.flood.search.nogoods.covers import (
    CHILDREN,
    CHOICE,
    COVER_COUNT,
    COVERS,
    MADE,
    NEED,
    ORDER,
    UNLISTED,
    Searcher,
    node_at,
    numbers_of,
    sets_of,
    sort_children,
    state_at,
)
from minmoves_solvers.puzzles.flood.search.nogoods.sets import (
    MOST_VECTORS,
    NONE,
    Rules,
    add,
    add_around,
    copy,
    count_beyond,
    is_won,
    last_of,
    meets,
    of_colour,
    play,
    size_of,
)
from minmoves_solvers.puzzles.flood.search.nogoods.store import Store, row_of

BOUND_LEVELS = 4  # Above these, the relaxed game is not worth playing.
SHAPE = 2 * MOST_VECTORS
_STEPS_KEPT = BOUND_LEVELS + 1
_STEP_VECTORS = _STEPS_KEPT * MOST_VECTORS
_GROWN_WEIGHT = 64  # What a cover adds to the grown union counts for so many of its own regions.
_NO_COST = 1 << 40


@kernel
def keep(rules: Rules, store: Store, own: Searcher, left: Depth, shape: Vectors) -> int:
    """Store a nogood without edges. Until the round ends, only its own searcher finds it."""
    nogood, node = own.number * store.room + own.counters[MADE], node_at(rules, own, left)
    own.counters[MADE] += 1
    copy(shape, row_of(rules, store, nogood), 2 * rules.width)
    for colour in range(rules.colours):
        store.edges[nogood * rules.colours + colour] = NONE
    store.level_of[nogood], store.earlier[nogood], node[UNLISTED] = left, node[UNLISTED], nogood
    return nogood


@inline
def _add_region(rules: Rules, shape: Vectors, region: Region) -> None:
    add(shape, region)
    for at in range(QUAD * rules.quads_from[region], QUAD * rules.quads_from[region + 1]):
        add(skip(shape, rules.width), rules.quads[at])


@kernel
def _close(rules: Rules, shape: Vectors, exposed: Vectors) -> None:
    """Add hidden regions until a shape is closed.

    Each colour that it touches has one, because no free move is waiting in `exposed`.
    """
    width, grown, colour, beside = (
        rules.width,
        skip(shape, rules.width),
        0,
        local_vectors(MOST_VECTORS),
    )
    while colour < rules.colours:
        members = of_colour(rules, colour)
        if meets(shape, members, width) or colour == rules.goal or not meets(grown, members, width):
            colour += 1
            continue
        for at in range(width):
            beside[at] = grown[at] & members[at]
        region = last_of(beside, exposed, -1, width)
        _add_region(
            rules, shape, region if region != NONE else last_of(members, exposed, -1, width)
        )
        colour = 0


@kernel
def learn_from_bound(rules: Rules, store: Store, own: Searcher, state: Vectors, left: Depth) -> int:
    """If the relaxed game takes too long, learn why, back from the last region that it exposes."""
    if left > BOUND_LEVELS:
        return NONE
    width, steps = rules.width, 0
    game, history, shape = local_vectors(SHAPE), local_vectors(_STEP_VECTORS), local_vectors(SHAPE)
    while not is_won(rules, state):
        copy(state, skip(history, steps % _STEPS_KEPT * width), width)
        play(rules, state, rules.colours, game)
        state, steps = game, steps + 1
    if steps <= left:
        return NONE
    for back in range(left + 1):
        exposed = skip(history, (steps - 1 - back) % _STEPS_KEPT * width)
        if back == 0:
            _add_region(rules, shape, last_of(of_colour(rules, rules.colours), exposed, -1, width))
        else:
            for at in range(width):
                game[at], shape[at] = shape[width + at] & ~shape[at], shape[width + at]
            add_around(rules, game, skip(shape, width))
        _close(rules, shape, exposed)
    return keep(rules, store, own, left, shape)


@inline
def _choose_cover(
    rules: Rules,
    store: Store,
    numbers: Ints,
    colour: Colour,
    need: Vectors,
    others: Vectors,
    least: int,
) -> None:
    """Take the cover that adds least to the *grown* union, since earlier levels will grow it."""
    width, members = rules.width, of_colour(rules, colour)
    sources, trial = local_vectors(MOST_VECTORS), local_vectors(SHAPE)
    for place in range(numbers[COVER_COUNT]):
        nogood = numbers[COVERS + place]
        cover = row_of(rules, store, nogood)
        if (
            nogood == numbers[CHOICE]
            or _GROWN_WEIGHT * count_beyond(skip(cover, width), others, width) >= least
        ):
            continue
        # The move must not expose the cover, so its colour's regions beside that stay hidden too.
        for at in range(width):
            sources[at] = cover[width + at] & ~cover[at] & members[at]
            trial[at], trial[width + at] = cover[at] | sources[at], cover[width + at]
        add_around(rules, sources, skip(trial, width))
        cost = _cost(trial, others, width)
        if cost < least:
            least, numbers[CHOICE] = cost, nogood
            copy(trial, need, 2 * width)


@inline
def _cost(shape: Vectors, others: Vectors, width: int) -> int:
    return _GROWN_WEIGHT * count_beyond(skip(shape, width), others, width) + size_of(shape, width)


@kernel
def combine(
    rules: Rules, store: Store, own: Searcher, left: Depth, shape: Vectors, edges: Ints
) -> None:
    """Pick a cover for each child of a node, and make what the node must hide for them all."""
    node, width, others = node_at(rules, own, left), rules.width, local_vectors(MOST_VECTORS)
    sort_children(rules, own, left, COVER_COUNT)
    count, order = node[CHILDREN], skip(node, ORDER)
    # Those with least choice go first. Then each chooses again, knowing all the others' choices.
    for turn in range(2 * count):
        is_again = turn >= count
        place = turn - count * is_again
        numbers = numbers_of(rules, own, left, order[place])
        need = skip(sets_of(rules, own, left, order[place]), NEED * width)
        if is_again and numbers[COVER_COUNT] == 1:
            continue
        for at in range(width):
            grown = repeat(0)
            for other in range(count if is_again else place):
                if other != place:
                    grown |= sets_of(rules, own, left, order[other])[(NEED + 1) * width + at]
            others[at] = grown
        numbers[CHOICE] = numbers[CHOICE] if is_again else NONE
        least = _cost(need, others, width) if is_again else _NO_COST
        _choose_cover(rules, store, numbers, order[place], need, others, least)
    for at in range(2 * width):
        united = repeat(0)
        for place in range(count):
            united |= sets_of(rules, own, left, order[place])[NEED * width + at]
        shape[at] = united
    # A finished colour touches nothing hidden, so any child's nogood covers that move too.
    for colour in range(rules.colours):
        edges[colour] = numbers_of(rules, own, left, order[0])[CHOICE]
    for place in range(count):
        edges[order[place]] = numbers_of(rules, own, left, order[place])[CHOICE]
    _close(rules, shape, state_at(rules, own, left))


@inline
def keep_with_edges(
    rules: Rules, store: Store, own: Searcher, left: Depth, shape: Vectors, edges: Ints
) -> int:
    nogood = keep(rules, store, own, left, shape)
    for colour in range(rules.colours):
        store.edges[nogood * rules.colours + colour] = edges[colour]
    return nogood
