"""Calling a function on every part of a table, on the workers if that is quicker."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from minmoves.execution.engine import Engine, Result
from minmoves.execution.tasks import Task, TaskRunner
from minmoves_solvers.core.wording import counted

_SAMPLE_SECONDS = 1.0


class Call(Task[Result]):
    """A function of some rows, whose result is held until those before it have theirs."""

    opens_files = True

    def __init__(self, function: Callable[[], Result], rows: int) -> None:
        self._function, self.rows = function, rows
        self.outcome: list[Result] = []  # This is empty until there is one.
        self.successors: list[Call[Result]] = []  # These took its place after a crash.

    def __str__(self) -> str:
        return f"a task of {counted(self.rows, 'row')}"

    def function(self) -> Callable[[], Result]:
        return self._function

    def receive(self, result: Result) -> None:
        self.outcome.append(result)

    def smaller(self) -> list["Call[Result]"]:
        self.successors = self.halves()
        return self.successors

    def halves(self) -> list["Call[Result]"]:
        """Give two calls that cover the same rows in order, or none if it cannot be divided."""
        return []


def ordered_map(
    engine: Engine, calls: Iterable[Call[Result]], rows: int, on_progress: Callable[[int], None]
) -> Iterator[Result]:
    """Yield the calls' results in their order. `rows` is the number that they have in all."""
    waiting, done, began_at = iter(calls), 0, engine.clock()
    begun: deque[Call[Result]] = deque()

    def next_call() -> Call[Result] | None:
        # Results behind a slow call are held in memory, so their number is limited.
        if len(begun) >= 2 * engine.most_in_flight() or (call := next(waiting, None)) is None:
            return None
        begun.append(call)
        return call

    with closing(TaskRunner(engine)) as runner:
        runner.fill(next_call)
        while begun:
            runner.collect()
            while begun and (begun[0].outcome or begun[0].successors):
                first = begun.popleft()
                begun.extendleft(reversed(first.successors))
                done += first.rows * len(first.outcome)
                yield from first.outcome
            on_progress(done)
            if done and (spent := engine.clock() - began_at) > _SAMPLE_SECONDS:
                engine.expect(spent * engine.workers() * (rows - done) / done, rows - done, 0)
            runner.fill(next_call)
