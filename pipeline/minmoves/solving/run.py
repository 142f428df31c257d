"""A run from end to end: claim the output, plan the input, have its parts solved, and publish."""

import io
import logging
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from minmoves.errors import UsageError
from minmoves.execution.choice import open_engine
from minmoves.execution.inline import InlineEngine
from minmoves.execution.scheduler import Scheduler, Usage
from minmoves.formats import parquet, partitioned
from minmoves.formats.registry import table_writer
from minmoves.records import Progress, Summary
from minmoves.settings.job import Job
from minmoves.solving import first_release
from minmoves.solving.assembly import joined_schema, read_ahead
from minmoves.solving.dataset_output import asks_for_a_dataset, claim_dataset
from minmoves.solving.destinations import Destination, IntoADataset, TowardsAFile
from minmoves.solving.old_answers import load_old_answers
from minmoves.solving.part_task import PartTask
from minmoves.solving.parts import Heir, PartRun
from minmoves.solving.reuse import CHECKING_NODES, Reuse
from minmoves.solving.work_folder import (
    DESCRIPTION,
    Receipt,
    WorkFolder,
    discard_parts,
    open_work_folder,
)
from minmoves.storage.datasets import MANIFEST
from minmoves.storage.listing import open_sources
from minmoves.storage.output import claim_output
from minmoves.storage.places import files_under
from minmoves.tables.boards import planned_boards
from minmoves.tables.plan import Part, Plan, numbered
from minmoves.tables.results import carried_names
from minmoves.tables.tally import Tally
from minmoves_solvers import SOLVER_REVISION, __version__

log = logging.getLogger(__name__)

_PARTS_A_SHARE = 4  # at least, so that hard boards which stand together are spread


def run_job(job: Job, progress: Progress = lambda *_: None) -> Summary:
    if not job.input or job.output is None:
        raise UsageError("name an input and an output (-o), here or in a job file")
    with ExitStack() as stack:
        run = _Run(job, progress, stack)
        (run.to_dataset if asks_for_a_dataset(job, job.output) else run.to_file)(job.output)
    return run.summary()


@dataclass
class _Run:
    job: Job
    progress: Progress
    stack: ExitStack
    started_at: float = field(default_factory=time.perf_counter)
    tally: Tally = field(default_factory=Tally)
    usage: Usage = field(default_factory=Usage)
    engine: str = "inline"
    resumed: int = 0
    reuse: Reuse | None = None

    def to_file(self, name: str) -> None:
        job, enter, write = self.job, self.stack.enter_context, table_writer(name)
        output = enter(claim_output(name, [*job.input, *job.reuse], overwrite=job.overwrite))
        sources = enter(open_sources(job.input))
        plan = enter(planned_boards(sources, job, output.folder))
        carried = carried_names(plan.schema.names, job.labels)
        schema = joined_schema(plan.schema, carried, job.labels)
        write([], schema, io.BytesIO())  # to hear now of a column that the format cannot hold
        old_run = None
        if output.old_folder:
            old_run = enter(first_release.taken_over(output.old_folder, sources, job))
        if job.restart:
            discard_parts(output.folder, lambda _: True)
        folder = enter(open_work_folder(output.folder, job, {}, self._load_reuse(output.folder)))
        destination = TowardsAFile(folder.place, carried)
        receipts = self._solve(plan, plan.parts, folder, destination, old_run)

        def blocks() -> Iterator[pa.RecordBatch]:
            stored = (block for receipt in receipts for block in destination.blocks(receipt))
            for first, block in numbered(read_ahead(stored), 0):
                yield block
                self.progress("Writing", first + len(block), plan.rows)

        facts = self._facts(folder, self.tally, time.perf_counter() - self.started_at)
        with output.writing() as file:
            write(blocks(), parquet.with_metadata(schema, **facts), file)
        discard_parts(output.folder, lambda _: True)

    def to_dataset(self, name: str) -> None:
        job, enter = self.job, self.stack.enter_context
        dataset = enter(claim_dataset(job, name))
        scratch = Path(enter(tempfile.TemporaryDirectory(prefix="minmoves.")))
        least_parts = _PARTS_A_SHARE * dataset.shares if job.part else 1
        spool_folder = dataset.work if isinstance(dataset.work, Path) else scratch
        plan = enter(planned_boards(enter(open_sources(job.input)), job, spool_folder, least_parts))
        carried = carried_names(plan.schema.names, job.labels)
        schema = joined_schema(plan.schema, carried, job.labels)
        column = job.partition_by and partitioned.check_column(schema, job.partition_by)
        table_writer(name, "parquet")([], schema, io.BytesIO())
        ties: dict[str, Any] = {"partition_by": column} if column else {}
        if job.part:  # a share sees no other's parts, so cannot check their input
            ties |= {"shares": dataset.shares, "input": plan.fingerprint}
        revision = self._load_reuse(scratch)
        is_finished = (dataset.place / MANIFEST).exists() or not (
            dataset.work / DESCRIPTION
        ).exists()
        if not job.part and (job.restart or (job.overwrite and is_finished)):
            dataset.discard()
            (dataset.work / DESCRIPTION).unlink(missing_ok=True)
            for stale in [name for name in files_under(dataset.work) if name.startswith("share-")]:
                (dataset.work / stale).unlink()
        folder = enter(open_work_folder(dataset.work, job, ties, revision))
        record = dataset.finished_share(dataset.share) if job.part else None
        if job.part and (job.restart or (job.overwrite and record)):
            dataset.discard()
            record = None
        if record:
            self.tally.add_json(record["tally"])
            self.resumed = self.tally.rows
        else:
            own = [part for part in plan.parts if dataset.is_ours(part.index)]
            destination = IntoADataset(
                dataset.place.absolute(), carried, column, folder.solver_revision
            )
            receipts = self._solve(plan, own, folder, destination)
            dataset.finish_share(receipts, self.tally, time.perf_counter() - self.started_at)
        if not dataset.publish_if_whole(schema, column, partial(self._facts, folder)):
            log.info("This share is finished. The last one to finish completes the dataset.")

    def summary(self) -> Summary:
        times = self.tally.times
        return Summary(
            rows=self.tally.rows,
            counts=self.tally.counts,
            resumed=self.resumed,
            reused=self.reuse.reused if self.reuse else 0,
            trusted=self.reuse.trusted if self.reuse else 0,
            unlabelled=self.tally.unlabelled,
            common_fault=self.tally.common_fault,
            wall_seconds=time.perf_counter() - self.started_at,
            solver_seconds=times.total_ns / 1e9,
            median_ns=times.percentile(0.5),
            p99_ns=times.percentile(0.99),
            slowest_ns=times.slowest_ns,
            engine=self.engine,
            workers=self.usage.most_workers,
            busy_share=min(1.0, self.usage.busy_seconds / (self.usage.offered_seconds or 1)),
        )

    def _load_reuse(self, folder: Path) -> int:
        """Returns the oldest revision of the searches on whose word the run may come to rest."""
        if not self.job.reuse:
            return SOLVER_REVISION
        self.reuse = Reuse(self.stack.enter_context(load_old_answers(self.job.reuse, folder)))
        return self.reuse.old.oldest_revision

    def _solve(
        self,
        plan: Plan,
        parts: list[Part],
        folder: WorkFolder,
        destination: Destination,
        old_run: first_release.OldRun | None = None,
    ) -> list[Receipt]:
        task = PartTask(plan.reader, folder, destination, self.reuse is not None, self.job.labels)
        with open_engine(self.job) as engine, closing(InlineEngine()) as driver:
            heirs: list[Heir] = [old_run.results_for] if old_run else []
            if self.reuse:
                brief = Scheduler(
                    engine, replace(self.job, time_limit=0, node_limit=CHECKING_NODES, labels=())
                )
                heirs.append(
                    partial(
                        self.reuse.take_over,
                        scheduler=brief,
                        labeller=Scheduler(engine, self.job) if self.job.labels else None,
                    )
                )
            improve = self.reuse.at_least_as_good if self.reuse else None
            scheduler = Scheduler(engine, self.job, self.usage, driver)
            run = PartRun(plan, parts, task, scheduler, heirs, improve)
            run.run(self.progress)
            self.engine, self.tally = engine.name, run.tally
        self.resumed = run.resumed + (old_run.kept if old_run else 0)
        if self.reuse:
            self.reuse.report()
        return [run.receipts[part.index] for part in parts]

    def _facts(self, folder: WorkFolder, tally: Tally, wall_seconds: float) -> dict[str, Any]:
        used = {"engine": self.engine, "workers": self.usage.most_workers}
        return {
            "version": __version__,
            "solver_revision": folder.solver_revision,
            "settings": self.job.affecting_answers() | used,
            "counts": tally.counts,
            "wall_seconds": wall_seconds,
            "solver_seconds": tally.times.total_ns / 1e9,
        }
