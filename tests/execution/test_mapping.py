"""`ordered_map` and the policy for lost workers, on an engine that fails when it is told to."""

import threading
from concurrent.futures import Future
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minmoves.errors import RunError
from minmoves.execution.engine import CannotReachError, Engine, WorkerCrashedError, WorkerLostError
from minmoves.execution.mapping import Call, ordered_map
from support import cli, write


class Failing(Engine):
    """Each task meets the next mishap, if there is one. Negative numbers kill any worker."""

    def __init__(self, mishaps=()):
        self._mishaps = iter(mishaps)

    def workers(self):
        return 2

    def memory_share(self):
        return 0

    def submit(self, task):
        future, mishap = Future(), next(self._mishaps, None)
        if mishap == "cancelled":
            future.cancel()
        elif mishap:
            future.set_exception(mishap("as planned"))
        elif any(number < 0 for number in task()):
            future.set_exception(WorkerCrashedError("poison"))
        else:
            future.set_result(task())
        return future


class Echo(Call):
    def __init__(self, numbers):
        super().__init__(partial(list, numbers), len(numbers))
        self.numbers = numbers

    def halves(self):
        middle = self.rows // 2
        return [Echo(self.numbers[:middle]), Echo(self.numbers[middle:])] if middle else []

    def without_boards(self):
        return list

    def give_up(self, reason):
        self.receive([reason])


def mapped(engine, calls):
    rows, progress = sum(call.rows for call in calls), []
    results = [each for own in ordered_map(engine, calls, rows, progress.append) for each in own]
    assert progress[-1] == rows
    return results


@given(
    st.lists(st.lists(st.integers(-1, 9), min_size=1, max_size=6), min_size=1, max_size=12),
    st.lists(st.sampled_from([None, None, "cancelled", WorkerLostError]), max_size=30),
)
def test_results_keep_their_order_and_only_poison_is_blamed(parts, mishaps):
    blame = "its worker died on each of 3 tries (poison)"
    expected = [0, *(number if number >= 0 else blame for part in parts for number in part)]
    assert mapped(Failing([None, *mishaps]), [Echo([0]), *map(Echo, parts)]) == expected


def test_losses_are_not_retried_for_ever():
    with pytest.raises(RunError, match="workers keep dying"):
        mapped(Failing(iter(lambda: WorkerLostError, None)), [Echo([1])])


def test_a_task_without_a_board_to_blame_ends_the_run():
    with pytest.raises(RunError, match="workers keep dying"):
        mapped(Failing(), [Call(partial(list, [-1]), 1)])


def test_the_driver_opens_files_that_the_workers_cannot_reach(caplog):
    calls = [Call(lambda: [threading.current_thread().name], 1) for _ in range(9)]
    assert mapped(Failing([CannotReachError] * 9), calls) == ["minmoves"] * 9
    assert caplog.text.count("the workers cannot reach the files") == 1


def test_verbose_logs_the_decisions_and_nothing_else_does():
    write("boards.parquet", {"puzzle": ["flood"], "board": ["01/10"]})
    command = ("solve", "boards.parquet", "-o", "out.parquet", "--overwrite")
    log = cli(*command, "--verbose").err
    for decision in ("plan: 1 rows in 1 parts", "engine: auto", "sending 1 part from part 0"):
        assert decision in log
    assert "sending" not in cli(*command).err
