"""Proven fewest moves for grid puzzles. The names in `__all__` are public; nothing else is."""

import importlib
import logging
from typing import TYPE_CHECKING

from minmoves.errors import InputError, MinmovesError, RunError, UsageError
from minmoves.records import Answer, Grades, Summary
from minmoves_solvers import __version__

if TYPE_CHECKING:
    from minmoves.api.sets import diff, generate, grade, stats, status, steps, verify
    from minmoves.api.solving import play, solve, solve_board, solve_file
else:

    def __getattr__(name: str) -> object:
        """Load the functions when they are first used, since the command line needs none."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "solving" if name.startswith(("solve", "play")) else "sets"
        globals()[name] = getattr(importlib.import_module(f"minmoves.api.{module}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Answer",
    "Grades",
    "InputError",
    "MinmovesError",
    "RunError",
    "Summary",
    "UsageError",
    "__version__",
    "diff",
    "generate",
    "grade",
    "play",
    "solve",
    "solve_board",
    "solve_file",
    "stats",
    "status",
    "steps",
    "verify",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())
