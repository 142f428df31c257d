"""The formats by name, and reading any of them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import pyarrow as pa

from minmoves.errors import InputError, UsageError
from minmoves.formats import board_text, delimited, jsonl, ninety_nine, parquet, sized, tatham
from minmoves.formats.detect import BY_SUFFIX, detect_format, refuse_markup
from minmoves.formats.sources import Source
from minmoves.formats.tables import (
    MAX_COLUMNS,
    TOO_MANY_COLUMNS,
    list_names,
    with_whole_numbers_typed,
)
from minmoves.job import STANDARD_STREAM, Reading
from minmoves.judges import inputs
from minmoves.judges.problems import PROBLEMS

log = logging.getLogger(__name__)

_PLAIN_TEXT = ("lines", "grids")  # these take any line for a board
Reader = Callable[[Source, Reading], Iterator[pa.RecordBatch]]
TableWriter = Callable[[Iterable[pa.RecordBatch], pa.Schema, IO[bytes]], None]


@dataclass(frozen=True)
class Format:
    read: Reader
    about: str
    example: str
    write_table: TableWriter | None = None


FORMATS = {
    "parquet": Format(parquet.read, "A table with a board column", "boards.parquet", parquet.write),
    "csv": Format(
        delimited.read, "The same, with a header", "id,board\n7,012/112/221", delimited.write
    ),
    "tsv": Format(
        delimited.read,
        "The same, with tabs",
        "id\tboard\n7\t012/112/221",
        partial(delimited.write, delimiter="\t"),
    ),
    "jsonl": Format(jsonl.read, "An object a line", '{"board": [[0, 1], [1, 2]]}', jsonl.write),
    "lines": Format(board_text.read_lines, "A board a line", "012/112/221\n0120"),
    "grids": Format(board_text.read_grids, "A row a line, a blank line between boards", "012\n112"),
    "sized": Format(sized.read, "Grids, each under a line with its size", "2 3\n012\n112"),
    "sized-start": Format(
        sized.read_with_start, "A Flood-It grid under its size and start cell", "2 3\n1 1\n012\n112"
    ),
    "99problems": Format(ninety_nine.read, "A Flood-It board a file", "2 2 10\n1 10 10 2\n0"),
    "tatham": Format(tatham.read, "Game IDs of Simon Tatham's Flood and Flip", "3x2:012112,4"),
} | {
    name: Format(partial(inputs.read_as_table, problem), problem.title, problem.example)
    for name, problem in PROBLEMS.items()
}


def format_of(source: Source, reading: Reading) -> str:
    name = reading.format or detect_format(source, reading)
    if name not in FORMATS:
        raise UsageError(f"unknown format {name!r}; the formats are {', '.join(FORMATS)}")
    return name


def read_table(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    """One file's rows, with its partition columns. Batches may differ in their columns' types."""
    name = format_of(source, reading)
    if name in _PLAIN_TEXT:
        refuse_markup(source, reading)
    rows = 0
    for batch in FORMATS[name].read(source, reading):
        names, rows = batch.schema.names, rows + len(batch)
        if len(names) > MAX_COLUMNS:
            raise source.error(TOO_MANY_COLUMNS)
        if repeated := sorted(name for name, count in Counter(names).items() if count > 1):
            raise source.error(f"more than one column is called {list_names(repeated)}")
        for key, text in source.partitions.items():
            if key not in names:
                value = pa.array([text], pa.string())
                value = value if key == "symbols" else with_whole_numbers_typed(value)
                batch = batch.append_column(key, pa.repeat(value[0], len(batch)))
        yield batch
    if rows == 0 and name != "parquet":  # text without rows is what a failed export leaves
        log.warning("%s has no rows", source.name)


def format_of_output(path: Path) -> str | None:
    return "csv" if path == STANDARD_STREAM else BY_SUFFIX.get(path.suffix.lower())


def table_writer(path: Path, name: str | None = None) -> TableWriter:
    known = FORMATS.get(name or format_of_output(path) or "")
    if known is None or (write_table := known.write_table) is None:
        raise UsageError(f"{path}: the output's name must end in .parquet, .csv, .tsv or .jsonl")

    def write(batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: IO[bytes]) -> None:
        try:
            write_table(batches, schema, file)
        except pa.ArrowException as error:
            raise InputError(f"{path} cannot hold the input's columns: {error}") from None

    return write
