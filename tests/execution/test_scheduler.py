"""The scheduler against a make-believe engine that can misbehave in every way at once."""

import random
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minmoves.errors import RunError
from minmoves.execution.engine import Engine, WorkerCrashedError, WorkerLostError
from minmoves.execution.scheduler import Scheduler
from minmoves.execution.work import Work
from minmoves.settings.job import Running
from minmoves.solving.assembly import in_order
from minmoves_solvers.codec.pieces import make_piece
from minmoves_solvers.shard import Report


class MakeBelieve(Engine):
    """A board is its own cost in milliseconds, and its answer is that number of nodes."""

    def __init__(self, workers, seed=0, mishaps=0.0):
        self._workers, self._random, self._mishaps = workers, random.Random(seed), mishaps
        self.shards = []

    def workers(self):
        return self._workers

    def memory_share(self):
        return 0

    def submit(self, shard):
        future, costs = Future(), shard.boards["board"].to_numpy()
        is_probe, luck = shard.limits.nodes == 1, self._random.random()
        if luck < self._mishaps and len(costs) > 1:
            future.cancel()
        elif (costs < 0).any() or (luck < 2 * self._mishaps and len(costs) > 1):
            future.set_exception(WorkerCrashedError("killed"))
        elif luck < 3 * self._mishaps:
            future.set_exception(WorkerLostError("its node was taken away"))
        else:
            done = (
                len(costs)
                if is_probe
                else 1 + np.searchsorted(costs.cumsum(), 1000 * shard.slice_seconds)
            )
            rows, costs = shard.rows[:done], costs[:done]
            columns = {"nodes": costs * (not is_probe), "length": costs.astype(np.int32)}
            piece = make_piece(rows, np.zeros(len(rows), np.int8), "w", **columns)
            seconds = costs.sum() / 1000
            future.set_result(Report(piece, shard.rows[done : done + 1], seconds, seconds))
            self.shards += [replace(shard, rows=rows)] * (not is_probe)
        return future


def run(engine, *blocks):
    ends = np.cumsum([len(block) for block in blocks]).tolist()
    work = [
        Work(pa.record_batch({"board": block}), np.arange(end - len(block), end))
        for block, end in zip(blocks, ends, strict=True)
    ]
    pieces = [
        piece for arrived in Scheduler(engine, Running()).solve(work, ends[-1]) for piece in arrived
    ]
    assert sum(map(len, pieces)) == ends[-1]
    return in_order(pieces, 0, ends[-1]).to_pydict()


COSTS = st.lists(st.sampled_from([0, 0, 1, 30, 30, 900, -1]), min_size=1, max_size=40)


@given(st.lists(COSTS, min_size=1, max_size=3), st.integers(1, 5), st.integers(0, 99))
def test_every_row_gets_its_own_answer_exactly_once(blocks, workers, seed):
    costs = [cost for block in [[0], *blocks] for cost in block]
    results = run(MakeBelieve(workers, seed, mishaps=0.15), [0], *blocks)
    assert results["nodes"] == [max(cost, 0) for cost in costs]
    assert [status == "failed" for status in results["status"]] == [cost < 0 for cost in costs]


def test_shards_grow_for_cheap_rows_and_shrink_for_dear_ones():
    run(engine := MakeBelieve(2), [0] * 50_000 + [900] * 40)
    assert len([shard for shard in engine.shards if shard.rows[0] < 50_000]) < 60
    assert all((shard.rows >= 50_000).sum() <= 1 for shard in engine.shards)


def test_no_shard_sits_on_hard_boards_that_followed_easy_ones():
    run(engine := MakeBelieve(2), [0] * 20_000 + [40] * 100)
    first = next(shard for shard in engine.shards if shard.rows[-1] >= 20_000)
    assert (first.rows >= 20_000).sum() == 1


def test_a_run_does_not_end_on_its_hardest_board():
    run(engine := MakeBelieve(2), [40] * 299 + [800])
    order = np.concatenate([shard.rows for shard in engine.shards]).tolist()
    assert order.index(299) < 260


def test_workers_that_never_report_are_not_the_boards_fault():
    with pytest.raises(RunError, match="workers keep dying"):
        run(MakeBelieve(2), [-1] * 1000)


def test_a_few_boards_are_not_blamed_for_workers_that_die_without_them():
    class Broken(MakeBelieve):
        def submit(self, shard):
            future = Future()
            future.set_exception(WorkerCrashedError("at start-up"))
            return future

    with pytest.raises(RunError, match="even when they are given no board"):
        run(Broken(2), [1, 1])


def test_a_row_with_two_results_is_noticed():
    piece = make_piece(np.arange(3), np.zeros(3, np.int8), "w")
    with pytest.raises(RunError, match="two results"):
        in_order([piece, piece.slice(1, 1)], 0, 3)
