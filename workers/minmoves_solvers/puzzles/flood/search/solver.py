"""Choosing the searches for Flood-It boards. Each leaves what is too hard to the next.

They are, in order: `word`, `levels`, `layered` and `nogoods`. A board that one gives up stays
pending, with the best solution and the lower bound so far in its result.
"""

import threading

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import PENDING, Boards, Results
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.native.span import view
from minmoves_solvers.puzzles.flood.rules import Flood
from minmoves_solvers.puzzles.flood.search.graph import Graph, Survey
from minmoves_solvers.puzzles.flood.search.levels import search as levels
from minmoves_solvers.puzzles.flood.search.levels.nodes import Tree
from minmoves_solvers.puzzles.flood.search.levels.targets import Tables
from minmoves_solvers.puzzles.flood.search.word.games import MAX_CELLS, Flight
from minmoves_solvers.puzzles.flood.search.word.search import solve_in_words

SHAPES_TO_COMPILE = ((2, 2), (9, 9), (64, 64))
MOST_CELLS_IN_WORDS, MOST_CELLS_BY_LEVELS = MAX_CELLS, 1024

_spare = threading.local()  # Each thread keeps its room, as fresh pages cost more than a board.


def is_always_quick(_puzzle: Flood, _rows: int, _cols: int) -> bool:
    return False


def compile_rare_kernels(puzzle: Flood) -> None:
    """Only hard boards reach the nogoods. With so weak a beam, small ones use all their kernels."""
    from minmoves_solvers.puzzles.flood.search.nogoods.search import HardBoard, Tactics

    for cells in np.random.RandomState(1).randint(0, 6, (4, 1, 18, 18), np.uint8):
        board, result = Boards.of(cells, np.zeros(1, np.int16)), Results.allocate(1, cells.size)
        meter, weak = Meter.start(Limits(threads=1)), Tactics(first_width=1, widest=1)
        HardBoard(puzzle, board, meter, result, only_decides=False, tactics=weak).search()


def solve(puzzle: Flood, boards: Boards, meter: Meter, results: Results) -> None:
    search(puzzle, boards, None, meter, results)


def search(
    puzzle: Flood,
    boards: Boards,
    most_moves: NDArray[np.int64] | None,
    meter: Meter,
    results: Results,
) -> None:
    """With `most_moves`, it is enough to decide whether so many win."""
    cells = boards.rows * boards.cols
    if cells <= MOST_CELLS_IN_WORDS and puzzle.is_plain:
        if not hasattr(_spare, "flight"):
            _spare.flight = Flight.allocate()
        solve_in_words(boards, _spare.flight, meter, results)
        if not _has_work(meter, results):
            return
    most = np.full(boards.total, -1) if most_moves is None else most_moves
    is_pending = results.outcome.array == PENDING
    results.length.array[is_pending] = results.lower_bound.array[is_pending] = 0
    if cells <= MOST_CELLS_BY_LEVELS:
        room = _room_for_levels(puzzle, boards.rows, boards.cols)
        levels.solve_by_levels(boards, view(most), *room, levels.PATIENCE, meter, results)
    if not _has_work(meter, results):
        return

    # Most runs never come this far, and need not import the rest.
    from minmoves_solvers.puzzles.flood.search import in_layers, layered
    from minmoves_solvers.puzzles.flood.search.nogoods.search import HardBoard

    in_layers.search_in_layers(puzzle, boards, most, layered.SCHEDULE, meter, results)
    is_begun = (results.outcome.array == PENDING) & (results.length.array > 0)
    for index in np.flatnonzero(is_begun).tolist():
        board, result = boards.only(index), results.only(index)
        HardBoard(puzzle, board, meter, result, only_decides=most_moves is not None).search()


def _has_work(meter: Meter, results: Results) -> bool:
    """Once a slice is over, only the boards that have been begun are taken further."""
    if results.outcome.array.all():
        return False
    return not meter.is_used_up() or bool(
        results.nodes.array[results.outcome.array == PENDING].any()
    )


def _room_for_levels(puzzle: Flood, rows: int, cols: int) -> tuple[Survey, Graph, Tables, Tree]:
    if getattr(_spare, "key", None) != (puzzle.name, rows, cols):
        _spare.tree = getattr(_spare, "tree", None) or Tree.allocate()
        _spare.room = (
            Survey.allocate(puzzle.neighbours(rows, cols)),
            Graph.allocate(rows * cols, -1 if puzzle.goal is None else puzzle.goal),
            Tables.allocate(rows, cols),
        )
        _spare.key = (puzzle.name, rows, cols)
    return *_spare.room, _spare.tree
