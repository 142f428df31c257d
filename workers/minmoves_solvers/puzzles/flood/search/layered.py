"""The search for boards of any size: beams find solutions, and passes refute shorter ones.

Both go breadth first. A *beam* follows only the most promising states. A *pass* loses none, but
merges the less promising into unions: if no union wins within the budget, no real game does.

All depths count paid moves. Say that the first beam wins in 12. A pass then tries the budget 11. If
its layers run out, 12 is proven. If a node wins in 11, its moves are replayed: a real win lowers
the budget to 10, and a false one, which merging made, has the pass repeated with less merging.
"""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.batch import PENDING, Boards, Results, moves_of
from minmoves_solvers.core.crew import Crew, await_a_step
from minmoves_solvers.core.meter import (
    Meter,
    begin_board,
    end_board,
    is_halted,
    nodes_left,
    pause_board,
    set_exempt,
)
from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.bits import larger, low_bits, popcount, smaller
from minmoves_solvers.native.jit import entry, inline, kernel
from minmoves_solvers.native.span import Ints, ints, skip
from minmoves_solvers.puzzles.flood.search.graph import Graph, Survey, build_graph
from minmoves_solvers.puzzles.flood.search.layers import (
    NO_SOLUTION,
    Context,
    drop_refuted,
    expand,
    keep_refuted,
    merge,
    rank,
)
from minmoves_solvers.puzzles.flood.search.moves import finish_colours, replay, without_free_move
from minmoves_solvers.puzzles.flood.search.steps import take_part
from minmoves_solvers.puzzles.flood.search.workspace import (
    COLOUR_BITS,
    COLOURS,
    FREE_MOVES,
    LAST_NODE,
    MOST_REPLAYS,
    REGIONS,
    WIDEST_FIRST_BEAM,
    WIN,
    Layer,
    Scratch,
    Workspace,
    state_of,
)


class Schedule(NamedTuple):
    """It depends on no limit, so neither does a proven answer. Tests weaken it."""

    trunk_up_to: int = WIDEST_FIRST_BEAM  # children: so small a layer is exact, and made once
    first_moves: int = 190  # the first beam is as wide as gives so many, which fill a block
    least_width: int = 36  # 0 for no beams at all
    first_elite: int = 32
    exact_up_to: int = 256  # children: merging fewer would save no block
    elite_growth: int = 2
    elite_a_width: int = 100  # in hundredths: the elite that calls for a wider beam
    bound_weight: int = 20  # what a move of the bound adds to a score
    near_reach: int = 20  # in hundredths of the moves left: the growth of the elite's hulls
    far_reach: int = 45  # and those of the rest
    widest_gap: Depth = 4  # with bounds further apart, smaller budgets are refuted first
    most_nodes: int = 100_000  # After a beam or a pass that ends beyond these, nogoods take over.
    last_patience: int = 5  # With the bounds one move apart, it waits so many times as long.
    gap_without_merging: Depth = 10  # `_unions_mislead` explains this.
    only_width: int = 0  # If set, there is just one beam, of this width.


SCHEDULE = Schedule()
_EVERY_CHILD = 1 << 40


class Paths(NamedTuple):
    """Working room for replays."""

    paid: Ints
    state: Ints
    flooded: Ints
    moves: Ints

    @classmethod
    def allocate(cls, cells: int) -> "Paths":
        return cls(
            ints(cells + 1),
            ints((cells + 63) // 64),
            ints((cells + 63) // 64),
            ints(cells + 1, np.int16),
        )


class Standing(NamedTuple):
    best: Depth  # of the best solution
    lower: Depth  # none is shorter
    trunk: Layer  # the last exact layer, from which every beam and pass sets out
    kept_stop: int


class Descent(NamedTuple):
    budget: Depth
    width: int  # A pass has 0.
    elite: int
    least_nodes_left: int  # A pass that takes the meter below this is abandoned for the nogoods.


@entry
def solve_layered(
    boards: Boards,
    most_moves: Ints,
    survey: Survey,
    graph: Graph,
    work: Workspace,
    scratch: Scratch,
    paths: Paths,
    schedule: Schedule,
    crew: Crew,
    helper: int,
    meter: Meter,
    results: Results,
) -> None:
    """Solve the boards that are still pending; or, as a helper from 1, help whoever does.

    Where `most_moves` is not negative, it only decides whether so many are enough: the length is
    then that of any such solution, or else one more.
    """
    if helper:
        while await_a_step(crew, helper):
            take_part(graph, work, scratch, crew, meter, False)
        return
    cells = boards.rows * boards.cols
    for index in range(boards.total):
        if results.outcome[index] != PENDING or not begin_board(meter, results, index):
            continue
        size = build_graph(skip(boards.cells, index * cells), boards.starts[index], survey, graph)
        if size.regions == 0:
            end_board(meter, results, index, -1, 0)
            continue
        moves, work.counters[LAST_NODE] = moves_of(results, index), 1
        free = size.colours - popcount(without_free_move(graph, size)) + (graph.goal >= 0)
        work.counters[REGIONS], work.counters[COLOURS], work.counters[FREE_MOVES] = (
            size.regions,
            size.colours,
            free,
        )
        # An earlier search may have left a solution, which must not be overwritten, and a bound.
        known = most_moves[index] + 1 if most_moves[index] >= 0 else results.length[index]
        root, opening = state_of(work, size, 0), paths.moves if results.length[index] else moves
        paid, length = replay(graph, size, paths.paid, 0, root, paths.flooded, opening)
        best = lower = 0
        if paid < 0:
            context = Context(graph, size, work, scratch, crew, meter)
            best, lower = (
                known - free if known else NO_SOLUTION,
                larger(results.lower_bound[index] - free, 1),
            )
            best, lower = _search(
                context, schedule, paths, moves, best, lower, most_moves[index] >= 0
            )
            length = best + free
        if lower == best or is_halted(meter):
            end_board(meter, results, index, length, length - (best - lower))
        else:
            results.length[index], results.lower_bound[index] = length, lower + free
            pause_board(meter, results, index)


@kernel
def _search(
    context: Context,
    schedule: Schedule,
    paths: Paths,
    moves: Ints,
    known: Depth,
    proven: Depth,
    only_decides: bool,
) -> tuple[Depth, Depth]:
    """Give the depth of the best solution, and a depth that none can beat.

    Only a solution that is shorter than `known` counts. With `only_decides`, any such will do.
    """
    for left in range(context.size.regions + 1):
        context.work.nodes.last_kept[left] = -1
    now, meter = Standing(known, proven, Layer(0, 1, 0), 1), context.meter
    first_width = smaller(
        schedule.first_moves // larger(context.size.colours - 1, 1), WIDEST_FIRST_BEAM
    )
    first_width = larger(first_width, schedule.least_width)
    first_width = schedule.only_width if schedule.only_width else first_width
    width, elite, nodes_before = 0, schedule.first_elite, nodes_left(meter)
    is_climbing = is_exact = False
    set_exempt(meter, known == NO_SOLUTION)  # So there is always a solution to give.
    while now.lower < now.best and not is_halted(meter):
        wider, before = 4 * width if width else first_width, now
        # While the bounds are far apart, a better solution is likelier, and worth wider beams.
        widest = (3 if is_climbing else 1) * 100 * elite // schedule.elite_a_width
        is_beam = wider > 0 and (width == 0 or wider <= widest)
        budget = now.lower if is_climbing and not is_beam else now.best - 1
        width = wider if is_beam else width
        descent = Descent(
            budget,
            width if is_beam else 0,
            _EVERY_CHILD if is_exact else elite,
            -_EVERY_CHILD
            if is_beam
            else nodes_before - (schedule.last_patience + 2) * schedule.most_nodes,
        )
        now = _descend(context, schedule, paths, moves, now, descent)
        is_exact |= wider == first_width and is_beam and _unions_mislead(schedule, now)
        set_exempt(meter, False)
        assert now.best != NO_SOLUTION, "the first beam ran out of room"
        if only_decides and now.best < known:
            return now.best, now.best
        # With the bounds one move apart, the next pass often ends the search.
        patience = schedule.most_nodes * (
            schedule.last_patience if now.best - now.lower <= 1 else 1
        )
        if schedule.only_width or nodes_before - nodes_left(meter) > patience:
            break
        if not is_beam and now.lower <= budget < now.best == before.best:
            elite *= schedule.elite_growth  # A union won, where no real game did.
        if not is_beam:
            is_climbing = not only_decides and now.best - now.lower > schedule.widest_gap
    return now.best, smaller(now.lower, now.best)


@inline
def _unions_mislead(schedule: Schedule, first: Standing) -> bool:
    """A union plays much like the relaxed game. Where that is far too quick, as on long stripes,
    nearly every union wins and each pass would be in vain. So passes then merge nothing.
    """
    gap = first.best - first.lower
    return gap >= schedule.gap_without_merging and 3 * gap > first.best


@kernel
def _descend(
    context: Context,
    schedule: Schedule,
    paths: Paths,
    moves: Ints,
    now: Standing,
    descent: Descent,
) -> Standing:
    """Go down from the trunk layer by layer, as a beam or as a pass."""
    budget, width, elite, least_nodes_left = descent
    work, size, meter, children = context.work, context.size, context.meter, context.work.children
    best, lower, trunk, kept_stop = now
    layer, stop, is_beam = trunk, kept_stop, width > 0
    unseen = budget + 1  # No game that has left our sight, by winning or otherwise, is shorter.
    while layer.first < layer.stop:
        depth, first = layer.depth + 1, stop
        left = smaller(budget - depth, size.regions)

        # Step 1. Expand the layer, and replay whatever wins.
        count, wins, least = expand(context, layer, left)
        if is_halted(meter) or nodes_left(meter) < least_nodes_left:
            return Standing(best, lower, trunk, kept_stop)
        lower = larger(lower, smaller(unseen, depth + least if count + wins else unseen))
        unseen = smaller(unseen, depth) if wins else unseen
        for win in range(smaller(wins, MOST_REPLAYS)):
            if best > depth:
                best = _try_win(context, paths, moves, children.wins[win], depth, best)
        if lower >= best or (wins and is_beam):
            return Standing(best, lower, trunk, kept_stop)

        # Step 2. Rank the children by their scores. A beam keeps only the best.
        if is_beam:
            for place in range(count):
                child = children.order[place]
                children.scores[child] += schedule.bound_weight * children.bounds[child]
        else:
            count = drop_refuted(context, count, left)
        rank(children, children.order, count)
        is_trunk = is_beam and count <= schedule.trunk_up_to and layer == trunk
        exact = count if is_trunk or count <= schedule.exact_up_to else elite // 8
        if is_beam and not is_trunk:
            for place in range(width, count):
                unseen = smaller(unseen, depth + children.bounds[children.order[place]])
            exact = count = smaller(width, count)

        # Steps 3 and 4. Group and sieve them. The less promising they are, the more they merge.
        exact, near = smaller(exact, count), smaller(larger(exact, elite), count)
        grow, far = left * schedule.near_reach // 100, left * schedule.far_reach // 100
        stop = first_union = merge(context, 0, exact, 0, 0, stop, left)
        stop = merge(context, exact, near, grow, grow + 1, stop, left)
        stop = merge(context, near, count, far, far, stop, left)
        if is_halted(meter):
            return Standing(best, lower, trunk, kept_stop)
        if _finish_unions(context, paths, first_union, stop):
            unseen = smaller(unseen, depth)

        layer, work.counters[LAST_NODE] = Layer(first, stop, depth), stop
        if is_trunk:
            trunk, kept_stop = layer, stop
    lower = larger(lower, unseen)
    if not is_beam and lower < best:
        kept_stop = keep_refuted(work.nodes, state_of(work, size, 0), size, kept_stop, stop)
    return Standing(best, lower, trunk, kept_stop)


@inline
def _finish_unions(context: Context, paths: Paths, first: int, stop: int) -> bool:
    """Make the free moves that unions have and their parts lacked. Say whether that wins any."""
    work, size, has_won = context.work, context.size, False
    for node in range(first, stop):
        finished, _ = finish_colours(
            context.graph, size, state_of(work, size, node), 0, paths.moves, 0
        )
        if finished == low_bits(size.colours):
            work.nodes.moves_left[node], has_won = WIN, True
    return has_won


@kernel
def _try_win(
    context: Context, paths: Paths, moves: Ints, move: int, depth: Depth, best: Depth
) -> Depth:
    """Replay a win from the start, which one that came from merging does not survive."""
    for step in range(depth - 1, -1, -1):
        paths.paid[step] = move & low_bits(COLOUR_BITS)
        move = context.work.nodes.links[move >> COLOUR_BITS]
    paid, length = replay(
        context.graph, context.size, paths.paid, depth, paths.state, paths.flooded, paths.moves
    )
    if not 0 <= paid < best:
        return best
    for place in range(length):
        moves[place] = paths.moves[place]
    return paid
