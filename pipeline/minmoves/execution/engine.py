"""What the task runner asks of an engine."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


class WorkerLostError(Exception):
    """A task's node, or its result, went away. No board is to blame for that."""


class WorkerCrashedError(WorkerLostError):
    """The process itself died, which may be a board's doing."""


class CannotReachError(Exception):
    """A worker elsewhere lacks a file or a package that the driver has."""


class Engine(ABC):
    name: str

    @abstractmethod
    def workers(self) -> int:
        """Say how many tasks can run at once, just now."""

    @abstractmethod
    def memory_share(self) -> int:
        """Give one worker's fair share of its machine, in bytes."""

    @abstractmethod
    def submit(self, task: Callable[[], Result]) -> Future[Result]:
        """Start a task, which must pickle. Its future may be cancelled, or fail as above."""

    def most_in_flight(self) -> int:
        """One task waits behind each running one, so that no worker waits for the driver."""
        return 2 * self.workers()

    def clock(self) -> float:
        """Read a clock that runs while a worker can work. Only differences mean anything."""
        return time.perf_counter()

    def expect(self, seconds: float, rows: int, shipped_rows: int) -> None:  # noqa: B027
        """Hear how much work seems to be left, and how many rows would have to be sent to it."""
