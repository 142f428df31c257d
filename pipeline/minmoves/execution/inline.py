"""Tasks on a thread of this process, which leaves the main thread free to hear signals."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from minmoves.execution.engine import Engine, Result
from minmoves_solvers.core import machine
from minmoves_solvers.core.crew import allowance
from minmoves_solvers.core.meter import cancellation
from minmoves_solvers.native import cache
from minmoves_solvers.native.span import ints

_PATIENCE_SECONDS = 1.0


class InlineEngine(Engine):
    name = "inline"

    def __init__(self, cores: int = 1) -> None:
        self._cores = cores
        self._queue: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._unfinished: list[Future[Any]] = []
        self._cancelled = ints(1)
        # An executor's threads are joined at exit, and compiling cannot be interrupted.
        self._thread = threading.Thread(target=self._work, name="minmoves", daemon=True)
        self._thread.start()

    def workers(self) -> int:
        return 1

    def memory_share(self) -> int:
        return machine.memory_share(1)

    def clock(self) -> float:
        """Go by processor time, less that for kernels, as neither wait says what boards cost."""
        return time.process_time() - cache.seconds_spent()

    def submit(self, task: Callable[[], Result]) -> Future[Result]:
        future = Future[Result]()
        self._unfinished = [*(each for each in self._unfinished if not each.done()), future]
        self._queue.put((task, future))
        return future

    def hand_back_waiting(self) -> None:
        """Cancel the tasks that have not begun, and leave the running one a single core."""
        self._cores = 1
        for future in self._unfinished:
            future.cancel()

    def close(self) -> None:
        self.hand_back_waiting()
        self._cancelled[0] = 1
        self._queue.put(None)
        self._thread.join(_PATIENCE_SECONDS)

    def _work(self) -> None:
        cancellation.set(self._cancelled)
        allowance.set(lambda: self._cores)
        for task, future in iter(self._queue.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(task())
                except BaseException as error:
                    future.set_exception(error)
