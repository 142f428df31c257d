"""Values that were once wrong where two features cross, each with its right value."""

import re
import subprocess
import sys
from dataclasses import asdict
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest

import minmoves
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.native import cache
from minmoves_solvers.shard import Shard
from processes import MINMOVES, finished
from support import (
    PEOPLE,
    ROOT,
    as_texts,
    cli,
    random_cells,
    refusal,
    solve,
    solved_file,
    succeeds,
    write,
)

BOTH = "best_moves,solutions"


def test_no_column_switches_solving_off():
    table = solve({"board": ["012/", "01/"], "known length": [7, None]}, "flood", labels=BOTH)
    assert table["length"].to_pylist() == [2, 1]


@pytest.mark.parametrize("permutation", [None, [1, 0]])
def test_a_tensor_keeps_its_shape_through_slices_and_nulls(permutation):
    cells = random_cells(1, 5, 2, 8, 5).astype(np.int8)
    stored = cells.transpose(0, 2, 1) if permutation else cells
    flat = pa.array([None, *stored.reshape(5, 16).tolist(), None], pa.list_(pa.int8(), 16))
    kind = pa.fixed_shape_tensor(pa.int8(), stored.shape[1:], permutation=permutation)
    table = solve(pa.table({"board": pa.ExtensionArray.from_storage(kind, flat)[2:]}), "flood")
    assert table["moves"].to_pylist() == [*solve(cells[1:], "flood")["moves"].to_pylist(), None]


def test_another_librarys_flat_tensor_needs_a_size():
    mark = {"ARROW:extension:name": "some.arrow_tensor", "ARROW:extension:metadata": "[2, 8]"}
    schema = pa.schema([pa.field("board", pa.list_(pa.int8()), metadata=mark)])
    path = write("b.parquet", pa.table([[[0] * 16]], schema=schema))
    assert "give --size" in refusal("solve", path, "--puzzle", "flood", "-o", "-")


def test_the_labels_of_an_edited_result_are_worked_out_afresh():
    old = solve(["01/10"], "flood", labels=BOTH)
    again = solve(old.set_column(0, "board", pa.array(["01/20"]))).to_pylist()[0]
    assert (again["best_moves"], again["solutions"]) == ([1, 2], 4)


@pytest.mark.parametrize(
    ("puzzle", "change", "is_plain_to_see"),
    [
        ("flood", {"solutions": -5}, True),
        ("flood", {"best_moves": []}, True),
        ("flood", {"best_moves": [2, 1]}, True),
        ("flood", {"best_moves": [1, 2, 40]}, True),
        ("flood", {"solutions": 1}, True),
        ("flood", {"solutions": 5}, False),
        ("flood", {"best_moves": [0, 1, 2]}, False),
        ("lights-out", {"best_moves": [1]}, True),
        ("lights-out", {"solutions": 2}, False),
    ],
)
def test_verify_checks_labels(puzzle, change, is_plain_to_see):
    honest = solve(["01/20" if puzzle == "flood" else "11/00"], puzzle, labels=BOTH)
    assert minmoves.verify(honest, minimal=True)["labels_confirmed"] == 1
    wrong = pa.Table.from_pylist([honest.to_pylist()[0] | change], honest.schema)
    assert minmoves.verify(wrong)["passed"] != is_plain_to_see
    assert not minmoves.verify(wrong, minimal=True)["passed"]


def test_a_goal_is_a_value_whatever_the_symbols():
    letters = (PEOPLE / "goal-letter.lines", "--symbols", "RGBY", "--puzzle")
    assert "for B, write goal=2" in refusal("solve", *letters, "flood:goal=B", "-o", "-")
    assert solved_file(*letters, "flood:goal=2")["length"].to_pylist() == [5]
    by_flag = (
        PEOPLE / "goal-digit.lines",
        "--puzzle",
        "lights-out:states=4,goal=2",
        "--symbols",
        "1234",
    )
    by_column = {"board": ["2143/"], "puzzle": [by_flag[2]], "symbols": ["1234"]}
    for arguments in (by_flag, [write("b.parquet", by_column)]):
        run = succeeds("solve", *arguments, "-o", "-")
        assert '"optimal",9' in run.out
        assert "the goal 2 is the value 2, which the symbols spell 3" in run.err
    with pytest.raises(minmoves.InputError, match="no symbol"):
        minmoves.play("51/15", [5], "flood", symbols="51")


@pytest.mark.slow
def test_a_cold_kernel_does_not_make_boards_pass_for_copies():
    boards = pa.record_batch(
        {
            "board": [*as_texts(random_cells(1, 3, 19, 19, 7)), "01/10"],
            "puzzle": ["flood"] * 3 + ["flip"],
        }
    )
    shard = Shard("cold", boards, np.arange(4), Limits(), may_compile=False)
    Shard("", boards, np.arange(4), Limits())()
    with mock.patch(
        "minmoves_solvers.puzzles.plus.search.solver.solve",
        side_effect=lambda *_: cache.before_compiling.get()(),
    ):
        first = shard()
    assert first.needs_compiling
    piece = first.piece if len(first.piece) else shard().piece
    assert piece["cached"].to_pylist()[:3] == [False] * 3


@pytest.mark.slow
def test_scrambles_of_more_states_have_the_lengths_asked_for():
    boards = minmoves.generate("lights-out:states=3", size="6x6", count=10, seed=1, length="4..8")
    assert sorted(solve(boards)["length"].to_pylist()) == [4, 4, 5, 5, 6, 6, 7, 7, 8, 8]


def test_colours_other_than_the_goal_may_be_swapped():
    options = {"size": "2x3", "colors": 3, "all": True, "up_to_symmetry": True}
    assert len(minmoves.generate("flood:goal=0", **options)) == 365


@pytest.mark.parametrize(
    ("like", "cause"), [("0#0/", "cut the board in two"), ("#00/", "top left")]
)
def test_holes_that_leave_no_board_to_win_are_refused(like, cause):
    model = {"board": [like], "start_row": [0], "start_col": [2]}
    with pytest.raises(minmoves.UsageError, match=cause):
        minmoves.generate("flood:holes=#", like=model, all=True, solvable=True)


def test_waiting_for_a_rare_length_shows_the_search():
    with mock.patch("minmoves.cli.progress._PLAIN_LINE_SECONDS", 0):
        flags = ("--size", "3x3", "--colors", 3, "--length", 8, "--count", 5, "--seed", 1)
        said = refusal("generate", "flood", *flags, "-o", "b.csv")
    assert re.search(r"64 candidates tried, of lengths \d to \d\): 0/5", said)


def test_reuse_of_two_unsolvable_rows_with_different_bounds():
    old = solve(["+--/---/---"] * 2, "fridge")
    path = write("old.parquet", old.set_column(4, "lower_bound", pa.array([3, 5], pa.int32())))
    assert solved_file(path, "--reuse", path)["status"].to_pylist() == ["unsolvable"] * 2


def test_buttons_are_refused_for_another_puzzle():
    with pytest.raises(minmoves.UsageError, match="lights-out has none"):
        minmoves.solve_board("11/", "lights-out", buttons=[[0], [1]])


def test_an_answer_shows_the_labels_that_were_asked_for():
    answer = minmoves.solve_board("01/20", "flood", labels="solutions")
    assert repr(answer).endswith(", solutions=4)")
    assert len(asdict(answer)) == 7


def test_a_plot_of_a_file_without_times_says_so():
    succeeds("convert", write("r.parquet", solve(["01/"], "flood")), "--reference", "-o", "r.csv")
    succeeds("stats", "r.csv", "--plot", "plot.svg")
    with open("plot.svg") as plot:  # noqa: PTH123
        assert plot.read().count("no times are recorded") == 2


def test_users_text_never_reaches_the_terminal_as_an_escape():
    name = "\x1b[2Jx"
    results = solve({"id": [name], "board": ["01/"]}, "flood")
    path = write("r.parquet", results.set_column(11, "worker", pa.array([name])))
    wrong = write("w.parquet", results.set_column(4, "length", pa.array([3], pa.int32())))
    answers = write("a.parquet", {"id": [name], "moves": ["0"], "model": [name]})
    for command in (["grade", path, answers, "--by", "model"], ["stats", path], ["verify", wrong]):
        assert "\\x1b[2Jx" in cli(*command).out


def test_a_csv_with_a_nul_can_be_read_back():
    boards = write("b.parquet", {"board": ["01/"], "puzzle": ["flood"], "no\0te": ["a\0b"]})
    assert "NUL" in succeeds("solve", boards, "-o", "r.csv").err
    assert '"a\\x00b"' in succeeds("convert", "r.csv", "-o", "-").out


def test_no_kernel_takes_one_from_a_word_of_bits_or_multiplies_it():
    """Numba leaves signed overflow undefined, so `native.bits` has instructions for these."""
    overflowing = re.compile(r"\b(\w+) &=? \(?\1 - 1|(?:state|seed|word) \* (?:_[A-Z]{4}|0x)")
    sources = (ROOT / "workers").rglob("*.py")
    assert [path.name for path in sources if overflowing.search(path.read_text())] == []


@pytest.mark.slow
def test_certificates_and_threads_keep_within_a_small_address_space():
    write("r.parquet", solve(random_cells(1, 2, 10, 10, 6), "flood"))
    write("large.parquet", {"puzzle": ["flood"], "board": as_texts(random_cells(1, 1, 60, 60, 6))})
    ours = subprocess.list2cmdline(MINMOVES)
    verify = f"{ours} verify r.parquet --minimal --certificates c --engine inline"
    finished("sh", "-c", f"ulimit -v 3000000; {verify} && {verify}")
    threads = f"{ours} solve large.parquet -o - --engine inline --time-limit 0.3 --threads 64"
    assert "Traceback" not in finished("sh", "-c", f"ulimit -v 6291456; {threads}", code=1).err


@pytest.mark.slow
def test_threads_add_little_to_a_runs_memory():
    def peak_kilobytes(threads):
        program = (
            "import minmoves, re, support;"
            "board = support.random_cells(1, 1, 60, 60, 6)[0];"
            "minmoves.solve_board(board, 'flood', time_limit=0.5, memory_limit='20MB',"
            f" threads={threads});"
            "print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"
        )
        return int(finished(sys.executable, "-c", program).out)

    peak_kilobytes(1)  # it may have to compile
    assert peak_kilobytes(32) < peak_kilobytes(1) + 20_000
