"""The steps of a layer that threads can share, each a job of independent items."""

from typing import NamedTuple

from minmoves_solvers.core.crew import Crew, await_job_done, claim, finish_item, post
from minmoves_solvers.core.meter import Meter, is_halted, must_stop
from minmoves_solvers.native.bits import smaller
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import LANES, repeat
from minmoves_solvers.native.span import skip
from minmoves_solvers.native.threads import atomic_set
from minmoves_solvers.puzzles.flood.search.dominance import sieve_block, split_segment, survey_block
from minmoves_solvers.puzzles.flood.search.expansion import expand_block, hull_block
from minmoves_solvers.puzzles.flood.search.graph import Graph, Size
from minmoves_solvers.puzzles.flood.search.workspace import JOB, STAMP, Scratch, Workspace, state_of

EXPAND, HULL, SPLIT, SURVEY, SIEVE, UNITE = range(6)


class Job(NamedTuple):
    kind: int
    first: int  # the first node to expand; else the arena's row from which picks count
    total: int  # nodes or picks
    setting: int  # the allowance, the steps to grow, or the number of columns
    other: int  # the steps to shrink, or the blocks that only strike


@kernel
def share(
    job: Job,
    items: int,
    graph: Graph,
    size: Size,
    work: Workspace,
    scratch: Scratch,
    crew: Crew,
    meter: Meter,
) -> None:
    """Have a job done, unless a limit strikes."""
    work.dials[STAMP] += 1
    if items == 1 and not must_stop(meter):
        _do(job, 0, graph, size, work, scratch)
    elif items > 1:
        posted = skip(work.dials, JOB)
        posted[0], posted[1], posted[2], posted[3], posted[4] = job
        posted[5], posted[6], posted[7] = size
        post(crew, items)
        take_part(graph, work, scratch, crew, meter, True)
        await_job_done(crew)


@kernel
def take_part(
    graph: Graph, work: Workspace, scratch: Scratch, crew: Crew, meter: Meter, is_leader: bool
) -> None:
    posted = skip(work.dials, JOB)
    item = claim(crew)
    while item >= 0:
        job = Job(posted[0], posted[1], posted[2], posted[3], posted[4])
        if not (must_stop(meter) if is_leader else is_halted(meter)):
            _do(job, item, graph, Size(posted[5], posted[6], posted[7]), work, scratch)
        elif job.kind == SIEVE:
            work.sieve.survivors[item] = repeat(0)
        if job.kind == SIEVE:  # later blocks wait for this one
            atomic_set(work.sieve.settled, item, work.dials[STAMP])
        finish_item(crew)
        item = claim(crew)


@kernel
def _do(job: Job, item: int, graph: Graph, size: Size, work: Workspace, scratch: Scratch) -> None:
    sieve, first = work.sieve, item * LANES
    lanes, states = smaller(LANES, job.total - first), skip(work.states, job.first * size.words)
    if job.kind == EXPAND:
        runs = skip(work.children.runs, 2 * item * size.colours)
        expand_block(graph, size, work, scratch, job.first + first, lanes, job.setting, runs)
    elif job.kind == HULL:
        hull_block(
            graph, size, work, scratch, skip(sieve.picks, first), lanes, job.setting, job.other
        )
    elif job.kind == SPLIT:
        begin, end = sieve.segments[3 * item], sieve.segments[3 * item + 2]
        picks, spare = skip(sieve.picks, begin), skip(work.children.spare, begin)
        holders = split_segment(states, size.words, picks, spare, end - begin, scratch)
        sieve.segments[3 * item + 1] = begin + holders
    elif job.kind == SURVEY:
        survey_block(states, size.words, sieve, first, lanes, scratch)
    elif job.kind == SIEVE:
        stamp = work.dials[STAMP]
        sieve_block(
            states, size.words, sieve, scratch, item, job.total, job.setting, job.other, stamp
        )
    else:
        _unite(size, work, job.total, item, job.setting, job.other, job.first)


@inline
def _unite(
    size: Size, work: Workspace, count: int, item: int, items: int, nodes: int, first: int
) -> None:
    """Make each of one item's share of the new nodes the union of its parts."""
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
