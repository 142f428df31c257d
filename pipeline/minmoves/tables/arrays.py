"""A table's boards as one NumPy array."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.errors import InputError
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.options import HOLE


def groups_in(blocks: Iterable[pa.RecordBatch]) -> Iterator[tuple[NDArray[np.intp], Group]]:
    """Yield each group with the numbers of its rows. Every row must be a board."""
    first = 0
    for block in blocks:
        decoded = decode(block)
        for at, problem in sorted(decoded.problems.items())[:1]:
            raise InputError(f"row {first + at} (from 0) is not a board: {problem}")
        yield from ((first + group.positions, group) for group in decoded.groups)
        first += len(block)


def in_three_dimensions(boards: Any) -> NDArray[Any]:
    with suppress(ValueError, TypeError):
        if (array := np.asarray(boards)).ndim == 3:
            return array
    raise InputError("the boards must be an array of the shape (N, rows, cols)")


def groups_of_array(
    boards: NDArray[Any], as_blocks: Callable[[NDArray[Any]], list[pa.RecordBatch]]
) -> Iterable[tuple[NDArray[np.intp], Group]]:
    """Where numbers are just values, the first board says what the game is, and all are alike."""
    (first,) = as_blocks(boards[:1])
    is_plain = boards.dtype.kind in "iu" and not {"symbols", "palette"} & set(first.schema.names)
    for _, model in groups_in([first]) if is_plain else ():
        # As an unsigned number, a negative one is too large.
        if boards.view(f"u{boards.itemsize}").max() < model.puzzle.states:
            rows, starts = np.arange(len(boards)), model.starts.repeat(len(boards))
            return [(rows, Group(model.puzzle, rows, boards.astype(np.uint8, order="C"), starts))]
    return groups_in(as_blocks(boards))


def signed(cells: Cells) -> NDArray[np.int8]:
    values = cells.astype(np.int8)
    values[cells == HOLE] = -1
    return values


def as_array(blocks: Iterable[pa.RecordBatch]) -> NDArray[np.int8]:
    groups = sorted(groups_in(blocks), key=lambda pair: pair[0][0])
    shape = groups[0][1].shape if groups else (0, 0)
    array = np.zeros((sum(len(rows) for rows, _ in groups), *shape), np.int8)
    for rows, group in groups:
        if group.shape != shape:
            both = "is {}x{}, but row 0 is {}x{}".format(*group.shape, *shape)
            raise InputError(f"row {rows[0]} (from 0) {both}; an array holds one shape")
        array[rows] = signed(group.cells)
    return array
