"""Choosing the search for a batch of Flood-It boards."""

import threading

from minmoves_solvers.core.batch import PENDING, Boards, Results
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.puzzles.flood.search import layered, word
from minmoves_solvers.puzzles.flood.search.graph import Graph, Survey
from minmoves_solvers.puzzles.puzzle import Puzzle

# Fresh pages cost milliseconds a shard, so a workspace is kept unless a search has bloated it.
_spare = threading.local()
_KEPT_BELOW_NODES = 5_000_000


SHAPES_TO_COMPILE = ((2, 2), (9, 9))


def is_always_quick(_rows: int, _cols: int) -> bool:
    return False


def solve(_puzzle: Puzzle, boards: Boards, meter: Meter, results: Results) -> None:
    cells = boards.rows * boards.cols
    if cells <= word.MAX_CELLS:
        word.solve_in_word(boards, word.Bitboards.allocate(), word.Stack.allocate(), meter, results)
    pending = results.outcome.array == PENDING
    if meter.is_used_up():
        pending &= results.nodes.array > 0
    if pending.any():
        survey, graph = Survey.allocate(boards.rows, boards.cols), Graph.allocate(cells)
        key = (cells, meter.memory_limit)
        work = vars(_spare).pop("workspaces", {}).get(key) or _largest_workspace(*key)
        layered.solve_layered(boards, survey, graph, work, layered.DIVES, meter, results)
        if results.nodes.array.max() < _KEPT_BELOW_NODES:
            _spare.workspaces = {key: work}


def _largest_workspace(cells: int, memory_bytes: int) -> layered.Workspace:
    """This only reserves addresses, but the system may ration those too (`ulimit -v`)."""
    try:
        return layered.Workspace.allocate(cells, memory_bytes)
    except MemoryError:
        if memory_bytes == 0:
            raise
    return _largest_workspace(cells, memory_bytes // 4)
