"""CSV and TSV. Arrow parses the rows; this module finds the header and guards the edges."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from minmoves.formats.as_text import WHOLE_NUMBER, as_text
from minmoves.formats.batches import MAX_COLUMNS, TOO_MANY_COLUMNS
from minmoves.formats.column_names import list_names, loosely
from minmoves.formats.format import Format, NoHeaderError
from minmoves.formats.sample import Sample
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source
from minmoves.storage.text import MAX_LINE, count_lines, raw_chunks
from minmoves_solvers.codec.columns import to_mask
from minmoves_solvers.core.wording import counted

log = logging.getLogger(__name__)

_DELIMITERS = ",;\t|"
_TITLE_LINES = 50  # how far down the header may be
_ALWAYS_TEXT = ("board", "puzzle", "symbols", "moves")
# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA_START = r"[=+\-@\t\r']"


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    end: int  # in the text


def find_header(text: str, column: str) -> Header | None:
    """The first line that names the column, and the delimiter with which it does."""
    lines = islice(re.finditer(r"([^\r\n]+)(\r*\n|\r|\Z)", text), _TITLE_LINES)
    found = []
    for line in lines:
        for delimiter in _DELIMITERS:
            names = _split(line[1], delimiter)
            if loosely(column) in map(loosely, names):
                found.append(Header(names, delimiter, line.end()))
                break
        # A title may be the column's name alone, above a real header.
        if found and len(found[-1].names) > 1:
            return found[-1]
    return found[0] if found else None


def read(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    chunks = raw_chunks(source, reading.encoding)
    _, text = next(chunks, (1, ""))
    header = find_header(text, reading.board_column)
    if header is None:
        first = next((line for line in text.splitlines() if line.strip()), "")
        names = max((_split(first, delimiter) for delimiter in _DELIMITERS), key=len)
        cause = f"no header names the column {reading.board_column!r}"
        found = f"the first line has {list_names(names)}"
        raise (
            NoHeaderError(f"{source.name}: {cause}; {found}")
            if first
            else source.error("the file is empty")
        )
    if len(header.names) > MAX_COLUMNS:
        raise source.error(TOO_MANY_COLUMNS)
    names = [name or f"column_{place}" for place, name in enumerate(header.names, 1)]
    header = header._replace(names=names)
    text_columns = (*_ALWAYS_TEXT, loosely(reading.board_column))
    is_text = np.array([loosely(name) in text_columns for name in names])
    line = 1 + count_lines(text[: header.end])
    body = chain([text[header.end :]], (text for _, text in chunks))
    for first_line, records in _whole_records(source, header, line, body):
        cells = _parse(source, header, first_line, records)
        typed = iter(_typed([cells[at] for at in np.flatnonzero(~is_text)]))
        columns = [
            _unguarded(column) if stays_text else next(typed)
            for column, stays_text in zip(cells, is_text, strict=True)
        ]
        yield pa.record_batch(columns, names=names)


def write(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: IO[bytes], delimiter: str = ","
) -> None:
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter)
    names = [pa.array([name]) for name in schema.names]
    for columns in chain([names], (batch.columns for batch in batches)):
        cells = [_guarded(column) for column in columns]
        if all(column.null_count for column in cells):  # a row of nulls would pass for a blank
            cells[0] = pc.if_else(_has_content(cells), as_text(cells[0]), "")
        pyarrow.csv.write_csv(pa.record_batch(cells, names=schema.names), file, options)


def _typed(columns: list[pa.Array]) -> Iterator[pa.Array]:
    """Make integers of each column that loses nothing by it: `007` keeps its column text.

    All go through Arrow together, since a wide file has many columns and few rows in a batch.
    """
    if not columns:
        return
    rows, cells = len(columns[0]), _unguarded(pa.concat_arrays(columns))
    is_odd = to_mask(pc.invert(pc.match_substring_regex(cells, WHOLE_NUMBER)))
    is_text = np.asarray(is_odd.reshape(len(columns), rows).any(axis=1))
    numbers = pc.if_else(pa.array(is_text.repeat(rows)), None, cells).cast(pa.int64())
    for at, column in enumerate(columns):
        own = (cells if is_text[at] else numbers).slice(at * rows, rows)
        yield pa.nulls(rows) if column.null_count == rows else pa.concat_arrays([own])


def _split(line: str, delimiter: str) -> list[str]:
    try:
        names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [re.sub(f"^'(?={_FORMULA_START})", "", name.strip()) for name in names]


def _whole_records(
    source: Source, header: Header, line: int, texts: Iterable[str]
) -> Iterator[tuple[int, str]]:
    """Cut only between records. Arrow would let an unclosed quote swallow the rows after it."""
    delimiter = re.escape(header.delimiter)
    cell = rf'(?>[ ]*+"(?:[^"]++|"")*+"[ ]*+|(?![ ]*")[^{delimiter}\r\n]*+)'
    records = re.compile(rf"(?:{cell}(?:{delimiter}{cell})*+(?:[\r\n]++|\Z))*+")
    pending = ""
    for text in texts:
        pending += text
        match = records.match(pending) if '"' in pending else None
        end = match.end() if match else len(pending)
        yield line, pending[:end]
        line, pending = line + count_lines(pending[:end]), pending[end:]
        if len(pending) > MAX_LINE:
            break
    if pending:
        cause = "a quoted cell is never closed, or has text after its closing quote"
        raise source.error(cause, line)


def _parse(source: Source, header: Header, line: int, text: str) -> list[pa.Array]:
    delimiter, misfits = header.delimiter, []

    def on_misfit(row: Any) -> str:
        if row.text.strip(f" \t\xa0{delimiter}"):
            misfits.append(row)
        return "error" if misfits else "skip"

    trimmed = _without_stray_spaces(text, delimiter)
    data, keys = f"\n{trimmed}\n".encode(), [str(place) for place in range(len(header.names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=keys),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=on_misfit
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid as error:
        if not misfits:
            raise source.error(f"not readable as CSV: {error}", line) from None
        row = misfits[0]
        place = re.search(rf"(?<![^\r\n]){re.escape(row.text)}(?![^\r\n])", trimmed)
        raise source.error(
            f"the header has {counted(row.expected_columns, 'cell')} but this row has "
            f"{row.actual_columns}: {row.text[:60]!r}",
            line + count_lines(trimmed[: place.start() if place else 0]),
        ) from None
    columns = [column.combine_chunks() for column in table.columns]
    if all(column.null_count for column in columns):
        return [column.filter(_has_content(columns)) for column in columns]
    return columns


def _without_stray_spaces(text: str, delimiter: str) -> str:
    """Trim around cells, but never inside quotes."""
    blanks = " \xa0" if delimiter == "\t" else " \xa0\t"
    if not any(blank in text for blank in blanks):
        return text
    edge = rf"{re.escape(delimiter)}\r\n"
    leading = rf'(?<![^{edge}])(?:[{blanks}]*+("(?:[^"]++|"")*+")|[{blanks}]++)'
    return re.sub(rf"{leading}|(?<![{blanks}])[{blanks}]++(?![^{edge}])", r"\1", text)


def _has_content(columns: list[pa.Array]) -> pa.Array:
    found = columns[0].is_valid()
    for column in columns[1:]:
        if column.null_count < len(column):
            found = pc.or_(found, column.is_valid())
    return found


def _guarded(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_null(kind):
        return pa.nulls(len(column), pa.string())
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return column
    text = as_text(column)
    if b"\0" in (text.buffers()[2] or pa.py_buffer(b"")).to_pybytes():
        log.warning("CSV cannot hold a NUL character, so it is written as \\x00")
        text = pc.replace_substring(text, "\0", "\\x00")
    return pc.replace_substring_regex(text, f"^({_FORMULA_START})", r"'\1")


def _unguarded(text: pa.Array) -> pa.Array:
    if text.null_count == len(text) or not pc.any(pc.starts_with(text, "'")).as_py():
        return text
    return pc.replace_substring_regex(text, f"^'({_FORMULA_START})", r"\1")


def _has_header(sample: Sample) -> bool:
    is_json = sample.text.lstrip().startswith(("{", "["))
    return not is_json and find_header(sample.text, sample.reading.board_column) is not None


FAMILY = (
    Format(
        "csv",
        "The same, with a header",
        "id,board\n7,012/112/221",
        read,
        write,
        suffixes=(".csv",),
        claims=_has_header,
    ),
    Format(
        "tsv",
        "The same, with tabs",
        "id\tboard\n7\t012/112/221",
        read,
        partial(write, delimiter="\t"),
        suffixes=(".tsv",),
    ),
)
