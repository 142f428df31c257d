"""Which board an answer is for, and where in a reply it stands."""

import json

import pytest

import minmoves
from support import PEOPLE, cli, refusal, solve, solved_file, write

PLUS, CORNER = "010/111/010", "110/100/000"


def grades(results, answers, **options):
    return minmoves.grade(results, answers, **options).table["grade"].to_pylist()


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("fenced-board.answers.jsonl", "--extract"),
        ("one-pair.answers.jsonl", ""),
        ("list-of-texts.moves.jsonl", "--moves row-col"),
        ("list-of-texts.replies.jsonl", "--extract"),
        ("column-major.answers.jsonl", "--moves column-major --base 1"),
    ],
)
def test_answers_as_people_publish_them(name, flags):
    solved_file(PEOPLE / f"{name.split('.')[0]}.boards.jsonl", "--puzzle", "lights-out")
    assert "3 of 3 optimal" in cli("grade", "solved.parquet", PEOPLE / name, *flags.split()).out


def test_column_major_is_named_and_so_are_the_ids_that_fail():
    solved_file(PEOPLE / "column-major.boards.jsonl", "--puzzle", "lights-out")
    run = cli("grade", "solved.parquet", PEOPLE / "column-major.answers.jsonl", "--base", 1)
    assert "would win with --moves column-major" in run.err
    assert "The first ids that fail: 0, 1, 2" in run.out


@pytest.mark.parametrize(
    "reply",
    [
        "The answer is [0, 4].",
        'Here you are:\n```json\n{"why": "3 steps", "moves": [0, 4]}\n```',
        '{\n "moves": [\n  0,\n  4\n ]\n}',
        "I press\n0 -> 4",
        "\\boxed{0 \\to 4}",
        "```\n0 4\n```\nwhich leaves\n```\n0 0 0\n0 0 0\n0 0 0\n```",
        "```\n1\n```\nNo, wait.\n**Final answer:**\n(0,0), (1,1)",
        "```python\nprint(solve(board))\n```\n0 4",
        "Answer: 0, 4\nTotal presses: 2",
        "Presses: 0 4\n000\n000\n000",
        "(0,0) (1,1)\n[[0, 0, 0], [0, 0, 0], [0, 0, 0]]",
        ["Answer: 1", "Sorry. Answer: 0 4"],
        [{"role": "user", "content": "Answer: 1"}, {"role": "assistant", "content": "Answer: 0 4"}],
    ],
    ids=lambda reply: str(reply)[:20],
)
def test_replies_as_models_write_them(reply):
    assert grades(solve(["100/011/010"], "lights-out"), [reply], extract=True) == ["optimal"]


@pytest.mark.parametrize(
    ("reply", "grade"),
    [
        ("I tried. This board is unsolvable.", "optimal"),
        ("It is not impossible.", "malformed"),
        ("000\n000\n000", "malformed"),
    ],
)
def test_a_claim_must_be_plain(reply, grade):
    assert grades(solve(["+--/---/---"], "fridge"), [reply], extract=True) == [grade]


@pytest.mark.parametrize(
    ("puzzle", "board", "grid"),
    [
        ("lights-out:states=3", "11/10", "```\n2 0\n0 0\n```"),
        ("lights-out:holes=#", "11/1#", "Press these:\n10\n0#"),
        ("lights-out:holes=#", "11/1#", "[[1, 0], [0, -1]]"),
    ],
)
def test_a_press_grid_under_other_rules(puzzle, board, grid):
    assert grades(solve([board], puzzle), [grid], moves="grid", extract=True) == ["optimal"]


def test_a_count_before_the_moves():
    solved_file(PEOPLE / "colour-count.txt", "--puzzle", "flood")
    assert "1 of 1" in cli("grade", "solved.parquet", PEOPLE / "count-then-moves.txt").out
    results = solve(["100/011/010", "000/000/000", CORNER], "lights-out")
    for text in ("2\n0 4\n0\n1\n0\n", "2\n0 0\n1 1\n0\n1\n0 0\n"):
        assert grades(results, write("a.txt", text)) == ["optimal"] * 3
    assert grades(results.slice(0, 1), ["2\n0 4"]) == ["optimal"]


def test_answers_in_another_order_are_never_graded_by_row_in_silence():
    results = write("r.parquet", solve({"Name": ["p", "c"], "board": [PLUS, CORNER]}, "lights-out"))
    answers = write("a.csv", "name,moves\nc,0\np,4\n")
    assert "--key Name pairs the rows" in refusal("grade", results, answers)
    assert grades(results, answers, key="name") == ["optimal"] * 2
    assert grades(results, answers, key="none") == ["not_solved"] * 2
    assert "no column 'title'" in refusal("grade", results, answers, "--key", "title")


def test_where_grades_only_those_boards():
    boards = {"id": [1, 2, 3], "split": ["train", "test", "test"], "board": [PLUS, CORNER, PLUS]}
    results = solve(boards, "lights-out")
    by_id = {"id": [3, 1, 2], "moves": ["4", "8", "0"]}
    for answers in (by_id, ["0", "4"], ["8", "0", "4"]):
        table = minmoves.grade(results, answers, where="split=test").table
        assert table.select(["id", "grade"]).to_pydict() == {"id": [2, 3], "grade": ["optimal"] * 2}
    with pytest.raises(minmoves.UsageError, match="no row"):
        minmoves.grade(results, by_id, where={"split": "dev"})


def test_against_a_bounded_row_only_what_is_certain_is_told():
    bounded = solved_file(PEOPLE / "unproven.lines", "--puzzle", "flood", "--node-limit", 1)
    run = cli("grade", "solved.parquet", PEOPLE / "unproven.answer.txt", "--json")
    score = json.loads(run.out)
    assert (run.code, score["graded"], score["unproven_grades"]["longer"]) == (1, 0, 1)
    assert grades(bounded, bounded) == [None]
    assert grades(bounded, ["1 2"]) == ["not_solved"]
    exact = solve(bounded)
    tight = bounded.set_column(4, "lower_bound", exact["length"])
    assert grades(tight, exact) == ["optimal"]
