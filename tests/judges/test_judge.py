from collections import Counter
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest

import oracles
from minmoves import solve_board
from minmoves.formats.judge_inputs import read_cases
from minmoves.formats.judge_problems import PROBLEMS
from minmoves.storage.sources import Source
from support import TESTS, cli, refusal, succeeds, write

CASES = TESTS / "cases"


def reply(problem, text):
    return succeeds("judge", "solve", problem, stdin=text.replace("/", "\n").encode()).out.replace(
        "\n", "/"
    )


def made(problem, files, seed=1, folder="made"):
    """Each pair's boards, and the words of its answer."""
    succeeds("judge", "make", problem, "-o", folder, "--cases", files, "--seed", seed)
    return [
        (
            [case.cells.tolist() for case in read_cases(PROBLEMS[problem], Source("", path))],
            path.with_suffix(".out").read_text().split(),
        )
        for path in sorted(Path(folder).glob("*.in"))
    ]


@pytest.mark.parametrize("path", sorted(CASES.glob("*.out")), ids=lambda path: path.stem)
def test_inputs_that_trip_other_solvers(path):
    stdin = path.with_suffix(".in").read_bytes()
    assert succeeds("judge", "solve", path.stem.split("-")[0], stdin=stdin).out == path.read_text()


@pytest.mark.parametrize(
    ("problem", "text", "expected"),
    [
        ("poj1753", "bwwb/bbwb/bwwb/bwww", "4/"),
        ("poj1753", "/B W W B\r/BBWB//bwwb /bwww//", "4/"),
        ("poj1753", "bwwbbbwbbwwbbwww", "4/"),
        ("poj1753", "bbwww/bwwww/wwwww/wwwww/wwwww", "1/"),
        ("poj2965", "-+--/----/----/-+--", "6/1 1/1 3/1 4/4 1/4 3/4 4/"),
        ("poj4007", "2/0 0/0 0/3/0 1 2/1 1 2/2 2 1/0", "0/3/"),
        ("poj4007", "2/1 10/10 2/1/12/0", "2/0/"),
        ("poj3279", "1 2/1 0", "IMPOSSIBLE/"),
    ],
)
def test_whatever_has_one_clear_meaning(problem, text, expected):
    assert reply(problem, text) == expected


@pytest.mark.parametrize(
    ("problem", "text", "cause"),
    [
        (
            "poj4007",
            (CASES / "poj4007-truncated.in").read_text(),
            "line 6: the file ends here: board 2 is cut short",
        ),
        ("poj4007", "2/0 0 0/0/0", "line 2: row 1 of board 1 has 3 cells, not 2"),
        ("poj4007", "1/0/0/2", "line 4: '2' follows the end"),
        ("poj1753", "bwwb/bbwb/bwwb", "cut short after 3 of its 4 rows"),
        ("poj1753", "bwwb/bbxb/bwwb/bwww", "line 2: 'x' in board 1 is not w or b"),
        ("poj1681", "2/1/w", "the size of board 2 is missing"),
        ("poj2965", "+----/-----/-----/-----/-----", "unsolvable"),
        ("poj9999", "", "the problems are"),
    ],
)
def test_the_rest_is_refused(problem, text, cause):
    assert cause in refusal("judge", "solve", problem, stdin=text.replace("/", "\n").encode())


@pytest.mark.parametrize(
    ("problem", "content", "cause"),
    [
        ("poj2965", (CASES / "poj2965-solved.in").read_bytes(), "at least one +"),
        ("poj4007", (CASES / "poj4007-one-based.in").read_bytes(), "colour 6"),
        ("poj2965", (CASES / "poj2965-bom.in").read_bytes(), "line 1: the statement's layout"),
        ("poj1753", "bwwb\r\n" * 4, "line 1: the statement's layout"),
        ("poj4007", "2\n0 0\n0 0\n", "line 4: the statement's layout has '0\\n'"),
        ("poj4007", "1\n0\n0\n", "allows 2x2 to 8x8"),
        ("poj4007", "2\n0 0\n0 0\n" * 21 + "0\n", "21 boards"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_validate_holds_to_the_statement(problem, content, cause):
    outcome = cli("judge", "validate", problem, write("1.in", content))
    assert outcome.code == 1
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("problem", "case", "output", "code"),
    [
        ("poj2965", "poj2965-order", "2\r\n3 4\r\n1 2", 0),
        ("acwing116", "poj2965-order", "2 3 4 1 2", 1),
        ("poj2965", "poj2965-order", "2 1 2 3 3", 1),
        ("poj2965", "poj2965-order", "4 1 2 3 4 1 1 1 1", 1),
        ("poj2965", "poj2965-order", "2 0 6 3 4", 1),
        ("poj2965", "poj2965-order", "2 1 2 3", 2),
        ("poj2965", "poj2965-order", "2 1 2 3 4 5", 2),
        ("poj1753", "poj1753-impossible", "3", 1),
        ("poj1753", "poj1753-goal-black", "Impossible", 1),
        ("poj1753", "poj1753-goal-black", "one", 2),
        ("poj1753", "poj1753-goal-black", "", 2),
        ("poj1753", "poj1753-goal-black", "\0\xff", 2),
        ("poj1222", "poj1222-sample", "0 " * 30, 2),
        ("acwing95", "acwing95-sample", "2 -1 7", 1),
    ],
)
def test_check_judges_by_meaning(problem, case, output, code):
    files = (CASES / f"{case}.in", write("output", output), CASES / f"{case}.out")
    assert cli("judge", "check", problem, *files).code == code


def test_check_wants_the_first_of_equally_short_grids():
    files = (write("1.in", "1 2\n1 1\n"), write("output", "1 0"), write("1.out", "0 1"))
    outcome = cli("judge", "check", "poj3279", *files)
    assert outcome.code == 1
    assert "equally short" in outcome.err


def test_check_blames_the_test_or_the_usage_with_3():
    test, right = CASES / "poj1753-goal-black.in", CASES / "poj1753-goal-black.out"
    wrong = write("wrong", "2")
    for arguments in (
        [test, wrong, wrong],
        [wrong, right, right],
        [test, right, "missing"],
        [test],
    ):
        assert cli("judge", "check", "poj1753", *arguments).code == 3


def plain_answer(problem, boards, given):
    """The words of the right output, by the oracles. Only the names are taken from the given."""
    for number, board in enumerate(boards):
        cols = len(board[0])
        if problem.puzzle == "flood":
            yield str(oracles.fewest_floods_by_a_star(board))
            continue
        yield from {
            "poj1222": ["PUZZLE", f"#{number + 1}"],
            "uva10309": given[2 * number :][:1],
        }.get(problem.name, [])
        presses = oracles.best_presses(problem.puzzle, board)
        if presses is None or (problem.name == "acwing95" and len(presses) > 6):
            yield problem.impossible
        elif problem.name in ("poj1222", "poj3279"):
            yield from (str(int(cell in presses)) for cell in range(len(board) * cols))
        else:
            yield str(len(presses))
            if problem.puzzle == "fridge":
                yield from (str(part + 1) for cell in presses for part in divmod(cell, cols))


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
@pytest.mark.slow
def test_made_tests_are_valid_right_varied_and_repeatable(problem):
    pairs = made(problem.name, 6 if problem.most_boards else 30)
    succeeds("judge", "validate", problem.name, *Path("made").glob("*.in"))
    for number, (boards, words) in enumerate(pairs):
        assert words == list(plain_answer(problem, boards, words)), number
    boards = [board for boards, _ in pairs for board in boards]
    assert len({str(board) for board in boards}) == len(boards)
    assert {problem.shapes()[0], problem.shapes()[-1]} <= {(len(b), len(b[0])) for b in boards}
    impossible = sum(words.count(problem.impossible) for _, words in pairs)
    assert (0 < impossible < len(boards) / 4) == (problem.impossible is not None)
    assert made(problem.name, len(pairs), folder="again") == pairs


@pytest.mark.slow
def test_make_heeds_its_seed_and_replaces_nothing_unasked():
    assert made("poj1753", 12, seed=2, folder="other") != made("poj1753", 12)
    command = ("judge", "make", "poj1753", "-o", "made", "--cases", 2, "--seed", 1)
    assert "--overwrite" in refusal(*command)
    succeeds(*command, "--overwrite")
    assert sorted(path.name for path in Path("made").iterdir()) == [
        "1.in",
        "1.out",
        "2.in",
        "2.out",
    ]


def test_answers_are_spread_evenly():
    counts = Counter(words[0] for _, words in made("poj1753", 100))
    assert counts["0"] == 2
    assert all(13 <= counts[str(length)] <= 17 for length in range(1, 7)), counts


def number_of(board):
    return int("".join(str(cell) for row in board for cell in row), 2)


@cache
def distances(puzzle):
    return oracles.fewest_presses_of_all(puzzle, 4, 4)


def greedy_presses(puzzle, board):
    lit = number_of(board)
    masks = oracles.press_masks(puzzle, 4, 4)
    goals = oracles.goals_of(puzzle, 4, 4)
    for presses in range(17):
        if lit in goals:
            return presses
        lit = min(
            (lit ^ mask for mask in masks),
            key=lambda b: min((b ^ goal).bit_count() for goal in goals),
        )
    return None


def greedy_floods(board):
    moves = 0
    while len(oracles.colours_of(board)) > 1:
        options = [oracles.flood(board, (0, 0), colour) for colour in range(6)]
        board, moves = max(options, key=lambda b: len(oracles.flooded_area(b, (0, 0)))), moves + 1
    return moves


def at_most(limit, length):
    return None if length is None or length > limit else length


WRONG_SOLVERS = {
    "poj1753": {
        "aims at white": lambda b: distances("lights-out").get(number_of(b)),
        "aims at black": lambda b: distances("lights-out").get(number_of(b) ^ 0xFFFF),
        "greedy": lambda b: greedy_presses("flip", b),
        "searches too shallowly": lambda b: at_most(5, distances("flip").get(number_of(b))),
        "always presses something": lambda b: distances("flip").get(number_of(b)) or None,
        "never says Impossible": lambda b: distances("flip").get(number_of(b), 0),
    },
    "poj2965": {
        "greedy": lambda b: greedy_presses("fridge", b),
        "presses each closed handle": lambda b: number_of(b).bit_count(),
        "stops before 16": lambda b: at_most(15, distances("fridge")[number_of(b)]),
        "aims at all closed": lambda b: distances("fridge")[number_of(b) ^ 0xFFFF],
    },
    "poj4007": {
        "greedy": greedy_floods,
        "counts the other colours": lambda b: len(oracles.colours_of(b)) - 1,
        "starts in the centre": lambda b: solve_board(b, "flood", start="center").length,
        "searches too shallowly": lambda b: at_most(17, solve_board(b, "flood").length),
        "always moves": lambda b: solve_board(b, "flood").length or 1,
    },
}


@pytest.mark.parametrize("problem", WRONG_SOLVERS)
@pytest.mark.slow
def test_ten_made_tests_catch_plausible_wrong_solvers(problem):
    pairs = made(problem, 10)
    for name, solver in WRONG_SOLVERS[problem].items():
        assert any(
            str(solver(board)).replace("None", "Impossible") != word
            for boards, words in pairs
            for board, word in zip(boards, words, strict=False)
        ), name


def test_check_follows_testlib_on_numbers_missing_output_and_the_report():
    test, answer = write("1.in", "bwwb\nbbwb\nbwwb\nbwww\n"), write("1.out", "4\n")
    assert cli("judge", "check", "poj1753", test, write("theirs", "004\n"), answer).code == 2
    assert cli("judge", "check", "poj1753", test, "absent", answer, "report").code == 2
    assert Path("report").read_text() == "there is no output file"


def test_end_in_another_case_is_a_name_if_a_board_follows():
    text = "End\n" + "##########\n" * 10 + "END\n"
    assert succeeds("judge", "solve", "uva10309", stdin=text.encode()).out == "End 0\n"


@pytest.mark.parametrize(
    ("test", "output", "code", "outcome"),
    [
        ("1.in", "4", 0, "accepted"),
        ("1.in", "5", 1, "wrong-answer"),
        ("1.in", "<\x01é&>", 2, "presentation-error"),
        ("absent", "4", 3, "fail"),
    ],
)
@pytest.mark.parametrize("flag", ["-appes", "-APPES"])
def test_check_takes_all_of_testlibs_arguments(test, output, code, outcome, flag):
    write("1.in", "bwwb\nbbwb\nbwwb\nbwww\n")
    files = [test, write("theirs", output), write("1.out", "4\n"), "report.xml"]
    run = cli("judge", "check", "poj1753", "--testset", "tests", "--group", "", *files, flag)
    result = ElementTree.parse("report.xml").getroot()
    assert (run.code, result.tag, result.attrib) == (code, "result", {"outcome": outcome})
    assert result.text in run.err
