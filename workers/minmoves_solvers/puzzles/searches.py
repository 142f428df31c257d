"""The one way from a puzzle to its search."""

import importlib
from collections.abc import Callable
from typing import Protocol, cast

from minmoves_solvers.core.batch import Boards, Labels, Positions, Results
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.puzzles.puzzle import Puzzle


class Search(Protocol):
    SHAPES_TO_COMPILE: tuple[tuple[int, int], ...]  # between them, these reach its usual kernels

    def solve(self, puzzle: Puzzle, boards: Boards, meter: Meter, results: Results) -> None:
        """Fill in the results of as many boards as the meter allows."""

    def is_always_quick(self, puzzle: Puzzle, rows: int, cols: int) -> bool:
        """Say whether a shape's boards cost too little for the memo to be worth asking."""


def search_of(puzzle: Puzzle) -> Search:
    return cast(Search, importlib.import_module(puzzle.search))


def compile_rare_kernels(puzzle: Puzzle) -> None:
    """Some searches have kernels that no plain board reaches, and a function that does."""
    if use_them := getattr(search_of(puzzle), "compile_rare_kernels", None):
        use_them(puzzle)


def labeller_of(puzzle: Puzzle) -> Callable[..., list[Labels]]:
    return cast(Callable[..., list[Labels]], importlib.import_module(puzzle.labeller).labels_of)


def certificate_for(
    puzzle: Puzzle, position: Positions, length: int, limits: Limits
) -> bytes | str:
    """That fewer moves do not win, or else why there is none. Empty if its checker needs none."""
    if puzzle.prover is None:
        return b""
    return cast(
        bytes | str,
        importlib.import_module(puzzle.prover).certificate_of(puzzle, position, length, limits),
    )
