"""The sizes that measured times lead to."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minmoves.execution.pace import Pace

MANY = 10**9


def after(rows, seconds):
    pace = Pace()
    pace.learn(rows, seconds, seconds)
    return pace


def test_the_first_shard_is_small():
    assert Pace().shard_rows(1, MANY) == 32
    assert Pace(first_rows=2).shard_rows(8, MANY) == 2


def test_a_shard_lasts_half_a_second():
    assert after(32, 0.016).shard_rows(2, MANY) == 1000
    assert after(1, 20).shard_rows(2, MANY) == 1


def test_one_quick_shard_is_not_trusted_without_limit():
    assert after(32, 0).shard_rows(2, MANY) == 32 * 32


def test_many_workers_get_longer_shards():
    assert after(1000, 1).shard_rows(400, MANY) == 4000


def test_shards_shrink_towards_the_end_but_stay_worth_sending():
    pace = after(1000, 0.5)
    assert [pace.shard_rows(2, left) for left in (8000, 800, 8)] == [1000, 100, 1]
    pace.note_shard(was_finished=True)
    assert pace.shard_rows(2, 8) == 50


def test_a_short_shard_has_a_short_deadline():
    pace = after(1000, 0.5)
    assert [pace.shard_deadline(rows, 2) for rows in (1, 100, 1000)] == pytest.approx(
        [0.025, 0.15, 1]
    )


def test_quick_parts_go_several_at_a_time_and_slow_ones_come_back():
    assert after(1000, 0.25).parts_budget(1000, 2, 100) == (8, 5, 1)
    assert after(1000, 0.25).parts_budget(1000, 2, 4).parts == 1
    assert after(1000, 10).parts_budget(1000, 2, 100) == (1, 0.05, 20)
    assert Pace().parts_budget(1000, 2, 100) == (1, 0.05, math.inf)


def test_only_slow_rows_on_several_workers_are_ranked():
    assert [after(1, 1).rows_to_rank(workers) for workers in (1, 2)] == [0, 64]
    assert after(1000, 1).rows_to_rank(2) == 0


def test_there_is_no_forecast_before_a_sample():
    assert after(1, 2).seconds_for(5000) == after(1000, 0.4).seconds_for(5000) == 0
    assert after(1000, 0.5).seconds_for(5000) == 2.5
    assert after(1, 3).seconds_for(10) == 30


def test_a_forecast_goes_by_processor_time():
    pace = Pace()
    pace.learn(1000, 20, 1)
    assert pace.seconds_for(5000) == 5


@given(st.integers(0, 10**7), st.floats(0, 1e5), st.integers(1, 2000), st.integers(1, MANY))
def test_every_size_can_be_used(rows, seconds, workers, left):
    pace = after(rows, seconds)
    assert pace.shard_rows(workers, left) >= 1
    assert 0 < pace.shard_deadline(pace.shard_rows(workers, left), workers) < math.inf
    assert 1 <= pace.parts_budget(rows, workers, left).parts <= left
