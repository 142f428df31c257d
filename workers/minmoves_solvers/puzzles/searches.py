"""The one way from a puzzle to its search."""

import importlib
from typing import Protocol, cast

from minmoves_solvers.core.batch import Boards, Results
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.puzzles.puzzle import Puzzle


class Search(Protocol):
    SHAPES_TO_COMPILE: tuple[tuple[int, int], ...]  # between them, these reach all of its kernels

    def solve(self, puzzle: Puzzle, boards: Boards, meter: Meter, results: Results) -> None:
        """Fill in the results of as many boards as the meter allows."""

    def is_always_quick(self, rows: int, cols: int) -> bool:
        """Whether a shape's boards cost too little for the memo to be worth asking."""


def search_of(puzzle: Puzzle) -> Search:
    return cast(Search, importlib.import_module(puzzle.search))
