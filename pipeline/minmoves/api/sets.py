"""The other commands from Python. Each takes a table wherever its command takes a file."""

import os
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from minmoves.api.boundary import called_from_python
from minmoves.records import Grades
from minmoves.settings.commands import Generating, Grading, Verifying
from minmoves.settings.declaration import taking
from minmoves.settings.job import Labelling, PathName, Running

if TYPE_CHECKING:
    import pyarrow as pa

    from minmoves.storage.sources import Input


def _silently(*_: object) -> None:
    pass


def as_input(table: Any, keyword: str, column: str = "board") -> "Input":
    """Give a path as it is, and name a table for the keyword that it came by."""
    from minmoves.formats.objects import as_table
    from minmoves.storage.sources import InMemory

    if isinstance(table, str | PathLike):
        return str(os.fspath(table))
    return InMemory(f"the table `{keyword}`", as_table(table, column))


@dataclass
class _Generate(Generating, Running):
    puzzle: str


@taking(_Generate)
def generate(call: _Generate) -> "pa.Table":
    """Make a set of distinct boards, as `minmoves generate` does.

    `like` is a table or a path; `exclude` is one of those, or a list of them.
    """
    with called_from_python():
        import pyarrow as pa

        from minmoves.generating.generate import generated
        from minmoves.generating.request import request_for

        like = None if call.like is None else as_input(call.like, "like")
        call = replace(
            call, like=like, exclude=[as_input(each, "exclude") for each in call.exclude]
        )
        return pa.Table.from_batches(
            list(generated(request_for(call.puzzle, call), call, _silently))
        )


@dataclass
class _Verify(Verifying, Running):
    results: Any


@taking(_Verify)
def verify(call: _Verify) -> dict[str, Any]:
    """Check a result table or file, and return what `minmoves verify --json` prints."""
    failures: list[str] = []
    with called_from_python():
        from minmoves.proving.verify import verify_with_proofs

        call = replace(
            call, against=None if call.against is None else as_input(call.against, "against")
        )
        results = as_input(call.results, "results")
        found = verify_with_proofs(results, call, call, failures.append, _silently)
    return found.as_json() | {"failures": failures}


@dataclass
class _Grade(Grading):
    results: Any
    answers: Any


@taking(_Grade)
def grade(call: _Grade) -> Grades:
    """Judge answers by playing them, as `minmoves grade` does.

    Each of the two is a table or a path; the answers may also be a plain list, one a board.
    """
    with called_from_python():
        import pyarrow as pa

        from minmoves.grading.grader import Grader

        answers = as_input(call.answers, "answers", call.answer_column)
        grader = Grader(as_input(call.results, "results"), [answers], call)
        table = pa.Table.from_batches(list(grader.graded()), grader.schema)
    return Grades(table, grader.score())


def stats(results: Any) -> dict[str, Any]:
    """Give the figures of a result table or file, as `minmoves stats --json` prints them."""
    with called_from_python():
        from minmoves.reporting.stats import gather_stats

        return gather_stats(as_input(results, "results"), Running(), _silently)


def diff(old: Any, new: Any, key: str | None = None) -> "pa.Table":
    """Give the differences between two tables or files, as `minmoves diff -o` writes them."""
    with called_from_python():
        import pyarrow as pa

        from minmoves.reporting.diff import diff as compare

        found = compare(as_input(old, "old"), as_input(new, "new"), key)
        return pa.Table.from_batches(list(found.blocks()))


def status(output: PathName) -> dict[str, Any]:
    """Say how far an output has come, as `minmoves status --json` prints it."""
    with called_from_python():
        from minmoves.solving.status import status_of

        return status_of(os.fspath(output))


@dataclass
class _Steps(Running, Labelling):
    results: Any


@taking(_Steps)
def steps(call: _Steps) -> "pa.Table":
    """Give each position along each optimal solution, as `minmoves steps` writes them."""
    with called_from_python():
        import pyarrow as pa

        from minmoves.generating.steps import stepping

        with stepping(as_input(call.results, "results"), call, call.labels, _silently) as found:
            return pa.Table.from_batches(list(found.batches()), found.schema)
