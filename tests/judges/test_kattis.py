"""A Kattis package. Its standalone validators are held to `judge validate` and `check`."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minmoves.formats.judge_problems import PROBLEMS
from minmoves.judges.kattis import settings_of
from minmoves.judges.standalone import layout, meaning
from processes import finished
from support import cli, succeeds, write


@st.composite
def edits_of(draw, text):
    lines = text.splitlines(keepends=True)
    at, symbol = draw(st.integers(0, len(text))), draw(st.sampled_from("01269 \n\r+-bwy#Oe"))
    edits = (text[:at] + new + text[at + cut :] for new in ("", symbol) for cut in (0, 1))
    return draw(st.sampled_from(list(edits)) | st.permutations(lines).map("".join))


def has_the_layout(text, problem):
    try:
        layout.validate(text, settings_of(problem))
    except ValueError:
        return False
    return True


@pytest.mark.parametrize("name", PROBLEMS)
@settings(max_examples=40)
@given(data=st.data())
def test_the_validators_agree_with_the_commands(name, data):
    problem, test = PROBLEMS[name], f"{PROBLEMS[name].example}\n"
    answer = succeeds("judge", "solve", name, stdin=test.encode()).out
    edited, output = data.draw(edits_of(test)), data.draw(edits_of(answer))
    is_valid = cli("judge", "validate", name, "-", stdin=edited.encode()).code == 0
    assert has_the_layout(edited, problem) == is_valid
    with TemporaryDirectory() as folder:
        files = [write(f"{folder}/{at}", text) for at, text in enumerate((test, output, answer))]
        is_right = cli("judge", "check", name, *files).code == 0
    fault = meaning.difference(output.encode(), answer.encode(), settings_of(problem))
    assert (fault is None) == is_right


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.slow
def test_the_input_validator_accepts_the_packages_data(name):
    succeeds("judge", "make", name, "-o", "p", "--cases", 3, "--seed", 1, "--layout", "kattis")
    tests = [path.read_text() for path in Path("p/data").glob("*/*.in")]
    assert [has_the_layout(text, PROBLEMS[name]) for text in tests] == [True] * 4


@pytest.mark.slow
def test_a_package_judges_its_own_sample():
    succeeds("judge", "make", "poj2965", "-o", "p", "--cases", 2, "--seed", 1, "--layout", "kattis")
    sample = "p/data/sample/1"
    check = f"p/output_validators/meaning/run {sample}.in {sample}.ans ."
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for script, code in {
        f"p/input_validators/layout/run < {sample}.in": 42,
        "echo junk | p/input_validators/layout/run": 43,
        f"python3 p/submissions/accepted/with_minmoves.py < {sample}.in | {check}": 42,
        f"(head -n 1 {sample}.ans; tail -n +2 {sample}.ans | sort -r) | {check}": 42,
        f"echo 99 | {check}": 43,
    }.items():
        finished("sh", "-c", script, code=code, environment=path)
    assert "but found 99" in Path("judgemessage.txt").read_text()


def test_the_submission_is_one_source_file_even_over_an_old_package():
    for name in ("build", "run"):
        write(f"p/submissions/accepted/minmoves/{name}", "#!/bin/sh\n")
    flags = ("--cases", 1, "--seed", 1, "--layout", "kattis", "--overwrite")
    succeeds("judge", "make", "poj1753", "-o", "p", *flags)
    assert [path.name for path in Path("p/submissions").rglob("*/*")] == ["with_minmoves.py"]
