"""The short way to one easy board's answer, with no table around it."""

import threading
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from minmoves_solvers import MAX_SIDE
from minmoves_solvers.codec.notation import symbol_values
from minmoves_solvers.core import machine
from minmoves_solvers.core.batch import OPTIMAL, UNSOLVABLE, Boards, Results
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.puzzles.puzzle import Puzzle
from minmoves_solvers.puzzles.registry import PUZZLES
from minmoves_solvers.puzzles.searches import search_of

_MOST_CELLS, _MOST_NODES = 400, 200_000  # so that the call is too brief to need interrupting
_NOT_A_CELL = 255
_spare = threading.local()


class Brief(NamedTuple):
    moves: list[int] | None  # None if unsolvable
    nodes: int
    solve_ns: int


def solve_briefly(
    board: Any, name: str, start: tuple[int, int] | None, seconds: float
) -> Brief | None:
    """Solve a board if it is plainly written and soon proven, or else give None."""
    puzzle = PUZZLES.get(name)
    if puzzle is None or puzzle.has_wiring or (rows := _rows_of(board, puzzle)) is None:
        return None
    if start is not None and not puzzle.has_start:
        return None
    start = start or (0, 0)
    shape, cells = (len(rows), len(rows[0])), b"".join(rows)
    is_even = (
        len(set(map(len, rows))) == 1 and 0 < len(cells) <= _MOST_CELLS and max(shape) <= MAX_SIDE
    )
    if not is_even or max(cells) >= puzzle.states or start[0] >= shape[0] or start[1] >= shape[1]:
        return None
    key = (name, shape, seconds)
    if getattr(_spare, "key", None) != key:
        boards = Boards.of(np.zeros((1, *shape), np.uint8), np.zeros(1, np.int16))
        meter = Meter.start(Limits(seconds, _MOST_NODES, machine.memory_share(1)))
        _spare.room = (
            search_of(puzzle),
            boards,
            meter,
            Results.allocate(1, puzzle.longest_solution(*shape)),
        )
        _spare.key = key
    search, boards, meter, results = _spare.room
    boards.cells.array[:], boards.starts[0] = (
        np.frombuffer(cells, np.uint8),
        start[0] * shape[1] + start[1],
    )
    results.outcome[0] = results.nodes[0] = results.solve_ns[0] = 0
    search.solve(puzzle, boards, meter, results)
    if (outcome := results.outcome[0]) not in (OPTIMAL, UNSOLVABLE):
        return None
    moves = results.moves.array[: results.length[0]].tolist() if outcome == OPTIMAL else None
    return Brief(moves, results.nodes[0], results.solve_ns[0])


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
    values = symbol_values(PUZZLES[name], "")
    return bytes(values.get(chr(code), _NOT_A_CELL) for code in range(256))
