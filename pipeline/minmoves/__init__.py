"""Proven fewest moves for grid puzzles. The names in `__all__` are public; nothing else is."""

import logging

from minmoves.api import solve, solve_board, solve_file
from minmoves.errors import InputError, MinmovesError, RunError, UsageError
from minmoves.records import Answer, Summary
from minmoves_solvers import __version__

__all__ = [
    "Answer",
    "InputError",
    "MinmovesError",
    "RunError",
    "Summary",
    "UsageError",
    "__version__",
    "solve",
    "solve_board",
    "solve_file",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())
