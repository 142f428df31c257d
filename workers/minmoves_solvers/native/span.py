"""`Span`: the flat array that kernels index.

Next to a NumPy array in Numba, it has no reference count, no strides and no negative indices,
which makes kernels faster both to run and to compile. Integers are read as int64 whatever their
stored width. With NUMBA_BOUNDSCHECK=1 every index is checked.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeAlias, TypeVar

import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    make_attribute_wrapper,
    models,
    register_model,
    typeof_impl,
    unbox,
)
from numpy.typing import DTypeLike, NDArray

from minmoves_solvers.native.lanes import WORDS, Lanes, lanes_type

Item = TypeVar("Item")
_CACHE_LINE = 64


class Span(Generic[Item]):
    """A view of a NumPy array's memory, to be passed to a kernel."""

    def __init__(self, array: NDArray[Any], numba_type: "SpanType", size: int) -> None:
        self.array = array
        self.address: int = array.ctypes.data
        self.size = size
        self.numba_type = numba_type
        self.kind: str = numba_type.name

    def __getitem__(self, index: int) -> Item:
        return self.array.item(index)  # type: ignore[no-any-return]

    def __setitem__(self, index: int, value: Item) -> None:
        self.array[index] = value


Ints: TypeAlias = Span[int]
Vectors: TypeAlias = Span[Lanes]


def view(array: NDArray[Any]) -> Ints:
    """View an integer array's elements in row order."""
    flat = np.ascontiguousarray(array).reshape(-1)
    return Span(flat, _span_type(flat.dtype), flat.size)


def ints(size: int, dtype: DTypeLike = np.int64) -> Ints:
    """Zeroed integers. Pages that are never touched cost no memory."""
    return view(np.zeros(size, dtype))


def vectors(size: int) -> Vectors:
    """Zeroed vectors, starting on a cache line."""
    room = np.zeros(size * WORDS + _CACHE_LINE // 8, np.int64)
    skip = -room.ctypes.data % _CACHE_LINE // 8
    return Span(room[skip : skip + size * WORDS], _span_type(None), size)


def vectors_from(array: NDArray[Any]) -> Vectors:
    """Copy an array's bytes into vectors."""
    words = np.ascontiguousarray(array).reshape(-1).view(np.int64)
    copy = vectors(len(words) // WORDS)
    copy.array[:] = words
    return copy


class SpanType(types.Type):  # type: ignore[misc]
    def __init__(self, stored: Any) -> None:
        self.stored = stored
        self.item = stored if stored == lanes_type else types.int64
        super().__init__(f"Span[{stored}]")


@cache
def _span_type(dtype: np.dtype[Any] | None) -> SpanType:
    """Give the class of spans of an element type. None stands for vectors."""
    return SpanType(lanes_type if dtype is None else numba.from_dtype(dtype))


register_model(SpanType)(
    lambda manager, kind: models.StructModel(
        manager, kind, [("data", types.CPointer(kind.stored)), ("size", types.int64)]
    )
)
make_attribute_wrapper(SpanType, "size", "size")
typeof_impl.register(Span)(lambda span, _context: span.numba_type)


def _unbox(kind: SpanType, span: Any, boxing: Any) -> Any:
    def attribute(name: str) -> Any:
        boxed = boxing.pyapi.object_getattr_string(span, name)
        value = boxing.pyapi.long_as_longlong(boxed)
        boxing.pyapi.decref(boxed)
        return value

    pointer_type = boxing.context.get_value_type(types.CPointer(kind.stored))
    data = boxing.builder.inttoptr(attribute("address"), pointer_type)
    return NativeValue(cgutils.make_anonymous_struct(boxing.builder, [data, attribute("size")]))


def _type_indexing(_template: Any, arguments: Any, _keywords: Any) -> Any:
    span = arguments[0]
    if not isinstance(span, SpanType):
        return None
    if len(arguments) == 2:
        return span.item(span, types.int64)
    return types.none(span, types.int64, span.item)


def _locate(context: Any, builder: Any, span: Any, index: Any) -> Any:
    data, size = cgutils.unpack_tuple(builder, span, 2)
    if numba.config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, index, size)
    return builder.gep(data, [index], inbounds=True)


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    value = builder.load(_locate(context, builder, *values))
    return context.cast(builder, value, kind.stored, kind.item)


def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, (span, index, value) = signature.args[0], values
    narrowed = context.cast(builder, value, kind.item, kind.stored)
    builder.store(narrowed, _locate(context, builder, span, index))
    return context.get_dummy_value()


unbox(SpanType)(_unbox)
for _operator in (operator.getitem, operator.setitem):
    infer_global(_operator)(type("Indexing", (AbstractTemplate,), {"generic": _type_indexing}))
lower_builtin(operator.getitem, SpanType, types.int64)(_emit_load)
lower_builtin(operator.setitem, SpanType, types.int64, types.Any)(_emit_store)


def _skip(_typing: Any, kind: Any, _count: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        (data, size), count = cgutils.unpack_tuple(builder, values[0], 2), values[1]
        rest = [builder.gep(data, [count]), builder.sub(size, count)]
        return cgutils.make_anonymous_struct(builder, rest)

    return kind(kind, types.int64), emit


def _vectors_as(integer: Any) -> Any:
    def retype(_typing: Any, kind: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            data, size = cgutils.unpack_tuple(builder, values[0], 2)
            data = builder.bitcast(data, context.get_value_type(types.CPointer(integer)))
            size = builder.mul(size, size.type(WORDS * 64 // integer.bitwidth))
            return cgutils.make_anonymous_struct(builder, [data, size])

        return SpanType(integer)(kind), emit

    return intrinsic(retype)


# In a kernel: the span without its first items, and a span of vectors seen as integers.
skip: Callable[[Span[Item], int], Span[Item]] = intrinsic(_skip)
as_words: Callable[[Vectors], Ints] = _vectors_as(types.int64)
as_shorts: Callable[[Vectors], Ints] = _vectors_as(types.int16)
as_bytes: Callable[[Vectors], Ints] = _vectors_as(types.int8)
