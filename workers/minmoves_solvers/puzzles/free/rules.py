"""The rules of `flood:free`, played cell by cell. A move is `cell * 36 + colour`."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import Boards, Cells, Positions
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.machine import usable_memory
from minmoves_solvers.native.jit import entry
from minmoves_solvers.native.span import Ints, ints, skip, view
from minmoves_solvers.proofs import free as proofs
from minmoves_solvers.puzzles.flood.rules import Flood, recolour
from minmoves_solvers.puzzles.options import HOLE
from minmoves_solvers.puzzles.puzzle import MoveKind, Puzzle, by_holes

COLOURS = 36
MOST_CELLS = 900  # With more, a move would not fit the 16 bits of the column `moves`.
_MARK = 100  # This is a colour that no board has.


@dataclass(frozen=True)
class FreeFlood(Flood):
    hole_cells: bytes = b""  # This has a byte a cell, for boards whose holes are known.

    search = f"{__package__}.search.solver"
    labeller = f"{__package__}.search.labels"
    prover = None
    move_kind = MoveKind.AREA
    has_start = False
    counts_solutions = False

    def misfit(self, rows: int, cols: int) -> str | None:
        if rows * cols > MOST_CELLS:
            return f"flood:free takes at most {MOST_CELLS} cells, not {rows * cols:,}"
        return super().misfit(rows, cols)

    def by_layout(self, cells: Cells) -> list[tuple[Puzzle, NDArray[np.intp]]]:
        if not self.holes:
            return super().by_layout(cells)
        return [(replace(self, hole_cells=holes), at) for holes, at in by_holes(cells)]

    def move_count(self, rows: int, cols: int) -> int:
        return rows * cols * COLOURS

    def is_move(self, rows: int, cols: int) -> NDArray[np.bool_]:
        return ~np.frombuffer(self.hole_cells or bytes(rows * cols), bool).repeat(COLOURS)

    def most_needed(self, rows: int, cols: int, values: int) -> int:
        return rows * cols - (self.goal is None)

    def is_cut_off(self, positions: Positions) -> Cells | None:
        return None

    def rules_in_order(self, rows: int, cols: int, order: NDArray[np.intp]) -> Hashable:
        return "free", super().rules_in_order(rows, cols, order)

    def play(self, boards: Boards, offsets: Ints, moves: Ints) -> None:
        neighbours = view(self.neighbours(boards.rows, boards.cols))
        _play(boards, offsets, moves, neighbours, ints(boards.rows * boards.cols, np.int32))

    def first_cells(self, cells: Cells) -> NDArray[np.int16]:
        """Give for each cell of each board the lowest cell of its area, or -1 for a hole."""
        count, rows, cols = cells.shape
        firsts = np.full((count, rows * cols), -1, np.int16)
        boards = Boards.of(cells.copy(), np.zeros(count, np.int16))
        stack = ints(rows * cols, np.int32)
        _find_first_cells(boards, view(self.neighbours(rows, cols)), stack, view(firsts))
        return firsts

    def as_we_write(self, cells: Cells, moves: NDArray[np.int64]) -> NDArray[np.int64]:
        cell, colour = np.divmod(moves, COLOURS)
        first = self.first_cells(cells)[np.arange(len(cells)), cell]
        return np.asarray(first.astype(np.int64) * COLOURS + colour)

    def faults_in_proofs(
        self,
        positions: Positions,
        lengths: NDArray[np.integer],
        certificates: Sequence[bytes],
        limits: Limits,
    ) -> list[str | None]:
        neighbours = self.neighbours(*positions.cells.shape[1:]).tolist()
        bounds = (limits.seconds, limits.nodes, limits.memory_bytes or usable_memory())
        boards = (
            {cell: colour for cell, colour in enumerate(board.ravel().tolist()) if colour != HOLE}
            for board in positions.cells
        )
        return [
            proofs.fault_in(board, neighbours, self.goal, length, proofs.Allowance(*bounds))
            for board, length in zip(boards, lengths.tolist(), strict=True)
        ]


@entry
def _play(boards: Boards, offsets: Ints, moves: Ints, neighbours: Ints, stack: Ints) -> None:
    for index in range(boards.total):
        board = skip(boards.cells, index * stack.size)
        for move in range(offsets[index], offsets[index + 1]):
            cell = moves[move] // COLOURS
            if board[cell] != HOLE:
                recolour(board, neighbours, cell, moves[move] % COLOURS, stack)


@entry
def _find_first_cells(boards: Boards, neighbours: Ints, stack: Ints, firsts: Ints) -> None:
    for index in range(boards.total):
        board, own = skip(boards.cells, index * stack.size), skip(firsts, index * stack.size)
        for first in range(stack.size):
            if board[first] != HOLE:
                recolour(board, neighbours, first, _MARK, stack)
                for cell in range(first, stack.size):
                    if board[cell] == _MARK:
                        board[cell], own[cell] = HOLE, first
