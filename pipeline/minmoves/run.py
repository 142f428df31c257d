"""The one loop: read, shard, dispatch, record, assemble."""

import io
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from minmoves.assembly import assembled, joined_schema
from minmoves.board_table import carried_names, read_boards
from minmoves.engines import open_engine
from minmoves.errors import InputError, UsageError
from minmoves.formats import parquet
from minmoves.formats.catalog import table_writer
from minmoves.formats.sources import content_digest, open_sources
from minmoves.job import Job, Running
from minmoves.journal import Journal, open_journal
from minmoves.output import claim_output
from minmoves.reuse import load_old_answers
from minmoves.scheduler import Scheduler, Usage
from minmoves.spool import Spool, spooled
from minmoves.summary import Progress, Summary
from minmoves.tally import Tally
from minmoves.work import Work
from minmoves_solvers import __version__

log = logging.getLogger(__name__)


def run_job(job: Job, progress: Progress = lambda *_: None) -> Summary:
    if not job.input or job.output is None:
        raise UsageError("name an input and an output (-o), here or in a job file")
    started_at, write = time.perf_counter(), table_writer(job.output)
    inputs, settings = (*job.input, *filter(None, [job.reuse])), _settings_that_affect_answers(job)
    with ExitStack() as stack:
        output = stack.enter_context(claim_output(job.output, inputs, overwrite=job.overwrite))
        spool, digest = stack.enter_context(_copied_input(job, output.folder))
        carried = carried_names(spool.schema.names)
        schema = joined_schema(spool.schema, carried)
        write([], schema, io.BytesIO())  # to hear now of a column that the format cannot hold

        tie = {"input": digest} | settings
        journal = stack.enter_context(open_journal(output.folder, tie, restart=job.restart))
        run = _Run(spool, journal, progress, started_at)
        run.resume()
        if job.reuse:
            run.take_over(job.reuse, output.folder)
        run.solve_the_rest(job.running)

        schema = _with_figures(schema, settings, run.summary())
        with output.writing() as file, closing(assembled(spool, carried, journal)) as blocks:
            write(run.reporting(blocks), schema, file)
    return run.summary()


@dataclass
class _Run:
    """The three ways in which a row gets its result, and the figures that they leave."""

    spool: Spool
    journal: Journal
    progress: Progress
    started_at: float
    tally: Tally = field(default_factory=Tally)
    usage: Usage = field(default_factory=Usage)
    engine: str = "inline"
    resumed: int = 0
    reused: int = 0

    def resume(self) -> None:
        self.journal.recover(self.tally.add)
        self.resumed = self.tally.rows
        if self.resumed:
            log.info("Resuming: kept %s of %s rows.", f"{self.resumed:,}", f"{self.spool.rows:,}")

    def take_over(self, old_results: Path, folder: Path) -> None:
        with load_old_answers(old_results, folder) as old:
            for work in self._unfinished():
                if len(piece := old.answers_for(work)):
                    self._record(piece)
                    self.reused += len(piece)

    def solve_the_rest(self, running: Running) -> None:
        rows_left = self.spool.rows - self.tally.rows
        if rows_left <= 0:
            return
        with open_engine(running) as engine:
            scheduler = Scheduler(engine, running, self.usage)
            self.progress("Solving", self.tally.rows, self.spool.rows)
            for pieces in scheduler.solve(self._unfinished(), rows_left):
                for piece in pieces:
                    self._record(piece)
                self.journal.sync_if_due()
                self.progress("Solving", self.tally.rows, self.spool.rows)
            self.engine = engine.name

    def reporting(self, blocks: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        written = 0
        for block in blocks:
            yield block
            written += len(block)
            self.progress("Writing", written, self.spool.rows)

    def summary(self) -> Summary:
        times = self.tally.times
        return Summary(
            rows=self.tally.rows,
            counts=self.tally.counts,
            resumed=self.resumed,
            reused=self.reused,
            wall_seconds=time.perf_counter() - self.started_at,
            solver_seconds=times.total_ns / 1e9,
            median_ns=times.percentile(0.5),
            p99_ns=times.percentile(0.99),
            slowest_ns=times.slowest_ns,
            engine=self.engine,
            workers=self.usage.most_workers,
            busy_share=min(1.0, self.usage.busy_seconds / (self.usage.offered_seconds or 1)),
        )

    def _unfinished(self) -> Iterator[Work]:
        for first, block in self.spool.blocks():
            missing = self.journal.missing_rows(first, first + len(block))
            yield Work.of(block, first).only(missing)

    def _record(self, piece: pa.RecordBatch) -> None:
        self.journal.add(piece)
        self.tally.add(piece)


@contextmanager
def _copied_input(job: Job, folder: Path) -> Iterator[tuple[Spool, str]]:
    """The spool, and the digest of the content that it was made from."""
    with ExitStack() as stack:
        with open_sources(job.input) as sources:
            digest = content_digest(sources)
            boards = read_boards(sources, job.reading)
            spool = stack.enter_context(spooled(boards, job.reading, folder))
            if content_digest(sources) != digest:
                raise InputError(f"{job.input[0]}: the input changed while it was being read")
        yield spool, digest


def _settings_that_affect_answers(job: Job) -> dict[str, Any]:
    limits = ("time_limit", "node_limit", "memory_limit")
    return asdict(job.reading) | {name: getattr(job.running, name) for name in limits}


def _with_figures(schema: pa.Schema, settings: dict[str, Any], summary: Summary) -> pa.Schema:
    return parquet.with_metadata(
        schema,
        version=__version__,
        settings=settings | {"engine": summary.engine, "workers": summary.workers},
        counts=summary.counts,
        wall_seconds=summary.wall_seconds,
        solver_seconds=summary.solver_seconds,
    )
