"""One hard board: ever wider beams find solutions, and sweeps refute shorter ones."""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.batch import OPTIMAL, PENDING, Boards, Results
from minmoves_solvers.core.crew import Crew, crew_of
from minmoves_solvers.core.meter import Meter, begin_board, end_board, halt, verdict_of
from minmoves_solvers.native.jit import entry
from minmoves_solvers.native.span import Ints, ints, view
from minmoves_solvers.puzzles.flood.rules import Flood
from minmoves_solvers.puzzles.flood.search import layered
from minmoves_solvers.puzzles.flood.search.graph import Graph, Size
from minmoves_solvers.puzzles.flood.search.in_layers import search_in_layers
from minmoves_solvers.puzzles.flood.search.moves import replay
from minmoves_solvers.puzzles.flood.search.nogoods.covers import COUNTERS, OUTCOME, Searcher
from minmoves_solvers.puzzles.flood.search.nogoods.sets import NONE, Rules
from minmoves_solvers.puzzles.flood.search.nogoods.store import SEARCHERS, Store
from minmoves_solvers.puzzles.flood.search.nogoods.sweep import (
    NODE_WEIGHT,
    WON,
    Sweep,
    run_sweep,
    winning_colours,
)
from minmoves_solvers.puzzles.flood.search.workspace import (
    COLOUR_BITS,
    COLOURS,
    FREE_MOVES,
    LAST_NODE,
    REGIONS,
)

_BEAMS_SHARE = 4  # Beams get one part in so many of the memory limit, and the nogoods the rest.


class Tactics(NamedTuple):
    """They depend on no limit, so neither does a proven answer. Tests weaken them."""

    first_width: int = 96
    widening: int = 4
    widest: int = 1 << 15
    nodes_a_width: int = 130  # After so many nodes of sweeps, the next beam is due.
    widest_gap: int = 4  # With bounds further apart, the smallest open budget is refuted first.
    climbing_from: int = 3_000_000  # After so many nodes it always is, so the bound keeps rising.
    shared_from: int = 20_000  # After so many nodes, a sweep has two searchers.
    round_nodes: int = 256


TACTICS = Tactics()


class Refutation(NamedTuple):
    """The nogood that covers the start, and the edges that lead on from it."""

    start: int
    edges: Ints
    graph: Graph


class HardBoard:
    """Takes over one board, with the length and the lower bound that the layered search left.

    With `only_decides`, any shorter solution ends the search. With `must_refute`, only a sweep's
    bound counts, so that there is a refutation to write down.
    """

    def __init__(
        self,
        puzzle: Flood,
        board: Boards,
        meter: Meter,
        result: Results,
        *,
        only_decides: bool,
        must_refute: bool = False,
        tactics: Tactics | None = None,
    ) -> None:
        self._puzzle, self._board, self._meter, self._result = puzzle, board, meter, result
        self._must_refute, self._tactics = must_refute, tactics or TACTICS
        self._enough = result.length[0] - 1 if only_decides else 0  # This length ends the search.
        self._nodes = 0

    def search(self) -> Refutation | None:
        tactics, result = self._tactics, self._result
        width, beam_due = tactics.first_width, tactics.first_width * tactics.nodes_a_width
        self._run_beam(width)
        if result.outcome[0] != PENDING:
            return None
        self._rules, levels = Rules.of(self._graph, self._size), result.length[0] - self._free
        self._store = _largest_store(self._rules, levels, self._meter.memory_limit)
        self._searchers = Searcher.allocate(self._rules, levels)
        covering = NONE
        while result.outcome[0] == PENDING:
            if self._nodes < beam_due:
                covering = self._run_sweep(beam_due)
                continue
            width, beam_due = width * tactics.widening, beam_due * tactics.widening
            if width <= tactics.widest:
                self._run_beam(width)
        return Refutation(covering, self._store.edges, self._graph) if covering >= 0 else None

    def _run_beam(self, width: int) -> None:
        result, length = self._result, self._result.length[0]
        meter = self._meter._replace(memory_limit=self._meter.memory_limit // _BEAMS_SHARE)
        schedule = layered.SCHEDULE._replace(only_width=width)
        self._work, self._graph = search_in_layers(
            self._puzzle, self._board, np.full(1, -1), schedule, meter, result
        )
        regions, colours, self._free = (
            self._work.counters[at] for at in (REGIONS, COLOURS, FREE_MOVES)
        )
        self._size = Size(regions, colours, (regions + 63) // 64)
        self._depth_of = ints(self._work.counters[LAST_NODE], np.int32)
        _find_depths(self._work.nodes.links, self._depth_of)
        if (
            self._must_refute
            and result.outcome[0] in (PENDING, OPTIMAL)
            and result.length[0] == length
        ):
            result.outcome[0], result.lower_bound[0] = PENDING, 0
        if result.outcome[0] == PENDING:
            _settle(meter, result, self._enough)

    def _run_sweep(self, last_node: int) -> int:
        """Work on the next budget. Give the nogood that covers the start, or a negative number."""
        meter, result, sweep = self._meter, self._result, self._next_sweep(last_node)
        nodes_before = result.nodes[0]

        def run(crew: Crew, helper: int) -> int:
            return run_sweep(
                self._rules, self._store, self._searchers, sweep, crew, helper, meter, result
            )

        with crew_of(meter.threads, sweep.searchers, run) as crew:
            decided = run(crew, 0)
        outcome = (
            NONE if decided == NONE else self._searchers.counters[decided * COUNTERS + OUTCOME]
        )
        if outcome == WON:
            place, colours = winning_colours(self._searchers, decided)
            self._write_win(sweep.order[place], colours)
        elif outcome >= 0:
            result.lower_bound[0] = sweep.budget + 1 + self._free
        _settle(meter, result, self._enough)
        self._nodes += (result.nodes[0] - nodes_before) // NODE_WEIGHT
        return outcome

    def _next_sweep(self, last_node: int) -> Sweep:
        tactics, result, work = self._tactics, self._result, self._work
        best, lower = result.length[0] - self._free, max(result.lower_bound[0] - self._free, 1)
        is_climbing = best - lower > tactics.widest_gap or self._nodes >= tactics.climbing_from
        budget = lower if is_climbing and not self._enough else best - 1
        depths = self._depth_of.array
        order = np.argsort(-depths, kind="stable").astype(np.int32)
        is_shared = self._nodes >= tactics.shared_from
        return Sweep(
            budget,
            SEARCHERS if is_shared else 1,
            tactics.round_nodes,
            (last_node if is_shared else min(last_node, tactics.shared_from)) - self._nodes,
            self._size.words,
            view(work.states.array[2 * work.capacity * self._size.words :]),
            self._depth_of,
            view(order[depths[order] < budget]),
        )

    def _write_win(self, node: int, colours: list[int]) -> None:
        """Play the beam's moves to a node, and then these, from the real start."""
        while node:
            node, colour = divmod(self._work.nodes.links[node], 1 << COLOUR_BITS)
            colours = [colour, *colours]
        words, moves = self._size.words, self._result.moves
        path = view(np.array(colours, np.int64))
        self._result.length[0] = _replay(
            self._graph, self._size, path, ints(words), ints(words), moves
        )


def _largest_store(rules: Rules, levels: int, memory_limit: int) -> Store:
    """This only reserves addresses, but the system may ration those too (`ulimit -v`)."""
    try:
        return Store.allocate(rules, levels, memory_limit - memory_limit // _BEAMS_SHARE)
    except MemoryError:
        if memory_limit == 0:
            raise
    return _largest_store(rules, levels, memory_limit // 4)


@entry
def _settle(meter: Meter, result: Results, enough: int) -> None:
    """End the board if its bounds have met or a limit has struck. Its clock stands until then."""
    length, verdict = result.length[0], verdict_of(meter)
    lower = length if length <= enough else result.lower_bound[0]
    if lower == length or verdict != PENDING:
        begin_board(meter, result, 0)
        # A proof stands, even if a limit struck just as it was finished.
        halt(meter, PENDING if lower == length else verdict)
        end_board(meter, result, 0, length, lower)


@entry
def _find_depths(links: Ints, depth_of: Ints) -> None:
    for node in range(1, depth_of.size):
        depth_of[node] = depth_of[links[node] >> COLOUR_BITS] + 1


@entry
def _replay(graph: Graph, size: Size, path: Ints, state: Ints, flooded: Ints, moves: Ints) -> int:
    paid, length = replay(graph, size, path, path.size, state, flooded, moves)
    assert paid >= 0, "a search's solution does not win"
    return length
