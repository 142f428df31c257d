"""Solving boards that the caller already holds, with no record and no output file."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.errors import InputError, RunError
from minmoves.execution.choice import open_engine
from minmoves.execution.scheduler import Scheduler
from minmoves.execution.work import Work
from minmoves.formats.batches import in_blocks, with_column, without_rows
from minmoves.formats.column_names import list_names
from minmoves.formats.objects import as_table
from minmoves.settings.job import Job, Reading, Running
from minmoves.solving.assembly import in_order, joined
from minmoves.tables.boards import check_reading, checked
from minmoves.tables.flags import with_flags
from minmoves.tables.results import carried_names
from minmoves_solvers.codec.decoding import KNOWN_LENGTH, WIRING_COLUMN
from minmoves_solvers.codec.pieces import RESULT_SCHEMA

_UNLIMITED_INLINE = Running(engine="inline", time_limit=0)


def as_blocks(
    data: Any, job: Reading, buttons: Sequence[Sequence[int]] | None = None
) -> list[pa.RecordBatch]:
    check_reading(job)
    table = as_table(data, job.board_column)
    if buttons is not None:
        wiring = as_table([buttons], WIRING_COLUMN)[WIRING_COLUMN]
        table = table.append_column(WIRING_COLUMN, wiring.take(np.zeros(len(table), np.intp)))
    if len(set(table.column_names)) < table.num_columns:
        raise InputError(f"the table: columns share a name: {list_names(table.column_names)}")
    batches = list(in_blocks(table.to_batches())) or [without_rows(table.schema)]
    return [
        with_flags(checked(batch, job, "the table", first), job)
        for first, batch in zip(_first_rows(batches), batches, strict=True)
    ]


def solve_table(data: Any, job: Job, buttons: Sequence[Sequence[int]] | None = None) -> pa.Table:
    blocks = as_blocks(data, job, buttons)
    with open_engine(job) as engine:
        results = solve_blocks(Scheduler(engine, job), blocks)
    carried = carried_names(blocks[0].schema.names, job.labels)
    return pa.Table.from_batches(
        joined(block, carried, columns) for block, columns in zip(blocks, results, strict=True)
    )


def solve_blocks(scheduler: Scheduler, blocks: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    """The result columns for each block."""
    firsts = _first_rows(blocks)
    pieces: list[list[pa.RecordBatch]] = [[] for _ in blocks]
    for arrived in scheduler.solve(map(Work.of, blocks, firsts), sum(map(len, blocks))):
        for piece in arrived:  # a piece never spans two blocks
            pieces[bisect_right(firsts, piece["row"][0].as_py()) - 1].append(piece)
    return [
        in_order(own, first, first + len(block), getattr(scheduler.running, "labels", ()))
        for own, first, block in zip(pieces, firsts, blocks, strict=True)
    ]


def labelled(
    scheduler: Scheduler, boards: pa.RecordBatch, results: pa.RecordBatch
) -> pa.RecordBatch:
    """Proven results, with the labels that the scheduler's settings ask for."""
    (found,) = solve_blocks(scheduler, [boards.append_column(KNOWN_LENGTH, results["length"])])
    for name in ("message", *found.schema.names[len(RESULT_SCHEMA) :]):
        results = with_column(results, name, found[name])
    return results


def proven_results(boards: pa.RecordBatch) -> pa.RecordBatch:
    """The result columns, every row `optimal` or `unsolvable`, however long that takes."""
    with open_engine(_UNLIMITED_INLINE) as engine:
        (results,) = solve_blocks(Scheduler(engine, _UNLIMITED_INLINE), [boards])
    if results["message"].null_count < len(results):
        raise RunError(f"a board could not be proven: {results['message'].drop_null()[0]}")
    return results


def _first_rows(blocks: list[pa.RecordBatch]) -> list[int]:
    return list(accumulate(map(len, blocks[:-1]), initial=0))
