"""Making a user's moves on one board."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np
import pyarrow as pa

from minmoves.errors import InputError
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.spelling import spelled
from minmoves_solvers.puzzles.options import HOLE


def board_after(
    boards: pa.RecordBatch, moves: Sequence[int], *, as_text: bool
) -> str | list[list[int]]:
    """Give it as text in the board's own symbols, or as rows of values with -1 for a hole."""
    decoded = decode(boards)
    if decoded.problems:
        raise InputError(decoded.problems[0])
    (group,) = decoded.groups
    is_move = group.puzzle.is_move(*group.shape)
    for number, move in enumerate(moves, 1):
        if not (isinstance(move, Integral) and 0 <= move < len(is_move) and is_move[move]):
            raise InputError(f"move {number}, {move!r:.40}, is not allowed on this board")
    cells = group.puzzle.after(
        group.cells, group.starts, np.array([0, len(moves)]), np.array(moves, np.int64)
    )
    symbols = boards["symbols"][0].as_py() if "symbols" in boards.schema.names else ""
    group = replace(group, cells=cells)
    if as_text and symbols and (value := group.highest_value()) >= len(symbols.strip()):
        raise InputError(f"the moves leave the colour {value}, which {symbols!r} has no symbol for")
    if as_text:
        return str(spelled(group, boards)[0].as_py())
    rows: list[list[int]] = np.where(cells[0] == HOLE, -1, cells[0].astype(int)).tolist()
    return rows
