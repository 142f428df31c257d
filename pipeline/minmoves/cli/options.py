"""The options that several commands take. `minmoves.job` checks their values."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from minmoves.cli.session import say
from minmoves.job import ENGINES


class Command(TyperCommand):
    """Of a repeated option the last value wins, as scripts may expect, but not in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        unparsed = list(args)
        rest = super().parse_args(ctx, args)
        values, _, order = self.make_parser(ctx).parse_args(unparsed)
        for option, count in Counter(order).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                last = values[str(option.name)]
                say(f"warning: {option.opts[0]} is given {count} times; only {last} counts")
        return rest


def _option(
    panel: str | None, text: str, metavar: str, complete: Callable[[], list[str]] | None = None
) -> Any:
    return typer.Option(
        help=text,
        metavar=metavar,
        rich_help_panel=panel,
        show_default=False,
        autocompletion=complete,
    )


def puzzle_names() -> list[str]:
    from minmoves_solvers.puzzle import PUZZLES

    return list(PUZZLES)


def format_names() -> list[str]:
    from minmoves.formats.catalog import FORMATS

    return list(FORMATS)


Output = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="OUT", help="The file to write; - for standard output."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Results = Annotated[Path, typer.Argument(metavar="RESULTS", help="A file written by solve.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
To = Annotated[
    str | None,
    _option(
        None,
        "The format to write, if the suffix does not say: also lines, grids or a judge.",
        "F",
        format_names,
    ),
]

Puzzle = Annotated[
    str | None,
    _option(
        "Reading", "flood, flip, lights-out or fridge, unless a column says.", "P", puzzle_names
    ),
]
Format = Annotated[
    str | None,
    _option(
        "Reading",
        "The input's format, if it cannot be told; see `minmoves puzzles`.",
        "F",
        format_names,
    ),
]
BoardColumn = Annotated[
    str | None, _option("Reading", "The column that holds the boards (default: board).", "NAME")
]
Size = Annotated[
    str | None, _option("Reading", "Rows x columns; without it, a flat board is a square.", "RxC")
]
Start = Annotated[
    str | None,
    _option("Reading", "Flood-It's start cell: top-left (default), center, or R,C from 0.", "CELL"),
]
Symbols = Annotated[
    str | None, _option("Reading", "The characters for 0, 1, 2, ...: RGBY.", "CHARS")
]
Encoding = Annotated[
    str | None,
    _option("Reading", "The code page of text that is neither Unicode nor Windows-1252.", "NAME"),
]

Engine = Annotated[
    str | None,
    _option(
        "Running",
        "ray, inline, or auto (default): Ray unless the job is short.",
        "E",
        lambda: list(ENGINES),
    ),
]
Workers = Annotated[int | None, _option("Running", "Ray workers (default: one a core).", "N")]
Address = Annotated[
    str | None, _option("Running", "An existing Ray cluster, of which this is a node.", "HOST:PORT")
]

TimeLimit = Annotated[
    float | None, _option("Per board (0 lifts a limit)", "Default: 60.", "SECONDS")
]
NodeLimit = Annotated[
    int | None,
    _option("Per board (0 lifts a limit)", "Search effort; the same on every machine.", "N"),
]
MemoryLimit = Annotated[
    str | None,
    _option("Per board (0 lifts a limit)", "Such as 2GB (default: a worker's fair share).", "SIZE"),
]
