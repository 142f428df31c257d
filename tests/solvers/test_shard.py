from dataclasses import replace

import numpy as np
import pyarrow as pa

from minmoves_solvers import memo
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.shard import Shard, solve_shard
from support import as_texts, random_cells

SLOW = as_texts(random_cells(1, 6, 18, 18, 7))
ENDLESS = as_texts(random_cells(1, 1, 40, 40, 12))


def shard_of(boards, run="run", **settings):
    table = pa.record_batch({"board": boards, "puzzle": ["flood"] * len(boards)})
    return Shard(run, table, np.arange(100, 100 + len(boards)), Limits(), **settings)


def test_a_slow_board_is_solved_once_within_and_across_shards():
    shard = shard_of([SLOW[0], SLOW[1], SLOW[0].upper().replace("/", "|")], run="repeats")
    first, again = (solve_shard(shard).piece.to_pydict() for _ in range(2))
    assert (first["cached"], again["cached"]) == ([False, False, True], [True] * 3)
    assert first["solve_ns"][0] > 0 == first["solve_ns"][2] == sum(again["solve_ns"])
    assert (first["moves"], first["nodes"]) == (again["moves"], again["nodes"])
    assert solve_shard(replace(shard, run="another")).piece["cached"].to_pylist() == first["cached"]


def test_the_memo_tells_start_cells_apart():
    columns = {
        "board": [SLOW[0]] * 2,
        "puzzle": ["flood"] * 2,
        "start_row": [0, 9],
        "start_col": [0, 9],
    }
    shard = replace(shard_of(SLOW[:2], run="starts"), boards=pa.record_batch(columns))
    piece = solve_shard(shard).piece.to_pydict()
    assert piece["cached"] == [False, False]
    assert piece["length"][0] > piece["length"][1]


def test_the_memo_drops_its_oldest_boards_when_full():
    small, (group,) = memo.Memo(capacity_bytes=2000), decode(shard_of(SLOW).boards).groups
    small.solve(group, Meter.start(Limits()))
    assert small.solve(group, Meter.start(Limits()))[1].tolist() == [False] * 4 + [True] * 2


def test_a_shard_that_runs_long_hands_back_what_it_has_not_reached():
    report = solve_shard(shard_of(as_texts(random_cells(2, 3000, 14, 14, 6)), slice_seconds=0.02))
    rows = report.piece["row"].to_pylist()
    assert len(rows) + len(report.slow_rows) in range(1, 3000)
    assert rows == list(range(100, 100 + len(rows)))


def test_a_board_that_holds_up_others_is_put_aside():
    report = solve_shard(shard_of(["01/10", *ENDLESS], slice_seconds=0.1))
    assert (report.slow_rows.tolist(), report.piece["row"].to_pylist()) == ([101], [100])
