"""Test data as a package in the Kattis problem package format (its legacy version)."""

import json
import shutil
import uuid
from importlib.resources import files as files_of
from pathlib import Path
from typing import Any

from minmoves.errors import RunError, UsageError, explaining
from minmoves.formats.judge_inputs import CLOSING_LINES, MOST_BOARDS
from minmoves.formats.judge_problems import Problem
from minmoves.judges.make import make_tests

_CONFIG = """\
name: "{title}"
uuid: {uuid}
validation: custom
# Also yours to state: author, source and license.
"""
_STATEMENT = "\\problemname{{{title}}}\n\n% The statement is yours to write.\n"
_VALIDATORS = {"layout": "input_validators", "meaning": "output_validators"}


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
        own_id = uuid.uuid5(uuid.NAMESPACE_OID, f"minmoves {problem.name} {files} {seed}")
        texts = {"problem.yaml": _CONFIG, "problem_statement/problem.en.tex": _STATEMENT}
        for name, text in texts.items():
            if not (folder / name).exists():
                _write(folder / name, text.format(title=problem.title, uuid=own_id))
        for name, kind in _VALIDATORS.items():
            _write_validator(folder / kind / name, problem)
        solving = f"minmoves judge solve {problem.name}"
        _write_program(folder / "submissions" / "accepted" / "minmoves", solving)
    return boards


def settings_of(problem: Problem) -> dict[str, Any]:
    """What the standalone validators know of a problem."""
    return {
        "framing": problem.framing.name,
        "closing_line": CLOSING_LINES.get(problem.framing),
        "most_boards": problem.most_boards or MOST_BOARDS,
        "has_blank_lines": problem.has_blank_lines,
        "sizing": problem.sizing.name,
        "shapes": [list(shape) for shape in problem.shapes()],
        "symbols": problem.symbols,
        "separator": " " * problem.is_spaced,
        "allows_solved": problem.allows_solved,
        "is_any_order": problem.is_any_order,
    }


def _write_validator(folder: Path, problem: Problem) -> None:
    script = f"{folder.name}.py"
    _write(folder / script, (files_of(f"{__package__}.standalone") / script).read_text("utf-8"))
    _write(folder / "problem.json", json.dumps(settings_of(problem)) + "\n")
    _write_program(folder, f'python3 "$(dirname "$0")/{script}" "$@"')


def _write_program(folder: Path, command: str) -> None:
    for name, body in (("build", ""), ("run", f"exec {command}\n")):
        _write(folder / name, f"#!/bin/sh\n{body}").chmod(0o755)


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path
