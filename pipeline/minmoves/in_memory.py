"""Solving a table that the caller already holds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.board_table import carried_names, check_reading, checked, for_workers, with_flags
from minmoves.engines import open_engine
from minmoves.errors import InputError
from minmoves.formats.tables import in_blocks, list_names, without_rows
from minmoves.job import Job
from minmoves.run import in_order, joined
from minmoves.scheduler import Scheduler
from minmoves.work import Work


def solve_table(data: Any, job: Job) -> pa.Table:
    check_reading(job.reading)
    table = _as_table(data, job.reading.board_column)
    if len(set(table.column_names)) < table.num_columns:
        raise InputError(f"the table: columns share a name: {list_names(table.column_names)}")
    batches = list(in_blocks(table.to_batches())) or [without_rows(table.schema)]
    firsts = np.cumsum([0, *map(len, batches)]).tolist()
    blocks = {
        first: with_flags(checked(batch, job.reading, "the table", first), job.reading)
        for first, batch in zip(firsts, batches, strict=False)
    }
    pieces: dict[int, list[pa.RecordBatch]] = {first: [] for first in blocks}
    with open_engine(job.running) as engine:
        work = (
            Work(for_workers(block), np.arange(first, first + len(block)))
            for first, block in blocks.items()
        )
        for arrived in Scheduler(engine, job.running).solve(work, len(table)):
            for piece in arrived:  # a piece never spans two blocks
                pieces[
                    firsts[np.searchsorted(firsts, piece["row"][0].as_py(), "right") - 1]
                ].append(piece)
    carried = carried_names(blocks[0].schema.names)
    return pa.Table.from_batches(
        joined(block, carried, in_order(pieces[first], first, first + len(block)))
        for first, block in blocks.items()
    )


def _as_table(data: Any, board_column: str) -> pa.Table:
    try:
        if isinstance(data, np.ndarray | list | tuple):
            return pa.table({board_column: _as_column(data)})
        if isinstance(data, Mapping):
            return pa.table({name: _as_column(values) for name, values in data.items()})
        if (
            hasattr(data, "assign")
            and board_column in data.columns
            and data[board_column].dtype == object
        ):
            # pandas can hold NumPy boards, but Arrow converts only flat arrays.
            data = data.assign(**{board_column: data[board_column].map(_as_lists)})
        return pa.table(data)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"a {type(data).__name__} like this cannot be taken as boards: {error}"
        ) from error


def _as_column(values: Any) -> Any:
    if isinstance(values, np.ndarray) and values.ndim > 1 and values.dtype != object:
        column = pa.array(values.reshape(-1))
        for width in reversed(values.shape[1:]):
            column = pa.FixedSizeListArray.from_arrays(column, max(width, 1))
        if len(column) != len(values):
            raise ValueError("its boards have no cells")
        return column
    return (
        pa.array([_as_lists(value) for value in values])
        if isinstance(values, np.ndarray | list | tuple)
        else values
    )


def _as_lists(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value
