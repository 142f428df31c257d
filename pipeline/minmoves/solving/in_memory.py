"""Solving boards that the caller already holds, with no record and no output file."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.errors import InputError, RunError, UsageError
from minmoves.execution.choice import open_engine
from minmoves.execution.scheduler import Scheduler
from minmoves.execution.work import Work
from minmoves.formats.batches import in_blocks, with_column, without_rows
from minmoves.formats.column_names import list_names
from minmoves.formats.objects import as_table
from minmoves.settings.job import Job, Reading, Running
from minmoves.solving.assembly import beside_input, in_order
from minmoves.tables.boards import check_reading, checked
from minmoves.tables.flags import with_flags
from minmoves.tables.results import carried_names, labels_for
from minmoves_solvers.codec.columns import distinct_text
from minmoves_solvers.codec.decoding import WIRING_COLUMN
from minmoves_solvers.codec.pieces import RESULT_SCHEMA
from minmoves_solvers.puzzles.registry import find_puzzle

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
    blocks = [
        with_flags(checked(batch, job, "the table", first), job)
        for first, batch in zip(_first_rows(batches), batches, strict=True)
    ]
    if buttons is not None:
        names = {name for block in blocks for name in distinct_text(block["puzzle"])[0]}
        puzzles = list(filter(None, map(find_puzzle, names)))
        if puzzles and not any(puzzle.has_wiring for puzzle in puzzles):
            raise UsageError(f"`buttons` is for the puzzle buttons, and {puzzles[0].name} has none")
    return blocks


def solve_table(data: Any, job: Job, buttons: Sequence[Sequence[int]] | None = None) -> pa.Table:
    blocks = as_blocks(data, job, buttons)
    labels = labels_for(blocks[0].schema.names, job.labels)
    with open_engine(job) as engine:
        results = solve_blocks(Scheduler(engine, job, labels), blocks)
    carried = carried_names(blocks[0].schema.names, labels)
    return pa.Table.from_batches(
        beside_input(block, carried, columns)
        for block, columns in zip(blocks, results, strict=True)
    )


def solve_blocks(scheduler: Scheduler, blocks: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    """Give the result columns for each block."""
    return _results_of(scheduler, list(map(Work.of, blocks, _first_rows(blocks))))


def _results_of(scheduler: Scheduler, works: list[Work]) -> list[pa.RecordBatch]:
    firsts = _first_rows([work.boards for work in works])
    pieces: list[list[pa.RecordBatch]] = [[] for _ in works]
    for arrived in scheduler.solve(works, sum(len(work.rows) for work in works)):
        for piece in arrived:  # a piece never spans two blocks
            pieces[bisect_right(firsts, piece["row"][0].as_py()) - 1].append(piece)
    return [
        in_order(own, first, first + len(work.rows), scheduler.labels)
        for own, first, work in zip(pieces, firsts, works, strict=True)
    ]


def labelled(
    scheduler: Scheduler, boards: pa.RecordBatch, results: pa.RecordBatch
) -> pa.RecordBatch:
    """Add the scheduler's labels to proven results."""
    work = replace(Work.of(boards, 0), known_lengths=results["length"])
    (found,) = _results_of(scheduler, [work])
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
