"""The tasks that the scheduler sends."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from minmoves.execution.tasks import Task
from minmoves.execution.work import Work
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.core.wording import counted
from minmoves_solvers.native import cache
from minmoves_solvers.shard import Report, Shard

_MOST_KINDS = 32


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
class CompilingTask(Task[None]):
    """Tries some boards for a moment, only so that the kernels which they need get compiled.

    Several run side by side. Each passes over a kernel that another has begun.
    """

    works: list[Work]
    empty: Shard
    on_end: Callable[[], None]

    has_boards = False

    def __str__(self) -> str:
        return "a task that compiles kernels"

    def function(self) -> Callable[[], None]:
        return partial(_try_each_kind, self.works, self.empty)

    def receive(self, result: None) -> None:
        self.on_end()

    def again(self) -> list[Task[None]]:
        """Let it go, since the shards themselves compile whatever is still missing."""
        self.on_end()
        return []


def _try_each_kind(works: list[Work], empty: Shard) -> None:
    brief = replace(empty, run="", limits=replace(empty.limits, seconds=0.01))
    kinds = {
        (group.puzzle.name, group.shape): (
            group.cells[0].size,
            work.only(work.rows[group.positions[:2]]),
        )
        for work in works
        for group in decode(work.boards).groups
    }
    waiting = cache.waits_for_others.set(False)
    try:
        # Large boards tend to need the kernels that take longest, so those are begun first.
        for _, work in sorted(kinds.values(), key=lambda kind: -kind[0])[:_MOST_KINDS]:
            with suppress(cache.BusyError):
                work.in_shard(brief, 0)()
    finally:
        cache.waits_for_others.reset(waiting)
