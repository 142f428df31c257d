"""Values of any type as text, and whole numbers back from it."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from minmoves_solvers.codec.columns import is_list, plain

WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,17})$"


def with_whole_numbers_typed(text: pa.Array) -> pa.Array:
    """Integers, if that loses nothing: `007` stays text, and so does its whole column."""
    if text.null_count == len(text):
        return pa.nulls(len(text))
    is_whole = pc.match_substring_regex(text, WHOLE_NUMBER)
    return text.cast(pa.int64()) if pc.all(is_whole).as_py() else text


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain_value)


def _plain_value(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").replace("\0", "\\x00")
    return str(value)


def with_times_as_text(column: pa.Array) -> pa.Array:
    """At any depth, because Python's own dates and times cannot hold nanoseconds."""

    def retyped(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_struct(kind):
            return pa.struct([field.with_type(retyped(field.type)) for field in kind])
        if pa.types.is_map(kind):
            return pa.map_(retyped(kind.key_type), retyped(kind.item_type))
        if is_list(kind):
            return pa.large_list(retyped(kind.value_type))
        return pa.string() if pa.types.is_temporal(kind) else kind

    kind = retyped(column.type)
    return column if kind == column.type else column.cast(kind)


def as_text(column: pa.Array) -> pa.Array:
    """Turn any column into strings. Nested values become JSON."""
    column = with_times_as_text(plain(column))
    if pa.types.is_large_list(column.type) and pa.types.is_integer(column.type.value_type):
        numbers = column.cast(pa.list_(pa.string()))
        if numbers.values.null_count == 0:
            return pc.binary_join_element_wise("[", pc.binary_join(numbers, ","), "]", "")
    if not (pa.types.is_nested(column.type) or "binary" in str(column.type)):
        return column.cast(pa.string())
    write = json_text if pa.types.is_nested(column.type) else _plain_value
    return pa.array([None if v is None else write(v) for v in column.to_pylist()], pa.string())
