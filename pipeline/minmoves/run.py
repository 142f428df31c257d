"""The one loop: read, shard, dispatch, record, assemble."""

import io
import logging
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict
from itertools import starmap
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.board_table import carried_names, for_workers, read_boards
from minmoves.engines import open_engine
from minmoves.errors import InputError, RunError, UsageError
from minmoves.formats import parquet
from minmoves.formats.catalog import table_writer
from minmoves.formats.sources import content_digest, open_sources
from minmoves.formats.tables import without_rows
from minmoves.job import Job, Running
from minmoves.journal import Journal, open_journal
from minmoves.output import claim_output
from minmoves.reuse import OldAnswers, load_old_answers
from minmoves.scheduler import Scheduler, Usage
from minmoves.spool import Spool, spooled
from minmoves.summary import Summary
from minmoves.tally import Tally
from minmoves.work import Work
from minmoves_solvers import __version__
from minmoves_solvers.results import PIECE_SCHEMA, RESULT_SCHEMA

log = logging.getLogger(__name__)

Progress = Callable[[str, int, int], None]  # the stage, the rows done, and the rows in all


def run_job(job: Job, progress: Progress = lambda *_: None) -> Summary:
    if not job.input or job.output is None:
        raise UsageError("name an input and an output (-o), here or in a job file")
    started_at, write = time.perf_counter(), table_writer(job.output)
    inputs = (*job.input, *filter(None, [job.reuse]))
    with ExitStack() as stack:
        output = stack.enter_context(claim_output(job.output, inputs, overwrite=job.overwrite))
        with open_sources(job.input) as sources:
            digest = content_digest(sources)
            boards = read_boards(sources, job.reading)
            spool = stack.enter_context(spooled(boards, job.reading, output.folder))
            if content_digest(sources) != digest:
                raise InputError(f"{job.input[0]}: the input changed while it was being read")
        carried = carried_names(spool.schema.names)
        schema = joined(without_rows(spool.schema), carried, in_order([], 0, 0)).schema
        try:
            write([], schema, io.BytesIO())
        except pa.ArrowException as error:
            raise InputError(f"{job.output} cannot hold the input's columns: {error}") from None
        settings = _settings_that_affect_answers(job)
        tie = {"input": digest} | settings
        journal = stack.enter_context(open_journal(output.folder, tie, restart=job.restart))
        tally = Tally()
        journal.recover(tally.add)
        if resumed := tally.rows:
            log.info("Resuming: kept %s of %s rows.", f"{resumed:,}", f"{spool.rows:,}")
        if job.reuse:
            with load_old_answers(job.reuse, output.folder) as old:
                _take_over(old, spool, journal, tally)
        reused = tally.rows - resumed
        engine, usage = _solve_the_rest(job.running, spool, journal, tally, progress)
        schema = parquet.with_metadata(
            schema,
            version=__version__,
            settings=settings | {"engine": engine, "workers": usage.most_workers},
            counts=tally.counts,
            wall_seconds=time.perf_counter() - started_at,
            solver_seconds=tally.times.total_ns / 1e9,
        )
        with (
            output.writing() as file,
            closing(_assembled(spool, carried, journal, progress)) as blocks,
        ):
            write(blocks, schema, file)
    return Summary(
        rows=tally.rows,
        counts=tally.counts,
        resumed=resumed,
        reused=reused,
        wall_seconds=time.perf_counter() - started_at,
        solver_seconds=tally.times.total_ns / 1e9,
        median_ns=tally.times.percentile(0.5),
        p99_ns=tally.times.percentile(0.99),
        slowest_ns=tally.times.slowest_ns,
        engine=engine,
        workers=usage.most_workers,
        busy_share=min(1.0, usage.busy_seconds / (usage.offered_seconds or 1)),
    )


def solve_in_memory(scheduler: Scheduler, boards: pa.RecordBatch) -> pa.RecordBatch:
    """The result columns for one block."""
    work = Work(for_workers(boards), np.arange(len(boards)))
    pieces = [piece for arrived in scheduler.solve([work], len(boards)) for piece in arrived]
    return in_order(pieces, 0, len(boards))


def in_order(pieces: Iterable[pa.RecordBatch], first: int, stop: int) -> pa.RecordBatch:
    """The result columns for a range of rows. Each row is placed by its number, or none is."""
    parts = list(pieces) or [without_rows(PIECE_SCHEMA)]
    results = parts[0] if len(parts) == 1 else pa.concat_batches(parts)
    rows = results["row"].to_numpy() - first
    if not np.array_equal(rows, np.arange(stop - first)):
        places = np.full(stop - first, -1)
        wanted = np.flatnonzero((rows >= 0) & (rows < stop - first))
        places[rows[wanted]] = wanted
        if (places < 0).any():
            raise RunError(
                f"row {first + np.argmax(places < 0)} has no result; run the same command again"
            )
        results = results.take(places)
    return results.drop_columns("row").cast(RESULT_SCHEMA)


def joined(
    boards: pa.RecordBatch, carried: dict[str, str], results: pa.RecordBatch
) -> pa.RecordBatch:
    columns = [boards[name] for name in carried] + results.columns
    return pa.record_batch(columns, names=[*carried.values(), *results.schema.names])


def _settings_that_affect_answers(job: Job) -> dict[str, Any]:
    limits = ("time_limit", "node_limit", "memory_limit")
    return asdict(job.reading) | {name: getattr(job.running, name) for name in limits}


def _unfinished(spool: Spool, journal: Journal) -> Iterator[Work]:
    for first, block in spool.blocks():
        work = Work(for_workers(block), np.arange(first, first + len(block)))
        yield work.only(journal.missing_rows(first, first + len(block)))


def _take_over(old: OldAnswers, spool: Spool, journal: Journal, tally: Tally) -> None:
    for work in _unfinished(spool, journal):
        if len(piece := old.answers_for(work)):
            journal.add(piece)
            tally.add(piece)


def _solve_the_rest(
    running: Running, spool: Spool, journal: Journal, tally: Tally, progress: Progress
) -> tuple[str, Usage]:
    if tally.rows >= spool.rows:
        return "inline", Usage()
    with open_engine(running) as engine:
        scheduler = Scheduler(engine, running)
        progress("Solving", tally.rows, spool.rows)
        for pieces in scheduler.solve(_unfinished(spool, journal), spool.rows - tally.rows):
            for piece in pieces:
                journal.add(piece)
                tally.add(piece)
            journal.sync_if_due()
            progress("Solving", tally.rows, spool.rows)
        return engine.name, scheduler.usage


def _assembled(
    spool: Spool, carried: dict[str, str], journal: Journal, progress: Progress
) -> Generator[pa.RecordBatch, None, None]:
    """Each block is put together on another thread while the one before it is written."""

    def assemble(first: int, block: pa.RecordBatch) -> pa.RecordBatch:
        stop = first + len(block)
        return joined(block, carried, in_order(journal.pieces_between(first, stop), first, stop))

    blocks, written = starmap(assemble, spool.blocks()), 0
    with ThreadPoolExecutor(1) as helper:
        coming = helper.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = helper.submit(next, blocks, None)
            yield block
            written += len(block)
            progress("Writing", written, spool.rows)
