import os
import threading

import numpy as np
import pytest

import minmoves
import oracles
from minmoves_solvers.core.crew import allowance, crew_of
from minmoves_solvers.core.idle_cores import sharing
from support import answers, random_cells, solve, write


def test_enlarging_or_turning_a_board_keeps_its_length():
    boards = random_cells(2, 20, 16, 13, 7)
    lengths = solve(boards, "flood")["length"]
    assert solve(boards.repeat(4, axis=1).repeat(3, axis=2), "flood")["length"] == lengths
    assert solve(boards.transpose(0, 2, 1), "flood")["length"] == lengths
    assert solve(9 - boards[:, ::-1], "flood", start=(15, 0))["length"] == lengths


ROW, COL = np.indices((64, 64))


@pytest.mark.parametrize(
    ("board", "start", "length"),
    [
        ((ROW + COL) % 2, (0, 0), 126),
        ((ROW + COL) % 2, (32, 32), 64),
        ((ROW + COL) % 36, (0, 0), 126),
        (ROW % 3, (0, 0), 63),
        (np.maximum(abs(ROW - 32), abs(COL - 32)) % 5, (32, 32), 32),
        (ROW * 0 + 35, (63, 63), 0),
    ],
    ids=["chequers", "chequers-centre", "diagonals", "stripes", "rings", "plain"],
)
def test_patterned_boards(board, start, length):
    answer = minmoves.solve_board(board, "flood", start=start)
    assert (answer.status, answer.length) == ("optimal", length)
    assert oracles.wins("flood", board.tolist(), answer.moves, start)


@pytest.mark.parametrize(
    ("limit", "word_in_message"),
    [
        ({"node_limit": 1}, "node"),
        ({"time_limit": 1e-6}, "time"),
        ({"memory_limit": 1000}, "memory"),
    ],
)
@pytest.mark.slow
def test_every_limit_leaves_a_winning_list_and_a_true_bound(limit, word_in_message):
    boards = random_cells(3, 3, 20, 20, 11)
    exact = solve(boards, "flood")["length"].to_pylist()
    for board, best, row in zip(
        boards, exact, solve(boards, "flood", **limit).to_pylist(), strict=True
    ):
        assert row["status"] == "bounded"
        assert word_in_message in row["message"]
        assert 0 < row["lower_bound"] <= best <= row["length"]
        assert oracles.wins("flood", board.tolist(), row["moves"])


def test_the_largest_board_gets_more_than_127_moves_that_win():
    board = random_cells(4, 1, 64, 64, 36)[0]
    answer = minmoves.solve_board(board, "flood", node_limit=1, memory_limit=1000)
    assert answer.status == "bounded"
    assert answer.length > 127
    assert oracles.wins("flood", board.tolist(), answer.moves)


def test_both_bounds_improve_as_the_limit_grows():
    boards = random_cells(5, 12, 20, 20, 9)
    tables = [solve(boards, "flood", node_limit=limit) for limit in (1, 10_000, 100_000, 0)]
    uppers, lowers = (
        np.array([t[name].to_numpy() for t in tables]) for name in ("length", "lower_bound")
    )
    assert (np.diff(uppers, axis=0) <= 0).all()
    assert (np.diff(lowers.sum(axis=1)) > 0).all()
    assert (np.diff(lowers, axis=0) >= 0).all()
    assert uppers[0].sum() > uppers[-1].sum() == lowers[-1].sum()


def test_a_node_limit_on_small_boards_never_gives_a_false_optimum():
    boards = random_cells(6, 300, 8, 8, 8)
    exact = solve(boards, "flood")["length"].to_numpy()
    limited = solve(boards, "flood", node_limit=5)
    assert (limited["lower_bound"].to_numpy() <= exact).all()
    assert (limited["length"].to_numpy() >= exact).all()


@pytest.mark.parametrize("node_limit", [0, 400_000])
@pytest.mark.slow
def test_threads_change_nothing(node_limit):
    boards = random_cells(8, 3, 22, 22, 8)
    found = [
        answers(solve(boards, "flood", threads=n, node_limit=node_limit)) for n in (1, 2, 5, None)
    ]
    assert found[1:] == found[:1] * 3
    assert max(found[0]["nodes"]) > 300_000


def test_idle_cores_go_to_the_tasks_that_remain(tmp_path):
    with sharing(str(tmp_path / "marks"), 4):
        alone = allowance.get()()
        write(f"marks/{os.getppid()}", "")
        write("marks/999999999", "")  # of a worker that died
        assert (alone, allowance.get()()) == (4, 2)


def test_a_helper_joins_a_long_search():
    joined = threading.Event()
    before = allowance.set(lambda: 2)
    with crew_of(0, 2, lambda _crew, _helper: joined.set()):
        assert joined.wait(30)
    allowance.reset(before)


def test_the_first_beam_fits_the_least_memory_however_many_the_colours():
    for side in (6, 9, 14, 20):
        table = solve(
            random_cells(side, 30, side, side, 36), "flood", start="center", memory_limit=1000
        )
        assert set(table["status"].to_pylist()) <= {"optimal", "bounded"}
        assert table["moves"].null_count == 0
