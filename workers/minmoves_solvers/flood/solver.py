"""Choosing the search for a batch of Flood-It boards."""

from minmoves_solvers.batch import PENDING, Answers, Boards
from minmoves_solvers.flood import layered, word
from minmoves_solvers.flood.graph import Graph, Survey
from minmoves_solvers.meter import Meter


def solve(boards: Boards, meter: Meter, answers: Answers) -> None:
    cells = boards.rows * boards.cols
    if cells <= word.MAX_CELLS:
        word.solve_in_word(boards, word.Bitboards.allocate(), word.Stack.allocate(), meter, answers)
    pending = answers.outcome.array == PENDING
    if meter.is_used_up():
        pending &= answers.nodes.array > 0
    if pending.any():
        survey, graph = Survey.allocate(boards.rows, boards.cols), Graph.allocate(cells)
        work = _largest_workspace(cells, meter.memory_limit)
        layered.solve_layered(boards, survey, graph, work, meter, answers)


def _largest_workspace(cells: int, memory_bytes: int) -> layered.Workspace:
    """This only reserves addresses, but the system may ration those too (`ulimit -v`)."""
    try:
        return layered.Workspace.allocate(cells, memory_bytes)
    except MemoryError:
        if memory_bytes == 0:
            raise
    return _largest_workspace(cells, memory_bytes // 4)
