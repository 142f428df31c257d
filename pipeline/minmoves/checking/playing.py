"""Making a user's moves: many on one board, or one on each of many."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.checking.replay import is_illegal
from minmoves.checking.triples import colour_names, move_of
from minmoves.errors import InputError
from minmoves.tables.arrays import signed
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.codec.palettes import palette_of
from minmoves_solvers.codec.spelling import spelled
from minmoves_solvers.core.wording import counted
from minmoves_solvers.puzzles.puzzle import MoveKind


def board_after(
    boards: pa.RecordBatch, moves: Sequence[Any], *, as_text: bool
) -> str | list[list[int]]:
    """Give it as text in the board's own symbols, or as rows of values with -1 for a hole."""
    decoded = decode(boards)
    if decoded.problems:
        raise InputError(decoded.problems[0])
    (group,) = decoded.groups
    symbols = boards["symbols"][0].as_py() if "symbols" in boards.schema.names else ""
    is_move, numbers = group.puzzle.is_move(*group.shape), []
    names = colour_names(group.puzzle, symbols or "", palette_of(boards))
    for place, given in enumerate(moves, 1):
        is_triple = isinstance(given, tuple | list | np.ndarray) and len(given) == 3
        is_triple &= group.puzzle.move_kind is MoveKind.AREA
        move = move_of(given, group.puzzle, group.shape, names) if is_triple else given
        if not (
            isinstance(move, Integral) and 0 <= int(move) < len(is_move) and is_move[int(move)]
        ):
            raise InputError(f"move {place}, {given!r:.40}, is not allowed on this board")
        numbers.append(move)
    cells = group.puzzle.after(
        group.cells, group.starts, np.array([0, len(moves)]), np.array(numbers, np.int64)
    )
    group = replace(group, cells=cells)
    if as_text and symbols and (value := group.highest_value()) >= len(symbols.strip()):
        raise InputError(f"the moves leave the colour {value}, which {symbols!r} has no symbol for")
    if as_text:
        return str(spelled(group, boards)[0].as_py())
    rows: list[list[int]] = signed(cells[0]).tolist()
    return rows


def boards_after(
    groups: Iterable[tuple[NDArray[np.intp], Group]], shape: tuple[int, ...], moves: Any
) -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
    """Give the new boards, and which are won. Each group comes with the numbers of its rows."""
    count, given, moves = shape[0], moves, np.zeros((0, 0))
    with suppress(ValueError, OverflowError):
        moves = np.asarray(given, None if count else np.int64)
    if moves.shape not in ((count,), (count, 3)) or moves.dtype.kind not in "iu":
        raise InputError(f"the moves must be {counted(count, 'whole number')}, one for each board")
    played, is_won = np.empty(shape, np.int8), np.empty(count, bool)
    for rows, group in groups:
        own, puzzle = moves[rows].astype(np.int64), group.puzzle
        if own.ndim == 2:
            fits = ((own >= 0) & (own < (*group.shape, puzzle.states))).all(axis=1)
            numbers = (own[:, 0] * group.shape[1] + own[:, 1]) * puzzle.states + own[:, 2]
            own = np.where(fits & (puzzle.move_kind is MoveKind.AREA), numbers, -1)
        for row in rows[is_illegal(group, own)][:1]:
            raise InputError(
                f"the move {moves[row].tolist()} is not allowed on board {row} (from 0)"
            )
        cells = puzzle.after(group.cells, group.starts, np.arange(len(own) + 1), own)
        if len(rows) == count and not puzzle.holes:
            return cells.view(np.int8), puzzle.is_won(cells)
        played[rows], is_won[rows] = signed(cells), puzzle.is_won(cells)
    return played, is_won
