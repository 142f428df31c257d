"""The public functions. They import the solvers when called, so that `import minmoves` is quick.

Each takes the arguments of the dataclass above it, whose keywords are the settings of `solve`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from minmoves.errors import InputError
from minmoves.records import Answer, Summary
from minmoves.settings.declaration import taking
from minmoves.settings.job import (
    Job,
    Keeping,
    Notation,
    PathName,
    Paths,
    PerBoard,
    Reading,
    Running,
    TableNotation,
)
from minmoves.settings.process_limits import within_limits

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray


@dataclass
class _SolveBoard(PerBoard, Notation):
    board: "str | Sequence[int] | Sequence[Sequence[int]] | NDArray[Any]"
    puzzle: str


@taking(_SolveBoard)
def solve_board(call: _SolveBoard) -> Answer:
    """Solve one board in this process, such as `"012/112/221"`, a list of rows or a 2-D array.

    The options are those of `minmoves solve`. Raises InputError if this is not a board.
    """
    row = solve([call.board], engine="inline", **_without(call, "board")).to_pylist()[0]
    if row["status"] == "invalid":
        raise InputError(row["message"])
    return Answer(**{field.name: row[field.name] for field in fields(Answer)})


@dataclass
class _Solve(Running, TableNotation):
    table: Any
    puzzle: str | None = None


@taking(_Solve)
def solve(call: _Solve) -> "pa.Table":
    """Solve many boards, and return the result table: one row a board, in the same order.

    `table` is a pyarrow, pandas, polars or other Arrow-compatible table, a dict of columns, a list
    of boards, or a NumPy array whose first axis counts the boards. The options are those of
    `minmoves solve`. A row that is not a board gets the status `invalid`. If the calling program
    has started Ray, that instance is used and left running.
    """
    job = Job(**_without(call, "table"))
    with within_limits():
        from minmoves.solving.in_memory import solve_table

        return solve_table(call.table, job)


@dataclass
class _SolveFile(Keeping, Running, Reading):
    input: Paths
    output: PathName


@taking(_SolveFile)
def solve_file(call: _SolveFile) -> Summary:
    """Do what `minmoves solve` does: stream files or folders of boards into one result file.

    The output appears whole or not at all. After an interruption, the same call resumes.
    """
    job = Job(**vars(call))
    with within_limits():
        from minmoves.solving.run import run_job

        return run_job(job)


def _without(call: object, name: str) -> dict[str, Any]:
    return {key: value for key, value in vars(call).items() if key != name}
