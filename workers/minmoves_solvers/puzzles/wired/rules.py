"""The rules of any press puzzle, from the list of cells that each press changes."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core import modular
from minmoves_solvers.core.batch import Boards, Cells
from minmoves_solvers.core.wording import counted
from minmoves_solvers.native.jit import entry
from minmoves_solvers.native.span import Ints, skip, view
from minmoves_solvers.puzzles.options import (
    ANY,
    HOLE,
    NamingError,
    Steps,
    check_hole_symbol,
    name_with,
    steps_of,
)
from minmoves_solvers.puzzles.presses import PressPuzzle
from minmoves_solvers.puzzles.puzzle import MoveKind, Puzzle, by_holes, mirrorings
from minmoves_solvers.puzzles.solvable import Numbering, SpannedBoards

MOST_BUTTONS = 4096
Wiring = tuple[NDArray[np.int64], NDArray[np.int64]]  # offsets by press, and the cells


@dataclass(frozen=True)
class Wired(PressPuzzle):
    steps: Steps | None = None  # None for a whole row and column, or for buttons
    wraps: bool = False
    goal_board: tuple[tuple[int, ...], ...] | None = None
    hole_cells: bytes = b""  # a byte a cell, for boards whose holes are known
    plain: Puzzle | None = None  # if it differs from a plain puzzle only in its goal

    search = f"{__package__}.search.solver"

    @property
    def neighbourhood(self) -> Steps | None:
        return self.steps

    def by_layout(self, cells: Cells) -> list[tuple[Puzzle, NDArray[np.intp]]]:
        if not self.holes:
            return super().by_layout(cells)
        return [(replace(self, hole_cells=holes), at) for holes, at in by_holes(cells)]

    def misfit(self, rows: int, cols: int) -> str | None:
        if self.goal_board and np.shape(self.goal_board) != (rows, cols):
            return "the board is {}x{}, but its goal is {}x{}".format(
                rows, cols, *np.shape(self.goal_board)
            )
        return None

    def is_hole(self, rows: int, cols: int) -> NDArray[np.bool_]:
        return np.frombuffer(self.hole_cells or bytes(rows * cols), bool)

    def is_move(self, rows: int, cols: int) -> NDArray[np.bool_]:
        return ~self.is_hole(rows, cols)

    def wiring(self, rows: int, cols: int) -> Wiring:
        return _wiring(self, rows, cols)

    def play(self, boards: Boards, offsets: Ints, moves: Ints) -> None:
        starts, cells = self.wiring(boards.rows, boards.cols)
        _press(boards, offsets, moves, view(starts), view(cells), self.states)

    def won_boards(self, rows: int, cols: int) -> Cells:
        won = (
            np.array([self.goal_board], np.uint8)
            if self.goal_board
            else super().won_boards(rows, cols)
        )
        won[:, self.is_hole(rows, cols).reshape(rows, cols)] = HOLE
        return won

    def invariants(self, rows: int, cols: int) -> Cells:
        return _invariants(self, rows, cols)

    def solvable_boards(self, rows: int, cols: int) -> Numbering:
        effects, won = self.effects(rows, cols), self.won_boards(rows, cols)
        goals = (won - won[:1] + self.states).reshape(len(won), -1) % self.states
        echelon = modular.echelon_of(np.vstack([effects, goals]), self.states, rows * cols)
        return SpannedBoards(won[0], echelon, self.states)

    def symmetries(self, rows: int, cols: int) -> list[NDArray[np.intp]]:
        """List the orders that map presses onto presses, and won boards onto won boards."""

        def as_set(grids: Cells) -> list[bytes]:
            return sorted(map(bytes, grids))

        kept = (self.effects(rows, cols), self.won_boards(rows, cols).reshape(-1, rows * cols))
        return [
            o for o in mirrorings(rows, cols) if all(as_set(g[:, o]) == as_set(g) for g in kept)
        ]


@dataclass(frozen=True)
class Buttons(Wired):
    buttons: tuple[tuple[int, ...], ...] = ()

    options = ("states", "goal")
    move_kind = MoveKind.BUTTON
    has_wiring = True
    longest_row = MOST_BUTTONS

    @property
    def key(self) -> bytes:
        return f"{self.name}{self.buttons}".encode()

    def wired(self, buttons: Sequence[Sequence[int]]) -> Puzzle:
        return replace(self, buttons=tuple(tuple(sorted(set(cells))) for cells in buttons))

    def varied(self, options: dict[str, str]) -> Puzzle:
        return replace(self, **varied_fields(self, options))

    def misfit(self, rows: int, cols: int) -> str | None:
        if not 1 <= len(self.buttons) <= MOST_BUTTONS:
            return (
                f"it needs from 1 to {MOST_BUTTONS:,} buttons, each a list of cells, in `buttons`"
            )
        for button, cells in enumerate(self.buttons):
            if cells and not 0 <= cells[0] <= cells[-1] < rows * cols:
                return f"button {button} names a cell that is not from 0 to {rows * cols - 1}"
        if self.goal_board and np.size(self.goal_board) != rows * cols:
            size = counted(rows * cols, "cell")
            return f"the board has {size}, but its goal has {np.size(self.goal_board)}"
        return None

    def won_boards(self, rows: int, cols: int) -> Cells:
        if self.goal_board:
            return np.array(self.goal_board, np.uint8).reshape(1, rows, cols)
        return super().won_boards(rows, cols)

    def move_count(self, rows: int, cols: int) -> int:
        return len(self.buttons)

    def is_move(self, rows: int, cols: int) -> NDArray[np.bool_]:
        return np.ones(len(self.buttons), bool)

    def wiring(self, rows: int, cols: int) -> Wiring:
        offsets = np.cumsum([0, *map(len, self.buttons)])
        return offsets, np.fromiter(chain.from_iterable(self.buttons), np.int64)


FAMILY = (
    Buttons(
        "buttons",
        rule="Each button toggles the cells that `buttons` lists for it, until all are 0",
        example="110/",
        alphabets=("01",),
        buttons=((0, 1), (1, 2), (2,)),
    ),
)


def variant_of(plain: PressPuzzle, options: dict[str, str], usual_press: str | None) -> Puzzle:
    stencil, own = options.get("press", usual_press), varied_fields(plain, options)
    if own["name"] == plain.name:
        return plain
    return Wired(
        rule=plain.rule,
        example=plain.example,
        steps=steps_of(stencil) if stencil else None,
        wraps="wrap" in options,
        plain=plain if options.keys() == {"goal"} and options["goal"] != ANY else None,
        **own,
    )


def varied_fields(plain: PressPuzzle, options: dict[str, str]) -> dict[str, Any]:
    """Say what the options that all press puzzles share make of its fields."""
    states, options = int(options.get("states", 2)), dict(options)
    alphabets = plain.alphabets if states == 2 else (string.digits[:states],)
    check_hole_symbol(options.get("holes"), "".join(alphabets))
    own: dict[str, Any] = {"alphabets": alphabets, "holes": options.get("holes")}
    own["goals"] = tuple(range(states)) if len(plain.goals) > 1 else (0,)
    if options.get("goal") == ANY:
        own["goals"] = tuple(range(states))
    elif "goal" in options:
        values = {symbol: value for alphabet in alphabets for value, symbol in enumerate(alphabet)}
        values |= {options.get("holes", "/").lower(): 0}
        rows = options["goal"].replace("|", "/").removesuffix("/").split("/")
        if (
            not values.keys() >= set("".join(rows))
            or len({len(row) for row in rows}) > 1
            or not rows[0]
        ):
            known = f"one of {alphabets[-1]}, or a board of them such as goal=01/10, or any"
            raise NamingError(f"goal must be {known}, not {options['goal'][:20]!r}")
        grid = tuple(tuple(values[symbol] for symbol in row) for row in rows)
        options["goal"] = "/".join("".join(map(str, row)) for row in grid)
        own |= {"goals": grid[0]} if np.size(grid) == 1 else {"goal_board": grid}
        if options["goal"] == "0":
            del options["goal"]
    return own | {"name": name_with(plain.name, options)}


@lru_cache(maxsize=4)
def _wiring(puzzle: Wired, rows: int, cols: int) -> Wiring:
    row, col = np.divmod(np.arange(rows * cols), cols)
    changes = np.zeros((rows * cols, rows * cols), bool)
    if puzzle.steps is None:
        changes = (row[:, None] == row) | (col[:, None] == col)
    for down, right in puzzle.steps or ():
        r, c = row + down, col + right
        is_on = puzzle.wraps | ((r >= 0) & (r < rows) & (c >= 0) & (c < cols))
        changes[np.flatnonzero(is_on), (r % rows * cols + c % cols)[is_on]] = True
    holes = puzzle.is_hole(rows, cols)
    changes[holes] = changes[:, holes] = False
    return np.concatenate([[0], np.cumsum(changes.sum(axis=1))]), changes.nonzero()[1]


@lru_cache(maxsize=4)
def _invariants(puzzle: Wired, rows: int, cols: int) -> Cells:
    """The weights that are blind to every press, and to the difference between two won boards."""
    won, states = puzzle.won_boards(rows, cols).reshape(-1, rows * cols), puzzle.states
    changes = np.vstack([puzzle.effects(rows, cols), (won - won[:1] + states) % states])
    echelon = modular.echelon_of(modular.beside_identity(changes.T), states, sum(changes.shape))
    weights = echelon.rows[echelon.pivots >= len(changes), len(changes) :] * ~puzzle.is_hole(
        rows, cols
    )
    return np.asarray(weights[weights.any(axis=1)].reshape(-1, rows, cols))


@entry
def _press(
    boards: Boards, offsets: Ints, moves: Ints, starts: Ints, cells: Ints, states: int
) -> None:
    for index in range(boards.total):
        board = skip(boards.cells, index * boards.rows * boards.cols)
        for move in range(offsets[index], offsets[index + 1]):
            for place in range(starts[moves[move]], starts[moves[move] + 1]):
                value = board[cells[place]] + 1
                board[cells[place]] = 0 if value == states else value
