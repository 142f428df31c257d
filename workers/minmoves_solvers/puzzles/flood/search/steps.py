"""The steps of a layer that threads can share, each made of independent items."""

from typing import NamedTuple

from minmoves_solvers.core.crew import Crew, await_step_done, claim, finish_item, post
from minmoves_solvers.core.meter import Meter, is_halted, must_stop
from minmoves_solvers.native.bits import smaller
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import LANES, repeat
from minmoves_solvers.native.span import skip
from minmoves_solvers.native.threads import atomic_set
from minmoves_solvers.puzzles.flood.search.dominance import sieve_block, split_segment, survey_block
from minmoves_solvers.puzzles.flood.search.expansion import expand_block, hull_block
from minmoves_solvers.puzzles.flood.search.graph import Graph, Size
from minmoves_solvers.puzzles.flood.search.workspace import (
    POSTED_STEP,
    STAMP,
    Scratch,
    Workspace,
    state_of,
)

EXPAND, HULL, SPLIT, SURVEY, SIEVE, UNITE = range(6)


class Step(NamedTuple):
    kind: int
    first: int  # This is the first node, or else the arena's row from which picks count.
    total: int  # This counts the nodes or the picks.
    parameters: tuple[int, int]  # Each kind has its own, which `_do` names.


@kernel
def run_step(
    step: Step,
    items: int,
    graph: Graph,
    size: Size,
    work: Workspace,
    scratch: Scratch,
    crew: Crew,
    meter: Meter,
) -> None:
    """Have a step done, unless a limit strikes."""
    work.counters[STAMP] += 1
    if items == 1 and not must_stop(meter):
        _do(step, 0, graph, size, work, scratch)
    elif items > 1:
        posted = skip(work.counters, POSTED_STEP)
        posted[0], posted[1], posted[2] = step.kind, step.first, step.total
        posted[3], posted[4] = step.parameters
        posted[5], posted[6], posted[7] = size
        post(crew, items)
        take_part(graph, work, scratch, crew, meter, True)
        await_step_done(crew)


@kernel
def take_part(
    graph: Graph, work: Workspace, scratch: Scratch, crew: Crew, meter: Meter, is_leader: bool
) -> None:
    posted = skip(work.counters, POSTED_STEP)
    item = claim(crew)
    while item >= 0:
        step = Step(posted[0], posted[1], posted[2], (posted[3], posted[4]))
        if not (must_stop(meter) if is_leader else is_halted(meter)):
            _do(step, item, graph, Size(posted[5], posted[6], posted[7]), work, scratch)
        elif step.kind == SIEVE:
            work.sieve.survivors[item] = repeat(0)
        if step.kind == SIEVE:  # later blocks wait for this one
            atomic_set(work.sieve.settled, item, work.counters[STAMP])
        finish_item(crew)
        item = claim(crew)


@kernel
def _do(step: Step, item: int, graph: Graph, size: Size, work: Workspace, scratch: Scratch) -> None:
    sieve, first = work.sieve, item * LANES
    lanes, states = smaller(LANES, step.total - first), skip(work.states, step.first * size.words)
    if step.kind == EXPAND:
        allowance, _ = step.parameters
        runs = skip(work.children.runs, 2 * item * size.colours)
        expand_block(graph, size, work, scratch, step.first + first, lanes, allowance, runs)
    elif step.kind == HULL:
        grow, shrink = step.parameters
        hull_block(graph, size, work, scratch, skip(sieve.picks, first), lanes, grow, shrink)
    elif step.kind == SPLIT:
        begin, end = sieve.segments[3 * item], sieve.segments[3 * item + 2]
        picks, spare = skip(sieve.picks, begin), skip(work.children.spare, begin)
        holders = split_segment(states, size.words, picks, spare, end - begin, scratch)
        sieve.segments[3 * item + 1] = begin + holders
    elif step.kind == SURVEY:
        survey_block(states, size.words, sieve, first, lanes, scratch)
    elif step.kind == SIEVE:
        columns, striking_blocks = step.parameters
        stamp = work.counters[STAMP]
        sieve_block(
            states, size.words, sieve, scratch, item, step.total, columns, striking_blocks, stamp
        )
    else:
        items, nodes = step.parameters
        _unite(size, work, step.total, item, items, nodes, step.first)


@inline
def _unite(
    size: Size, work: Workspace, count: int, item: int, items: int, nodes: int, first: int
) -> None:
    """Make each of one item's stretch of the new nodes the union of its parts."""
    low, high = first + nodes * item // items, first + nodes * (item + 1) // items
    for node in range(low, high):
        state = state_of(work, size, node)
        for word in range(size.words):
            state[word] = 0
    for place in range(count):
        node = work.children.spare[place]
        if low <= node < high:
            state, child = (
                state_of(work, size, node),
                skip(work.states, work.sieve.picks[place] * size.words),
            )
            for word in range(size.words):
                state[word] |= child[word]
