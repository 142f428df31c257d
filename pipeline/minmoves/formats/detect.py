"""Telling a file's format where that is certain, and naming the choices where it is not."""

import math
import re

from minmoves.formats import delimited, ninety_nine, parquet, tatham
from minmoves.formats.board_text import has_comments
from minmoves.formats.sources import Source
from minmoves.formats.text import plain_chunks
from minmoves.job import Reading
from minmoves.judges import inputs
from minmoves.judges.problems import PROBLEMS
from minmoves_solvers import MAX_SIDE

BY_SUFFIX = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".lines": "lines",
    ".grids": "grids",
}
_SAMPLED_LINES = 5000  # more than the numbers of the largest 99problems file


def detect_format(source: Source, reading: Reading) -> str:
    with source.open() as file:
        if file.read(len(parquet.MAGIC)) == parquet.MAGIC:
            return "parquet"
    if source.suffix in BY_SUFFIX:
        return BY_SUFFIX[source.suffix]
    _, text = next(plain_chunks(source, reading.encoding), (1, ""))
    is_json = text.lstrip().startswith(("{", "["))
    if not is_json and delimited.find_header(text, reading.board_column):
        return "csv"
    sample = [line.strip() for line in text.split("\n", _SAMPLED_LINES)[:_SAMPLED_LINES]]
    if has_comments(reading):
        sample = [line for line in sample if not re.match(r"#(\s|$)", line)]
    lines = [line for line in sample if line]
    if not lines:
        raise source.error("the file is empty")
    if lines[0].startswith("{") or source.suffix == ".json":
        return "jsonl"
    if any(map(tatham.LOOKS_LIKE.match, lines)):
        return "tatham"
    if ninety_nine.fits(lines):
        return "99problems"
    choices = _board_layouts(sample, reading.size)
    # A judge's file does not say which judge, nor so which puzzle: it is named, never assumed.
    judges = [name for name in PROBLEMS if inputs.fits(PROBLEMS[name], source, reading.encoding)]
    if len(choices) == 1 and not (judges and len({len(line) for line in lines}) > 1):
        return choices[0]
    if choices or judges:
        options = " or ".join(f"--format {name}" for name in choices + judges)
        raise source.error(f"its format cannot be told for certain; say {options}")
    raise source.error(
        f"its format is not recognised (it begins {lines[0][:40]!r}); name one with --format: "
        "parquet, csv, tsv, jsonl, lines, grids, 99problems, tatham or a judge (see `minmoves "
        "puzzles`)"
    )


def _board_layouts(sample: list[str], size: tuple[int, int] | None) -> list[str]:
    """Which of `lines` and `grids` would make sense of most of the sample."""
    grids = [part.split("\n") for part in re.split(r"\n\n+", "\n".join(sample).strip("\n"))]
    lines = [line for grid in grids for line in grid]
    if _most([re.search(r"[/|].|^\[", line) is not None or line.endswith("/") for line in lines]):
        return ["lines"]

    def is_board(line: str) -> bool:
        cells = _width(line)
        return cells == math.prod(size) if size else math.isqrt(cells) ** 2 == cells

    def is_grid(rows: list[str]) -> bool:
        shape = (len(rows), _width(rows[0]))
        is_even = all(_width(row) == shape[1] for row in rows)
        return is_even and (shape == size if size else max(shape) <= MAX_SIDE)

    as_lines, as_grids = _most(list(map(is_board, lines))), _most(list(map(is_grid, grids)))
    if as_lines and len(grids) == len(lines):
        return ["lines"]  # a flat text is a square, not a single row
    return [name for name, fits in (("lines", as_lines), ("grids", as_grids)) if fits]


def _width(line: str) -> int:
    cells = line.removesuffix("|").split()
    return len(cells) if len(cells) > 1 else len(line.removesuffix("|"))


def _most(flags: list[bool]) -> bool:
    return 2 * sum(flags) >= len(flags)
