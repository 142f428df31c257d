"""Finding room and threads for the layered search."""

import threading

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import Boards, Results
from minmoves_solvers.core.crew import Crew, crew_of
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.native.span import view
from minmoves_solvers.puzzles.flood.rules import Flood
from minmoves_solvers.puzzles.flood.search import layered
from minmoves_solvers.puzzles.flood.search.graph import Graph, Survey
from minmoves_solvers.puzzles.flood.search.workspace import IS_FOR_CERTIFICATE, Scratch, Workspace

# Fresh pages cost milliseconds a shard, so a workspace is kept unless a search has bloated it.
_spare = threading.local()
_KEPT_BELOW_NODES = 1_000_000


def search_in_layers(
    puzzle: Flood,
    boards: Boards,
    most_moves: NDArray[np.int64],
    schedule: layered.Schedule,
    meter: Meter,
    results: Results,
    *,
    is_for_certificate: bool = False,
) -> tuple[Workspace, Graph]:
    """Solve the pending boards, and return the workspace and the graph as the last left them."""
    cells = boards.rows * boards.cols
    key = (puzzle.name, boards.rows, boards.cols, meter.memory_limit)
    room = vars(_spare).pop("rooms", {}).get(key) or (
        Survey.allocate(puzzle.neighbours(boards.rows, boards.cols)),
        Graph.allocate(cells, -1 if puzzle.goal is None else puzzle.goal),
        _largest_workspace(cells, meter.memory_limit),
        Scratch.allocate(cells),
        layered.Paths.allocate(cells),
    )
    survey, graph, work, scratch, paths = room
    work.counters[IS_FOR_CERTIFICATE] = is_for_certificate

    def run(crew: Crew, helper: int) -> None:
        own = Scratch.allocate(cells) if helper else scratch
        most = view(most_moves)
        layered.solve_layered(
            boards, most, survey, graph, work, own, paths, schedule, crew, helper, meter, results
        )

    # The workspace must not depend on the threads, so their own room is kept small beside it.
    most_threads = 1 + meter.memory_limit // (8 * sum(span.array.nbytes for span in scratch))
    with crew_of(meter.threads, most_threads, run) as crew:
        run(crew, 0)
    if results.nodes.array.max() < _KEPT_BELOW_NODES:
        _spare.rooms = {key: room}
    return work, graph


def _largest_workspace(cells: int, memory_bytes: int) -> Workspace:
    """This only reserves addresses, but the system may ration those too (`ulimit -v`)."""
    try:
        return Workspace.allocate(cells, memory_bytes)
    except MemoryError:
        if memory_bytes == 0:
            raise
    return _largest_workspace(cells, memory_bytes // 4)
