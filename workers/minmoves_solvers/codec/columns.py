"""Arrow columns, of the many types that people's tools write, as plain values."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MISSING, NOT_WHOLE = -1, -2
_LARGEST = 10**18 - 1


def is_list(kind: pa.DataType) -> bool:
    lists = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType)
    return isinstance(kind, (*lists, pa.LargeListViewType))


def is_text(kind: pa.DataType) -> bool:
    strings = (pa.string(), pa.large_string(), pa.string_view())
    return kind in (*strings, pa.binary(), pa.large_binary(), pa.binary_view())


def is_number(kind: pa.DataType) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(is_of_kind(kind) for is_of_kind in kinds)


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The type without dictionaries, views or fixed sizes, which every Arrow function takes."""
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if isinstance(kind, pa.FixedShapeTensorType):
        nested = plain_type(kind.value_type)
        for _ in kind.shape or [1]:
            nested = pa.large_list(nested)
        return nested
    if isinstance(kind, pa.BaseExtensionType):
        return plain_type(kind.storage_type)
    if is_list(kind):
        return pa.large_list(plain_type(kind.value_type))
    if pa.types.is_string_view(kind):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(kind) else kind


def plain(column: pa.Array) -> pa.Array:
    if isinstance(column.type, pa.FixedShapeTensorType):
        return _tensors_as_lists(column)
    if isinstance(column, pa.ExtensionArray):
        return plain(column.storage)
    if isinstance(column, pa.DictionaryArray):
        return plain(column.dictionary).take(column.indices)
    if is_list(column.type) and column.type != plain_type(column.type):
        offsets, values = unpack_lists(column)
        return pa.LargeListArray.from_arrays(offsets, plain(values), mask=column.is_null())
    kind = plain_type(column.type)
    return column if kind == column.type else column.cast(kind)


def _tensors_as_lists(column: pa.Array) -> pa.Array:
    """A tensor is stored flat, with its shape and the order of its axes in its type."""
    kind, is_null = column.type, column.storage.is_null()
    order = np.arange(kind.storage_type.list_size).reshape(kind.shape or [1])
    order, count = (
        order.transpose(kind.permutation or range(order.ndim)),
        len(column) - column.storage.null_count,
    )
    values = plain(column.storage.flatten())
    if kind.permutation:
        values = values.take(np.add.outer(np.arange(count) * order.size, order).ravel())
    for axis in reversed(range(1, order.ndim)):
        offsets = np.arange(count * math.prod(order.shape[:axis]) + 1) * order.shape[axis]
        values = pa.LargeListArray.from_arrays(offsets, values)
    offsets = offsets_of(~to_mask(is_null) * order.shape[0])
    return pa.LargeListArray.from_arrays(offsets, values, mask=is_null)


def to_mask(flags: pa.Array) -> NDArray[np.bool_]:
    """Turn a column of booleans into a mask, with null as False."""
    return np.array(flags.fill_null(False).to_numpy(zero_copy_only=False), bool)


def is_among(text: pa.Array, *words: str) -> NDArray[np.bool_]:
    text = plain(text)
    return to_mask(pc.equal(text, *words) if len(words) == 1 else pc.is_in(text, pa.array(words)))


def offsets_of(lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def lists_of(
    offsets: NDArray[np.int64], values: NDArray[np.int16], is_null: NDArray[np.bool_]
) -> pa.Array:
    return pa.ListArray.from_arrays(offsets.astype(np.int32), values, mask=pa.array(is_null))


def unpack_lists(lists: pa.Array) -> tuple[NDArray[np.int64], pa.Array]:
    """Offsets and values that agree, whatever the slice and the nulls. A null list is empty."""
    return offsets_of(pc.list_value_length(lists).fill_null(0).to_numpy()), lists.flatten()


def whole_numbers(column: pa.Array) -> NDArray[np.int64]:
    """Counts and positions, which may come as floats or text; MISSING or NOT_WHOLE otherwise."""
    column = plain(column)
    missing = to_mask(column.is_null(nan_is_null=True))
    if pa.types.is_signed_integer(column.type):
        values = column.fill_null(0).to_numpy().astype(np.int64)
    elif pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        text = pc.utf8_trim_whitespace(column)
        missing |= is_among(text, "")
        digits = pc.struct_field(
            pc.extract_regex(
                text,
                r"^(?P<n>[0-9]{1,18}|[1-8][0-9]{18}|9[01][0-9]{17}|9223372036854775807)(?:[.,]0{0,2})?$",
            ),
            0,
        )
        values = digits.cast(pa.int64()).fill_null(NOT_WHOLE).to_numpy().copy()
    elif pa.types.is_primitive(column.type) or pa.types.is_decimal(column.type):
        values = _whole_floats(column)
    else:
        values = np.full(len(column), NOT_WHOLE)
    values[values < 0] = NOT_WHOLE
    values[missing] = MISSING
    return np.asarray(values, np.int64)


def _whole_floats(column: pa.Array) -> NDArray[np.int64]:
    if pa.types.is_temporal(column.type):
        return np.full(len(column), NOT_WHOLE)
    floats = column.cast(pa.float64(), safe=False).fill_null(0).to_numpy()
    is_whole = (floats == np.floor(floats)) & (np.abs(floats) < _LARGEST)
    return np.where(is_whole, floats, NOT_WHOLE).astype(np.int64)


def distinct_text(column: pa.Array) -> tuple[list[str], NDArray[np.int32]]:
    """Give a column's distinct texts, trimmed and with "" for null, and each row's place among
    them.
    """
    encoded = plain(column).dictionary_encode(null_encoding="encode")
    texts = ["" if text is None else str(text).strip() for text in encoded.dictionary.to_pylist()]
    return texts, encoded.indices.to_numpy()


def group_positions(keys: NDArray[np.integer]) -> list[NDArray[np.intp]]:
    """Give the positions of each distinct key, ascending."""
    if len(keys) == 0 or (keys == keys[0]).all():
        return [np.arange(len(keys))] if len(keys) else []
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def rows_as_binary(matrix: NDArray[np.uint8]) -> pa.Array:
    """Make one value of each row's bytes."""
    count, width = matrix.shape
    offsets = np.arange(count + 1, dtype=np.int64) * width
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(np.ascontiguousarray(matrix).reshape(-1))]
    return pa.Array.from_buffers(pa.large_binary(), count, buffers)
