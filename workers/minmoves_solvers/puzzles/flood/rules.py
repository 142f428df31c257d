"""The rules of Flood-It, played cell by cell. The searches take only the table of neighbours."""

import string
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import Boards, Cells, Positions
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.machine import usable_memory
from minmoves_solvers.native.jit import entry, kernel
from minmoves_solvers.native.span import Ints, ints, skip, view
from minmoves_solvers.proofs import flood as proofs
from minmoves_solvers.puzzles.options import (
    ANY,
    HOLE,
    TRIANGLE,
    NamingError,
    Steps,
    check_hole_symbol,
    name_with,
    steps_of,
)
from minmoves_solvers.puzzles.puzzle import MoveKind, Puzzle, mirrorings

_MARK = 100  # a colour that no board has


@dataclass(frozen=True)
class Flood(Puzzle):
    near: str = "plus"
    wraps: bool = False
    goal: int | None = None

    labeller = f"{__package__}.search.labels"
    prover: ClassVar[str | None] = f"{__package__}.search.certificate"
    options = ("free", "near", "wrap", "goal", "holes")
    search = f"{__package__}.search.solver"
    move_kind = MoveKind.COLOUR
    has_start = True
    usual_colours = 6

    @property
    def named_colour(self) -> int | None:
        return self.goal

    @property
    def values_that_matter(self) -> tuple[int, ...]:
        return () if self.goal is None else (self.goal,)

    def rules_in_order(self, rows: int, cols: int, order: NDArray[np.intp]) -> Hashable:
        touching = np.argsort(order)[self.neighbours(rows, cols)[order]].tolist()
        return self.goal, tuple(frozenset(own) - {cell} for cell, own in enumerate(touching))

    @property
    def is_plain(self) -> bool:
        return ":" not in self.name

    @property
    def neighbourhood(self) -> Steps | None:
        return None if self.near == TRIANGLE else _steps(self.near)

    def varied(self, options: dict[str, str]) -> Puzzle:
        options = {name: value for name, value in options.items() if (name, value) != ("goal", ANY)}
        goal, symbols = options.get("goal"), self.alphabets[0]
        if goal is not None and (len(goal) != 1 or goal not in symbols):
            raise NamingError(
                f"goal must be one colour, 0 to 9 or a to z, such as goal=1, not {goal[:20]!r}"
            )
        check_hole_symbol(options.get("holes"), symbols)
        varied = replace(
            self,
            name=name_with(self.name, options),
            holes=options.get("holes"),
            near=options.get("near", "plus"),
            wraps="wrap" in options,
            goal=None if goal is None else symbols.index(goal),
        )
        if "free" not in options:
            return varied
        from minmoves_solvers.puzzles.free.rules import FreeFlood  # It builds on this module.

        return FreeFlood(**vars(varied))

    def misfit(self, rows: int, cols: int) -> str | None:
        if self.near == TRIANGLE and self.wraps and (rows % 2 or cols % 2):
            return f"triangles wrap only if both sides are even, and the board is {rows}x{cols}"
        return None

    def neighbours(self, rows: int, cols: int) -> NDArray[np.int32]:
        """Give each cell's neighbour on each side. Beyond an edge, it is the cell itself."""
        return _neighbours(self.near, self.wraps, rows, cols)

    def most_needed(self, rows: int, cols: int, values: int) -> int:
        if self.is_plain and values <= 2:  # the colours alternate, so each move gains a ring
            return (rows + cols - 2) * (values - 1)
        return rows * cols - (self.goal is None)

    def is_cut_off(self, positions: Positions) -> Cells | None:
        alike, count = (
            np.where(positions.cells == HOLE, HOLE, 0).astype(np.uint8),
            len(positions.cells),
        )
        return np.asarray(
            self.after(alike, positions.starts, np.arange(count + 1), np.full(count, _MARK)) == 0,
            np.uint8,
        )

    def faults_in_proofs(
        self,
        positions: Positions,
        lengths: NDArray[np.integer],
        certificates: Sequence[bytes],
        limits: Limits,
    ) -> list[str | None]:
        table, faults = self.neighbours(*positions.cells.shape[1:]), []
        itself = np.arange(len(table), dtype=np.int32)[:, None]
        for board, start, length, certificate in zip(
            *positions, lengths.tolist(), certificates, strict=True
        ):
            cells = board.ravel()
            around = (
                np.where((cells[table] == HOLE) | (cells[:, None] == HOLE), itself, table)
                if self.holes
                else table
            )
            bounds = (limits.seconds, limits.memory_bytes or usable_memory())
            faults.append(
                proofs.fault_in(certificate, cells, around, int(start), self.goal, length, *bounds)
            )
        return faults

    def move_count(self, rows: int, cols: int) -> int:
        return self.states

    def longest_solution(self, rows: int, cols: int) -> int:
        return rows * cols

    def play(self, boards: Boards, offsets: Ints, moves: Ints) -> None:
        neighbours = view(self.neighbours(boards.rows, boards.cols))
        _play(boards, offsets, moves, neighbours, ints(boards.rows * boards.cols, np.int32))

    def is_won(self, cells: Cells) -> NDArray[np.bool_]:
        if not self.holes:
            goals = cells[:, :1, :1] if self.goal is None else self.goal
            return np.asarray((cells == goals).all(axis=(1, 2)))
        goal = (
            cells.min(axis=(1, 2), keepdims=True, initial=HOLE) if self.goal is None else self.goal
        )
        return np.asarray(((cells == goal) | (cells == HOLE)).all(axis=(1, 2)))

    def symmetries(self, rows: int, cols: int) -> list[NDArray[np.intp]]:
        table = self.neighbours(rows, cols)

        def keeps_neighbours(order: NDArray[np.intp]) -> bool:
            return bool(np.array_equal(np.sort(order[table]), np.sort(table[order])))

        orders = (order for order in mirrorings(rows, cols) if order[0] == 0 or not self.has_start)
        return list(filter(keeps_neighbours, orders))


FAMILY = (
    Flood(
        "flood",
        rule="Flood-It: recolour the start cell's area until the board is one colour",
        example="012/112/221",
        alphabets=(string.digits + string.ascii_lowercase,),
    ),
)


def _steps(near: str) -> Steps:
    return tuple(step for step in steps_of(near) if step != (0, 0))


@lru_cache(maxsize=64)
def _neighbours(near: str, wraps: bool, rows: int, cols: int) -> NDArray[np.int32]:
    row, col = np.divmod(np.arange(rows * cols), cols)
    # A triangle whose row and column add up to an even number points up, and its base is below.
    of_triangles = ((0, -1), (0, 1), (1 - (row + col) % 2 * 2, 0))
    sides = []
    for down, right in of_triangles if near == TRIANGLE else _steps(near):
        to_row, to_col = row + down, col + right
        is_on = wraps | ((to_row >= 0) & (to_row < rows) & (to_col >= 0) & (to_col < cols))
        sides.append(np.where(is_on, to_row % rows * cols + to_col % cols, row * cols + col))
    return np.stack(sides, axis=1).astype(np.int32)


@entry
def _play(boards: Boards, offsets: Ints, moves: Ints, neighbours: Ints, stack: Ints) -> None:
    for index in range(boards.total):
        board = skip(boards.cells, index * stack.size)
        for move in range(offsets[index], offsets[index + 1]):
            recolour(board, neighbours, boards.starts[index], moves[move], stack)


@kernel
def recolour(board: Ints, neighbours: Ints, start: int, colour: int, stack: Ints) -> None:
    old, sides = board[start], neighbours.size // stack.size
    board[start], stack[0] = colour, start
    waiting = 1 if colour != old else 0
    while waiting:
        waiting -= 1
        around = skip(neighbours, stack[waiting] * sides)
        for side in range(sides):
            if board[around[side]] == old:
                board[around[side]], stack[waiting] = colour, around[side]
                waiting += 1
