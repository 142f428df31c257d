"""The tasks that the scheduler sends."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from minmoves.execution.tasks import Task
from minmoves.execution.work import Work
from minmoves_solvers.core.wording import counted
from minmoves_solvers.shard import Report, Shard


@dataclass
class ShardTask(Task[Report]):
    """Rows that the driver sends to a worker to be solved."""

    work: Work
    make_shard: Callable[[Work], Shard]
    on_report: Callable[[Work, Report], None]
    on_failure: Callable[[Work, str], None]

    def __str__(self) -> str:
        return f"a shard of {counted(len(self.work.rows), 'row')} from row {self.work.rows[0]}"

    def function(self) -> Shard:
        return self.make_shard(self.work)

    def receive(self, result: Report) -> None:
        self.on_report(self.work, result)

    def smaller(self) -> list["ShardTask"]:
        count = len(self.work.rows)
        halves = self.work.split(count // 2) if count > 1 else ()
        return [replace(self, work=half) for half in halves]

    def without_boards(self) -> Shard:
        return self.make_shard(self.work.split(0)[0])

    def give_up(self, reason: str) -> None:
        self.on_failure(self.work, reason)


@dataclass
class CompilingTask(Task[Report]):
    """Tries some boards for a moment, only so that the kernels which they need get compiled."""

    shard: Shard
    on_end: Callable[[], None]

    has_boards = False

    def __str__(self) -> str:
        return "a task that compiles kernels"

    def function(self) -> Shard:
        return replace(self.shard, run="", limits=replace(self.shard.limits, seconds=0.01))

    def receive(self, result: Report) -> None:
        self.on_end()

    def again(self) -> list[Task[Report]]:
        """Let it go, since the shards themselves compile whatever is still missing."""
        self.on_end()
        return []
