"""The figures of a board and of a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from minmoves_solvers import STATUSES

Progress = Callable[[str, int, int], None]  # the stage, the rows done, and the rows in all


@dataclass(frozen=True)
class Answer:
    """One board's result. The fields are the result table's columns of the same names."""

    status: str
    length: int | None
    lower_bound: int | None
    moves: list[int] | None
    message: str | None
    nodes: int
    solve_ns: int

    # Not fields, so that a program which unpacks an answer sees what it always did.
    if TYPE_CHECKING:
        best_moves: ClassVar[list[int] | None]
        solutions: ClassVar[int | None]
    else:
        best_moves = solutions = None

    def __repr__(self) -> str:
        names = [*self.__match_args__, *(n for n in ("best_moves", "solutions") if n in vars(self))]
        return f"Answer({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def _repr_png_(self) -> bytes | None:
        """Draw the solution, for notebooks."""
        draw: Callable[[Answer], bytes] | None = vars(self).get("_draw")
        return draw(self) if draw else None


@dataclass(frozen=True)
class Grade:
    """One answer's grade. The first five fields are the columns that `grade` writes."""

    grade: str | None  # None if the board is not proven, and the answer cannot be judged without
    length: int | None
    optimal_length: int | None
    gap: int | None
    reason: str
    distance_left: int | None  # the proven fewest moves from where the answer ends


class Grades(NamedTuple):
    """What `grade` returns: each answer's grade, and the summary that `--json` prints."""

    table: Any
    score: dict[str, Any]


@dataclass(frozen=True)
class Summary:
    """How a run went. The solve times leave out cached, reused and invalid rows."""

    rows: int
    counts: dict[str, int]  # by status
    resumed: int  # rows kept from an unfinished run
    reused: int  # rows taken over from old results
    wall_seconds: float
    solver_seconds: float
    median_ns: int
    p99_ns: int
    slowest_ns: int
    engine: str  # "inline" or "ray"
    workers: int
    busy_share: float  # of the workers' time, from 0 to 1
    trusted: int = 0  # rows whose proof or lower bound is only the word of old results
    unlabelled: int = 0  # optimal rows for which a limit struck a label
    common_fault: str | None = None  # why every row is invalid, if it is for one reason
    is_current: bool = False  # An update or a check found no row to change.
    differences: tuple[str, ...] = ()  # These are the first that a check found.
    interrupted: bool = False  # If so, the figures are of the rows that were recorded by then.

    @classmethod
    def of_nothing(cls) -> "Summary":
        return cls(0, dict.fromkeys(STATUSES, 0), 0, 0, 0, 0, 0, 0, 0, "inline", 1, 0)

    @property
    def all_proven(self) -> bool:
        """Say whether every row is `optimal` or `unsolvable`."""
        proven = self.counts["optimal"] + self.counts["unsolvable"]
        return proven == self.rows and not self.interrupted and not self.differences
