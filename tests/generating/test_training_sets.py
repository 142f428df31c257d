"""What a set needs after it is solved: steps, splits, and files that can be compared."""

from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import minmoves
import oracles
from support import ROOT, succeeds


def twins_of(board):
    grid = np.array(oracles.parse(board))
    return {np.rot90(side, turns).tobytes() for side in (grid, grid.T) for turns in range(4)}


@pytest.mark.parametrize("puzzle", ["flood", "flip", "lights-out", "fridge"])
def test_each_step_is_as_far_from_the_end_as_it_says(puzzle):
    boards = minmoves.generate(puzzle, size=(5, 5), count=10, seed=1, solvable=puzzle != "flood")
    solved = minmoves.solve(boards)
    steps = minmoves.steps(solved)
    assert len(steps) == sum(length + 1 for length in solved["length"].to_pylist())
    assert minmoves.solve(steps.select(["puzzle", "board"]))["length"] == steps["length"]
    first = solved.to_pylist()[0]
    assert minmoves.play(first["board"], first["moves"][:1], puzzle=puzzle) == (
        steps["board"][1].as_py()
    )


@pytest.mark.parametrize("up_to_symmetry", [False, True])
def test_splits_share_no_twins_and_have_the_same_lengths(up_to_symmetry):
    options = {"length": "3..5", "balanced": True, "up_to_symmetry": up_to_symmetry}
    table = minmoves.generate(
        "lights-out", size=(3, 3), count=36, seed=1, split="a=0.5,b=0.5", **options
    )
    twins, lengths = {"a": set(), "b": set()}, {"a": Counter(), "b": Counter()}
    for row in minmoves.solve(table).to_pylist():
        twins[row["split"]] |= twins_of(row["board"])
        lengths[row["split"]][row["length"]] += 1
    assert not twins["a"] & twins["b"]
    # Twins stay together, so only a set without any can be halved exactly.
    slack = 0 if up_to_symmetry else 2
    assert all(abs(own[length] - 6) <= slack for own in lengths.values() for length in (3, 4, 5))


def test_excluded_boards_and_their_twins_stay_out():
    seen = minmoves.generate("lights-out", size=(3, 3), count=40, seed=1)
    fresh = minmoves.generate("lights-out", size=(3, 3), count=100, seed=2, exclude=seen)
    old, new = (set().union(*map(twins_of, t["board"].to_pylist())) for t in (seen, fresh))
    assert len(fresh) == 100
    assert not old & new


def test_unique_boards_have_one_solution():
    boards = minmoves.generate("lights-out", size=(4, 4), count=30, seed=1, unique=True)
    table = minmoves.solve(boards.select(["puzzle", "board"]), labels=["solutions"])
    assert table["solutions"].to_pylist() == [1] * 30


def test_a_shuffle_changes_only_the_order():
    options = {"size": (4, 4), "count": 30, "seed": 1, "id_prefix": "t-"}
    plain, mixed = (minmoves.generate("flip", shuffle=flag, **options) for flag in (False, True))
    assert plain["board"] != mixed["board"]
    assert sorted(plain["board"].to_pylist()) == sorted(mixed["board"].to_pylist())
    assert all(name.startswith("t-") for name in mixed["id"].to_pylist())


def test_equal_answers_give_equal_bytes():
    succeeds("solve", ROOT / "data/sample.parquet", "-o", "file.parquet")
    succeeds("solve", ROOT / "data/sample.parquet", "-o", "set/", "--reuse", "file.parquet")
    succeeds("convert", "file.parquet", "-o", "a.parquet", "--reference")
    succeeds("convert", "set", "-o", "b.parquet", "--reference")
    assert Path("a.parquet").read_bytes() == Path("b.parquet").read_bytes()
    assert pq.read_table("a.parquet") == pq.read_table(ROOT / "data/sample-answers.parquet")


def test_a_limit_that_strikes_a_label_leaves_the_answer():
    boards = minmoves.generate("flood", size=(14, 14), count=1, seed=1)
    plain = minmoves.solve(boards).to_pylist()[0]
    (row,) = minmoves.solve(boards, labels=["solutions"], node_limit=plain["nodes"] + 1).to_pylist()
    assert (row["status"], row["nodes"], row["solutions"]) == ("optimal", plain["nodes"], None)
    assert "labels" in row["message"]


def test_grades_and_figures_from_python():
    solved = minmoves.solve(["010/111/010", "110/100/000"], "lights-out")
    assert minmoves.grade(solved, ["(1,1)", "8"]).table["grade"].to_pylist() == [
        "optimal",
        "not_solved",
    ]
    assert minmoves.stats(solved)["boards"] == 2
    assert minmoves.solve_board("01/10", "flood")._repr_png_().startswith(b"\x89PNG")
