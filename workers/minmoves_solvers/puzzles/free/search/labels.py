"""Which moves begin a shortest solution: each area is given each colour, and the rest is solved.

A colour that the board lacks never helps, unless it is the goal. Solutions are not counted.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import OPTIMAL, Boards, Cells, Labels, Positions, Results
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.puzzles.free.rules import COLOURS, FreeFlood
from minmoves_solvers.puzzles.free.search.solver import search
from minmoves_solvers.puzzles.options import HOLE


def labels_of(
    puzzle: FreeFlood,
    group: Positions,
    lengths: NDArray[np.integer],
    wanted: Sequence[str],
    limits: Limits,
) -> list[Labels]:
    if "best_moves" not in wanted:
        return [Labels()] * len(lengths)
    boards = zip(group.cells, puzzle.first_cells(group.cells), lengths.tolist(), strict=True)
    return [Labels(_best_moves(puzzle, *board, limits)) for board in boards]


def _best_moves(
    puzzle: FreeFlood, board: Cells, first_cells: NDArray[np.int16], length: int, limits: Limits
) -> list[int] | None:
    flat, areas = board.ravel(), np.unique(first_cells[first_cells >= 0]).astype(np.int64)
    colours = np.union1d(flat[flat != HOLE], puzzle.values_that_matter).astype(np.int64)
    moves = (areas[:, None] * COLOURS + colours)[flat[areas, None] != colours]
    starts = np.zeros(len(moves), np.int16)
    copies = np.repeat(board[None], len(moves), axis=0)
    children = Boards.of(puzzle.after(copies, starts, np.arange(len(moves) + 1), moves), starts)
    results = Results.allocate(len(moves), board.size)
    meter = Meter.start(limits, min(limits.seconds, 1e9))  # All the moves share one time limit.
    search(puzzle, children, np.full(len(moves), length - 1), meter, results)
    if (results.outcome.array != OPTIMAL).any():
        return None
    best: list[int] = moves[results.length.array < length].tolist()
    return best
