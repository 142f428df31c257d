"""The puzzles by name."""

import importlib

from minmoves_solvers.puzzles.puzzle import Puzzle

_FOLDERS = (
    "flood",
    "plus",
    "fridge",
)
PUZZLES: dict[str, Puzzle] = {
    puzzle.name: puzzle
    for folder in _FOLDERS
    for puzzle in importlib.import_module(f"{__package__}.{folder}.rules").FAMILY
}


def find_puzzle(name: str) -> Puzzle | None:
    """A puzzle by its name as people type it: `Lights Out` and `lights_out` will do."""
    return PUZZLES.get("-".join(name.lower().replace("_", " ").split()))
