"""What the puzzles share in which a move is a press: it adds 1 to some cells, in any order."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import Cells, Positions
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.wording import counted
from minmoves_solvers.proofs import presses as proofs
from minmoves_solvers.puzzles.puzzle import MoveKind, Puzzle, mirrorings
from minmoves_solvers.puzzles.solvable import Numbering, SolvableBoards

_MOST_SOLUTIONS_A_SECOND = 10**8  # beyond what the checker could weigh, so it need not try


@dataclass(frozen=True)
class PressPuzzle(Puzzle):
    goals: tuple[int, ...] = (0,)  # a board is won when all its cells have the same one of these

    labeller = f"{__package__}.wired.search.solver"
    move_kind = MoveKind.CELL

    @property
    def values_that_matter(self) -> tuple[int, ...] | None:
        return () if self.states == len(self.goals) == 2 else None

    def rules_in_order(self, rows: int, cols: int, order: NDArray[np.intp]) -> Hashable:
        effects, won = self.effects(rows, cols), self.won_boards(rows, cols).reshape(-1, len(order))
        grids = (effects[effects.any(axis=1)], won)
        return self.states, *(frozenset(map(bytes, each[:, order])) for each in grids)

    def move_count(self, rows: int, cols: int) -> int:
        return rows * cols

    def longest_solution(self, rows: int, cols: int) -> int:
        return self.move_count(rows, cols) * (self.states - 1)

    def most_needed(self, rows: int, cols: int, values: int) -> int:
        """With two states, a shortest solution has no presses that cancel out."""
        if self.states > 2:
            return self.longest_solution(rows, cols)
        return min(self.move_count(rows, cols), rows * cols - len(self.invariants(rows, cols)))

    def effects(self, rows: int, cols: int) -> NDArray[np.uint8]:
        """Play every press, and mark with 1 each cell that it changes."""
        moves = self.move_count(rows, cols)
        blank, each = np.zeros((moves, rows, cols), np.uint8), np.arange(moves + 1)
        return self.after(blank, np.zeros(moves, np.int16), each, each[:-1]).reshape(moves, -1)

    def faults_in_proofs(
        self,
        positions: Positions,
        lengths: NDArray[np.integer],
        certificates: Sequence[bytes],
        limits: Limits,
    ) -> list[str | None]:
        most = limits.nodes or int(min(limits.seconds or math.inf, 1e9) * _MOST_SOLUTIONS_A_SECOND)
        by_goal = self.checked_lengths(positions.cells, limits.seconds, most)
        return [
            "checking every solution would exceed the limits"
            if -2 in own
            else f"it is not the shortest: it can be won in {counted(min(shorter), 'move')}"
            if (shorter := [n for n in own if 0 <= n < length])
            else None
            for own, length in zip(by_goal.T.tolist(), lengths, strict=True)
        ]

    def checked_lengths(self, cells: Cells, seconds: float, most: int) -> NDArray[np.int64]:
        """Have a checker find each goal's and board's length: -1 for none, and -2 beyond the
        limits.
        """
        try:
            echelon = _checkers_echelon(self, *cells.shape[1:], seconds)
        except proofs.BeyondLimitsError:
            return np.full((1, len(cells)), -2)
        changes = (
            ((goal + self.states - cells) % self.states).reshape(len(cells), -1)
            for goal in self.won_boards(*cells.shape[1:])
        )
        return np.array([echelon.fewest_presses(change, seconds, most) for change in changes])

    def is_won(self, cells: Cells) -> NDArray[np.bool_]:
        goals = self.won_boards(*cells.shape[1:])
        return np.asarray(np.any([(cells == goal).all(axis=(1, 2)) for goal in goals], axis=0))

    def won_boards(self, rows: int, cols: int) -> Cells:
        return np.array([np.full((rows, cols), goal) for goal in self.goals], np.uint8)

    def solvable_boards(self, rows: int, cols: int) -> Numbering | None:
        return SolvableBoards(self.invariants(rows, cols)) if self.states == 2 else None

    def symmetries(self, rows: int, cols: int) -> list[NDArray[np.intp]]:
        return mirrorings(rows, cols)


@lru_cache(maxsize=4)
def _checkers_echelon(puzzle: PressPuzzle, rows: int, cols: int, seconds: float) -> proofs.Echelon:
    effects = puzzle.effects(rows, cols)
    return proofs.Echelon(effects[effects.any(axis=1)], puzzle.states, seconds)
