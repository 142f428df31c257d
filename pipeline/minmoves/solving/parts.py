"""The driver's side of a run: which parts go to whom, and what comes back.

A part that a worker can finish soon is never seen here. A slower one comes back opened, its rows go
out as shards, and a last task writes it.
"""

import logging
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pyarrow as pa

from minmoves.errors import RunError
from minmoves.execution.scheduler import Scheduler
from minmoves.execution.tasks import Task
from minmoves.execution.work import Work
from minmoves.records import Progress
from minmoves.solving.journal import DAMAGED, Journal
from minmoves.solving.part_task import Assignment, Opened, PartReport, PartTask
from minmoves.solving.receipts import Receipt
from minmoves.solving.reuse import Reuse
from minmoves.storage.operations import clean_up
from minmoves.storage.packing import pack
from minmoves.storage.work_files import clear_parts
from minmoves.tables.plan import Part, Plan
from minmoves.tables.tally import Tally
from minmoves_solvers.codec.pieces import joined_pieces
from minmoves_solvers.core.wording import counted

log = logging.getLogger(__name__)

# It gives the results that are stored elsewhere for any of these rows.
LookUp = Callable[[Work], pa.RecordBatch]

_OVERDUE_SECONDS = 2.0  # From then on, nobody waits for the rows that a part may bring back.


@dataclass
class _PartsSent(Task[PartReport]):
    """The driver's handle on a `PartTask`."""

    assignments: list[Assignment]
    seconds: float  # With 0, the worker reads or writes, and solves nothing.
    make_task: Callable[[list[Assignment], float], PartTask]
    on_report: Callable[[list[Assignment], PartReport], None]

    opens_files = True

    def __post_init__(self) -> None:
        self.has_boards = self.seconds > 0

    def __str__(self) -> str:
        parts = (
            f"{counted(len(self.assignments), 'part')} from part {self.assignments[0].part.index}"
        )
        return f"{parts}, with {self.seconds:.2f} s for solving"

    def function(self) -> PartTask:
        return self.make_task(self.assignments, self.seconds)

    def receive(self, result: PartReport) -> None:
        self.on_report(self.assignments, result)

    def again(self) -> list["_PartsSent"]:
        """The lost worker may have stored some of its work, so the next one looks for that."""
        return [replace(self, assignments=[replace(a, is_begun=True)]) for a in self.assignments]

    def smaller(self) -> list["_PartsSent"]:
        """Have the rows come back unsolved, so that the board to blame is found among shards."""
        return replace(self, seconds=0).again() if self.seconds else []


@dataclass
class _OpenPart:
    part: Part
    checksum: str
    journal: Journal
    pieces: list[pa.RecordBatch]
    rows_left: int


@dataclass
class PartRun:
    plan: Plan
    parts: list[Part]  # These are this process's share.
    task: PartTask
    scheduler: Scheduler
    look_ups: list[LookUp]
    reuse: Reuse | None = None
    published: dict[int, Receipt] = field(default_factory=dict)  # A finished share has these.
    resumed: int = 0
    receipts: dict[int, Receipt] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)

    def __post_init__(self) -> None:
        self.rows = sum(part.rows for part in self.parts)
        self._begun = self.task.folder.parts_begun()
        if max(self._begun, default=0) >= len(self.plan.parts):
            if self.task.folder.is_described:
                raise self.task.folder.input_changed()
            clear_parts(self.task.folder.place, lambda index: index >= len(self.plan.parts))
        self._unchecked = (self._begun | self.published.keys()) & {
            part.index for part in self.parts
        }
        self._waiting = deque(self.parts)
        self._open: dict[int, _OpenPart] = {}
        self._firsts = [part.first for part in self.plan.parts]
        self._values: set[str | None] = set()
        # By part, these are the shards that it should bring back, and when it was sent.
        self._expected: dict[int, tuple[float, float]] = {}

    def run(self, progress: Progress) -> None:
        scheduler, begun = self.scheduler, len(self._unchecked)
        log.debug("plan: %d rows in %d parts, %d of them begun", self.rows, len(self.parts), begun)
        try:
            for pieces in scheduler.solve([], self.rows, self._next_task):
                for piece in pieces:
                    index = bisect_right(self._firsts, piece["row"][0].as_py()) - 1
                    self._record(self._open[index], piece)
                for opened in self._open.values():
                    opened.journal.save_if_due()
                stage = "Compiling" if scheduler.is_compiling else "Solving"
                progress(stage, self.rows - scheduler.rows_left, self.rows)
        except KeyboardInterrupt:
            clean_up(self.task.folder.place, self._save_journals)
            raise
        if len(self.receipts) != len(self.parts) or self.tally.rows != self.rows:
            raise RunError("some rows have no result; run the same command again")

    def recorded(self) -> Tally:
        """Count every row that has a result so far, within open parts too."""
        tally = Tally()
        tally.add_json(self.tally.as_json())
        for piece in (piece for opened in self._open.values() for piece in opened.pieces):
            tally.add(piece)
        return tally

    def _save_journals(self) -> None:
        for opened in self._open.values():
            opened.journal.save()

    def _next_task(self) -> _PartsSent | None:
        scheduler = self.scheduler
        # Each opened part is held in the driver's memory, so none is read before it is needed.
        if not self._waiting or self._shards_expected() >= scheduler.engine.most_in_flight():
            return None
        first = self._waiting[0]
        count, seconds, shards = scheduler.parts_budget(first.rows, len(self._waiting))
        if self.look_ups or not scheduler.workers_reach_files:
            count, seconds = 1, 0.0
        if shards > 1 and first.index not in self._unchecked:
            self._expected[first.index] = (shards, time.perf_counter())
        assignments = [
            Assignment(part, part.index in self._begun, published=self.published.get(part.index))
            for part in (self._waiting.popleft() for _ in range(count))
        ]
        return _PartsSent(assignments, seconds, self._task_for, self._receive)

    def _shards_expected(self) -> float:
        overdue = time.perf_counter() - _OVERDUE_SECONDS
        return sum(shards for shards, since in self._expected.values() if since > overdue)

    def _task_for(self, assignments: list[Assignment], seconds: float) -> PartTask:
        solves = seconds > 0 and self.scheduler.workers_reach_files
        return replace(
            self.task,
            assignments=tuple(map(self._packed, assignments)),
            template=self.scheduler.empty_shard() if solves else None,
            seconds=seconds,
        )

    def _packed(self, assignment: Assignment) -> Assignment:
        """Add all that a worker needs, which the driver holds only while the task is sent."""
        part, needs_answers = assignment.part, assignment.finished is None
        earlier = self.reuse.of(part) if self.reuse and needs_answers else None
        return replace(assignment, part=self.plan.packed(part), earlier=earlier)

    def _receive(self, assignments: list[Assignment], report: PartReport) -> None:
        scheduler, reached = self.scheduler, len(report.receipts) + len(report.opened)
        self._waiting.extendleft(each.part for each in reversed(assignments[reached:]))
        self._expected.pop(assignments[0].part.index, None)
        scheduler.count_as_done(report.kept + report.solved)
        scheduler.count_overhead(report.loading_seconds)
        scheduler.count_reuse(report.reuse)
        if report.solved:
            # Reading a whole part for a few of its rows says nothing of their cost.
            busy = report.solver_seconds if report.opened else report.busy_seconds
            times = (busy, report.solver_seconds, report.processor_share)
            scheduler.learn(report.solved, *times, shipped=bool(report.opened))
        if report.is_damaged:
            log.warning(DAMAGED)
        if checked := self._unchecked & {each.part.index for each in assignments[:reached]}:
            self._unchecked -= checked
            self.resumed += report.kept
            if not self._unchecked and self.resumed:
                log.info("Resuming: kept %s of %s.", f"{self.resumed:,}", counted(self.rows, "row"))
        for receipt in report.receipts:
            self._keep(receipt)
        for opened in report.opened:
            self._hand_out(opened)

    def _keep(self, receipt: Receipt) -> None:
        self.tally.add_json(receipt.tally)
        self.receipts[receipt.index] = receipt.shrunk()
        if new_values := {file.value for file in receipt.files} - self._values:
            self._values |= new_values
            self.task.destination.check_values(self._values)
            self.task.destination.warn_of_values(new_values)

    def _hand_out(self, opened: Opened) -> None:
        journal, work = self.task.folder.journal(opened.index, opened.checksum), opened.rest
        part = _OpenPart(
            self.plan.parts[opened.index], opened.checksum, journal, [opened.piece], len(work.rows)
        )
        self._open[opened.index] = part
        for look_up in self.look_ups:
            if len(work.rows) and len(piece := look_up(work)):
                self.scheduler.count_as_done(len(piece))
                self._record(part, piece)
                work = work.without(piece["row"].to_numpy())
        for row in opened.slow_rows.reshape(-1, 1):
            self.scheduler.add(work.only(row))
        self.scheduler.add(work.without(opened.slow_rows))

    def _record(self, opened: _OpenPart, piece: pa.RecordBatch) -> None:
        opened.journal.add(piece)
        opened.pieces.append(piece)
        opened.rows_left -= len(piece)
        if opened.rows_left <= 0:
            results = pack(joined_pieces(self._open.pop(opened.part.index).pieces)).to_pybytes()
            finished = Assignment(opened.part, finished=(opened.checksum, results))
            self.scheduler.add_urgent(_PartsSent([finished], 0, self._task_for, self._receive))
