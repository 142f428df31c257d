"""Test data as a package in the Kattis problem package format (its legacy version)."""

import shutil
from pathlib import Path

from minmoves.errors import RunError, UsageError, explaining
from minmoves.formats.judge_problems import Problem
from minmoves.judges.make import make_tests

_CONFIG = """\
name: "{title}"
validation: custom
limits:
  memory: 8192
  validation_memory: 8192
"""
_STATEMENT = "\\problemname{{{title}}}\n\n% The statement is yours to write.\n"
# Kattis accepts with 42 and rejects with 43. Any other code says that the validator itself failed.
_PROGRAMS = {
    "input_validators/layout": """\
minmoves judge validate {name} -
case $? in 0) exit 42 ;; 1) exit 43 ;; *) exit 1 ;; esac
""",
    "output_validators/meaning": """\
minmoves judge check {name} "$1" - "$2" "$3/judgemessage.txt"
case $? in 0) exit 42 ;; 1 | 2) exit 43 ;; *) exit 1 ;; esac
""",
    "submissions/accepted/minmoves": "exec minmoves judge solve {name}\n",
}


def make_package(problem: Problem, folder: Path, files: int, seed: int, *, overwrite: bool) -> int:
    """The first pair is also the sample. A statement or configuration that is there is kept."""
    secret, sample = folder / "data" / "secret", folder / "data" / "sample"
    if not overwrite and (folder / "data").exists():
        raise UsageError(f"{folder} already holds tests; --overwrite replaces them")
    boards = make_tests(problem, secret, files, seed, overwrite=overwrite, answer_suffix="ans")
    with explaining(RunError, f"cannot write {folder}"):
        sample.mkdir(exist_ok=True)
        for suffix in ("in", "ans"):
            shutil.copy(secret / f"{1:0{len(str(files))}}.{suffix}", sample / f"1.{suffix}")
        texts = {"problem.yaml": _CONFIG, "problem_statement/problem.en.tex": _STATEMENT}
        for name, text in texts.items():
            if not (folder / name).exists():
                _write(folder / name, text.format(title=problem.title))
        for name, script in _PROGRAMS.items():
            for file, body in (("build", ""), ("run", script.format(name=problem.name))):
                _write(folder / name / file, f"#!/bin/sh\n{body}").chmod(0o755)
    return boards


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path
