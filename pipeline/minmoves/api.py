"""The public functions. They import the solvers when called, so that `import minmoves` is quick."""

from collections.abc import Sequence
from dataclasses import fields
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from minmoves.errors import InputError
from minmoves.job import Job
from minmoves.process_limits import within_limits
from minmoves.summary import Answer, Summary

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

PathName = str | PathLike[str]
Pair = str | tuple[int, int]
EngineName = Literal["auto", "ray", "inline"]


def solve_board(
    board: "str | Sequence[int] | Sequence[Sequence[int]] | NDArray[Any]",
    puzzle: str,
    *,
    size: Pair | None = None,
    start: Pair | None = None,
    symbols: str | None = None,
    time_limit: float = 60,
    node_limit: int = 0,
    memory_limit: int | str | None = None,
) -> Answer:
    """Solve one board in this process, such as `"012/112/221"`, a list of rows or a 2-D array.

    The options are those of `minmoves solve`. Raises InputError if this is not a board.
    """
    options = _without(locals(), "board")
    row = solve([board], engine="inline", **options).to_pylist()[0]
    if row["status"] == "invalid":
        raise InputError(row["message"])
    return Answer(**{field.name: row[field.name] for field in fields(Answer)})


def solve(
    table: Any,
    puzzle: str | None = None,
    *,
    board_column: str = "board",
    size: Pair | None = None,
    start: Pair | None = None,
    symbols: str | None = None,
    engine: EngineName = "auto",
    workers: int | None = None,
    address: str | None = None,
    time_limit: float = 60,
    node_limit: int = 0,
    memory_limit: int | str | None = None,
) -> "pa.Table":
    """Solve many boards, and return the result table: one row a board, in the same order.

    `table` is a pyarrow, pandas, polars or other Arrow-compatible table, a dict of columns, a list
    of boards, or a NumPy array whose first axis counts the boards. The options are those of
    `minmoves solve`. A row that is not a board gets the status `invalid`. If the calling program
    has started Ray, that instance is used and left running.
    """
    job = Job.of(**_without(locals(), "table"))
    with within_limits():
        from minmoves.in_memory import solve_table

        return solve_table(table, job)


def solve_file(
    input: PathName | Sequence[PathName],
    output: PathName,
    *,
    puzzle: str | None = None,
    format: str | None = None,
    board_column: str = "board",
    size: Pair | None = None,
    start: Pair | None = None,
    symbols: str | None = None,
    encoding: str | None = None,
    engine: EngineName = "auto",
    workers: int | None = None,
    address: str | None = None,
    time_limit: float = 60,
    node_limit: int = 0,
    memory_limit: int | str | None = None,
    reuse: PathName | Sequence[PathName] | None = None,
    overwrite: bool = False,
    restart: bool = False,
) -> Summary:
    """Do what `minmoves solve` does: stream files or folders of boards into one result file.

    The output appears whole or not at all. After an interruption, the same call resumes.
    """
    job = Job.of(**locals())
    with within_limits():
        from minmoves.run import run_job

        return run_job(job)


def _without(arguments: dict[str, Any], name: str) -> dict[str, Any]:
    return {key: value for key, value in arguments.items() if key != name}
