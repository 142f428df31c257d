"""Shards on a thread of this process, which leaves the main thread free to hear signals."""

import threading
from concurrent.futures import Future
from queue import SimpleQueue

from minmoves.execution import machine
from minmoves.execution.engine import Engine
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.shard import Report, Shard, solve_shard

_PATIENCE_SECONDS = 1.0


class InlineEngine(Engine):
    name = "inline"

    def __init__(self) -> None:
        self._queue: SimpleQueue[tuple[Shard, Meter, Future[Report]] | None] = SimpleQueue()
        self._unfinished: list[tuple[Meter, Future[Report]]] = []
        self._memory_share = machine.memory_share(1)
        # Not an executor: its threads are joined at exit, and compiling cannot be interrupted.
        self._thread = threading.Thread(target=self._work, name="minmoves", daemon=True)
        self._thread.start()

    def workers(self) -> int:
        return 1

    def memory_share(self) -> int:
        return self._memory_share

    def submit(self, shard: Shard) -> Future[Report]:
        meter, future = shard.start_meter(), Future[Report]()
        self._unfinished = [pair for pair in self._unfinished if not pair[1].done()]
        self._unfinished.append((meter, future))
        self._queue.put((shard, meter, future))
        return future

    def hand_back_waiting(self) -> None:
        for _, future in self._unfinished:
            future.cancel()

    def close(self) -> None:
        self.hand_back_waiting()
        for meter, _ in self._unfinished:
            meter.cancel()
        self._queue.put(None)
        self._thread.join(_PATIENCE_SECONDS)

    def _work(self) -> None:
        for shard, meter, future in iter(self._queue.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(solve_shard(shard, meter))
                except BaseException as error:
                    future.set_exception(error)
