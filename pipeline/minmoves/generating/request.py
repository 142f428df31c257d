"""What set is asked for, and whether any could be it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from minmoves.errors import InputError, UsageError
from minmoves.settings.commands import Generating
from minmoves.settings.job import Reading
from minmoves.storage.listing import open_sources
from minmoves.storage.sources import Input
from minmoves.tables.boards import planned_boards
from minmoves.tables.flags import puzzle_named
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import Positions
from minmoves_solvers.core.wording import counted
from minmoves_solvers.puzzles.options import HOLE
from minmoves_solvers.puzzles.puzzle import Puzzle


@dataclass(frozen=True)
class Request:
    puzzle: Puzzle
    shape: tuple[int, int]
    holes: NDArray[np.bool_] | None
    options: Generating

    def __post_init__(self) -> None:
        puzzle, cells = self.puzzle, self.shape[0] * self.shape[1]
        if self.options.colors is not None and not (
            puzzle.usual_colours and 1 <= self.options.colors <= puzzle.states
        ):
            raise UsageError("--colors is for flood only, and goes from 1 to 36")
        if self.options.unique and not puzzle.counts_solutions:
            raise UsageError(f"--unique cannot be met: {puzzle.name} does not count its solutions")
        if self.options.balanced and (self.options.length is None or self.options.count is None):
            raise UsageError("--balanced needs --length and --count")
        if misfit := puzzle.misfit(*self.shape):
            raise UsageError(
                f"{misfit}{'; --like FILE takes them from a file' * puzzle.has_wiring}"
            )
        self._check_holes()
        if not self.options.length:
            return
        wanted = self.options.length[-1 if self.options.balanced else 0]
        for most in (
            puzzle.longest_solution(*self.shape),
            puzzle.most_needed(*self.shape, self.values),
        ):
            if wanted > most:
                board, moves = counted(cells, "cell"), counted(most, "move")
                raise UsageError(f"no such board of {board} needs more than {moves}")
        goals = len(puzzle.won_boards(*self.shape))
        for length, quota in self.quotas().items() if goals else ():
            most = goals * math.comb(puzzle.longest_solution(*self.shape), length)
            if quota > most:
                raise UsageError(
                    f"there are too few of length {length}: {most:,} at most, for {quota:,}"
                )

    def _check_holes(self) -> None:
        if self.holes is None:
            return
        if self.puzzle.has_start and self.holes[0, 0]:
            raise UsageError(
                f"{self.options.like} has a hole top left, where the boards would start"
            )
        layout = Positions(
            np.where(self.holes, HOLE, 0).astype(np.uint8)[None], np.zeros(1, np.int16)
        )
        cut_off = self.puzzle.is_cut_off(layout)
        if self.wants_solvable and cut_off is not None and cut_off.any():
            raise UsageError(
                f"the holes of {self.options.like} cut the board in two, so none can be won"
            )

    @property
    def seed(self) -> int:
        return self.options.seed or 0

    @property
    def wants_solvable(self) -> bool:
        return bool(self.options.solvable or self.options.length or self.options.unique)

    @property
    def values(self) -> int:
        return self.options.colors or self.puzzle.usual_colours or self.puzzle.states

    @property
    def needs_solving(self) -> bool:
        return bool(self.options.length or self.options.unique or self.options.split)

    def quotas(self) -> dict[int, int]:
        """Give the number of boards that a balanced set needs of each length."""
        if not (self.options.balanced and self.options.length and self.options.count):
            return {}
        each, extra = divmod(self.options.count, len(self.options.length))
        return {length: each + (place < extra) for place, length in enumerate(self.options.length)}


def request_for(puzzle: str, options: Generating) -> Request:
    count, seed = options.count, options.seed
    if options.all == (count is not None) or (seed is None and (count or options.shuffle)):
        raise UsageError("give either --count and --seed, or --all; --shuffle needs --seed too")
    game, shape, holes = puzzle_named(puzzle).wired([]), options.size, None
    if options.like is not None:
        model = _first_board(options.like, game)
        game, shape, holes = model.puzzle, model.shape, model.cells[0] == HOLE
        if options.size not in (None, shape):
            raise UsageError(f"--size is not that of the first board of {options.like}")
    if shape is None:
        raise UsageError("give --size, or --like FILE")
    return Request(game, shape, holes, options)


def _first_board(path: Input, puzzle: Puzzle) -> Group:
    with (
        open_sources([path]) as sources,
        planned_boards(sources, Reading(puzzle=puzzle.name)) as plan,
    ):
        decoded = decode(next(plan.blocks())[1].slice(0, 1))
    if not decoded.groups:
        raise InputError(
            f"{path}: its first row is not a board: {decoded.problems.get(0, 'it has no rows')}"
        )
    return decoded.groups[0]
