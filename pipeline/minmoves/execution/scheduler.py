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
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.errors import RunError
from minmoves.execution.engine import CannotReachError, Engine, WorkerCrashedError, WorkerLostError
from minmoves.execution.work import Errand, Work
from minmoves.records import COMPILING
from minmoves.settings.job import Running
from minmoves_solvers.codec.pieces import unanswered
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.shard import Report, Shard

log = logging.getLogger(__name__)

_SHARD_SECONDS = 0.5
_DRIVER_SECONDS_A_WORKER = 0.01  # with many workers, shards grow so that the driver keeps up
_FIRST_SHARD_ROWS, _MOST_GROWTH = 32, 32
_OVERRUN = 3
_LEAST_SHARE = 0.05  # of a full shard: a shorter task is not worth what it costs
_POLL_SECONDS = 0.1
_OVERDUE_SECONDS = 2.0  # from then on, nobody waits for the shards that an errand may bring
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
    labels: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)
    driver: Engine | None = None  # for errands that only this machine can run

    def __post_init__(self) -> None:
        self.rows_left = 0
        self.is_compiling = False
        self.seconds_a_row = math.inf  # at the latest pace, reading and writing included
        self._run = uuid.uuid4().hex
        self._queue: deque[Work | Errand] = deque()
        self._in_flight: dict[Future[Any], Work | Errand] = {}
        self._awaited: dict[
            Future[Any], tuple[float, float]
        ] = {}  # errands' shards, and since when
        self._arrivals: SimpleQueue[Future[Any]] = SimpleQueue()
        self._shard_rows = _FIRST_SHARD_ROWS
        self._is_pace_steady = False  # whether the latest shard was finished in its time
        self._seconds_to_share = 0.0  # of a row's cost, what more workers would take over
        self._ships_rows = True
        self._may_compile = False
        self._reported_at: float | None = None
        self._deaths = 0
        self._glimpse: Future[Report] | None = None

    def solve(
        self,
        source: Iterable[Work | Errand],
        rows: int,
        improve: Callable[[pa.RecordBatch, pa.RecordBatch], pa.RecordBatch] | None = None,
    ) -> Iterator[list[pa.RecordBatch]]:
        """Yields the pieces that have arrived, several times a second, until all is done.

        `improve` is handed each piece with its boards, and returns the piece to use.
        """
        waiting, polled_at = iter(source), time.perf_counter()
        self.rows_left, self._glimpse = rows, None
        while True:
            self._dispatch(waiting)
            if not self._in_flight:
                return
            pieces = []
            for future in self._arrived():
                work = self._in_flight.pop(future)
                if isinstance(work, Errand):
                    self._receive_errand(future, work)
                elif (piece := self._receive(future, work)) is not None:
                    pieces.append(improve(piece, work.boards_of(piece)) if improve else piece)
            self.rows_left -= sum(map(len, pieces))
            yield pieces
            self.usage.offered_seconds += (time.perf_counter() - polled_at) * self.engine.workers()
            self.engine.expect(self._forecast(), self.rows_left, self.rows_left * self._ships_rows)
            polled_at = time.perf_counter()

    def add(self, work: Work | Errand) -> None:
        """It goes before whatever the source still has. An errand goes before everything."""
        (self._queue.appendleft if isinstance(work, Errand) else self._queue.append)(work)

    def shard_seconds(self) -> float:
        return max(_SHARD_SECONDS, _DRIVER_SECONDS_A_WORKER * self.engine.workers())

    def shard_of(self, work: Work) -> Shard:
        running = self.running
        memory = running.memory_limit
        if memory is None:
            memory = self.engine.memory_share()
        limits = Limits(running.time_limit, running.node_limit, memory, running.threads or 0)
        # A shard that was meant to be short must come back soon if it is not: others may be idle.
        share = len(work.rows) / self._fitting_rows()
        seconds = min(max(_OVERRUN * share, _LEAST_SHARE), 2) * self.shard_seconds()
        if work.last_death:  # before a board takes the blame, the same task is tried without it
            work = work.split(0)[0]
        return Shard(
            self._run,
            work.standing_alone(),
            work.rows,
            limits,
            seconds,
            self._may_compile,
            self.labels,
            work.known_lengths,
        )

    def learn(
        self, rows: int, busy_seconds: float, solver_seconds: float, *, shipped: bool
    ) -> None:
        if self.labels:
            solver_seconds = busy_seconds  # the meter does not see their searches
        self._reported_at, rows = time.perf_counter(), max(1, rows)
        self.usage.busy_seconds += busy_seconds
        self.usage.solver_seconds += solver_seconds
        self.seconds_a_row = max(busy_seconds, 1e-6) / rows
        most = _MOST_GROWTH * max(rows, _FIRST_SHARD_ROWS)
        self._shard_rows = max(1, int(min(self._fitting_rows(), most)))
        pace = (solver_seconds if shipped else busy_seconds) / rows
        self._seconds_to_share += (pace - self._seconds_to_share) / 4
        self._ships_rows = shipped

    def _fitting_rows(self) -> float:
        """How many would fill a shard."""
        return self.shard_seconds() / self.seconds_a_row or math.inf

    def _arrived(self) -> Iterator[Future[Any]]:
        with suppress(Empty):
            yield self._arrivals.get(timeout=_POLL_SECONDS)
            for _ in range(self._arrivals.qsize()):
                yield self._arrivals.get()

    def _dispatch(self, waiting: Iterator[Work | Errand]) -> None:
        workers, window = self.engine.workers(), self.engine.most_in_flight()
        self.usage.most_workers = max(self.usage.most_workers, workers)
        if workers > 1 and self._glimpse is None:
            self._glimpse_the_last_rows(_RANKED_ROWS_A_WORKER * workers)
        while len(self._in_flight) < window:
            if not self._queue and self._shards_on_their_way() >= window:
                return
            work = self._queue.popleft() if self._queue else next(waiting, None)
            if work is None:
                return
            if isinstance(work, Errand):
                engine = self.driver if work.on_driver and self.driver else self.engine
                future = self._send(engine, work.task, work)
                if work.shards > 1:
                    self._awaited[future] = (work.shards, time.perf_counter())
                continue
            work, rest = work.split(self._next_shard_rows(workers))
            if len(rest.rows):
                self._queue.appendleft(rest)
            if len(work.rows):
                self._send(self.engine, self.shard_of(work), work)

    def _send(self, engine: Engine, task: Callable[[], Any], work: Work | Errand) -> Future[Any]:
        self._in_flight[future := engine.submit(task)] = work
        future.add_done_callback(self._arrivals.put)
        return future

    def _shards_on_their_way(self) -> float:
        overdue = time.perf_counter() - _OVERDUE_SECONDS
        return sum(shards for shards, since in self._awaited.values() if since > overdue)

    def _next_shard_rows(self, workers: int) -> int:
        """Ever fewer towards the end, so that the workers finish together."""
        if workers == 1:
            return self._shard_rows
        least = self._fitting_rows() * _LEAST_SHARE if self._is_pace_steady else 1
        return min(self._shard_rows, math.ceil(max(self.rows_left / (4 * workers), least)))

    def _glimpse_the_last_rows(self, most: int) -> None:
        """Have them searched for one node each, only to rank them."""
        last = self._queue[-1] if self._queue else None
        if self._seconds_to_share < _RANKED_FROM_SECONDS_A_ROW or not isinstance(last, Work):
            return
        held = (*self._queue, *self._in_flight.values())
        count = min(most, len(last.rows) * 2 // 3)
        if count > 1 and sum(len(w.rows) for w in held if isinstance(w, Work)) == self.rows_left:
            self._queue[-1], ranked = last.split(len(last.rows) - count)
            shard = self.shard_of(ranked)
            brief = replace(shard, run="", limits=replace(shard.limits, nodes=1), labels=())
            self._glimpse = self._send(self.engine, brief, ranked)

    def _receive_errand(self, future: Future[Any], errand: Errand) -> None:
        self._awaited.pop(future, None)
        try:
            result = future.result()
        except CancelledError:
            self.add(errand)
        except (WorkerLostError, CannotReachError) as error:
            if isinstance(error, WorkerLostError):
                self._note_death(error)
            elif self.driver is None:
                raise RunError(str(error)) from None
            errand.on_loss(error)
        else:
            errand.on_result(result)

    def _receive(self, future: Future[Report], work: Work) -> pa.RecordBatch | None:
        try:
            report = future.result()
        except CancelledError:
            self._queue.appendleft(work)
            return None
        except WorkerLostError as error:
            return self._after_death(work, error)
        except CannotReachError as error:
            raise RunError(str(error)) from None
        if work.last_death:  # a worker has survived a task without the board
            message = f"its worker died on each of {_DEATHS_TO_FAIL} tries ({work.last_death})"
            return unanswered(work.rows, "failed", [message], worker="driver")
        if future is self._glimpse:
            self.usage.busy_seconds += report.busy_seconds
            self._queue.extend(work.hardest_first(report.piece))
            return None
        if not report.needs_compiling:
            self.learn(len(report.piece), report.busy_seconds, report.solver_seconds, shipped=True)
            self.usage.busy_seconds += report.loading_seconds
        self._is_pace_steady = len(report.piece) == len(work.rows)
        if not self._is_pace_steady:
            finished = report.piece["row"].to_numpy()
            self._queue.appendleft(work.without(np.concatenate([finished, report.slow_rows])))
            self._queue.extendleft(work.only(row) for row in report.slow_rows.reshape(-1, 1))
        if report.needs_compiling and not self._may_compile:
            self._compile_for(work)
        return report.piece if len(report.piece) else None

    def _compile_for(self, work: Work) -> None:
        """A task of its own, so that we know when the wait is over."""

        def finish(_: object) -> None:
            self.is_compiling = False

        log.info(COMPILING)
        self._may_compile = self.is_compiling = True
        shard = self.shard_of(work)
        brief = replace(shard, run="", limits=replace(shard.limits, seconds=0.01))
        self.add(Errand(brief, finish, finish))

    def _note_death(self, error: WorkerLostError) -> None:
        self._deaths += 1
        if self._deaths == 1:
            log.warning("a worker was lost (%s); its boards will be tried again", error)
        if self._reported_at is None and self._deaths >= _HOPELESS_DEATHS:
            raise RunError(f"workers keep dying before they finish any board ({error})")

    def _after_death(self, work: Work, error: WorkerLostError) -> pa.RecordBatch | None:
        self._note_death(error)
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

    def _forecast(self) -> float:
        """The work still to come, in seconds. A long silence means that the boards are now hard."""
        if self.usage.busy_seconds < _TRUSTED_AFTER_SECONDS:
            return self._silence() * self.rows_left
        return max(self._seconds_to_share, self._silence()) * self.rows_left

    def _silence(self) -> float:
        """How long one board alone has been running, if that is long."""
        oldest = next(iter(self._in_flight.values()), None)
        if not isinstance(oldest, Work) or len(oldest.rows) > 1 or self._reported_at is None:
            return 0
        silence = time.perf_counter() - self._reported_at
        return silence if silence > 1 else 0
