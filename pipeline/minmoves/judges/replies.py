"""A judge's output: the exact text, and what a contestant's text means."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from minmoves.checking.replay import replay
from minmoves.errors import InputError
from minmoves.formats.judge_inputs import board_record, read_cases
from minmoves.formats.judge_problems import Case, Problem, Reply
from minmoves.solving.in_memory import proven_results
from minmoves.storage.sources import Source
from minmoves.storage.text import numbered_lines
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.wording import counted
from minmoves_solvers.puzzles.registry import PUZZLES

Moves = list[int] | None


class Ruling(IntEnum):
    """testlib's exit codes."""

    ACCEPTED = 0
    WRONG = 1
    MALFORMED = 2
    FAULTY_TEST = 3


class Verdict(NamedTuple):
    ruling: Ruling
    reason: str


class _MalformedError(Exception):
    pass


def best_moves(problem: Problem, cases: Sequence[Case]) -> list[Moves]:
    """Give each case's optimal moves, or None where the problem calls it impossible."""
    if not cases:
        return []
    boards = pa.RecordBatch.from_pylist([board_record(problem, case) for case in cases])
    lists: list[Moves] = proven_results(boards)["moves"].to_pylist()
    most = problem.most_moves
    return [None if most is not None and len(moves or ()) > most else moves for moves in lists]


def output_text(problem: Problem, cases: Sequence[Case], where: str) -> str:
    replies = []
    for number, (case, moves) in enumerate(zip(cases, best_moves(problem, cases), strict=True), 1):
        if moves is None and problem.impossible is None:
            raise InputError(
                f"{where}, line {case.line}: the board is unsolvable, which {problem.name} has no "
                "answer for"
            )
        heading = problem.heading.format(number=number, name=case.name)
        replies.append(heading + _reply(problem, case, moves))
    return "".join(f"{reply}\n" for reply in replies)


def check(problem: Problem, test: Source, output: Source | None, answer: Source) -> Verdict:
    """Both the jury's answer and the contestant's output are judged against our own proof."""
    try:
        cases = list(read_cases(problem, test))
    except InputError as error:
        return Verdict(Ruling.FAULTY_TEST, str(error))
    best = best_moves(problem, cases)
    jury = _judge(problem, cases, best, answer)
    if jury.ruling is not Ruling.ACCEPTED:
        return Verdict(Ruling.FAULTY_TEST, f"the jury's answer is at fault: {jury.reason}")
    if output is None:
        return Verdict(Ruling.MALFORMED, "there is no output file")
    return _judge(problem, cases, best, output)


def _reply(problem: Problem, case: Case, moves: Moves) -> str:
    if moves is None:
        return str(problem.impossible)
    rows, cols = case.cells.shape
    if problem.reply is Reply.PRESS_GRID:
        grid = np.isin(np.arange(rows * cols), moves).reshape(rows, cols).astype(int)
        return "\n".join(" ".join(map(str, row)) for row in grid.tolist())
    presses = [f"{move // cols + 1} {move % cols + 1}" for move in moves]
    return "\n".join([str(len(moves)), *(presses if problem.reply is Reply.PRESS_LIST else [])])


def _judge(problem: Problem, cases: list[Case], best: list[Moves], source: Source) -> Verdict:
    words = (word for _, line in numbered_lines(source, None) for word in line.split())
    for number, (case, moves) in enumerate(zip(cases, best, strict=True), 1):
        place = f"{source.name}, board {number}"
        try:
            for expected in problem.heading.format(number=number, name=case.name).split():
                if (found := _next(words)) != expected:
                    raise _MalformedError(f"expected {expected!r}, but found {found[:40]!r}")
            if fault := _fault_in_reply(problem, case, moves, words):
                return Verdict(Ruling.WRONG, f"{place}: {fault}")
        except (_MalformedError, InputError) as error:
            return Verdict(Ruling.MALFORMED, f"{place}: {error}")
    try:
        if (extra := next(words, None)) is not None:
            raise source.error(f"{extra[:40]!r} follows the last answer")
    except InputError as error:
        return Verdict(Ruling.MALFORMED, str(error))
    return Verdict(Ruling.ACCEPTED, f"{len(cases)} of {len(cases)} right")


def _fault_in_reply(problem: Problem, case: Case, best: Moves, words: Iterator[str]) -> str | None:
    first = _next(words)
    if first == problem.impossible:
        return None if best is None else f"it can be solved in {len(best)}"
    if problem.reply is Reply.PRESS_GRID:
        grid = [first, *(_next(words) for _ in range(case.cells.size - 1))]
        if odd := set(grid) - {"0", "1"}:
            raise _MalformedError(f"expected 0 or 1, but found {min(odd)[:40]!r}")
        moves = [cell for cell, word in enumerate(grid) if word == "1"]
        length = len(moves)
    else:
        length = _whole(first)
    if best is None:
        return f"the answer is {problem.impossible or 'that it is unsolvable'}"
    if length != len(best):
        return f"{counted(length, 'move')}, but the fewest is {len(best)}"
    if problem.reply is Reply.LENGTH:
        return None
    if problem.reply is Reply.PRESS_LIST:
        rows, cols = case.cells.shape
        presses = [(_whole(_next(words)) - 1, _whole(_next(words)) - 1) for _ in range(length)]
        if not all(0 <= row < rows and 0 <= col < cols for row, col in presses):
            return "a press is off the board"
        moves = [row * cols + col for row, col in presses]
    group = Group.of(PUZZLES[problem.puzzle], case.cells[None])
    if not replay(group, pa.array([moves], pa.list_(pa.int16()))).wins[0]:
        return "the presses do not solve the board"
    if problem.reply is Reply.PRESS_GRID and moves != best:
        return "an equally short grid comes before it as text"
    is_in_order = problem.is_any_order or moves == sorted(moves)
    return None if is_in_order else "the presses are not row by row"


def _next(words: Iterator[str]) -> str:
    if (word := next(words, None)) is None:
        raise _MalformedError("the output ends too soon")
    return word


def _whole(word: str) -> int:
    if not re.fullmatch("0|-?[1-9][0-9]{0,17}", word):  # as testlib has it: not 004, +4 or -0
        raise _MalformedError(f"expected a whole number, but found {word[:40]!r}")
    return int(word)
