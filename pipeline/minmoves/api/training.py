"""What a training loop calls: a reward for one answer, a step for many boards, and arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

from minmoves.api.boundary import called_from_python
from minmoves.api.solving import Board, Buttons, as_row, plainly_written
from minmoves.records import Grade
from minmoves.settings.commands import Convention
from minmoves.settings.declaration import settings_of, taking
from minmoves.settings.job import Notation, PerBoard, Reading, Running, TableNotation

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass
class GradeAnswer(PerBoard, Convention, Notation):
    board: Board
    answer: Any
    puzzle: str
    buttons: Buttons = field(default=None, kw_only=True)


@taking(GradeAnswer)
def grade_answer(call: GradeAnswer) -> Grade:
    """Solve one board and grade one answer, as `minmoves grade` would. It never starts Ray.

    A bad answer never raises. Raises InputError if this is not a board.
    """
    board = None if call.node_limit or call.memory_limit else plainly_written(call)
    if board is not None:
        from minmoves.solving.plain_answers import grade_plainly

        if grade := grade_plainly(board, call.answer, call, call.time_limit):
            return grade
    with called_from_python():
        from minmoves.solving.one_answer import grade_one

        running = Running(engine="inline", **_settings(call, PerBoard))
        return grade_one(
            as_row(call), call.answer, Convention(**_settings(call, Convention)), running
        )


@dataclass
class _PlayBatch(Notation):
    boards: Any
    moves: "Sequence[Any] | NDArray[Any]"
    puzzle: str
    buttons: Buttons = field(default=None, kw_only=True)


@taking(_PlayBatch)
def play_batch(call: _PlayBatch) -> "tuple[NDArray[np.int8], NDArray[np.bool_]]":
    """Make one move on each board of an array (N, rows, cols), in which -1 is a hole.

    Returns the new boards as int8, and which of them are won. Raises InputError for what is not
    a board, or a move that is not allowed.
    """
    with called_from_python():
        from minmoves.checking.playing import boards_after
        from minmoves.solving.in_memory import as_blocks
        from minmoves.tables.arrays import groups_of_array, in_three_dimensions

        boards = in_three_dimensions(call.boards)
        reading = Reading(puzzle=call.puzzle, **_settings(call, Notation))
        groups = groups_of_array(boards, partial(as_blocks, job=reading, buttons=call.buttons))
        return boards_after(groups, boards.shape, call.moves)


@dataclass
class _ToNumpy(TableNotation):
    table: Any
    puzzle: str | None = None


@taking(_ToNumpy)
def to_numpy(call: _ToNumpy) -> "NDArray[np.int8]":
    """Give the boards of a table or a file, all of one shape, as an array (N, rows, cols).

    A hole is -1. Raises InputError for a row that is not a board, or that has another shape.
    """
    with called_from_python():
        from minmoves.solving.in_memory import as_blocks
        from minmoves.storage.listing import open_sources
        from minmoves.tables.arrays import as_array
        from minmoves.tables.boards import planned_boards

        reading = Reading(puzzle=call.puzzle, **_settings(call, TableNotation))
        if not isinstance(call.table, str | PathLike):
            return as_array(as_blocks(call.table, reading))
        with open_sources([str(call.table)]) as sources, planned_boards(sources, reading) as plan:
            return as_array(block for _, block in plan.blocks())


def _settings(call: object, group: type) -> dict[str, Any]:
    return {name: getattr(call, name) for name in settings_of(group)}
