"""Teaching Numba the two types that kernels add to its integers: `Lanes` and `Span`."""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, ConcreteTemplate, infer_global
from numba.extending import (
    intrinsic,
    lower_builtin,
    make_attribute_wrapper,
    models,
    register_model,
    typeof_impl,
)

from minmoves_solvers.native.bits import I64
from minmoves_solvers.native.lanes import WIDE_WORDS, WORDS
from minmoves_solvers.native.span import Span


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, words: int) -> None:
        self.words = words
        super().__init__(f"Lanes{words}")


lanes_type = LanesType(WORDS)
_VECTOR_KINDS = {"lanes": lanes_type, "wide": LanesType(WIDE_WORDS)}
_UNARY, _BINARY = 1, 2

register_model(LanesType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(I64, kind.words))
)


def _define_operator(emit: Callable[..., Any], arity: int, *operators: Any) -> None:
    cases = [kind(*[kind] * arity) for kind in _VECTOR_KINDS.values()]
    for function in operators:
        infer_global(function)(type("LanesOperator", (ConcreteTemplate,), {"cases": cases}))
        lower_builtin(function, *[LanesType] * arity)(
            lambda _context, builder, _signature, values: emit(builder, *values)
        )


_define_operator(ir.IRBuilder.and_, _BINARY, operator.and_, operator.iand)
_define_operator(ir.IRBuilder.or_, _BINARY, operator.or_, operator.ior)
_define_operator(ir.IRBuilder.xor, _BINARY, operator.xor, operator.ixor)
_define_operator(ir.IRBuilder.shl, _BINARY, operator.lshift)
_define_operator(ir.IRBuilder.lshr, _BINARY, operator.rshift)
_define_operator(ir.IRBuilder.not_, _UNARY, operator.invert)


class SpanType(types.Type):  # type: ignore[misc]
    def __init__(self, stored: Any) -> None:
        self.stored = stored
        self.item = stored if isinstance(stored, LanesType) else types.int64
        super().__init__(f"Span[{stored}]")


register_model(SpanType)(
    lambda manager, kind: models.StructModel(
        manager, kind, [("data", types.CPointer(kind.stored)), ("size", types.int64)]
    )
)
make_attribute_wrapper(SpanType, "size", "size")
typeof_impl.register(Span)(
    lambda span, _context: SpanType(_VECTOR_KINDS.get(span.kind) or getattr(types, span.kind))
)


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
            size = builder.mul(size, size.type(kind.stored.words * 64 // integer.bitwidth))
            return cgutils.make_anonymous_struct(builder, [data, size])

        return SpanType(integer)(kind), emit

    return intrinsic(retype)


def _local(stored: Any) -> Any:
    def reserve(_typing: Any, count: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
            item, size = context.get_value_type(stored), count.literal_value
            room = cgutils.alloca_once(builder, ir.ArrayType(item, size))
            data = builder.bitcast(room, item.as_pointer())
            return cgutils.make_anonymous_struct(builder, [data, I64(size)])

        return (SpanType(stored)(count), emit) if isinstance(count, types.IntegerLiteral) else None

    return intrinsic(prefer_literal=True)(reserve)


SPAN_OPERATIONS = {
    "skip": intrinsic(_skip),
    "as_words": _vectors_as(types.int64),
    "as_shorts": _vectors_as(types.int16),
    "as_bytes": _vectors_as(types.int8),
    "local_vectors": _local(lanes_type),
    "local_int32s": _local(types.int32),
    "local_ints": _local(types.int64),
}
