"""What every solver takes and gives: boards of one shape in, answers out."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.native.jit import inline
from minmoves_solvers.native.span import Ints, ints, skip, view

Cells = NDArray[np.uint8]  # [boards, rows, cols]


class Outcome(IntEnum):
    PENDING = 0
    OPTIMAL = 1
    UNSOLVABLE = 2
    TIME_LIMIT = 3
    NODE_LIMIT = 4
    MEMORY_LIMIT = 5
    DEFERRED = 6  # put aside because it was holding up other boards
    UNPLANNED = 7  # its game's own linear algebra is beyond the limits, so there are no moves


# Kernels take plain integers.
PENDING, OPTIMAL, UNSOLVABLE, TIME_LIMIT, NODE_LIMIT, MEMORY_LIMIT, DEFERRED, UNPLANNED = map(
    int, Outcome
)


class Positions(NamedTuple):
    cells: Cells
    starts: NDArray[np.int16]

    def subset(self, chosen: Any) -> "Positions":
        return Positions(self.cells[chosen], self.starts[chosen])


class Labels(NamedTuple):
    """None where a limit struck."""

    best_moves: list[int] | None = None
    solutions: int | None = None


class Boards(NamedTuple):
    total: int
    rows: int
    cols: int
    cells: Ints  # board after board, row by row
    starts: Ints  # the start cell of each board

    @classmethod
    def of(cls, cells: Cells, starts: NDArray[np.int16]) -> "Boards":
        total, rows, cols = cells.shape
        return cls(total, rows, cols, view(cells), view(starts))

    def only(self, index: int) -> "Boards":
        cells = self.cells.array.reshape(self.total, self.rows, self.cols)
        return Boards.of(cells[index : index + 1], self.starts.array[index : index + 1])


class Results(NamedTuple):
    outcome: Ints
    length: Ints
    lower_bound: Ints
    nodes: Ints
    solve_ns: Ints
    moves: Ints  # for each board, room for the puzzle's longest solution

    @classmethod
    def allocate(cls, total: int, longest_solution: int) -> "Results":
        return cls(
            outcome=ints(total, np.int8),
            length=ints(total, np.int32),
            lower_bound=ints(total, np.int32),
            nodes=ints(total),
            solve_ns=ints(total),
            moves=ints(total * longest_solution, np.int16),
        )

    def move_rows(self) -> NDArray[np.int16]:
        return self.moves.array.reshape(self.outcome.size, -1)

    def take(self, indices: NDArray[np.integer]) -> "Results":
        return Results(*(view(column[indices]) for column in self._columns()))

    def only(self, index: int) -> "Results":
        """View one board's results, so that writing to them writes here."""
        return Results(*(view(column[index]) for column in self._columns()))

    def put(self, indices: NDArray[np.integer], others: "Results") -> None:
        for column, values in zip(self._columns(), others._columns(), strict=True):
            column[indices] = values

    def _columns(self) -> list[NDArray[np.integer]]:
        return [span.array.reshape(self.outcome.size, -1) for span in self]


@inline
def moves_of(results: Results, index: int) -> Ints:
    """Give the place where a search writes a board's moves."""
    return skip(results.moves, index * (results.moves.size // results.outcome.size))
