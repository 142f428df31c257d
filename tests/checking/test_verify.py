"""verify."""

import sys

import numpy as np
import pyarrow as pa
import pytest

from minmoves.checking.replay import checked_invariants
from minmoves_solvers.puzzles.plus.rules import Plus
from processes import finished
from result_files import BOARDS, REFERENCE, tampered
from support import cli, refusal, solved_file, succeeds, write


def failures(*arguments):
    outcome = cli("verify", *arguments)
    assert outcome.code == 1, outcome.err
    assert "Proven by" not in outcome.err
    return outcome.out


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl"])
def test_verify_says_what_it_has_and_has_not_proven(suffix):
    succeeds("convert", REFERENCE, "-o", f"copy.{suffix}")
    said = succeeds("verify", f"copy.{suffix}", "--against", REFERENCE).err
    assert "972 boards are won by their moves, and 28 cannot be won" in said
    assert "1,000 agree" in said
    assert "Not proven here: that a solution is the shortest" in said


NO_ANSWER = {"length": None, "lower_bound": None, "moves": None}


@pytest.mark.parametrize(
    ("row", "changes", "fault"),
    [
        (0, {"moves": [1, 2, 1]}, "do not win"),
        (1, {"moves": [3]}, "do not win"),
        (1, {"moves": [9]}, "rules do not allow"),
        (1, {"moves": [None]}, "rules do not allow"),
        (0, {"length": 2, "lower_bound": 2}, "not the number of its moves"),
        (0, {"lower_bound": 2}, "called optimal"),
        (0, {"status": "bounded", "lower_bound": 4}, "above its length"),
        (0, {"status": "unsolvable", **NO_ANSWER}, "no reason"),
        (3, {"status": "unsolvable", **NO_ANSWER}, "no reason"),
        (3, {"status": "invalid", **NO_ANSWER}, "it is a board"),
        (2, {"status": "optimal"}, "no moves"),
        (2, {"length": 1}, "against its status"),
        (0, {"board": "01/2"}, "not a board"),
    ],
)
def test_verify_catches_tampering(results, row, changes, fault):
    (line,) = failures(tampered(results, row, **changes)).splitlines()
    assert line.startswith(f"row {row} (id {BOARDS['id'][row]}): ")
    assert fault in line


def test_verify_does_not_take_the_solvers_word_for_a_reason():
    class Liar(Plus):
        def invariants(self, rows, cols):
            return np.ones((1, rows, cols), np.uint8)

    assert len(checked_invariants(Liar("liar", "", "", ("01",)), 3, 3)) == 0


@pytest.mark.slow
def test_verify_loads_no_search():
    run = finished(sys.executable, "-X", "importtime", "-m", "minmoves", "verify", REFERENCE)
    assert "minmoves.checking.replay" in run.err
    assert ".search" not in run.err


def test_against_catches_what_a_replay_cannot(results):
    padded = tampered(results, 1, moves=[0, 0, 4], length=3, lower_bound=3)
    succeeds("verify", padded)
    assert "row 1 (id b): optimal in 3 here, but optimal in 1" in failures(
        padded, "--against", "solved.parquet"
    )
    for kept, failure in (
        ([0, 2, 3], "row 1 (id c): solved.parquet has another board"),
        ([0, 1, 2], "has 3 rows"),
    ):
        assert failure in failures(
            write("short.parquet", results.take(kept)), "--against", "solved.parquet"
        )
    assert "has 4 rows" in failures("solved.parquet", "--against", "short.parquet")
    open_ended = tampered(results, 0, status="bounded", lower_bound=1)
    assert (
        "1 more differs without contradiction"
        in succeeds("verify", open_ended, "--against", "solved.parquet").err
    )


@pytest.mark.parametrize("column", ["par", "length"])
def test_expect_lists_the_pars_that_are_off(column):
    solved_file(write("boards.parquet", BOARDS | {column: [3, 2, 5, 3]}))
    lines = failures("solved.parquet", "--expect", column).splitlines()
    assert [line.split(": ")[1].split(" ", 1)[1] for line in lines] == [
        "2 can be beaten",
        "5 cannot be met",
        "3 cannot be met",
    ]
    assert "the columns are" in refusal("verify", "solved.parquet", "--expect", "nothing")


@pytest.mark.parametrize("content", [BOARDS, {"board": ["01/10"]}, {"id": [1]}])
@pytest.mark.parametrize("command", ["verify", "stats", "show --row 0"])
def test_what_is_not_a_result_file_is_called_so(command, content):
    said = refusal(*command.split(), write("other.parquet", content))
    assert "other.parquet: this is not a result file; it lacks" in said


def test_answers_that_ignored_their_symbols_are_explained():
    old = solved_file(write("b.jsonl", '{"board": [[1,1,0],[1,0,0]]}'), "--puzzle", "lights-out")
    write("old.parquet", old.append_column("symbols", pa.array(["10"])))
    assert "only if its symbols are ignored" in failures("old.parquet")
    assert "only if its symbols are ignored" in refusal("grade", "old.parquet", "old.parquet")
