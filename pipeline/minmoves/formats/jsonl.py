"""JSON Lines.

Arrow's reader turns text that looks like a date into a timestamp, rounds long integers and refuses
a column of mixed types, so the standard library's parser reads the lines instead.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from minmoves.formats.as_text import json_text, with_times_as_text
from minmoves.formats.column_names import loosely
from minmoves.formats.format import Format
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source
from minmoves.storage.text import plain_chunks
from minmoves_solvers.codec.columns import plain

_DEEPEST = 32
_MOST_JSON_BYTES = 256 << 20
_ARRAY_START = re.compile(r"\s*\[\s*\{")
_VALUE_START = re.compile(r"[^\s\ufeff]")
_NOT_JSON = {
    ("```",): "this is a Markdown code fence; remove it",
    ("//", "/*", "#"): "JSON allows no comments",
    ("'", "\N{LEFT DOUBLE QUOTATION MARK}"): "JSON needs straight double quotes",
}
_MOST_CELLS_A_BATCH = 1 << 20
_MOST_LATE_KEYS = 1000  # each costs a cell in every row, so the table grows faster than the file


def read(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    texts = plain_chunks(source, reading.encoding)
    start = next(texts, (1, ""))
    if _ARRAY_START.match(start[1]):  # as pandas writes it without `lines=True`
        return read_json(source, reading)

    def chunks() -> Iterator[Iterable[tuple[int, dict[str, Any]]]]:
        for first, text in chain([start], texts):
            lines = enumerate(text.split("\n"), first)
            yield [(at, _parse(source, line, at)) for at, line in lines if line.strip()]

    return _batches(source, reading, chunks())


def read_json(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    """Read an array of objects, or objects one after another, over any number of lines."""
    too_large = source.error(f"it is over {_MOST_JSON_BYTES >> 20} MB; save it as JSON Lines")
    if source.stored_size() > _MOST_JSON_BYTES:
        raise too_large
    parts, size = [], 0
    for _, part in plain_chunks(source, reading.encoding):
        parts.append(part)
        if (size := size + len(part)) > _MOST_JSON_BYTES:
            raise too_large
    return _batches(source, reading, [_objects_in(source, "".join(parts))])


def _objects_in(source: Source, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    at, line = 0, 1
    while start := _VALUE_START.search(text, at):
        line += text.count("\n", at, start.start())
        try:
            value, at = _decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise source.error(_cause_of(error), error.lineno) from None
        except (ValueError, RecursionError) as error:
            raise source.error(f"it cannot be read as JSON ({error})", line) from None
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise source.error('each item must be an object, such as {"board": "01/10"}', line)
            if _is_deeper(record, _DEEPEST):
                raise source.error(f"the JSON is nested more than {_DEEPEST} deep", line)
            yield line, record
        line += text.count("\n", start.start(), at)


def _batches(
    source: Source, reading: Reading, chunks: Iterable[Iterable[tuple[int, dict[str, Any]]]]
) -> Iterator[pa.RecordBatch]:
    """Each object comes with the number of a line."""
    is_empty = True
    keys: set[str] = set()
    most_keys = 0
    for records in chunks:
        held: list[tuple[int, dict[str, Any]]] = []
        held_keys: dict[str, Any] = {}
        for number, record in records:
            keys.update(record)
            most_keys, is_empty = max(most_keys, len(record)), False
            if len(keys) > most_keys + _MOST_LATE_KEYS:
                cause = f"the objects have over {_MOST_LATE_KEYS:,} more keys than any one of them"
                raise source.error(f"{cause}; put what varies in values, not in keys", number)
            held.append((number, record))
            held_keys.update(record)
            if len(held) * len(held_keys) > _MOST_CELLS_A_BATCH:
                yield _batch(source, reading, held, held_keys)
                held, held_keys = [], {}
        if held:
            yield _batch(source, reading, held, held_keys)
    if is_empty:  # which is how a table without rows is written
        yield pa.record_batch({reading.board_column: pa.array([], pa.string())})


def write(batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: IO[bytes]) -> None:
    for rows in _texts(batches, schema):
        file.write("".join(f"{row}\n" for row in rows).encode())


def write_json(batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: IO[bytes]) -> None:
    file.write(b"[")
    for at, rows in enumerate(filter(None, _texts(batches, schema))):
        file.write(((",\n" if at else "\n") + ",\n".join(rows)).encode())
    file.write(b"\n]\n")


def _texts(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[list[str]]:
    for batch in batches:
        rows = pa.record_batch([_for_json(column) for column in batch.columns], names=schema.names)
        yield [json_text(row) for row in rows.to_pylist()]


def _batch(
    source: Source,
    reading: Reading,
    records: list[tuple[int, dict[str, Any]]],
    names: Iterable[str],
) -> pa.RecordBatch:
    columns, lines = {}, [line for line, _ in records]
    for name in names:
        values = [record.get(name) for _, record in records]
        if reading.refuses_numbers and loosely(name) == loosely(reading.board_column):
            _refuse_numbers(source, zip(lines, values, strict=True))
        try:
            columns[name.encode().decode()] = _column(values)
        except UnicodeError:
            cause = f"{name!r} has a broken \\u escape at or after this line"
            raise source.error(cause, lines[0]) from None
    return pa.record_batch(columns or {reading.board_column: pa.nulls(len(records))})


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a key appears twice")
    return record


_decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _parse(source: Source, line: str, number: int) -> dict[str, Any]:
    try:
        record = _decoder.decode(line.lstrip("\ufeff").strip())
    except (ValueError, RecursionError) as error:
        cause = _cause_of(error) if isinstance(error, json.JSONDecodeError) else error
        raise source.error(f"each line must be one whole JSON object ({cause})", number) from None
    if not isinstance(record, dict):
        raise source.error('each line must be one JSON object, such as {"board": "01/10"}', number)
    if line.count("[") + line.count("{") > _DEEPEST and _is_deeper(record, _DEEPEST):
        raise source.error(f"the JSON is nested more than {_DEEPEST} deep", number)
    return record


def _cause_of(error: json.JSONDecodeError) -> str:
    """The parser says what it expected, but not what it found."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 200]
    if re.match(r",\s*[]}]", before[-1:] + rest) or re.match(r",\s*[]}]", rest):
        return "JSON allows no comma before a closing bracket"
    for start, cause in _NOT_JSON.items():
        if rest.startswith(start):
            return cause
    return f"{error.msg} at character {error.colno}"


def _is_deeper(value: Any, depth: int) -> bool:
    if not isinstance(value, list | dict):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_is_deeper(item, depth - 1) for item in items)


def _refuse_numbers(source: Source, boards: Iterable[tuple[int, Any]]) -> None:
    for number, board in boards:
        if isinstance(board, int | float) and board == board:  # NaN stands for null
            cause = f"the board {board} is a number, which loses leading zeros; write it as text"
            raise source.error(cause, number)


def _column(values: list[Any]) -> pa.Array:
    """Values of one type keep it; a mixture becomes text."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) <= 1 or kinds == {int, float}:
        with suppress(pa.ArrowException, OverflowError):
            column = pa.array(values)
            if _holds_faithfully(str(column.type), values):
                return column
    texts = [v if v is None or isinstance(v, str) else json_text(v) for v in values]
    return pa.array(texts, pa.string())


def _holds_faithfully(kind: str, values: list[Any]) -> bool:
    """Parquet cannot hold an empty object, and Arrow takes `true` among fractions for 1.0."""
    may_hide_truths = "double" in kind and "bool" not in kind
    return "struct<>" not in kind and not (may_hide_truths and _has_truth_value(values))


def _has_truth_value(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_has_truth_value, value.values() if isinstance(value, dict) else value))
    return isinstance(value, bool)


def _for_json(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        column = column.cast(pa.float64())
        return pc.if_else(pc.is_finite(column), column, None)
    return with_times_as_text(plain(column))


FAMILY = (
    Format(
        "jsonl",
        "An object a line",
        '{"board": [[0, 1], [1, 2]]}',
        read,
        write,
        suffixes=(".jsonl", ".ndjson"),
        claims=lambda sample: sample.lines[0].startswith("{") and sample.lines[0].endswith("}"),
    ),
    Format(
        "json",
        "An array of objects, or one object",
        '[{"board": [[0, 1], [1, 2]]}]',
        read_json,
        write_json,
        suffixes=(".json",),
        claims=lambda sample: re.match(r"\[?\s*\{", "".join(sample.lines[:3])) is not None,
    ),
)
