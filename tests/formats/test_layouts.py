"""A layout is known, or the choices are named. None is guessed."""

from itertools import permutations

import pyarrow.parquet as pq
import pytest

from minmoves.formats.judge_problems import PROBLEMS
from minmoves.formats.registry import FORMATS
from support import PEOPLE, cli, refusal, solved_file, write

FLOOD, LIGHTS = ("--puzzle", "flood"), ("--puzzle", "lights-out")
FOUR = "4\n1100\n1000\n0000\n0000\n"


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        ("symbols-on-list.jsonl", [*LIGHTS, "--symbols", "10"], [3, 3]),
        ("size-origin-misread.in", FLOOD, [2]),
        ("size-origin.in", FLOOD, [3]),
        ("size-headed.txt", [*LIGHTS, "--symbols", ".#"], [1, None]),
    ],
)
def test_files_as_people_publish_them(name, flags, expected):
    table = solved_file(PEOPLE / name, *flags)
    assert table["length"].to_pylist() == expected
    assert set(table["status"].to_pylist()) <= {"optimal", "unsolvable"}


@pytest.mark.parametrize("flags", [[], ["--format", "lines"], ["--format", "grids"]])
def test_markup_is_refused(flags):
    assert "markup" in refusal("solve", PEOPLE / "levels.plist", *LIGHTS, *flags, "-o", "-")


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        (FOUR * 2, LIGHTS, [1, 1]),
        (f"# a pack\n{FOUR}\n\n{FOUR}", LIGHTS, [1, 1]),
        ("2 3\n0 1 2\n0 1 2\n", FLOOD, [2]),
        ("2,3\n0,1,2\n0,1,2\n", FLOOD, [2]),
        ("3 1\n10\n2\n10\n", [*FLOOD, "--format", "sized"], [2]),
        ("3\n1 1\n212\n133\n212\n", FLOOD, [2]),
        ("0;1;2\n0;1;2\n", FLOOD, [2]),
        ("0|1|2\n0|1|2\n", [*FLOOD, "--format", "grids"], [2]),
        ("0120\n012\n0120\n", FLOOD, [3, None, 3]),
        ("012\n012\n\n012\n01\n\n012\n012\n", FLOOD, [2, None, 2]),
        (PROBLEMS["acwing95"].example, ["--format", "acwing95", "--symbols", "10"], [1]),
    ],
)
def test_layouts_that_are_known(content, flags, expected):
    assert solved_file(write("input", content), *flags)["length"].to_pylist() == expected


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("2 2\n1 2\n2 1\n", FLOOD, "--format sized or --format grids"),
        ("2 2\n0 0\n1 2\n2 1\n", FLOOD, "--format sized-start or --format grids"),
        ("2 3\n1 1 0\n1 0 0\n", LIGHTS, "--format sized or --format poj3279"),
        ("0|1|2\n0|1|2\n", FLOOD, "--format lines or --format grids"),
        (
            FOUR.replace("1", "#") + "4\n####\n###\n",
            [*LIGHTS, "--symbols", "0#"],
            "line 8: this row has 3",
        ),
        (f"Levels\n{FOUR}", LIGHTS, "line 1: expected a size"),
        ("3\n0120\n0110\n0220\n", FLOOD, "--format lines reads it without headers"),
        ("012/112\n012/012\n", [*FLOOD, "--format", "grids"], "say --format lines"),
        ((PEOPLE / "size-origin-misread.in").read_text(), ["--format", "99problems"], "line 1"),
    ],
)
def test_layouts_that_are_in_doubt(content, flags, cause):
    assert cause in refusal("solve", write("input", content), *flags, "-o", "-")


def boards_read(example, layout, puzzle):
    path = write("input", FORMATS[example].example)
    flags = ("--format", layout, "--puzzle", puzzle, "-o", "out.parquet", "--overwrite")
    outcome = cli("solve", path, *flags)
    is_silent = outcome.code == 0 and len(outcome.err.partition("Wrote")[0]) == 0
    return pq.read_table("out.parquet")["length"].to_pylist() if is_silent else None


@pytest.mark.slow
def test_no_reader_misreads_another_formats_sample_in_silence():
    texts = [name for name in FORMATS if name != "parquet"]
    misread = set()
    for example, layout in permutations(texts, 2):
        puzzle = PROBLEMS[example].puzzle if example in PROBLEMS else "flood"
        found = boards_read(example, layout, puzzle)
        if found is not None and found != boards_read(example, example, puzzle):
            misread.add((example, layout))
    # Four lines of four cells are also four boards, so there only the flag can say which.
    assert misread == {("poj1753", "lines"), ("poj2965", "lines"), ("acwing116", "lines")}
