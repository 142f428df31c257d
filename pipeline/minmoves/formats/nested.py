"""A field of a nested object as a column, for a name such as `level.tiles`."""

import json
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from minmoves.errors import InputError
from minmoves.formats.as_text import json_text
from minmoves.formats.column_names import find_column, list_names
from minmoves_solvers.codec.columns import is_text, plain


def with_nested_column(batch: pa.RecordBatch, path: str, *, is_required: bool) -> pa.RecordBatch:
    """Add the field under its whole name, unless a column has that name already.

    Later rows of a file may all lack the field, and then it is null.
    """
    if "." not in path or find_column(batch.schema.names, path) is not None:
        return batch
    outer, *steps = path.split(".")
    if (name := find_column(batch.schema.names, outer)) is None:
        return batch if is_required else batch.append_column(path, pa.nulls(len(batch)))
    column = plain(batch[name])
    for step in steps:
        fields = column.type.names if pa.types.is_struct(column.type) else []
        if is_text(column.type):  # Objects whose fields differ in type are held as JSON text.
            column = pa.array([_field_of(text, step) for text in column.to_pylist()], pa.string())
        elif (field := find_column(fields, step)) is not None:
            column = pc.struct_field(column, [field])
        elif is_required and not pa.types.is_null(column.type):
            raise InputError(f"{name!r} has no field {step!r}; its fields are {list_names(fields)}")
        else:
            column = pa.nulls(len(batch))
        name = f"{name}.{step}"
    return batch.append_column(path, column)


def _field_of(text: str | None, name: str) -> str | None:
    value: Any = None
    with suppress(ValueError, RecursionError, AttributeError):
        value = json.loads(text or "").get(name)
    return value if value is None or isinstance(value, str) else json_text(value)
