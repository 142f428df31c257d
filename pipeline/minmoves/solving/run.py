"""The steps that every run of `solve` takes, whether it writes a file or a dataset."""

import hashlib
import json
import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from minmoves.execution.choice import open_engine
from minmoves.execution.engine import Engine
from minmoves.execution.scheduler import Scheduler, Usage
from minmoves.records import Progress, Summary
from minmoves.settings.job import Job
from minmoves.solving.assembly import output_schema
from minmoves.solving.description import Description, describe, mismatch, older_of
from minmoves.solving.destinations import Destination
from minmoves.solving.old_answers import OldAnswers
from minmoves.solving.part_task import PartTask
from minmoves.solving.parts import LookUp, PartRun
from minmoves.solving.receipts import Receipt
from minmoves.solving.reuse import Reuse
from minmoves.solving.stored_output import StoredOutput, open_stored_output
from minmoves.solving.work_folder import WorkFolder, matching_description
from minmoves.storage.locks import Owner, owning
from minmoves.storage.places import Place
from minmoves.storage.work_files import owner_name
from minmoves.tables.plan import Part, Plan
from minmoves.tables.results import carried_names, labels_for
from minmoves.tables.tally import Tally
from minmoves_solvers import SOLVER_REVISION, __version__

log = logging.getLogger(__name__)


@dataclass
class Run:
    job: Job
    progress: Progress
    stack: ExitStack
    started_at: float = field(default_factory=time.perf_counter)
    tally: Tally = field(default_factory=Tally)
    usage: Usage = field(default_factory=Usage)
    engine_name: str = "inline"
    resumed: int = 0
    stored: StoredOutput | None = None  # This is the output that is updated or checked.
    differences: list[str] | None = None  # These are known once it has been compared.
    _reuse: Reuse | None = None
    _kept_rows: int = 0
    solver_revision: int = SOLVER_REVISION  # the oldest on whose word the run may come to rest
    _engine: Engine = field(init=False)
    _owner: Owner = field(init=False)
    _engine_stack: ExitStack = field(default_factory=ExitStack)

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started_at

    def open_stored(self, name: str, scratch: Path | None) -> StoredOutput:
        """Open the finished output, and take its form for this run's."""
        self.stored = self.stack.enter_context(open_stored_output(name, scratch))
        self.job = self.stored.with_its_form(self.job)
        return self.stored

    def result_columns(self, plan: Plan) -> tuple[pa.Schema, dict[str, str]]:
        """Settle the labels, and give the output's schema and the names of the carried columns."""
        self.job = replace(self.job, labels=labels_for(plan.schema.names, self.job.labels))
        carried = carried_names(plan.schema.names, self.job.labels)
        return output_schema(plan.schema, carried, self.job.labels), carried

    def describe(self, plan: Plan, **ties: Any) -> Description:
        columns = {column.name: str(column.type) for column in plan.reader.stored_schema}
        ties = {"updates": self.stored and self.stored.plan.fingerprint, "rows": plan.rows} | ties
        return describe(self.job, {"columns": columns} | {k: v for k, v in ties.items() if v})

    def command(self, plan: Plan, description: Description) -> str:
        """Identify this command, so that it can recognise an output that it has just published."""
        facts = [description, plan.fingerprint, self.job.reuse, self.job.reference]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()

    def prepare(self, plan: Plan, description: Description, work: Place) -> Engine:
        """Meet the refusals that the settings can lead to, and then start the engine."""
        job = self.job
        old = matching_description(work, description) if job.part or not job.restart else None
        if older_of(old) and _was_misread(plan.schema):
            raise mismatch(work, ["the release that began it misread this input"], description)
        if job.part or job.restart:  # A flag may contradict the input's own columns.
            next(plan.blocks())
        self.stack.enter_context(self._engine_stack)
        self._engine = self._engine_stack.enter_context(open_engine(job))
        return self._engine

    def find_old_answers(
        self, plan: Plan, parts: list[Part], scratch: Path, kept: Sequence[Part] = ()
    ) -> None:
        """Pair the rows of `parts` with old answers. The `kept` parts of the output need none."""
        self._kept_rows = sum(part.rows for part in kept)
        if parts and (self.stored or self.job.reuse):
            old = OldAnswers(self.stored, self.job.reuse, self.job.labels, scratch)
            self._reuse = self.stack.enter_context(closing(Reuse(parts, scratch)))
            answers = old.read(self._engine, self.progress)
            self._reuse.pair(plan, answers, kept, self._engine, self.progress)
            self.solver_revision = old.oldest_revision
        elif self.stored:
            self.solver_revision = self.stored.solver_revision

    def take_over(self, work: Place) -> None:
        """Take the work folder from any earlier run. No refusal that can be foreseen follows."""
        owner_file = work / owner_name(self.job.part[0] if self.job.part else None)
        self._owner = self.stack.enter_context(owning(owner_file))

    def solve(
        self,
        plan: Plan,
        parts: list[Part],
        folder: WorkFolder,
        destination: Destination,
        look_ups: Sequence[LookUp] = (),
        published: Sequence[Receipt] = (),
    ) -> list[Receipt]:
        """Have every part written that is not stored yet, and let the engine go."""
        job, engine = self.job, self._engine
        task = PartTask(
            plan.reader,
            folder,
            self._owner,
            destination,
            is_reusing=bool(job.reuse),
            keeps_published=not (job.overwrite or job.restart),
            labels=job.labels,
        )
        with self._engine_stack:
            scheduler = Scheduler(engine, job, job.labels)
            receipts = {receipt.index: receipt for receipt in published}
            run = PartRun(plan, parts, task, scheduler, list(look_ups), self._reuse, receipts)
            try:
                run.run(self.progress)
            finally:
                self.engine_name, self.usage, self.resumed = (
                    engine.name,
                    scheduler.usage,
                    run.resumed,
                )
                self.count(run.recorded().as_json())
        if refuted := self.usage.reuse["refuted"] + (self._reuse.disputed if self._reuse else 0):
            log.warning(
                "%d of the old answers are wrong: a shorter solution exists and is "
                "used instead; the others that were taken on trust may be wrong too",
                refuted,
            )
        self._owner.require()
        return [run.receipts[part.index] for part in parts]

    def count(self, tally: dict[str, Any]) -> None:
        self.tally.add_json(tally)

    def conclude(self, differences: list[str]) -> None:
        """Record how the stored output differs from what it should be. If not, it stays."""
        self.differences = differences

    def take_as_done(self, tally: dict[str, Any]) -> None:
        """Report figures that an earlier run of this command stored."""
        self.tally = Tally()
        self.tally.add_json(tally)
        self.resumed = self.tally.rows

    def facts(self, tally: Tally, wall_seconds: float) -> dict[str, Any]:
        """Give the record of the run that is stored with its results."""
        used = {"engine": self.engine_name, "workers": self.usage.most_workers}
        return {
            "version": __version__,
            "solver_revision": self.solver_revision,
            "settings": self.job.affecting_answers() | used,
            "counts": tally.counts,
            "wall_seconds": wall_seconds,
            "solver_seconds": tally.times.total_ns / 1e9,
        }

    def summary(self) -> Summary:
        times = self.tally.times
        return Summary(
            rows=self.tally.rows,
            counts=self.tally.counts,
            resumed=self.resumed,
            reused=self.usage.reuse["reused"] + self._kept_rows,
            trusted=self.usage.reuse["trusted"],
            unlabelled=self.tally.unlabelled,
            common_fault=self.tally.common_fault,
            wall_seconds=self.seconds,
            solver_seconds=times.total_ns / 1e9,
            median_ns=times.percentile(0.5),
            p99_ns=times.percentile(0.99),
            slowest_ns=times.slowest_ns,
            engine=self.engine_name,
            workers=self.usage.most_workers,
            busy_share=min(1.0, self.usage.busy_seconds / (self.usage.offered_seconds or 1)),
            is_current=self.differences == [],
            differences=tuple(self.differences or ()),
        )


def _was_misread(columns: pa.Schema) -> bool:
    """Version 0.2 ignored a tensor's shape, and took one column's name for an order of its own."""
    is_tensor = isinstance(columns.field("board").type, pa.FixedShapeTensorType)
    return is_tensor or "known length" in columns.names
