"""Making a user's moves on one board."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np
import pyarrow as pa

from minmoves.errors import InputError
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.puzzles.options import HOLE


def board_after(boards: pa.RecordBatch, moves: Sequence[int]) -> tuple[list[list[int]], str]:
    """As rows of values, with -1 for a hole; and as text in the board's own symbols."""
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
    text = replace(group, cells=cells).texts()[0].as_py()
    symbols = boards["symbols"][0].as_py() if "symbols" in boards.schema.names else ""
    spelling = dict(zip(map(ord, group.puzzle.alphabets[0]), symbols, strict=False))
    return np.where(cells[0] == HOLE, -1, cells[0].astype(int)).tolist(), text.translate(spelling)
