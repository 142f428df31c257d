"""Keeping workers busy on rows whose costs range from nanoseconds to minutes.

Shards are sized from what recent rows cost. One that proves too long comes back part done, and the
rest is shared out again. One that kills its worker is halved until the board to blame stands alone.
The last slow rows of a run go hardest first, so that it does not end with one worker on one board.
"""

import logging
import math
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from minmoves.errors import RunError
from minmoves.execution.engine import Engine, WorkerCrashedError, WorkerLostError
from minmoves.execution.work import Work
from minmoves.settings.job import Running
from minmoves_solvers.codec.pieces import unanswered
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.shard import Report, Shard

log = logging.getLogger(__name__)

COMPILING = "Compiling kernels for this machine. This happens once, and takes some seconds."
_SHARD_SECONDS = 0.5
_DRIVER_SECONDS_A_WORKER = 0.01  # with many workers, shards grow so that the driver keeps up
_FIRST_SHARD_ROWS, _MOST_GROWTH = 32, 32
_OVERRUN = 3
_LEAST_SHARE = 0.05  # of a full shard: a shorter task is not worth what it costs
_POLL_SECONDS = 0.1
_TRUSTED_AFTER_SECONDS = 0.3  # of solving; before that, a forecast rests on too little
_RANKED_FROM_SECONDS_A_ROW, _RANKED_ROWS_A_WORKER = 0.01, 32
_DEATHS_TO_FAIL = 3
_HOPELESS_DEATHS = 64  # before any report at all: then it is not the boards


@dataclass
class Usage:
    """What the workers have done so far."""

    busy_seconds: float = 0
    offered_seconds: float = 0  # time multiplied by the number of workers
    solver_seconds: float = 0
    most_workers: int = 1


@dataclass
class Scheduler:
    engine: Engine
    running: Running
    usage: Usage = field(default_factory=Usage)

    def __post_init__(self) -> None:
        self._run = uuid.uuid4().hex
        self._queue: deque[Work] = deque()
        self._in_flight: dict[Future[Report], Work] = {}
        self._shard_rows = _FIRST_SHARD_ROWS
        self._fitting_rows = math.inf  # how many would fill a shard, at the latest pace
        self._is_pace_steady = False  # whether the latest shard was finished in its time
        self._solver_seconds_a_row = 0.0
        self._may_compile = False
        self._reported_at: float | None = None
        self._deaths = 0
        self._glimpse: Future[Report] | None = None

    def solve(
        self,
        source: Iterable[Work],
        rows: int,
        improve: Callable[[pa.RecordBatch, pa.RecordBatch], pa.RecordBatch] | None = None,
    ) -> Iterator[list[pa.RecordBatch]]:
        """Yields the pieces that have arrived, several times a second, until all rows are done.

        `improve` is handed each piece with its boards, and returns the piece to use.
        """
        waiting, polled_at, self._glimpse = iter(source), time.perf_counter(), None
        while True:
            self._dispatch(waiting, rows)
            if not self._in_flight:
                return
            wait(self._in_flight, _POLL_SECONDS, FIRST_COMPLETED)
            done = [pair for pair in self._in_flight.items() if pair[0].done()]  # or cancelled
            pieces = [
                improve(piece, work.boards_of(piece)) if improve else piece
                for future, work in done
                if (piece := self._receive(future)) is not None
            ]
            rows -= sum(map(len, pieces))
            yield pieces
            self.usage.offered_seconds += (time.perf_counter() - polled_at) * self.engine.workers()
            self.engine.expect(self._forecast(rows), rows)
            polled_at = time.perf_counter()

    def _dispatch(self, waiting: Iterator[Work], rows_left: int) -> None:
        workers = self.engine.workers()
        self.usage.most_workers = max(self.usage.most_workers, workers)
        if workers > 1 and self._glimpse is None:
            self._glimpse_the_last_rows(rows_left, _RANKED_ROWS_A_WORKER * workers)
        while len(self._in_flight) < self.engine.most_in_flight():
            work = self._queue.popleft() if self._queue else next(waiting, None)
            if work is None:
                return
            work, rest = work.split(self._next_shard_rows(rows_left, workers))
            if len(rest.rows):
                self._queue.appendleft(rest)
            if len(work.rows):
                self._in_flight[self.engine.submit(self._shard_of(work))] = work

    def _next_shard_rows(self, rows_left: int, workers: int) -> int:
        """Ever fewer towards the end, so that the workers finish together."""
        if workers == 1:
            return self._shard_rows
        least = self._fitting_rows * _LEAST_SHARE if self._is_pace_steady else 1
        return min(self._shard_rows, math.ceil(max(rows_left / (4 * workers), least)))

    def _glimpse_the_last_rows(self, rows_left: int, most: int) -> None:
        """Have them searched for one node each, only to rank them."""
        if self._solver_seconds_a_row < _RANKED_FROM_SECONDS_A_ROW or not self._queue:
            return
        held = sum(len(work.rows) for work in (*self._queue, *self._in_flight.values()))
        count = min(most, len(self._queue[-1].rows) * 2 // 3)
        if held == rows_left and count > 1:
            last = self._queue.pop()
            earlier, ranked = last.split(len(last.rows) - count)
            self._queue.append(earlier)
            shard = self._shard_of(ranked)
            brief = replace(shard, run="", limits=replace(shard.limits, nodes=1))
            self._glimpse = self.engine.submit(brief)
            self._in_flight[self._glimpse] = ranked

    def _shard_seconds(self) -> float:
        return max(_SHARD_SECONDS, _DRIVER_SECONDS_A_WORKER * self.engine.workers())

    def _shard_of(self, work: Work) -> Shard:
        running = self.running
        memory = running.memory_limit
        if memory is None:
            memory = self.engine.memory_share()
        limits = Limits(running.time_limit, running.node_limit, memory)
        # A shard that was meant to be short must come back soon if it is not: others may be idle.
        share = len(work.rows) / self._fitting_rows
        seconds = min(max(_OVERRUN * share, _LEAST_SHARE), 2) * self._shard_seconds()
        if work.last_death:  # before a board takes the blame, the same task is tried without it
            work = work.split(0)[0]
        return Shard(self._run, work.boards, work.rows, limits, seconds, self._may_compile)

    def _receive(self, future: Future[Report]) -> pa.RecordBatch | None:
        work = self._in_flight.pop(future)
        if future.cancelled():
            self._queue.appendleft(work)
            return None
        try:
            report = future.result()
        except WorkerLostError as error:
            return self._after_death(work, error)
        if work.last_death:  # a worker has survived a task without the board
            message = f"its worker died on each of {_DEATHS_TO_FAIL} tries ({work.last_death})"
            return unanswered(work.rows, "failed", [message], worker="driver")
        if future is self._glimpse:
            self.usage.busy_seconds += report.busy_seconds
            self._queue.extend(work.hardest_first(report.piece))
            return None
        if report.needs_compiling and not self._may_compile:
            log.info(COMPILING)
            self._may_compile = True
        self._learn_from(report)
        self._is_pace_steady = len(report.piece) == len(work.rows)
        if not self._is_pace_steady:
            finished = report.piece["row"].to_numpy()
            self._queue.appendleft(work.without(np.concatenate([finished, report.slow_rows])))
            self._queue.extendleft(work.only(row) for row in report.slow_rows.reshape(-1, 1))
        return report.piece if len(report.piece) else None

    def _after_death(self, work: Work, error: WorkerLostError) -> pa.RecordBatch | None:
        self._deaths += 1
        if self._deaths == 1:
            log.warning("a worker was lost (%s); its boards will be tried again", error)
        if self._reported_at is None and self._deaths >= _HOPELESS_DEATHS:
            raise RunError(f"workers keep dying before they finish any board ({error})")
        if not isinstance(error, WorkerCrashedError):
            self._queue.appendleft(work)
        elif work.last_death:
            raise RunError(f"workers keep dying even when they are given no board ({error})")
        elif len(work.rows) > 1:
            self._queue.extendleft(work.split(len(work.rows) // 2))
        elif work.deaths + 1 < _DEATHS_TO_FAIL:
            self._queue.appendleft(replace(work, deaths=work.deaths + 1))
        else:
            self._queue.appendleft(replace(work, last_death=str(error)))
        return None

    def _learn_from(self, report: Report) -> None:
        if report.needs_compiling:
            return
        self._reported_at, rows = time.perf_counter(), max(1, len(report.piece))
        self.usage.busy_seconds += report.busy_seconds + report.loading_seconds
        self.usage.solver_seconds += report.solver_seconds
        self._fitting_rows = rows * self._shard_seconds() / max(report.busy_seconds, 1e-6)
        most = _MOST_GROWTH * max(rows, _FIRST_SHARD_ROWS)
        self._shard_rows = max(1, int(min(self._fitting_rows, most)))
        pace = report.solver_seconds / rows
        self._solver_seconds_a_row += (pace - self._solver_seconds_a_row) / 4

    def _forecast(self, rows: int) -> float:
        """The solver time still to come. A long silence means that the boards have become hard."""
        if self._reported_at is None or self.usage.solver_seconds < _TRUSTED_AFTER_SECONDS:
            return self._silence() * rows
        return max(self._solver_seconds_a_row, self._silence()) * rows

    def _silence(self) -> float:
        """How long one board alone has been running, if that is long."""
        oldest = next(iter(self._in_flight.values()), None)
        if oldest is None or len(oldest.rows) > 1 or self._reported_at is None:
            return 0
        silence = time.perf_counter() - self._reported_at
        return silence if silence > 1 else 0
