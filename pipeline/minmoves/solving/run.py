"""The one loop: read, shard, dispatch, record, assemble."""

import io
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.errors import InputError, UsageError
from minmoves.execution.choice import open_engine
from minmoves.execution.scheduler import Scheduler, Usage
from minmoves.execution.work import Work
from minmoves.formats import parquet
from minmoves.formats.registry import table_writer
from minmoves.records import Progress, Summary
from minmoves.settings.job import Job, Running
from minmoves.solving import first_release
from minmoves.solving.assembly import assembled, joined_schema
from minmoves.solving.in_memory import solve_blocks
from minmoves.solving.journal import Journal, open_journal
from minmoves.solving.old_answers import load_old_answers
from minmoves.solving.reuse import CHECKING_NODES, Reuse
from minmoves.storage.output import claim_output
from minmoves.storage.sources import content_digest, open_sources
from minmoves.tables.boards import for_workers, read_boards
from minmoves.tables.results import carried_names
from minmoves.tables.spool import Spool, spooled
from minmoves.tables.tally import Tally
from minmoves_solvers import SOLVER_REVISION, __version__
from minmoves_solvers.codec.columns import is_among

log = logging.getLogger(__name__)


def run_job(job: Job, progress: Progress = lambda *_: None) -> Summary:
    if not job.input or job.output is None:
        raise UsageError("name an input and an output (-o), here or in a job file")
    started_at, write = time.perf_counter(), table_writer(job.output)
    inputs, settings = (*job.input, *job.reuse), job.affecting_answers()
    with ExitStack() as stack:
        output = stack.enter_context(claim_output(job.output, inputs, overwrite=job.overwrite))
        spool, digest, had_the_same_rows = stack.enter_context(_copied_input(job, output.folder))
        carried = carried_names(spool.schema.names)
        schema = joined_schema(spool.schema, carried)
        write([], schema, io.BytesIO())  # to hear now of a column that the format cannot hold

        # Without the defaults, so that a later release may add settings.
        usual = Job().affecting_answers()
        tie = {"input": digest} | {k: v for k, v in settings.items() if v != usual[k]}
        journal = stack.enter_context(open_journal(output.folder, tie, restart=job.restart))
        run = _Run(spool, journal, progress, started_at)
        if output.old_folder:
            discard = job.restart or not had_the_same_rows
            with open_journal(
                output.old_folder,
                {k: usual[k] for k in first_release.SETTINGS} | tie,
                restart=discard,
                version=1,
            ) as old_journal:
                run.migrate(old_journal)
        if job.reuse:
            run.reuse = Reuse(stack.enter_context(load_old_answers(job.reuse, output.folder)))
        run.resume()
        run.solve_the_rest(job)

        revision = run.reuse.revision if run.reuse else SOLVER_REVISION
        schema = _with_figures(schema, settings, run.summary(), revision)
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
    reuse: Reuse | None = None
    _kept: dict[int, NDArray[np.uint8]] = field(default_factory=dict)  # by block, a bit a row

    def migrate(self, old_journal: Journal) -> None:
        for first, block in self.spool.blocks():
            piece = old_journal.results_between(first, first + len(block))
            boards = for_workers(block).take(piece["row"].to_numpy() - first)
            if len(piece := first_release.still_right(piece, boards)):
                self.journal.add(piece)
        self.journal.sync()

    def resume(self) -> None:
        """Failed rows get another try, and so do bounded ones if old results may better them."""
        retried = ("failed", "bounded") if self.reuse else ("failed",)
        for first, block in self.spool.blocks() if self.journal.has_results else ():
            piece = self.journal.results_between(first, first + len(block))
            self._count(piece.filter(pa.array(~is_among(piece["status"], *retried))), first, block)
        self.resumed = self.tally.rows
        if self.resumed:
            log.info("Resuming: kept %s of %s rows.", f"{self.resumed:,}", f"{self.spool.rows:,}")

    def solve_the_rest(self, running: Running) -> None:
        if self.tally.rows == self.spool.rows:
            return
        with open_engine(running) as engine:
            if self.reuse:
                brief = replace(running, time_limit=0, node_limit=CHECKING_NODES)
                self._take_over(self.reuse, Scheduler(engine, brief))
            scheduler = Scheduler(engine, running, self.usage)
            self.progress("Solving", self.tally.rows, self.spool.rows)
            improve = self.reuse.at_least_as_good if self.reuse else None
            rows_left = self.spool.rows - self.tally.rows
            for pieces in scheduler.solve(self._unfinished(), rows_left, improve):
                for piece in pieces:
                    self.journal.add(piece)
                    self.tally.add(piece)
                self.journal.sync_if_due()
                self.progress("Solving", self.tally.rows, self.spool.rows)
            self.engine = engine.name

    def _take_over(self, reuse: Reuse, scheduler: Scheduler) -> None:
        for first, block in self.spool.blocks():
            work = self._left_of(first, block)
            piece = reuse.take_over(
                work.boards, work.rows, lambda b: solve_blocks(scheduler, [b])[0]
            )
            if len(piece):
                self.journal.add(piece)
                self._count(piece, first, block)
            self.progress("Reusing", first + len(block), self.spool.rows)
        reuse.report()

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
            reused=self.reuse.reused if self.reuse else 0,
            trusted=self.reuse.trusted if self.reuse else 0,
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
        return starmap(self._left_of, self.spool.blocks())

    def _left_of(self, first: int, block: pa.RecordBatch) -> Work:
        return Work.of(block, first).only(np.flatnonzero(~self._is_kept(first, block)) + first)

    def _is_kept(self, first: int, block: pa.RecordBatch) -> NDArray[np.bool_]:
        if first not in self._kept:
            return np.zeros(len(block), bool)
        return np.unpackbits(self._kept[first], count=len(block)).astype(bool)

    def _count(self, piece: pa.RecordBatch, first: int, block: pa.RecordBatch) -> None:
        is_kept = self._is_kept(first, block)
        is_kept[piece["row"].to_numpy() - first] = True
        self._kept[first] = np.packbits(is_kept)
        self.tally.add(piece)


@contextmanager
def _copied_input(job: Job, folder: Path) -> Iterator[tuple[Spool, str, bool]]:
    """The spool, its content's digest, and whether the first release cut it into these rows."""
    with ExitStack() as stack:
        with open_sources(job.input) as sources:
            digest = content_digest(sources)
            boards = read_boards(sources, job)
            spool = stack.enter_context(spooled(boards, job, folder))
            if content_digest(sources) != digest:
                raise InputError(f"{job.input[0]}: the input changed while it was being read")
            had_the_same_rows = first_release.had_the_same_rows(sources, job)
        yield spool, digest, had_the_same_rows


def _with_figures(
    schema: pa.Schema, settings: dict[str, Any], summary: Summary, revision: int
) -> pa.Schema:
    return parquet.with_metadata(
        schema,
        version=__version__,
        solver_revision=revision,
        settings=settings | {"engine": summary.engine, "workers": summary.workers},
        counts=summary.counts,
        wall_seconds=summary.wall_seconds,
        solver_seconds=summary.solver_seconds,
    )
