"""The options of `generate`, `verify` and `grade`, each declared once as those of `solve` are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from minmoves.settings import values
from minmoves.settings.declaration import Setting, switch
from minmoves.settings.job import Pair, PathName
from minmoves_solvers import MAX_SIDE

MoveStyle = Literal["cell", "row-col", "grid", "column-major"]
_A_TABLE = "a path, or in Python a table"


@dataclass(kw_only=True)
class Generating:
    panel: ClassVar[str | None] = None

    size: Setting[Pair | None, tuple[int, int] | None] = Setting(
        values.to_size,
        f"rows x columns, such as 5x6, each from 1 to {MAX_SIDE}",
        "Rows x columns.",
        "RxC",
    )
    like: Setting[Any, Any] = Setting(
        values.to_table, _A_TABLE, "Take the size, holes and buttons from its first row.", "FILE"
    )
    count: Setting[int | None, int | None] = Setting(
        values.to_positive, "a whole number, at least 1", "How many boards.", "N"
    )
    seed: Setting[int | None, int | None] = Setting(
        values.to_seed,
        "a whole number from 0 to 2^64 - 1",
        "The same seed always gives the same boards.",
        "S",
    )
    all: Setting[bool, bool] = switch("Every board of a small shape.")
    colors: Setting[int | None, int | None] = Setting(
        values.to_integer, "a whole number", "Flood-It's colours (default: 6).", "K"
    )
    solvable: Setting[bool, bool] = switch("Only solvable boards.")
    length: Setting[str | int | range | tuple[int, int] | None, range | None] = Setting(
        values.to_lengths,
        "a number or a rising range such as 5..9",
        "Only boards whose proven optimum is in this range.",
        "A..B",
    )
    balanced: Setting[bool, bool] = switch("An equal share of each length.")
    up_to_symmetry: Setting[bool, bool] = switch(
        "Count rotations, reflections and recolourings as one board."
    )
    unique: Setting[bool, bool] = switch("Only boards with one shortest solution.")
    split: Setting[str | Mapping[str, float] | None, dict[str, float] | None] = Setting(
        values.to_splits,
        "names with shares that add up to 1, as in train=0.8,test=0.2",
        "Add a split column: train=0.8,test=0.2.",
        "NAME=SHARE,...",
    )
    exclude: Setting[Any, tuple[Any, ...]] = Setting(
        values.to_tables,
        f"{_A_TABLE}, or a list of those",
        "None of its boards, nor their twins. May be repeated.",
        "FILE",
        default=(),
    )
    id_prefix: Setting[str | None, str | None] = Setting(
        values.to_any_text, "text", "Put this before each id.", "TEXT"
    )
    shuffle: Setting[bool, bool] = switch("In a seeded order.")


@dataclass(kw_only=True)
class Verifying:
    panel: ClassVar[str | None] = None

    against: Setting[Any, Any] = Setting(
        values.to_table, _A_TABLE, "Compare statuses and lengths, row by row.", "OTHER_RESULTS"
    )
    expect: Setting[str | None, str | None] = Setting(
        values.to_text, "a column's name", "Compare with your own lengths, such as par.", "COLUMN"
    )
    minimal: Setting[bool, bool] = switch(
        "Also prove that no shorter solution exists, and work the labels out again."
    )
    sample: Setting[int | None, int | None] = Setting(
        values.to_positive, "at least 1", "Prove that for so many rows only.", "N"
    )
    seed: Setting[int, int] = Setting(
        values.to_integer, "a whole number", "Chooses the sample (default: 0).", "S", default=0
    )
    certificates: Setting[PathName | None, str | None] = Setting(
        values.to_path, "a folder", "Keep the proofs there, or check those that are.", "FOLDER"
    )


@dataclass(kw_only=True)
class Convention:
    """How the moves of an answer are written."""

    panel: ClassVar[str | None] = None

    moves: Setting[MoveStyle | None, str | None] = Setting(
        values.to_move_style,
        "cell, row-col, grid or column-major",
        "How presses are written: cell, row-col, grid or column-major. Without it, (1,2) and "
        "[[1,2]] are a row and a column.",
        "STYLE",
    )
    base: Setting[int, int] = Setting(
        values.to_base, "0 or 1", "What rows, columns and cells count from.", "0|1", default=0
    )
    extract: Setting[bool, bool] = switch("Take the last answer from a longer text.")


@dataclass(kw_only=True)
class Grading(Convention):
    answer_column: Setting[str, str] = Setting(
        values.to_text,
        "a column's name",
        "The column that holds the answers (default: moves).",
        "NAME",
        default="moves",
    )
    key: Setting[str | None, str | None] = Setting(
        values.to_text,
        "a column's name, or none",
        "Pair answers with boards by this column (default: id); none keeps the rows' order.",
        "COLUMN",
    )
    where: Setting[str | Sequence[str] | Mapping[str, Any], tuple[str, ...]] = Setting(
        values.to_conditions,
        "COLUMN=VALUE, such as split=test",
        "Grade only these boards, such as split=test. May be repeated.",
        "COLUMN=VALUE",
        default=(),
    )
    by: Setting[str | Sequence[str], Sequence[str]] = Setting(
        values.to_names,
        "names of columns",
        "Score by these, or by optimal_length.",
        "COLUMN,...",
        default="",
    )
    pass_at: Setting[int | str | Sequence[int], Sequence[int]] = Setting(
        values.to_positives,
        "whole numbers from 1, such as 1,5",
        "The chance that one of K samples is optimal.",
        "K,...",
        default=range(0),
    )
