"""Solving from Python.

Each function takes the arguments of the dataclass above it, whose keywords are settings.
"""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeAlias

from minmoves.api.boundary import called_from_python, with_keywords
from minmoves.errors import InputError
from minmoves.records import Answer, Summary
from minmoves.settings.declaration import settings_of, taking
from minmoves.settings.job import (
    Job,
    Keeping,
    Labelling,
    Notation,
    PathName,
    Paths,
    PerBoard,
    Reading,
    Running,
    TableNotation,
)

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from minmoves.api.training import GradeAnswer
    from minmoves_solvers.one_board import OneBoard

    OfOneBoard: TypeAlias = "_SolveBoard | _Play | GradeAnswer"

Board: TypeAlias = "str | Sequence[int] | Sequence[Sequence[int]] | NDArray[Any]"
Buttons: TypeAlias = Sequence[Sequence[int]] | None


@dataclass
class _SolveBoard(PerBoard, Labelling, Notation):
    board: Board
    puzzle: str
    buttons: Buttons = field(default=None, kw_only=True)


@taking(_SolveBoard)
def solve_board(call: _SolveBoard) -> Answer:
    """Solve one board in this process, such as `"012/112/221"`, a list of rows or a 2-D array.

    The options are those of `minmoves solve`. Raises InputError if this is not a board.
    """
    row = _answered_briefly(call)
    if row is None:
        row = solve([call.board], engine="inline", **_without(call, "board")).to_pylist()[0]
        if row["status"] == "invalid":
            raise InputError(with_keywords(row["message"]))
    answer = Answer(*(row[name] for name in Answer.__match_args__))
    vars(answer).update({name: row[name] for name in call.labels}, _draw=partial(_drawn, call))
    return answer


def _answered_briefly(call: _SolveBoard) -> dict[str, Any] | None:
    board = None if call.node_limit or call.memory_limit else plainly_written(call)
    if board is None or (brief := board.solve(call.time_limit)) is None:
        return None
    length = None if brief.moves is None else len(brief.moves)
    status = "unsolvable" if length is None else "optimal"
    row = brief._asdict() | {"status": status, "length": length, "lower_bound": length}
    if not call.labels:
        return row | {"message": None}
    labels = board.labels(length, call.labels, call.time_limit)
    return labels and row | labels._asdict() | {"message": None}


def plainly_written(call: "OfOneBoard") -> "OneBoard | None":
    """Give the call's board if it can take the short way."""
    if call.size or call.symbols or call.palette or call.buttons is not None:
        return None
    if isinstance(call.start, str) or not isinstance(call.puzzle, str):
        return None
    return _short_way().read(call.board, call.puzzle, call.start)


@cache
def _short_way() -> "type[OneBoard]":
    with called_from_python():
        from minmoves_solvers.one_board import OneBoard

    return OneBoard


def _drawn(call: _SolveBoard, answer: Answer) -> bytes:
    import pyarrow as pa

    from minmoves.reporting.frames import tell
    from minmoves.reporting.picture import write_picture
    from minmoves_solvers.codec.pieces import RESULT_SCHEMA

    result = as_row(call)
    for name, value in asdict(answer).items():
        result = result.append_column(name, pa.array([value], RESULT_SCHEMA.field(name).type))
    write_picture(tell(result, "the board"), file := io.BytesIO(), "png")
    return file.getvalue()


@dataclass
class _Play(Notation):
    board: Board
    moves: Sequence[int | Sequence[int | str]]
    puzzle: str
    buttons: Buttons = field(default=None, kw_only=True)


@taking(_Play)
def play(call: _Play) -> str | list[list[int]]:
    """The board after the moves: as text if it was given as text, or else as rows of values.

    Raises InputError if this is not a board, or a move is not allowed.
    """
    moves, as_text = list(call.moves), isinstance(call.board, str)
    if (board := plainly_written(call)) and (played := board.after(moves)):
        return played.as_text() if as_text else played.as_rows()
    with called_from_python():
        from minmoves.checking.playing import board_after

        return board_after(as_row(call), moves, as_text=as_text)


def as_row(call: "OfOneBoard") -> "pa.RecordBatch":
    from minmoves.solving.in_memory import as_blocks

    notation = {name: getattr(call, name) for name in settings_of(Notation)}
    return as_blocks([call.board], Reading(puzzle=call.puzzle, **notation), call.buttons)[0]


@dataclass
class _Solve(Running, Labelling, TableNotation):
    table: Any
    puzzle: str | None = None
    buttons: Buttons = field(default=None, kw_only=True)


@taking(_Solve)
def solve(call: _Solve) -> "pa.Table":
    """Solve many boards, and return the result table: one row a board, in the same order.

    `table` is a pyarrow, pandas, polars or other Arrow-compatible table, a dict of columns, a list
    of boards, or a NumPy array whose first axis counts the boards. The options are those of
    `minmoves solve`. A row that is not a board gets the status `invalid`. If the calling program
    has started Ray, that instance is used and left running.
    """
    job = Job(**_without(call, "table", "buttons"))
    with called_from_python():
        from minmoves.solving.in_memory import solve_table

        return solve_table(call.table, job, call.buttons)


@dataclass
class _SolveFile(Keeping, Running, Labelling, Reading):
    input: Paths
    output: PathName


@taking(_SolveFile)
def solve_file(call: _SolveFile) -> Summary:
    """Do what `minmoves solve` does: stream files or folders of boards into one result file.

    The output appears whole or not at all. After an interruption, the same call resumes.
    """
    job = Job(**vars(call))
    with called_from_python():
        from minmoves.solving.solve import run_job

        return run_job(job)


def _without(call: object, *names: str) -> dict[str, Any]:
    return {key: value for key, value in vars(call).items() if key not in names}
