"""Input validator: holds standard input to the limits and the exact layout in problem.json."""

from __future__ import annotations  # a judge's Python may be old

import json
import re
import sys
from collections import deque
from pathlib import Path
from typing import Any

ACCEPTED, REJECTED = 42, 43


def take(lines: deque[str], pattern: str) -> str:
    if not lines or not re.fullmatch(pattern, lines[0]):
        raise ValueError(f"expected {pattern!r}, but found {lines[0] if lines else 'the end'!r}")
    return lines.popleft()


def take_board(lines: deque[str], problem: dict[str, Any]) -> None:
    if problem["framing"] == "NAMED":
        take(lines, r"\S+")
    rows, cols = problem["shapes"][0]
    if problem["sizing"] != "FIXED":
        side = "[1-9][0-9]?"
        sides = take(lines, side if problem["sizing"] == "SIDE" else f"{side} {side}").split()
        rows, cols = int(sides[0]), int(sides[-1])
    if [rows, cols] not in problem["shapes"]:
        raise ValueError(f"a board of {rows}x{cols} is not allowed")
    row = problem["separator"].join([f"[{re.escape(problem['symbols'])}]"] * cols)
    cells = "".join(take(lines, row) for _ in range(rows))
    if not problem["allows_solved"] and problem["symbols"][1] not in cells:
        raise ValueError("the board is already solved")


def validate(text: str, problem: dict[str, Any]) -> None:
    if not text.endswith("\n"):
        raise ValueError("the last line has no line end")
    lines, boards, closing = deque(text[:-1].split("\n")), 0, problem["closing_line"]
    stated = int(take(lines, "[1-9][0-9]*")) if problem["framing"] == "COUNTED" else 1
    while (lines and lines[0] != closing) if closing else boards < stated:
        if boards and problem["has_blank_lines"]:
            take(lines, "")
        take_board(lines, problem)
        boards += 1
    if closing:
        take(lines, closing)
    if lines:
        raise ValueError(f"{lines[0]!r} follows the end of the input")
    if not 1 <= boards <= problem["most_boards"]:
        raise ValueError(f"the number of boards, {boards}, is not allowed")


if __name__ == "__main__":
    settings = json.loads(Path(__file__).with_name("problem.json").read_text("utf-8"))
    try:
        validate(sys.stdin.buffer.read().decode(), settings)
    except ValueError as error:
        sys.stderr.write(f"{error}\n")
        sys.exit(REJECTED)
    sys.exit(ACCEPTED)
