"""Running tasks on an engine, with the one policy for workers that are lost.

A task that was cancelled, or whose node went away, is sent again: no board is to blame for that.
A task that killed its worker is halved until one board stands alone. If that kills three workers,
the same task is tried without the board, and the board is blamed only if that worker survives.

For example, with a poisonous board 2 among rows 0 to 3, these are sent, and the starred ones die:

    [0 1 2 3]*   [0 1]   [2 3]*   [3]   [2]*   [2]*   [2]*   [ ]   and row 2 is given up.
"""

import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from typing import Any, Generic

from minmoves.errors import RunError
from minmoves.execution.engine import (
    CannotReachError,
    Engine,
    Result,
    WorkerCrashedError,
    WorkerLostError,
)
from minmoves.execution.inline import InlineEngine

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_CRASHES_TO_BLAME = 3
# So many losses in a row are not the boards' doing. One lost node takes many tasks at once.
_HOPELESS_LOSSES, _HOPELESS_LOSSES_A_SLOT = 64, 4


class Task(ABC, Generic[Result]):
    """Something for a worker to do, and what the driver does with the outcome."""

    opens_files = False  # If so, the driver runs it when the workers cannot reach them.
    has_boards = True  # If so, its success shows that the workers are able to work on boards.

    @abstractmethod
    def function(self) -> Callable[[], Result]:
        """Give what the worker is to call. It is asked for afresh at each try, and must pickle."""

    @abstractmethod
    def receive(self, result: Result) -> None:
        """Take in what the worker returned."""

    def again(self) -> Sequence["Task[Any]"]:
        """Give the tasks to send after this one was lost, perhaps half done."""
        return [self]

    def smaller(self) -> Sequence["Task[Any]"]:
        """Give tasks that do the same in smaller steps, or none if it cannot be divided."""
        return []

    def without_boards(self) -> Callable[[], object] | None:
        """Give the same function with nothing to work on, if a board could take the blame."""
        return None

    def give_up(self, reason: str) -> None:
        """Record that this task's board kills every worker. It follows `without_boards`."""
        raise RunError(reason)


@dataclass(frozen=True)
class _Attempt:
    task: Task[Any]
    crashes: int = 0
    control: Callable[[], object] | None = None  # The task without its board, sent in its place.
    last_crash: str = ""


class TaskRunner:
    """Keeps an engine supplied with tasks. Every callback runs on the caller's thread."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._driver: InlineEngine | None = None
        self._in_flight: dict[Future[Any], _Attempt] = {}
        self._retries: deque[_Attempt] = deque()
        self._arrivals: SimpleQueue[Future[Any]] = SimpleQueue()
        self._losses_in_a_row = self._most_in_flight = 0
        self._has_lost_a_worker = self._has_finished_boards = False
        self.workers_reach_files = True

    def close(self) -> None:
        if self._driver:
            self._driver.close()
            self._driver = None

    def unfinished(self) -> list[Task[Any]]:
        """List the tasks that have been taken on, the longest running first."""
        return [attempt.task for attempt in (*self._in_flight.values(), *self._retries)]

    @property
    def is_idle(self) -> bool:
        return not self._in_flight and not self._retries

    def fill(self, next_task: Callable[[], Task[Any] | None]) -> None:
        """Send retries and then new tasks, until the engine is full or there is none just now."""
        room = self._engine.most_in_flight()
        self._most_in_flight = max(self._most_in_flight, room)
        while len(self._in_flight) < room:
            if self._retries:
                self._send(self._retries.popleft())
            elif (task := next_task()) is not None:
                self._send(_Attempt(task))
            else:
                return

    def collect(self) -> None:
        """Wait a moment for outcomes, and hand each to its task."""
        with suppress(Empty):
            self._settle(self._arrivals.get(timeout=_POLL_SECONDS))
            for _ in range(self._arrivals.qsize()):
                self._settle(self._arrivals.get())

    def _send(self, attempt: _Attempt) -> None:
        engine = self._engine
        if attempt.task.opens_files and not self.workers_reach_files:
            engine = self._driver = self._driver or InlineEngine()
        log.debug("sending %s%s", attempt.task, " without its board" if attempt.control else "")
        future = engine.submit(attempt.control or attempt.task.function())
        self._in_flight[future] = attempt
        future.add_done_callback(self._arrivals.put)

    def _settle(self, future: Future[Any]) -> None:
        attempt = self._in_flight.pop(future)
        try:
            result = future.result()
        except CancelledError:
            self._retries.appendleft(attempt)
        except CannotReachError as error:
            self._move_to_the_driver(attempt, error)
        except WorkerLostError as error:
            self._count_loss(attempt, error)
            if isinstance(error, WorkerCrashedError):
                self._after_crash(attempt, error)
            else:
                self._retry(attempt)
        else:
            self._has_finished_boards |= attempt.task.has_boards and not attempt.control
            if self._has_finished_boards:
                self._losses_in_a_row = 0
            if attempt.control:
                tries = f"each of {_CRASHES_TO_BLAME} tries"
                attempt.task.give_up(f"its worker died on {tries} ({attempt.last_crash})")
            else:
                attempt.task.receive(result)

    def _retry(self, attempt: _Attempt) -> None:
        tasks = reversed(attempt.task.again())
        self._retries.extendleft(replace(attempt, task=task) for task in tasks)

    def _move_to_the_driver(self, attempt: _Attempt, error: CannotReachError) -> None:
        if not attempt.task.opens_files:
            raise RunError(str(error)) from None
        if self.workers_reach_files:
            log.warning(
                "the workers cannot reach the files (%s), so the driver reads and writes them",
                error,
            )
        self.workers_reach_files = False
        self._retry(attempt)

    def _count_loss(self, attempt: _Attempt, error: WorkerLostError) -> None:
        if not self._has_lost_a_worker:
            log.warning("a worker was lost (%s); its boards will be tried again", error)
        log.debug("lost %s (%s)", attempt.task, error)
        self._has_lost_a_worker = True
        self._losses_in_a_row += 1
        hopeless = max(_HOPELESS_LOSSES, _HOPELESS_LOSSES_A_SLOT * self._most_in_flight)
        if self._losses_in_a_row >= hopeless:
            raise RunError(f"workers keep dying before they finish any board ({error})") from None

    def _after_crash(self, attempt: _Attempt, error: WorkerCrashedError) -> None:
        if not attempt.control and (smaller := attempt.task.smaller()):
            self._retries.extendleft(map(_Attempt, reversed(smaller)))
        elif attempt.crashes + 1 < _CRASHES_TO_BLAME:
            self._retry(replace(attempt, crashes=attempt.crashes + 1))
        elif not attempt.control and (control := attempt.task.without_boards()):
            self._retries.appendleft(replace(attempt, control=control, last_crash=str(error)))
        else:
            message = f"workers keep dying even when they are given no board ({error})"
            raise RunError(message) from None
