"""Every setting of `solve`, in the groups that other commands and functions take too."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, Literal

from minmoves.errors import UsageError
from minmoves.settings import values
from minmoves.settings.declaration import Setting, settings_of
from minmoves_solvers import MAX_SIDE

PathName = str | PathLike[str]
Paths = PathName | Sequence[PathName]
Pair = str | tuple[int, int]
EngineName = Literal["auto", "ray", "inline"]


@dataclass(kw_only=True)
class Notation:
    """How a board is written."""

    panel: ClassVar[str | None] = "Reading"

    size: Setting[Pair | None, tuple[int, int] | None] = Setting(
        values.to_size,
        f"rows x columns, such as 5x6, each from 1 to {MAX_SIDE}",
        "Rows x columns; without it, a flat board is a square.",
        "RxC",
        affects_answers=True,
    )
    start: Setting[Pair | None, tuple[int, int] | Literal["center"] | None] = Setting(
        values.to_start,
        "top-left, center, or a row and a column from 0, such as 2,3",
        "Flood-It's start cell: top-left (default), center, or R,C from 0.",
        "CELL",
        affects_answers=True,
    )
    symbols: Setting[str | None, str | None] = Setting(
        values.to_text,
        "the characters for 0, 1, 2, ...",
        "The characters for 0, 1, 2, ...: RGBY.",
        "CHARS",
        affects_answers=True,
    )

    palette: Setting[str | Sequence[str] | None, tuple[str, ...] | None] = Setting(
        values.to_palette,
        "up to 36 different words for 0, 1, 2, ..., such as red,green,#00f",
        "The words for 0, 1, 2, ... in lists and spaced grids: red,green,#00f.",
        "WORDS",
        affects_answers=True,
    )


@dataclass(kw_only=True)
class Labelling:
    labels: Setting[str | Sequence[str] | None, tuple[str, ...]] = Setting(
        values.to_labels,
        "best_moves, solutions or both",
        "Add the columns best_moves, solutions or both.",
        "LABELS",
        default=(),
        flags=("--with",),
        affects_answers=True,
    )


@dataclass(kw_only=True)
class TableNotation(Notation):
    board_column: Setting[str, str] = Setting(
        values.to_text,
        "a column's name",
        "The column that holds the boards (default: board), or a nested field: level.tiles.",
        "NAME",
        default="board",
        affects_answers=True,
    )


@dataclass(kw_only=True)
class Reading(TableNotation):
    refuses_numbers: ClassVar[bool] = True  # in the board column, where they lose leading zeros

    puzzle: Setting[str | None, str | None] = Setting(
        values.to_puzzle,
        "a puzzle's name",
        "Such as flood or lights-out:wrap, unless a column says; see `minmoves puzzles`.",
        "P",
        affects_answers=True,
    )
    format: Setting[str | None, str | None] = Setting(
        values.to_word,
        "a format's name",
        "The input's format, if it cannot be told; see `minmoves puzzles`.",
        "F",
        affects_answers=True,
    )
    encoding: Setting[str | None, str | None] = Setting(
        values.to_encoding,
        "a text encoding, such as cp1251",
        "The code page of text that is neither Unicode nor Windows-1252.",
        "NAME",
        affects_answers=True,
    )


@dataclass(kw_only=True)
class PerBoard:
    panel: ClassVar[str | None] = "Per board (0 lifts a limit)"

    time_limit: Setting[float, float] = Setting(
        values.to_amount,
        "a number of seconds, or 0 for no limit",
        "Default: 60.",
        "SECONDS",
        default=60.0,
        affects_answers=True,
    )
    node_limit: Setting[int, int] = Setting(
        values.to_count,
        "a whole number, or 0 for no limit",
        "Search effort; the same on every machine.",
        "N",
        default=0,
        affects_answers=True,
    )
    memory_limit: Setting[int | str | None, int | None] = Setting(
        values.to_bytes,
        "a size with its unit, such as 500MB or 2GB, or 0 for no limit",
        "Such as 2GB (default: a worker's fair share).",
        "SIZE",
        affects_answers=True,
    )
    threads: Setting[int | None, int | None] = Setting(
        values.to_threads,
        f"a whole number from 1 to {values.MOST_THREADS}",
        "Cores for one board's search (default: those that have run out of boards).",
        "N",
    )


@dataclass(kw_only=True)
class Running(PerBoard):
    panel: ClassVar[str | None] = "Running"

    engine: Setting[EngineName, str] = Setting(
        values.to_engine,
        "auto, ray or inline",
        "ray, inline, or auto (default): Ray unless the job is short.",
        "E",
        default="auto",
    )
    workers: Setting[int | None, int | None] = Setting(
        values.to_workers,
        f"a whole number from 1 to {values.MOST_WORKERS:,}",
        "Ray workers (default: one a core).",
        "N",
    )
    address: Setting[str | None, str | None] = Setting(
        values.to_address,
        "HOST:PORT or auto",
        "A Ray cluster of which this is a node; auto for that of RAY_ADDRESS or the Ray job.",
        "HOST:PORT",
    )

    def __post_init__(self) -> None:
        if self.engine == "inline" and (self.address or (self.workers or 1) > 1):
            raise UsageError("the inline engine is one process: it takes no workers or address")

    @property
    def asks_for_ray(self) -> bool:
        is_implied = self.engine == "auto" and bool(self.workers or self.address)
        return self.engine == "ray" or is_implied


@dataclass(kw_only=True)
class Keeping:
    """What becomes of earlier work, and of this run's."""

    panel: ClassVar[str | None] = None

    reuse: Setting[Paths | None, tuple[str, ...]] = Setting(
        values.to_paths,
        "a path or a list of paths",
        "Take over its answers. May be repeated.",
        "OLD_RESULTS",
        default=(),
    )
    overwrite: Setting[bool, bool] = Setting(
        values.to_flag, "true or false", "Replace the output if it exists.", default=False
    )
    update: Setting[bool, bool] = Setting(
        values.to_flag,
        "true or false",
        "Bring the output up to date with the input, keeping the answers that it has.",
        default=False,
    )
    check: Setting[bool, bool] = Setting(
        values.to_flag,
        "true or false",
        "Write nothing, and exit with 1 if --update would change a row.",
        default=False,
    )
    reference: Setting[bool, bool] = Setting(
        values.to_flag, "true or false", "Leave out what differs from run to run.", default=False
    )
    exit_zero: Setting[bool, bool] = Setting(
        values.to_flag, "true or false", "Exit with 0 even if rows are not proven.", default=False
    )
    restart: Setting[bool, bool] = Setting(
        values.to_flag, "true or false", "Discard an unfinished run.", default=False
    )
    dataset: Setting[bool, bool] = Setting(
        values.to_flag,
        "true or false",
        "Write a dataset, as FOLDER/ does.",
        default=False,
    )
    partition_by: Setting[str | None, str | None] = Setting(
        values.to_text, "a column's name", "Hive folders by this column.", "COLUMN"
    )
    part: Setting[Pair | None, tuple[int, int] | None] = Setting(
        values.to_share,
        "I/N, with I from 0 to N - 1",
        "Solve only this share of a dataset, as one task of a Slurm array.",
        "I/N",
    )


@dataclass(kw_only=True)
class Job(Running, Reading, Labelling, Keeping):
    panel: ClassVar[str | None] = None

    input: Setting[Paths, tuple[str, ...]] = Setting(
        values.to_paths,
        "a path or a list of paths",
        "Files, folders, globs, s3:// or gs:// URLs, or - for standard input.",
        "INPUT",
        default=(),
    )
    output: Setting[PathName | None, str | None] = Setting(
        values.to_path,
        "a path",
        "A .parquet, .csv, .tsv or .json(l) file; FOLDER/ for a dataset; - for standard output.",
        "OUT",
        flags=("--output", "-o"),
    )

    def affecting_answers(self) -> dict[str, Any]:
        declared = settings_of(Job).items()
        return {name: getattr(self, name) for name, each in declared if each.affects_answers}
