"""Choosing the method for Lights Out and Flip Game by shape."""

from minmoves_solvers.batch import Answers, Boards
from minmoves_solvers.meter import Meter
from minmoves_solvers.native.span import ints
from minmoves_solvers.toggle import plus_word
from minmoves_solvers.toggle.join import solve_by_join
from minmoves_solvers.toggle.join_plan import join_plan
from minmoves_solvers.toggle.join_tables import Tables
from minmoves_solvers.toggle.plus_chase import Grids, chase_plan, solve_by_scan

_JOIN_FROM_NULLITY = 10


def solve(boards: Boards, meter: Meter, answers: Answers, *, goals: int) -> None:
    """With one goal a board must become all 0; with two, all 1 will do as well."""
    rows, cols = boards.rows, boards.cols
    if rows * cols <= plus_word.MAX_CELLS:
        plus_word.solve_in_word(boards, plus_word.word_plan(rows, cols, goals), meter, answers)
    elif chase_plan(rows, cols).nullity < _JOIN_FROM_NULLITY:
        scan(boards, meter, answers, goals=goals)
    else:
        tables = Tables.allocate(join_plan(rows, cols), meter.memory_limit)
        plan, grids = chase_plan(rows, cols), Grids.allocate(rows)
        solve_by_join(boards, goals, plan, tables, grids, meter, answers)


def scan(boards: Boards, meter: Meter, answers: Answers, *, goals: int) -> None:
    plan, grids = chase_plan(boards.rows, boards.cols), Grids.allocate(boards.rows)
    solve_by_scan(boards, goals, plan, ints(boards.rows), grids, meter, answers)


def is_always_quick(rows: int, cols: int) -> bool:
    return chase_plan(rows, cols).nullity < _JOIN_FROM_NULLITY
