"""The driver's side of a run: which parts go to whom, and what comes back.

A part that a worker can finish soon is never seen here. A slower one comes back opened, its rows go
out as shards, and a last task writes it.
"""

import logging
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa

from minmoves.errors import RunError
from minmoves.execution.engine import CannotReachError, WorkerCrashedError
from minmoves.execution.mapping import OUT_OF_REACH
from minmoves.execution.scheduler import Scheduler
from minmoves.execution.work import Errand, Work
from minmoves.records import Progress
from minmoves.solving.journal import DAMAGED, Journal
from minmoves.solving.part_task import Assignment, Opened, PartReport, PartTask
from minmoves.solving.receipts import Receipt
from minmoves.storage.operations import clean_up
from minmoves.storage.packing import pack
from minmoves.storage.work_files import clear_parts
from minmoves.tables.plan import Part, Plan
from minmoves.tables.tally import Tally
from minmoves_solvers.codec.pieces import joined_pieces
from minmoves_solvers.core.wording import counted

log = logging.getLogger(__name__)

Heir = Callable[[Work], pa.RecordBatch]  # the results that it has for any of these rows

_FIRST_SECONDS = 0.05  # of solving, while the pace is unknown
_WHOLE_PART_SECONDS = 2.0
# With many workers, sharing out rows would swamp the driver, so they keep longer parts.
_DRIVER_SECONDS_A_ROW, _LONGEST_PART_SECONDS = 8e-6, 120.0
_SHARDS_A_TASK, _MOST_PARTS_A_TASK = 4, 64  # tasks may be long, as each part is kept at once
_DEATHS_TO_GIVE_UP = 3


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
    parts: list[Part]  # of this process's share
    task: PartTask
    scheduler: Scheduler
    heirs: list[Heir]
    improve: Callable[[pa.RecordBatch, pa.RecordBatch], pa.RecordBatch] | None = None
    published: dict[int, Receipt] = field(default_factory=dict)  # if the share was finished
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
        self._is_reachable = True

    def run(self, progress: Progress) -> None:
        scheduler = self.scheduler
        try:
            for pieces in scheduler.solve(_Polled(self._next_errand), self.rows, self.improve):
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

    def _save_journals(self) -> None:
        for opened in self._open.values():
            opened.journal.save()

    def _next_errand(self) -> Errand | None:
        if not self._waiting:
            return None
        scheduler, rows = self.scheduler, self._waiting[0].rows
        workers, pace = scheduler.engine.workers(), scheduler.seconds_a_row
        seconds, shard_seconds = pace * max(rows, 1), scheduler.shard_seconds()
        allowed = min(rows * workers * _DRIVER_SECONDS_A_ROW, _LONGEST_PART_SECONDS)
        if self.heirs or not self._is_reachable:
            count, granted = 1, 0.0
        elif seconds <= max(allowed, _WHOLE_PART_SECONDS):
            # Ever fewer towards the end, so that the workers finish together.
            most = min(len(self._waiting) / (2 * workers), _MOST_PARTS_A_TASK)
            count = max(1, int(min(_SHARDS_A_TASK * shard_seconds / seconds, most)))
            granted = max(2 * count * seconds, 2 * shard_seconds) + 1
        else:
            count, granted = 1, _FIRST_SECONDS
        parts = [self._waiting.popleft() for _ in range(count)]
        is_whole = granted > _FIRST_SECONDS or parts[0].index in self._unchecked
        assignments = [
            Assignment(part, part.index in self._begun, published=self.published.get(part.index))
            for part in parts
        ]
        return self._errand(assignments, granted, shards=1 if is_whole else seconds / shard_seconds)

    def _errand(
        self, assignments: list[Assignment], seconds: float, shards: float = 1, deaths: int = 0
    ) -> Errand:
        def on_loss(error: Exception) -> None:
            if isinstance(error, CannotReachError) and self._is_reachable:
                log.warning(OUT_OF_REACH, error)
                self._is_reachable = False
            crashed = isinstance(error, WorkerCrashedError)
            if crashed and deaths + 1 >= _DEATHS_TO_GIVE_UP:
                raise RunError(f"workers keep dying even when they are given no board ({error})")
            # After a crash the rows go out as shards, among which the board to blame is found.
            for each in assignments:
                again = [replace(each, is_begun=True)]
                self.scheduler.add(
                    self._errand(again, seconds * (not crashed), deaths=deaths + crashed)
                )

        nothing = Work(pa.record_batch({"board": pa.nulls(0)}), np.arange(0))
        solves = seconds > 0 and self._is_reachable
        task = replace(
            self.task,
            assignments=tuple(replace(a, part=self.plan.packed(a.part)) for a in assignments),
            template=self.scheduler.shard_of(nothing) if solves else None,
            seconds=seconds,
        )
        receive = partial(self._receive, assignments)
        return Errand(task, receive, on_loss, shards, on_driver=not self._is_reachable)

    def _receive(self, assignments: list[Assignment], report: PartReport) -> None:
        scheduler, reached = self.scheduler, len(report.receipts) + len(report.opened)
        self._waiting.extendleft(each.part for each in reversed(assignments[reached:]))
        scheduler.rows_left -= report.kept + report.solved
        scheduler.usage.busy_seconds += report.loading_seconds
        if report.solved:
            # Reading a whole part for a few of its rows says nothing of their cost.
            busy = report.solver_seconds if report.opened else report.busy_seconds
            scheduler.learn(report.solved, busy, report.solver_seconds, shipped=bool(report.opened))
        if report.is_damaged:
            log.warning(DAMAGED)
        if checked := self._unchecked & {each.part.index for each in assignments[:reached]}:
            self._unchecked -= checked
            self.resumed += report.kept
            if not self._unchecked and self.resumed:
                log.info("Resuming: kept %s of %s.", f"{self.resumed:,}", counted(self.rows, "row"))
        for receipt in report.receipts:
            self._file(receipt)
        for opened in report.opened:
            self._share_out(opened)

    def _file(self, receipt: Receipt) -> None:
        self.tally.add_json(receipt.tally)
        self.receipts[receipt.index] = receipt.shrunk()
        if new_values := {file.value for file in receipt.files} - self._values:
            self._values |= new_values
            self.task.destination.check_values(self._values)

    def _share_out(self, opened: Opened) -> None:
        journal, work = self.task.folder.journal(opened.index, opened.checksum), opened.rest
        part = _OpenPart(
            self.plan.parts[opened.index], opened.checksum, journal, [opened.piece], len(work.rows)
        )
        self._open[opened.index] = part
        for heir in self.heirs:
            if len(work.rows) and len(piece := heir(work)):
                self.scheduler.rows_left -= len(piece)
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
            self.scheduler.add(
                self._errand([Assignment(opened.part, finished=(opened.checksum, results))], 0)
            )


class _Polled(Iterator[Errand]):
    """A source that may have more after it has run dry."""

    def __init__(self, poll: Callable[[], Errand | None]) -> None:
        self._poll = poll

    def __next__(self) -> Errand:
        if (errand := self._poll()) is None:
            raise StopIteration
        return errand
