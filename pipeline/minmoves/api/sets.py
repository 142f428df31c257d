"""The other commands from Python. A table goes by way of a temporary file."""

import itertools
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from minmoves.records import Grades
from minmoves.settings.declaration import settings_of, taking
from minmoves.settings.job import Job, Labelling, Pair, PathName, Running
from minmoves.settings.process_limits import within_limits

if TYPE_CHECKING:
    import pyarrow as pa


def _silently(*_: object) -> None:
    pass


class _Files:
    def __init__(self, folder: str) -> None:
        self._names = (f"{folder}/table {number}.parquet" for number in itertools.count(1))

    def fresh(self) -> str:
        return next(self._names)

    def of(self, table: Any, column: str = "board") -> str:
        import pyarrow.parquet as pq

        from minmoves.formats.objects import as_table

        if isinstance(table, str | PathLike):
            return str(os.fspath(table))
        pq.write_table(as_table(table, column), path := self.fresh())
        return path

    def read(self, path: str) -> "pa.Table":
        import pyarrow.parquet as pq

        return pq.read_table(path).replace_schema_metadata(None)


@contextmanager
def _files() -> Iterator[_Files]:
    with within_limits(), tempfile.TemporaryDirectory(prefix="minmoves.") as folder:
        yield _Files(folder)


@dataclass
class _Generate(Running):
    puzzle: str
    _: KW_ONLY
    size: Pair | None = None
    count: int | None = None
    seed: int | None = None
    all: bool = False
    colors: int | None = None
    solvable: bool = False
    length: str | int | range | tuple[int, int] | None = None
    balanced: bool = False
    up_to_symmetry: bool = False
    unique: bool = False
    split: str | Mapping[str, float] | None = None
    exclude: Any = ()
    id_prefix: str | None = None
    shuffle: bool = False
    like: Any = None


@taking(_Generate)
def generate(call: _Generate) -> "pa.Table":
    """Make a set of distinct boards, as `minmoves generate` does.

    `like` is a table or a path; `exclude` is one of those, or a list of them.
    """
    options = dict(vars(call))
    job = Job(**{name: options.pop(name) for name in settings_of(Running)})
    with _files() as files:
        from minmoves.generating.generate import write_set
        from minmoves.generating.request import request_for

        excluded = call.exclude if isinstance(call.exclude, list | tuple) else [call.exclude]
        options |= {"every": options.pop("all"), "colours": options.pop("colors")}
        options |= {"exclude": list(map(files.of, excluded))}
        options |= {"like": None if call.like is None else files.of(call.like)}
        write_set(request_for(**options), job, path := files.fresh(), None, _silently)
        return files.read(path)


@dataclass
class _Verify(Running):
    results: Any
    _: KW_ONLY
    against: Any = None
    expect: str | None = None
    minimal: bool = False
    sample: int | None = None
    seed: int = 0
    certificates: PathName | None = None


@taking(_Verify)
def verify(call: _Verify) -> dict[str, Any]:
    """Check a result table or file, and return what `minmoves verify --json` prints."""
    failures: list[str] = []
    with _files() as files:
        from minmoves.checking.verify import verify
        from minmoves.solving.minimality import minimality_of

        folder = None if call.certificates is None else os.fspath(call.certificates)
        also = minimality_of(call, call.sample, call.seed, folder, is_wanted=call.minimal)
        against = None if call.against is None else files.of(call.against)
        found = verify(
            files.of(call.results), against, call.expect, call, failures.append, _silently, also
        )
    return found.as_json() | {"failures": failures}


def grade(
    results: Any,
    answers: Any,
    *,
    answer_column: str = "moves",
    moves: Literal["cell", "row-col", "grid"] | None = None,
    base: int = 0,
    extract: bool = False,
    by: str | Sequence[str] = (),
    pass_at: int | str | Sequence[int] = (),
) -> Grades:
    """Judge answers by playing them, as `minmoves grade` does.

    Each of the two is a table or a path; the answers may also be a plain list, one a board.
    """
    with _files() as files:
        import pyarrow as pa

        from minmoves.checking.grade import Grader
        from minmoves.tables.submissions import Convention

        convention = Convention(moves, base, answer_column, extract)
        paths = [files.of(answers, answer_column)]
        grader = Grader(files.of(results), paths, convention, by, pass_at)
        table = pa.Table.from_batches(list(grader.graded()), grader.schema)
    return Grades(table, grader.score())


def stats(results: Any) -> dict[str, Any]:
    """The figures of a result table or file, as `minmoves stats --json` prints them."""
    with _files() as files:
        from minmoves.reporting.stats import gather_stats

        return gather_stats(files.of(results), Running(), _silently)


@dataclass
class _Steps(Running, Labelling):
    results: Any


@taking(_Steps)
def steps(call: _Steps) -> "pa.Table":
    """Each position along each optimal solution, as `minmoves steps` writes them."""
    job = Job(**{name: value for name, value in vars(call).items() if name != "results"})
    with _files() as files:
        from minmoves.solving.steps import write_steps

        write_steps(files.of(call.results), path := files.fresh(), job, _silently)
        return files.read(path)
