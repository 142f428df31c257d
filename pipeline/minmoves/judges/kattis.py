"""Test data as a package in the Kattis problem package format (its legacy version)."""

import json
import uuid
from importlib.resources import files as files_of
from pathlib import Path
from typing import Any

from minmoves.formats.judge_inputs import CLOSING_LINES, MOST_BOARDS
from minmoves.formats.judge_problems import Problem
from minmoves.judges.make import boards_a_file, numbered_pairs, pairs_in
from minmoves.storage import operations
from minmoves.storage.file_sets import NewFile, write_file_set

_CONFIG = """\
name: "{title}"
uuid: {uuid}
validation: custom
# Also yours to state: author, source and license.
"""
_STATEMENT = "\\problemname{{{title}}}\n\n% The statement is yours to write.\n"
_SAMPLE = ("data/sample/1.in", "data/sample/1.ans")
# Only validators may have the scripts `build` and `run`, which version 0.2 gave the submission too.
_SUBMISSION = "submissions/accepted/with_minmoves.py"
_OLD_SUBMISSION = ("submissions/accepted/minmoves/build", "submissions/accepted/minmoves/run")
_CALLING_MINMOVES = """\
#!/usr/bin/env python3
import os

os.execvp("minmoves", ["minmoves", "judge", "solve", "{name}"])
"""
_VALIDATORS = {"layout": "input_validators", "meaning": "output_validators"}


def make_package(problem: Problem, folder: Path, files: int, seed: int, *, overwrite: bool) -> int:
    """The first pair is also the sample. A statement or configuration that is there is kept."""
    sizes = boards_a_file(problem, files)
    programs = {_SUBMISSION: NewFile(_CALLING_MINMOVES.format(name=problem.name), True)}
    for name, kind in _VALIDATORS.items():
        programs |= _validator(name, f"{kind}/{name}", problem)

    def package() -> dict[str, NewFile]:
        pairs = numbered_pairs(problem, sizes, seed, "ans")
        own_id = uuid.uuid5(uuid.NAMESPACE_OID, f"minmoves {problem.name} {files} {seed}")
        texts = {"problem.yaml": _CONFIG, "problem_statement/problem.en.tex": _STATEMENT}
        return (
            {f"data/secret/{name}": file for name, file in pairs.items()}
            | dict(zip(_SAMPLE, pairs.values(), strict=False))
            | programs
            | {
                name: NewFile(text.format(title=problem.title, uuid=own_id))
                for name, text in texts.items()
                if not (folder / name).exists()
            }
        )

    def old_names() -> list[str]:
        secret = [f"data/secret/{name}" for name in pairs_in(folder / "data" / "secret", "ans")]
        return secret + [
            name for name in (*_SAMPLE, *programs, *_OLD_SUBMISSION) if (folder / name).exists()
        ]

    write_file_set(
        folder, f"kattis {problem.name} {files} {seed}", package, old_names, overwrite=overwrite
    )
    if (old_submission := (folder / _OLD_SUBMISSION[0]).parent).is_dir():
        operations.remove_if_empty(old_submission)
    return sum(sizes)


def settings_of(problem: Problem) -> dict[str, Any]:
    """Say what the standalone validators know of a problem."""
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


def _validator(name: str, folder: str, problem: Problem) -> dict[str, NewFile]:
    script = (files_of(f"{__package__}.standalone") / f"{name}.py").read_text("utf-8")
    return {
        f"{folder}/{name}.py": NewFile(script),
        f"{folder}/problem.json": NewFile(json.dumps(settings_of(problem)) + "\n"),
    } | _program(folder, f'python3 "$(dirname "$0")/{name}.py" "$@"')


def _program(folder: str, command: str) -> dict[str, NewFile]:
    bodies = {"build": "", "run": f"exec {command}\n"}
    return {
        f"{folder}/{name}": NewFile(f"#!/bin/sh\n{body}", True) for name, body in bodies.items()
    }
