"""The short way with one easy board, with no table around it.

Each function gives None for whatever is not plain or not soon done. The long way then takes it, so
only that one ever words an error.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from minmoves_solvers import MAX_SIDE
from minmoves_solvers.codec.notation import symbol_values
from minmoves_solvers.core import machine
from minmoves_solvers.core.batch import OPTIMAL, UNSOLVABLE, Boards, Labels, Positions, Results
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.native.span import ints
from minmoves_solvers.puzzles.puzzle import Puzzle
from minmoves_solvers.puzzles.registry import find_puzzle, puzzle_called
from minmoves_solvers.puzzles.searches import labeller_of, search_of

_MOST_CELLS, _MOST_NODES = 400, 200_000  # so that the call is too brief to need interrupting
_MOST_MOVES = 1024
_NOT_A_CELL = 255
_spare = threading.local()


class Brief(NamedTuple):
    moves: list[int] | None  # None if unsolvable
    nodes: int
    solve_ns: int


class _Room:
    """What the kernels need for boards of one puzzle and shape. Each thread keeps its last."""

    def __init__(self, puzzle: Puzzle, shape: tuple[int, int]) -> None:
        self.puzzle, self.shape, self.seconds = puzzle, shape, -1.0
        self.positions = Positions(np.zeros((1, *shape), np.uint8), np.zeros(1, np.int16))
        self.boards, self.cells = Boards.of(*self.positions), self.positions.cells.reshape(-1).data
        self.results = Results.allocate(1, puzzle.longest_solution(*shape))
        self.offsets, self.moves = ints(2), ints(_MOST_MOVES, np.int16)
        self.move_count = puzzle.move_count(*shape)

    def limit_to(self, seconds: float) -> None:
        if seconds != self.seconds:
            self.seconds, self.search = seconds, search_of(self.puzzle)
            self.limits = Limits(seconds, _MOST_NODES, machine.memory_share(1))
            self.meter = Meter.start(self.limits)


class OneBoard(NamedTuple):
    puzzle: Puzzle
    shape: tuple[int, int]
    cells: bytes
    start: int

    @classmethod
    def read(cls, board: Any, name: str, start: tuple[int, int] | None) -> "OneBoard | None":
        puzzle = find_puzzle(name)
        if puzzle is None or puzzle.has_wiring or puzzle.holes or (start and not puzzle.has_start):
            return None
        if (rows := _rows_of(board, puzzle)) is None or len(set(map(len, rows))) > 1:
            return None
        shape, cells, (row, col) = (len(rows), len(rows[0])), b"".join(rows), start or (0, 0)
        if not 0 < len(cells) <= _MOST_CELLS or max(shape) > MAX_SIDE or puzzle.misfit(*shape):
            return None
        if max(cells) >= puzzle.states or row >= shape[0] or col >= shape[1]:
            return None
        return cls(puzzle, shape, cells, row * shape[1] + col)

    def solve(self, seconds: float) -> Brief | None:
        room = self._in_room()
        room.limit_to(seconds)
        results = room.results
        results.outcome[0] = results.nodes[0] = results.solve_ns[0] = 0
        room.search.solve(self.puzzle, room.boards, room.meter, results)
        if (outcome := results.outcome[0]) not in (OPTIMAL, UNSOLVABLE):
            return None
        moves = results.moves.array[: results.length[0]].tolist() if outcome == OPTIMAL else None
        return Brief(moves, results.nodes[0], results.solve_ns[0])

    def labels(self, length: int | None, wanted: Sequence[str], seconds: float) -> Labels | None:
        if "solutions" in wanted and not self.puzzle.counts_solutions:
            return None
        if not length:
            return Labels(None, 0) if length is None else Labels([], 1)
        room = self._in_room()
        room.limit_to(seconds)
        (labels,) = labeller_of(self.puzzle)(
            self.puzzle, room.positions, np.array([length]), wanted, room.limits
        )
        return None if any(getattr(labels, name) is None for name in wanted) else labels

    def after(self, moves: Sequence[Any]) -> "OneBoard | None":
        room = self._in_room()
        is_plain = (type(move) is int and 0 <= move < room.move_count for move in moves)
        if len(moves) > _MOST_MOVES or not all(is_plain):
            return None
        room.offsets[1], room.moves.array[: len(moves)] = len(moves), moves
        self.puzzle.play(room.boards, room.offsets, room.moves)
        return OneBoard(self.puzzle, self.shape, room.cells.tobytes(), self.start)

    def is_won(self) -> bool:
        return bool(self.puzzle.is_won(self._in_room().positions.cells)[0])

    def as_rows(self) -> list[list[int]]:
        return list(map(list, self._rows(self.cells)))

    def as_text(self) -> str:
        symbols = self.cells.translate(self.puzzle.alphabets[0].encode().ljust(256))
        return b"/".join(self._rows(symbols)).decode() + "/" * (self.shape[0] == 1)

    def _rows(self, cells: bytes) -> list[bytes]:
        cols = self.shape[1]
        return [cells[first : first + cols] for first in range(0, len(cells), cols)]

    def _in_room(self) -> _Room:
        room: _Room | None = getattr(_spare, "room", None)
        if room is None or room.puzzle is not self.puzzle or room.shape != self.shape:
            room = _spare.room = _Room(self.puzzle, self.shape)
        room.cells[:], room.boards.starts[0] = self.cells, self.start
        return room


def _rows_of(board: Any, puzzle: Puzzle) -> list[bytes] | None:
    if isinstance(board, str) and "/" in board[:-1] and board.isascii():
        table = _translation(puzzle.name)
        return [row.translate(table) for row in board.encode().split(b"/")]
    if isinstance(board, np.ndarray) and board.ndim == 2 and board.size <= _MOST_CELLS:
        board = board.tolist()
    if isinstance(board, list) and board and all(isinstance(row, list) for row in board):
        with suppress(TypeError, ValueError):
            return list(map(bytes, board))
    return None


@lru_cache(maxsize=8)
def _translation(name: str) -> bytes:
    values = symbol_values(puzzle_called(name), "")
    return bytes(values.get(chr(code), _NOT_A_CELL) for code in range(256))
