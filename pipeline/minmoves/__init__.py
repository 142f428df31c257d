"""Proven fewest moves for grid puzzles. The names in `__all__` are public; nothing else is."""

import importlib
import logging
from typing import TYPE_CHECKING

from minmoves.errors import InputError, MinmovesError, RunError, UsageError
from minmoves.errors import SecretsRemover as _SecretsRemover
from minmoves.records import Answer, Grade, Grades, Summary
from minmoves_solvers import __version__

if TYPE_CHECKING:
    from minmoves.api.sets import diff, generate, grade, stats, status, steps, verify
    from minmoves.api.solving import play, solve, solve_board, solve_file
    from minmoves.api.training import grade_answer, play_batch, to_numpy
else:

    def __getattr__(name: str) -> object:
        """Load the functions when they are first used, since the command line needs none."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "solving" if name.startswith(("solve", "play")) else "sets"
        module = "training" if name in ("grade_answer", "play_batch", "to_numpy") else module
        globals()[name] = getattr(importlib.import_module(f"minmoves.api.{module}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Answer",
    "Grade",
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
    "grade_answer",
    "play",
    "play_batch",
    "solve",
    "solve_board",
    "solve_file",
    "stats",
    "status",
    "steps",
    "to_numpy",
    "verify",
]

logging.getLogger(__name__).addHandler(_SecretsRemover())
