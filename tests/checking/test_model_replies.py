"""Answers as models and other solvers give them."""

import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import minmoves
from support import PEOPLE, cli, solve, solved_file, succeeds, write

PLUS, CORNER = "010/111/010", "110/100/000"


@pytest.mark.parametrize(
    ("reply", "grade"),
    [
        ("Maybe <answer>0</answer>, no: <ANSWER> (1, 1) </answer> 7", "optimal"),
        ("So $\\boxed{0}$ or \\boxed{\\text{(1,\\,1)}}", "optimal"),
        ("```json\n[0]\n```\nor\n```json\n[[1, 1]]\n```\nThat is 1", "optimal"),
        ("I tried 3 things.\n**Answer:** 4\nGood luck!", "optimal"),
        ("<answer>Impossible.</answer>", "not_solved"),
        ("I give up", "malformed"),
        ("\\boxed{" * 20_000, "malformed"),
        (" ", "missing"),
    ],
    ids=lambda value: value[:20],
)
def test_the_last_answer_is_extracted(reply, grade):
    graded = minmoves.grade(solve([PLUS], "lights-out"), [reply], extract=True)
    assert graded.table["grade"].to_pylist() == [grade]


def test_samples_give_pass_at_k_and_reasons():
    results = solve({"id": ["p", "c", "x"], "board": [PLUS, CORNER, PLUS]}, "lights-out")
    one = {"id": ["c", "p", "p", "p"], "model": ["a"] * 4, "reply": ["0", "4", "4 9", "0"]}
    other = {"id": ["p"], "model": ["b"], "reply": ["unsolvable"]}
    files = [write(f"{at}.parquet", table) for at, table in enumerate((results, one, other))]
    flags = ["--answer-column", "reply", "--by", "model", "--pass-at", "1,2", "--json"]
    first, second = json.loads(cli("grade", *files, *flags, "-o", "g.parquet").out)["groups"]
    assert first["pass_at"] == pytest.approx({"1": (1 + 1 / 3) / 2, "2": 2 / 3})
    assert (first["by"], first["left_out"]) == ({"model": "a"}, {"1": 0, "2": 1})
    assert second["pass_at"] == {"1": 0, "2": None}
    assert "pass@2 leaves out 2 boards" in cli("grade", *files, *flags[:-1]).out
    rows = pq.read_table("g.parquet").select(["id", "reply", "reason"]).to_pylist()
    assert [tuple(row.values()) for row in rows] == [
        ("p", "4", "it wins in the fewest moves"),
        ("p", "4 9", "move 2 is illegal"),
        ("p", "0", "the board is not won after the last move"),
        ("p", "unsolvable", "the board can be solved"),
        ("c", "0", "it wins in the fewest moves"),
        ("x", None, "there is no answer"),
    ]


@pytest.mark.parametrize(
    ("answers", "flags", "advice"),
    [
        ("(2,2)\n(1,1)\n", [], "--base 1"),
        ("4\n0\n", ["--base", 1], "--base 0"),
        ("4\n0\n", ["--moves", "row-col"], "no --moves"),
        ("2 2\n1 1\n", [], "--moves row-col and --base 1"),
        ("000/010/000\n100/000/000\n", [], "--moves grid"),
        ("Press: 4\nPress: 0\n", [], "--extract"),
    ],
)
def test_another_convention_is_named_and_not_taken(answers, flags, advice):
    results = write("r.parquet", solve([PLUS, CORNER], "lights-out"))
    run = cli("grade", results, write("a.txt", answers), *flags)
    assert "0 of 2 optimal" in run.out
    assert f"most would win with {advice}\n" in run.err


def test_python_takes_one_column_and_one_k_without_a_list():
    results, answers = solve([PLUS], "lights-out"), {"model": ["a"], "moves": ["4"]}
    (group,) = minmoves.grade(results, answers, by="model", pass_at=1).score["groups"]
    assert (group["by"], group["pass_at"]) == ({"model": "a"}, {"1": 1})
    for wrong in ({"base": 2}, {"pass_at": [1.5]}, {"pass_at": 0}):
        with pytest.raises(minmoves.UsageError):
            minmoves.grade(results, answers, **wrong)


def test_a_bare_file():
    solved_file(PEOPLE / "bare-answers.boards.lines", "--puzzle", "flood")
    assert "2 of 2" in succeeds("grade", "solved.parquet", PEOPLE / "bare-answers.txt").out


def test_an_empty_line_answers_a_won_board_if_there_is_a_line_a_board():
    results = write("r.parquet", solve([PLUS, "000/000/000", CORNER], "lights-out"))
    for text in ("4\n\n0\n", "\n4\n\n[]\n\n0\n"):
        assert "3 of 3" in succeeds("grade", results, write("a.txt", text)).out


def test_one_move_may_be_a_number_in_any_column():
    results, book = write("r.parquet", solve([PLUS], "lights-out")), openpyxl.Workbook()
    for row in (["reply"], [4]):
        book.active.append(row)
    book.save("a.xlsx")
    for answers in ("a.xlsx", write("a.jsonl", '{"reply": 4}'), write("a.json", '[{"reply": 4}]')):
        assert "1 of 1" in succeeds("grade", results, answers, "--answer-column", "reply").out


def test_colours_by_name():
    results = solve(["012/", "012/"], "flood", palette="teal,pink,gold")
    graded = minmoves.grade(results, pa.table({"moves": ["Pink, gold", "gold pink"]}))
    assert graded.table["grade"].to_pylist() == ["optimal", "not_solved"]
