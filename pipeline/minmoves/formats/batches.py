"""What the table formats share: finding columns, and fitting batches to one schema."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.errors import InputError
from minmoves.formats.as_text import as_text
from minmoves_solvers.codec.columns import is_text, plain

BLOCK_ROWS = 1 << 16
BLOCK_BYTES = 16 << 20
MAX_COLUMNS = 20_000  # more than a spreadsheet has
TOO_MANY_COLUMNS = f"it has over {MAX_COLUMNS:,} columns"
_RECORDS_A_BATCH = 2048


def with_column(batch: pa.RecordBatch, name: str, column: pa.Array) -> pa.RecordBatch:
    """Replace the column in its place, or add it at the end."""
    if name in batch.schema.names:
        return batch.set_column(batch.schema.get_field_index(name), name, column)
    return batch.append_column(name, column)


def record_batches(
    records: Iterable[dict[str, Any]], schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    """At least one batch, so that an empty file still has its columns."""
    remaining = iter(records)
    yield pa.RecordBatch.from_pylist(list(islice(remaining, _RECORDS_A_BATCH)), schema)
    while chunk := list(islice(remaining, _RECORDS_A_BATCH)):
        yield pa.RecordBatch.from_pylist(chunk, schema)


def merged_schema(schema: pa.Schema, other: pa.Schema) -> pa.Schema:
    """Give the columns of both. One whose types cannot be reconciled becomes text."""
    fields = {field.name: field for field in schema}
    for field in other:
        known = fields.setdefault(field.name, field.with_nullable(True))
        if known.type != field.type:
            fields[field.name] = pa.field(field.name, _common_type(known.type, field.type))
    if len(fields) > MAX_COLUMNS:
        raise InputError(f"the input as a whole: {TOO_MANY_COLUMNS}")
    return pa.schema(fields.values())


def _common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    pair = (one, other)
    if any(map(pa.types.is_decimal, pair)) and any(map(pa.types.is_floating, pair)):
        return pa.string()  # Arrow would round the decimals
    try:
        schemas = [pa.schema({"": kind}) for kind in pair]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()


def conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    if batch.schema == schema:
        return pa.record_batch(batch.columns, schema=schema)
    columns, own = [], dict(zip(batch.schema.names, batch.columns, strict=True))
    for name, kind in zip(schema.names, schema.types, strict=True):
        column = own[name] if name in own else pa.nulls(len(batch), kind)
        try:
            if column.type != kind:
                column = as_text(column) if kind == pa.string() else column.cast(kind)
        except pa.ArrowException as error:
            raise InputError(f"the column {name!r} mixes types that do not fit: {error}") from None
        columns.append(column)
    return pa.record_batch(columns, schema=schema)


def coded_texts(batch: pa.RecordBatch) -> list[pa.DictionaryArray]:
    coded = (column for column in batch.columns if isinstance(column, pa.DictionaryArray))
    return [column for column in coded if is_text(column.type.value_type)]


def bytes_to_decode(batch: pa.RecordBatch) -> NDArray[np.int64]:
    """Measure, for each row, the text that dictionaries stand for."""
    sizes = np.zeros(len(batch), np.int64)
    for column in coded_texts(batch):
        lengths = pc.binary_length(plain(column.dictionary))
        sizes += lengths.take(column.indices).fill_null(0).to_numpy()
    return sizes


def in_blocks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Batches of one schema, with the small ones joined and the large ones cut."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        for first in range(0, len(batch), BLOCK_ROWS):
            part = batch.slice(first, BLOCK_ROWS)
            part_size = part.nbytes + int(bytes_to_decode(part).sum())
            if held and (rows + len(part) > BLOCK_ROWS or size + part_size > BLOCK_BYTES):
                yield from _joined(held)
                held, rows, size = [], 0, 0
            held.append(part)
            rows, size = rows + len(part), size + part_size
    if held:
        yield from _joined(held)


def _joined(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    try:
        return batches if len(batches) == 1 else [pa.concat_batches(batches)]
    except pa.ArrowException:  # such as dictionaries that are too large together
        return batches


def without_rows(schema: pa.Schema) -> pa.RecordBatch:
    return pa.record_batch([pa.nulls(0, kind) for kind in schema.types], schema=schema)


def taken(batch: pa.RecordBatch, positions: NDArray[np.integer]) -> pa.RecordBatch:
    """Arrow cannot take from a column of views."""
    columns = [
        plain(column).take(positions).cast(column.type)
        if "_view" in str(column.type)
        else column.take(positions)
        for column in batch.columns
    ]
    return pa.record_batch(columns, schema=batch.schema)
