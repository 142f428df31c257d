"""What the scheduler asks of an engine."""

from abc import ABC, abstractmethod
from concurrent.futures import Future

from minmoves_solvers.shard import Report, Shard


class WorkerLostError(Exception):
    """A task's node, or its result, went away. No board is to blame for that."""


class WorkerCrashedError(WorkerLostError):
    """The process itself died, which may be a board's doing."""


class Engine(ABC):
    name: str

    @abstractmethod
    def workers(self) -> int:
        """How many shards can run at once, just now."""

    @abstractmethod
    def memory_share(self) -> int:
        """One worker's fair share of its machine, in bytes."""

    @abstractmethod
    def submit(self, shard: Shard) -> Future[Report]:
        """The future may fail with WorkerLostError, or be cancelled before it has begun."""

    def most_in_flight(self) -> int:
        """One shard waits behind each running one, so that no worker waits for the driver."""
        return 2 * self.workers()

    def expect(self, solver_seconds: float, rows: int) -> None:  # noqa: B027
        """Hear how much work seems to be left."""
