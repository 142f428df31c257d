"""Grading one answer the long way, by the very steps that `grade` takes."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.errors import InputError
from minmoves.execution.choice import open_engine
from minmoves.execution.scheduler import Scheduler
from minmoves.formats.as_text import json_text
from minmoves.formats.batches import with_column
from minmoves.formats.objects import as_table
from minmoves.grading.extraction import Vocabulary
from minmoves.grading.judging import Verdict, judge
from minmoves.grading.pairing import with_words_of
from minmoves.grading.submissions import answers_in
from minmoves.grading.submitted_moves import moves_played
from minmoves.records import Grade
from minmoves.settings.commands import Convention, Grading
from minmoves.settings.job import Running
from minmoves.solving.assembly import beside_input
from minmoves.solving.in_memory import solve_blocks
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group


def grade_one(
    board: pa.RecordBatch, answer: Any, convention: Convention, running: Running
) -> Grade:
    decoded = decode(board)
    if decoded.problems:
        raise InputError(decoded.problems[0])
    (group,), result = decoded.groups, _solved(board, running)
    vocabulary = with_words_of(result, Vocabulary(), extracts=convention.extract)
    answers = answers_in(_as_row(answer), Grading(**vars(convention)), vocabulary)
    judged = judge(result, answers, np.zeros(1, np.int64), convention, "this board's solution")
    figures = {name: column[0].as_py() for name, column in judged.columns().items()}
    distance = 0 if judged.wins[0] and figures["length"] is not None else None
    if distance is None and judged.verdicts[0] in (Verdict.NOT_SOLVED, Verdict.UNGRADED):
        moves = moves_played(answers, group, result, convention)[0].as_py() or []
        distance = _distance_after(group, moves, running) if result["moves"][0].is_valid else None
    return Grade(**figures, distance_left=distance)


def _as_row(answer: Any) -> pa.RecordBatch:
    """Whatever Arrow cannot hold is graded as its text."""
    if not isinstance(answer, str):
        with suppress(InputError):
            row = as_table([answer], "moves").to_batches()[0]
            if not pa.types.is_binary(row["moves"].type):
                return row
        with suppress(TypeError, ValueError, RecursionError):
            answer = json_text(answer)
    text = answer if isinstance(answer, str) else "no list of moves"
    return pa.record_batch({"moves": [text.encode(errors="replace").decode()]})


def _solved(board: pa.RecordBatch, running: Running) -> pa.RecordBatch:
    with open_engine(running) as engine:
        (results,) = solve_blocks(Scheduler(engine, running), [board])
    return beside_input(board, {name: name for name in board.schema.names}, results)


def _distance_after(group: Group, moves: list[int], running: Running) -> int | None:
    offsets = np.array([0, len(moves)])
    end = replace(
        group, cells=group.puzzle.after(group.cells, group.starts, offsets, np.array(moves))
    )
    board = end.as_table()
    for name, value in zip(
        ("start_row", "start_col"), divmod(end.starts, end.shape[1]), strict=True
    ):
        board = with_column(board, name, pa.array(value))
    (row,) = _solved(board, running).to_pylist()
    return row["length"] if row["status"] == "optimal" else None
