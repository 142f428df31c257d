"""The fixed stream of boards that a request is met from."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from minmoves.generating.request import Request
from minmoves.generating.sampling import all_boards, random_boards, scrambled_boards
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.options import HOLE

_SCRAMBLED_ABOVE = 1 << 24  # solvable boards: among more, most lengths are too rare to be drawn
_CELLS_A_BATCH = 1 << 21
_FIRST_BATCH = 64


class Candidates:
    def __init__(self, request: Request) -> None:
        self._request, puzzle, shape = request, request.puzzle, request.shape
        self._values, repeats = request.values, False
        self._finish: Callable[[Cells], Cells] = lambda cells: cells
        self.has_unsolvable = request.options.solvable and len(puzzle.invariants(*shape)) > 0
        if request.wants_solvable and (solvable := puzzle.solvable_boards(*shape)):
            self.has_unsolvable = False
            shape, self._finish = (1, solvable.digits), solvable.completed
            repeats = solvable.may_repeat
        elif request.holes is not None:
            shape, self._finish = (1, int((~request.holes).sum())), partial(_around, request.holes)
        self._drawn_shape = shape
        self.size: int = self._values ** (shape[0] * shape[1])
        is_selective = bool(request.options.length) and request.options.count is not None
        can_scramble = len(puzzle.won_boards(*request.shape)) > 0
        self._scrambles = is_selective and can_scramble and self.size > _SCRAMBLED_ABOVE
        self.may_repeat = self._scrambles or repeats

    def batches(self) -> Iterator[Cells]:
        most = max(1, _CELLS_A_BATCH // math.prod(self._request.shape))
        first = 0
        for doublings in itertools.count():
            stop = min(first + min(most, _FIRST_BATCH << min(doublings, 30)), self.size)
            if stop == first:
                return
            yield self._between(first, stop)
            first = stop

    def _between(self, first: int, stop: int) -> Cells:
        request, seed = self._request, self._request.seed
        if self._scrambles and request.options.length:
            most = request.puzzle.longest_solution(*request.shape)
            presses = range(
                request.options.length.start, min(request.options.length.stop, most + 1)
            )
            return scrambled_boards(seed, request.puzzle, request.shape, presses, first, stop)
        if request.options.count is None:
            return self._finish(all_boards(self._values, self._drawn_shape, first, stop))
        return self._finish(random_boards(seed, self._values, self._drawn_shape, first, stop))


def _around(holes: NDArray[np.bool_], cells: Cells) -> Cells:
    boards = np.full((len(cells), *holes.shape), HOLE, np.uint8)
    boards[:, ~holes] = cells[:, 0]
    return boards
