"""Choosing the method for Lights Out and Flip Game by shape."""

from minmoves_solvers.core.batch import Boards, Results
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.native.span import ints
from minmoves_solvers.puzzles.plus.search import word
from minmoves_solvers.puzzles.plus.search.chase import Grids, chase_plan, solve_by_scan
from minmoves_solvers.puzzles.plus.search.join import solve_by_join
from minmoves_solvers.puzzles.plus.search.join_plan import join_plan
from minmoves_solvers.puzzles.plus.search.join_tables import Tables
from minmoves_solvers.puzzles.presses import PressPuzzle
from minmoves_solvers.puzzles.puzzle import Puzzle

_JOIN_FROM_NULLITY = 10
SHAPES_TO_COMPILE = ((2, 2), (9, 9), (19, 19))


def solve(puzzle: PressPuzzle, boards: Boards, meter: Meter, results: Results) -> None:
    """With one goal a board must become all 0; with two, all 1 will do as well."""
    rows, cols, goals = boards.rows, boards.cols, len(puzzle.goals)
    if rows * cols <= word.MAX_CELLS:
        word.solve_in_word(boards, word.word_plan(rows, cols, goals), meter, results)
    elif chase_plan(rows, cols).nullity < _JOIN_FROM_NULLITY:
        scan(boards, meter, results, goals=goals)
    else:
        tables = Tables.allocate(join_plan(rows, cols), meter.memory_limit)
        plan, grids = chase_plan(rows, cols), Grids.allocate(rows)
        solve_by_join(boards, goals, plan, tables, grids, meter, results)


def scan(boards: Boards, meter: Meter, results: Results, *, goals: int) -> None:
    plan, grids = chase_plan(boards.rows, boards.cols), Grids.allocate(boards.rows)
    solve_by_scan(boards, goals, plan, ints(boards.rows), grids, meter, results)


def is_always_quick(_puzzle: Puzzle, rows: int, cols: int) -> bool:
    return chase_plan(rows, cols).nullity < _JOIN_FROM_NULLITY
