"""The puzzles by name."""

import difflib
import importlib
from functools import lru_cache

from minmoves_solvers.puzzles.options import NamingError, options_in
from minmoves_solvers.puzzles.puzzle import Puzzle

_FOLDERS = (
    "flood",
    "plus",
    "fridge",
    "wired",
)
PUZZLES: dict[str, Puzzle] = {
    puzzle.name: puzzle
    for folder in _FOLDERS
    for puzzle in importlib.import_module(f"{__package__}.{folder}.rules").FAMILY
}


@lru_cache(maxsize=256)
def puzzle_called(name: str) -> Puzzle:
    """Find a puzzle by its name as people type it, or raise NamingError.

    `Lights Out` and `lights_out` will do, and options may come in any order.
    """
    given, _, options = name.partition(":")
    base = "-".join(given.lower().replace("_", " ").split())
    if base not in PUZZLES:
        close = difflib.get_close_matches(base[:40], PUZZLES, n=1)
        problem = f"unknown puzzle {given[:40]!r}" if base else "no puzzle is named"
        problem += f" (did you mean {close[0]}?)" if close else ""
        raise NamingError(f"{problem}; the puzzles are {', '.join(PUZZLES)}")
    puzzle = PUZZLES[base]
    try:
        chosen = options_in(options, base, puzzle.options)
        return puzzle.varied(chosen) if chosen else puzzle
    except NamingError as error:
        raise NamingError(f"in the puzzle {name[:60]!r}: {error}") from None


def find_puzzle(name: str) -> Puzzle | None:
    try:
        return puzzle_called(name)
    except NamingError:
        return None
