"""Proven fewest moves for grid puzzles. The names in `__all__` are public; nothing else is."""

import logging

from minmoves.api.sets import generate, grade, stats, steps, verify
from minmoves.api.solving import play, solve, solve_board, solve_file
from minmoves.errors import InputError, MinmovesError, RunError, UsageError
from minmoves.records import Answer, Grades, Summary
from minmoves_solvers import __version__

__all__ = [
    "Answer",
    "Grades",
    "InputError",
    "MinmovesError",
    "RunError",
    "Summary",
    "UsageError",
    "__version__",
    "generate",
    "grade",
    "play",
    "solve",
    "solve_board",
    "solve_file",
    "stats",
    "steps",
    "verify",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())
