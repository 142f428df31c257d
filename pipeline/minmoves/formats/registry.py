"""The formats by name, and reading any of them."""

import importlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO

import pyarrow as pa

from minmoves.errors import InputError, UsageError
from minmoves.formats.as_text import with_whole_numbers_typed
from minmoves.formats.batches import MAX_COLUMNS, TOO_MANY_COLUMNS
from minmoves.formats.column_names import list_names
from minmoves.formats.format import Format, TableWriter
from minmoves.formats.judge_problems import PROBLEMS
from minmoves.formats.layouts import layouts_of
from minmoves.formats.sample import Sample
from minmoves.settings.job import PathName, Reading
from minmoves.storage.places import place_of
from minmoves.storage.sources import Source

log = logging.getLogger(__name__)


_MODULES = (
    "parquet",
    "arrays",
    "workbooks",
    "delimited",
    "jsonl",
    "board_text",
    "sized",
    "ninety_nine_problems",
    "tatham",
    "judge_inputs",
)
FORMATS: dict[str, Format] = {
    known.name: known
    for module in _MODULES
    for known in importlib.import_module(f"{__package__}.{module}").FAMILY
}
_BY_SUFFIX = {suffix: name for name, known in FORMATS.items() for suffix in known.suffixes}


def detect_format(source: Source, reading: Reading) -> str:
    """Tell a file's format. Where it is not certain, the error names the choices."""
    if source.in_memory:
        return "arrow"
    if source.rows is not None or source.groups is not None:
        return "parquet"
    with source.open() as file:
        start = file.read(16)
    for name, known in FORMATS.items():
        if known.magic and start.startswith(known.magic):
            return name
    if source.suffix in _BY_SUFFIX and source.suffix != ".json":  # which is often JSON Lines
        return _BY_SUFFIX[source.suffix]
    sample = Sample(source, reading)
    sample.refuse_markup()
    if not sample.lines:
        raise source.error("the file is empty")
    claimed = next((name for name, known in FORMATS.items() if known.claims(sample)), None)
    claimed = claimed or _BY_SUFFIX.get(source.suffix)
    choices = [claimed] if claimed else layouts_of(sample)
    # A judge's file does not say which judge, nor so which puzzle: it is named, never assumed.
    if len(choices) == 1 and choices[0] not in PROBLEMS:
        return choices[0]
    if choices:
        options = " or ".join(f"--format {name}" for name in choices)
        raise source.error(f"its format cannot be told for certain; say {options}")
    raise source.error(
        f"its format is not recognised (it begins {sample.lines[0][:40]!r}); name one with "
        "--format (see `minmoves puzzles`)"
    )


def format_of(source: Source, reading: Reading) -> str:
    name = reading.format or detect_format(source, reading)
    if name not in FORMATS:
        raise UsageError(f"unknown format {name!r}; the formats are {', '.join(FORMATS)}")
    return name


def read_table(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    """Read one file's rows, with its partition columns. Batches may differ in their types."""
    name = format_of(source, reading)
    rows = 0
    for batch in FORMATS[name].read(source, reading):
        rows += len(batch)
        yield with_partitions(batch, source)
    if rows == 0 and not FORMATS[name].magic:  # text without rows is what a failed export leaves
        log.warning("%s has no rows", source.name)


def with_partitions(batch: pa.RecordBatch, source: Source) -> pa.RecordBatch:
    """Also refuses columns that are too many, or that share a name."""
    names = batch.schema.names
    if len(names) > MAX_COLUMNS:
        raise source.error(TOO_MANY_COLUMNS)
    if repeated := sorted(name for name, count in Counter(names).items() if count > 1):
        raise source.error(f"more than one column is called {list_names(repeated)}")
    for key, text in source.partitions.items():
        if key not in names:
            value = pa.array([text], pa.string())
            value = value if key == "symbols" else with_whole_numbers_typed(value)
            batch = batch.append_column(key, pa.repeat(value[0], len(batch)))
    return batch


def format_of_output(path: PathName) -> str | None:
    return "csv" if str(path) == "-" else _BY_SUFFIX.get(place_of(path).suffix.lower())


def table_writer(path: PathName, name: str | None = None) -> TableWriter:
    known = FORMATS.get(name or format_of_output(path) or "")
    if known is None or (write_table := known.write_table) is None:
        suffixes = [each.suffixes[0] for each in FORMATS.values() if each.write_table]
        raise UsageError(f"{path}: the output's name must end in {', '.join(suffixes)}")

    def write(batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: IO[bytes]) -> None:
        try:
            write_table(batches, schema, file)
        except pa.ArrowException as error:
            raise InputError(f"{path} cannot hold the input's columns: {error}") from None

    return write
