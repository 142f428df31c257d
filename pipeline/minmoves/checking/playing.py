"""Making a user's moves on one board."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.checking.triples import colour_names, move_of
from minmoves.errors import InputError
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.palettes import palette_of
from minmoves_solvers.codec.spelling import spelled
from minmoves_solvers.puzzles.options import HOLE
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
    rows: list[list[int]] = np.where(cells[0] == HOLE, -1, cells[0].astype(int)).tolist()
    return rows
