import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import minmoves
from support import solve, write

GRIDS = np.array([[[0, 1, 2], [0, 1, 2]], [[0, 1, 0], [0, 0, 0]]])
TEXTS = ["012/012", "010/000"]


@pytest.mark.parametrize(
    "boards",
    [
        pa.table({"board": TEXTS}),
        pa.record_batch({"board": TEXTS}),
        pa.table({"board": TEXTS}).to_reader(),
        pd.DataFrame({"board": TEXTS}),
        pd.DataFrame({"board": list(GRIDS)}),
        pl.DataFrame({"board": TEXTS, "note": ["a", "b"]}),
        pl.DataFrame({"board": GRIDS}),
        {"id": [1, 2], "board": GRIDS},
        GRIDS,
        np.asfortranarray(GRIDS.astype(np.uint8)),
        list(GRIDS),
        np.array(TEXTS),
        TEXTS,
    ],
    ids=lambda boards: type(boards).__name__,
)
def test_whatever_holds_boards(boards):
    assert solve(boards, "flood")["length"].to_pylist() == [2, 1]


def test_no_boards():
    assert solve([], "flood").column_names[:3] == ["board", "puzzle", "status"]


def test_one_board():
    answer = minmoves.solve_board(np.array([[True, True], [True, False]]), puzzle="lights-out")
    assert (answer.status, answer.length, answer.lower_bound, answer.moves) == (
        "optimal",
        1,
        1,
        [0],
    )


def test_a_file():
    summary = minmoves.solve_file(write("b.lines", "012/012\n0?"), "out.parquet", puzzle="flood")
    assert (summary.rows, summary.counts["invalid"], summary.all_proven) == (2, 1, False)
    assert pq.read_table("out.parquet")["length"].to_pylist() == [2, None]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: minmoves.solve_board("01/1", "flood"), minmoves.InputError),
        (lambda: minmoves.solve_board(120, "flood"), minmoves.InputError),
        (lambda: minmoves.solve_board("0", "chess"), minmoves.UsageError),
        (lambda: minmoves.solve_board("0", "flood", time_limit="soon"), minmoves.UsageError),
        (lambda: minmoves.solve(object(), "flood"), minmoves.InputError),
        (lambda: minmoves.solve({"grid": ["0"]}, "flood"), minmoves.InputError),
        (lambda: minmoves.solve_file("missing.csv", "out.csv"), minmoves.InputError),
    ],
)
def test_our_own_exceptions(call, error):
    with pytest.raises(error):
        call()


def test_it_prints_nothing_and_starts_no_ray():
    program = """
import sys, minmoves
assert minmoves.solve_board("012/112/221", puzzle="flood").length == 3
minmoves.solve({"board": ["0"], "status": ["a clash, which warns"]}, puzzle="flood")
assert "ray" not in sys.modules
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")


def test_the_public_names_are_these_and_are_documented():
    functions = {"solve", "solve_board", "solve_file"}
    functions |= {"generate", "verify", "grade", "stats", "steps", "play", "diff", "status"}
    functions |= {"grade_answer", "play_batch", "to_numpy"}
    classes = {
        "Grade",
        "Grades",
        "Answer",
        "Summary",
        "MinmovesError",
        "InputError",
        "RunError",
        "UsageError",
    }
    assert set(minmoves.__all__) == functions | classes | {"__version__"}
    assert all(inspect.getdoc(getattr(minmoves, name)) for name in functions | classes)


def test_the_signatures_are_real():
    keywords = inspect.signature(minmoves.solve).parameters
    assert list(keywords)[:2] == ["table", "puzzle"]
    assert (keywords["time_limit"].default, keywords["time_limit"].annotation) == (60, float)
    assert minmoves.solve(table=["0"], puzzle="flood", engine="inline").num_rows == 1
    with pytest.raises(TypeError, match="workers"):
        minmoves.solve_board("0", "flood", workers=2)
