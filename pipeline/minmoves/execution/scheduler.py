"""Keeping workers busy on rows whose costs range from nanoseconds to minutes.

Rows wait in one queue. Shards are cut from its front, sized by what recent rows cost (pace.py), and
sent by the task runner (tasks.py). A shard that proves too long comes back part done. Its slowest
board then travels alone, and the rest returns to the queue. For example:

    rows 0-999 are sent; at the deadline 0-411 are done, and 412 is holding up the others;
    412 is sent alone, and 413-999 go out in smaller shards, since rows now seem dearer.

The last slow rows of a run go hardest first, so that it does not end with one worker on one board.
A probe ranks them: it searches each for one node, and the gap between the bounds is the guess.
"""

import logging
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.execution.engine import Engine
from minmoves.execution.pace import Pace, PartsBudget
from minmoves.execution.shard_tasks import CompilingTask, ShardTask
from minmoves.execution.tasks import Task, TaskRunner
from minmoves.execution.work import Work
from minmoves.settings.job import Running
from minmoves_solvers import COMPILING
from minmoves_solvers.codec.pieces import unanswered
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.reusing import at_least_as_good
from minmoves_solvers.shard import Report, Shard

log = logging.getLogger(__name__)

_MOST_COMPILERS, _WORKS_LOOKED_AT, _ROWS_LOOKED_AT = 4, 8, 1024
_TELLING_SILENCE_SECONDS = 3.0  # One board that takes so long is evidence by itself.


@dataclass
class Usage:
    """What the workers have done so far."""

    busy_seconds: float = 0
    offered_seconds: float = 0  # This is the time multiplied by the number of workers.
    solver_seconds: float = 0
    most_workers: int = 1
    reuse: Counter[str] = field(default_factory=Counter)  # It counts old answers by their fate.


class Scheduler:
    def __init__(self, engine: Engine, running: Running, labels: tuple[str, ...] = ()) -> None:
        self.engine, self.labels, self._running = engine, labels, running
        self.usage = Usage()
        self.rows_left = 0
        self._compiling_tasks = 0
        self._run = uuid.uuid4().hex
        self._runner, self._pace = TaskRunner(engine), Pace()
        self._urgent: deque[Task[Any]] = deque()
        self._queue: deque[Work] = deque()
        self._arrived: list[pa.RecordBatch] = []
        self._ships_rows = True
        self._may_compile = self._has_probed = False
        self._reported_at: float | None = None

    def solve(
        self,
        works: Iterable[Work],
        rows: int,
        next_task: Callable[[], Task[Any] | None] = lambda: None,
    ) -> Iterator[list[pa.RecordBatch]]:
        """Yield the pieces that have arrived, several times a second, until all is done.

        `next_task` is asked whenever no rows are waiting, and its tasks may `add` more.
        """
        waiting, polled_at = iter(works), time.perf_counter()
        self.rows_left, self._has_probed = rows, False
        with closing(self._runner):
            while True:
                self.usage.most_workers = max(self.usage.most_workers, self.engine.workers())
                self._probe_the_last_rows()
                self._runner.fill(lambda: self._next_own_task(waiting) or next_task())
                if self._runner.is_idle:
                    return
                self._runner.collect()
                pieces, self._arrived = self._arrived, []
                self.rows_left -= sum(map(len, pieces))
                yield pieces
                waited = time.perf_counter() - polled_at
                self.usage.offered_seconds += waited * self.engine.workers()
                shipped_rows = self.rows_left if self._ships_rows else 0
                self.engine.expect(self._forecast(), self.rows_left, shipped_rows)
                polled_at = time.perf_counter()

    def add(self, work: Work) -> None:
        """Queue more rows, which `solve` has counted already."""
        if len(work.rows):
            self._queue.append(work)

    def add_urgent(self, task: Task[Any]) -> None:
        """Have a task sent before anything else that waits."""
        self._urgent.append(task)

    def count_as_done(self, rows: int) -> None:
        """Hear of rows that got their results by other means than a shard."""
        self.rows_left -= rows

    def count_overhead(self, seconds: float) -> None:
        """Hear of a worker's time that says nothing of what boards cost."""
        self.usage.busy_seconds += seconds

    def count_reuse(self, fates: Counter[str]) -> None:
        self.usage.reuse.update(fates)

    def learn(
        self,
        rows: int,
        busy_seconds: float,
        solver_seconds: float,
        processor_share: float,
        *,
        shipped: bool,
    ) -> None:
        """Hear what some rows cost, and whether such rows travel through the driver."""
        if self.labels:
            solver_seconds = busy_seconds  # The meter does not see the labels' searches.
        self._reported_at, self._ships_rows = self.engine.clock(), shipped
        self.usage.busy_seconds += busy_seconds
        self.usage.solver_seconds += solver_seconds
        parallel_seconds = solver_seconds if shipped else busy_seconds
        self._pace.learn(rows, busy_seconds, parallel_seconds * processor_share)
        log.debug("%d rows took %.3f s, %.3f s of it solving", rows, busy_seconds, solver_seconds)

    @property
    def is_compiling(self) -> bool:
        return self._compiling_tasks > 0

    @property
    def workers_reach_files(self) -> bool:
        return self._runner.workers_reach_files

    def parts_budget(self, rows_a_part: int, parts_waiting: int) -> PartsBudget:
        return self._pace.parts_budget(rows_a_part, self.engine.workers(), parts_waiting)

    def empty_shard(self) -> Shard:
        """Make a shard with this run's limits and labels, for the caller to put boards in."""
        running = self._running
        memory = running.memory_limit
        if memory is None:
            memory = self.engine.memory_share()
        return Shard(
            self._run,
            pa.record_batch({"board": pa.nulls(0)}),
            np.arange(0),
            Limits(running.time_limit, running.node_limit, memory, running.threads or 0),
            may_compile=self._may_compile,
            labels=self.labels,
        )

    def _shard_of(self, work: Work) -> Shard:
        seconds = self._pace.shard_deadline(len(work.rows), self.engine.workers())
        return work.standing_alone().in_shard(self.empty_shard(), seconds)

    def _probe_of(self, work: Work) -> Shard:
        shard = self._shard_of(work)
        return replace(shard, run="", limits=replace(shard.limits, nodes=1), labels=())

    def _next_own_task(self, waiting: Iterator[Work]) -> Task[Any] | None:
        if self._urgent:
            return self._urgent.popleft()
        while not self._queue:
            if (work := next(waiting, None)) is None:
                return None
            self.add(work)
        rows = self._pace.shard_rows(self.engine.workers(), self.rows_left)
        work, rest = self._queue.popleft().split(rows)
        self._put_back(rest)
        return ShardTask(work, self._shard_of, self._receive, self._fail)

    def _put_back(self, work: Work) -> None:
        if len(work.rows):
            self._queue.appendleft(work)

    def _receive(self, work: Work, report: Report) -> None:
        self.count_reuse(report.reuse)
        if not report.needs_compiling:
            times = (report.busy_seconds, report.solver_seconds, report.processor_share)
            self.learn(len(report.piece), *times, shipped=True)
            self.count_overhead(report.loading_seconds)
        was_finished = len(report.piece) == len(work.rows)
        self._pace.note_shard(was_finished=was_finished)
        if not was_finished:
            finished = report.piece["row"].to_numpy()
            self._put_back(work.without(np.concatenate([finished, report.slow_rows])))
            self._queue.extendleft(work.only(row) for row in report.slow_rows.reshape(-1, 1))
        if report.needs_compiling and not self._may_compile:
            self._compile()
        if len(report.piece):
            self._arrived.append(report.piece)

    def _fail(self, work: Work, reason: str) -> None:
        piece = unanswered(work.rows, "failed", [reason], worker="driver")
        if (earlier := work.own_earlier()) is not None:
            piece, trusted = at_least_as_good(piece, earlier)
            self.count_reuse(Counter(trusted=trusted))
        self._arrived.append(piece)

    def _probe_the_last_rows(self) -> None:
        if self._has_probed or not self._queue:
            return
        last = self._queue[-1]
        count = min(self._pace.rows_to_rank(self.engine.workers()), len(last.rows) * 2 // 3)
        if count > 1 and self._rows_in_hand() == self.rows_left:
            self._has_probed = True
            self._queue[-1], ranked = last.split(len(last.rows) - count)
            log.debug("ranking the last %d rows, to solve the hardest first", count)
            self.add_urgent(ShardTask(ranked, self._probe_of, self._receive_probe, self._fail))

    def _rows_in_hand(self) -> int:
        """Count the rows that are queued or in shards. Any others are in parts not yet read."""
        sent = [task.work for task in self._runner.unfinished() if isinstance(task, ShardTask)]
        return sum(len(work.rows) for work in (*self._queue, *sent))

    def _receive_probe(self, work: Work, report: Report) -> None:
        self.count_overhead(report.busy_seconds)
        self._queue.extend(work.hardest_first(report.piece))

    def _compile(self) -> None:
        """Compile in tasks of their own, so that we know when the wait is over."""
        log.info(COMPILING)
        self._may_compile = True
        coming = islice(self._queue, _WORKS_LOOKED_AT)
        works = [work.split(_ROWS_LOOKED_AT)[0].standing_alone() for work in coming]
        self._compiling_tasks = min(self.engine.workers(), _MOST_COMPILERS)
        for _ in range(self._compiling_tasks):
            self.add_urgent(CompilingTask(works, self.empty_shard(), self._end_compiling))

    def _end_compiling(self) -> None:
        self._compiling_tasks -= 1
        self._reported_at = self.engine.clock()

    def _forecast(self) -> float:
        """Estimate the seconds of work to come. A long silence means that boards are now hard."""
        if self.is_compiling:
            return 0
        return max(self._pace.seconds_for(self.rows_left), self._silence() * self.rows_left)

    def _silence(self) -> float:
        """Say how long one board alone has been running, if that is long."""
        silence = 0 if self._reported_at is None else self.engine.clock() - self._reported_at
        if silence < _TELLING_SILENCE_SECONDS:
            return 0
        oldest = next(iter(self._runner.unfinished()), None)
        return silence if isinstance(oldest, ShardTask) and len(oldest.work.rows) == 1 else 0
