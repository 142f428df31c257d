"""What threads need to share a span of int64: atomic operations, and ways to wait."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from minmoves_solvers.native.bits import I32, I64, declared
from minmoves_solvers.native.jit import instruction
from minmoves_solvers.native.span import Ints


def _address(builder: Any, span: Any, index: Any) -> Any:
    return builder.gep(builder.extract_value(span, 0), [index])


def _update(operation: str) -> Any:
    def emit(builder: Any, span: Any, index: Any, value: Any) -> Any:
        return builder.atomic_rmw(operation, _address(builder, span, index), value, "acq_rel")

    return instruction("words, int, int -> int", emit)


def _emit_claim(builder: Any, span: Any, index: Any, value: Any) -> Any:
    following = builder.add(value, I64(1))
    swap = builder.cmpxchg(_address(builder, span, index), value, following, "acq_rel", "acquire")
    return builder.extract_value(swap, 1)


def _emit_sleep(builder: Any, microseconds: Any) -> Any:
    usleep = declared(builder, ir.FunctionType(I32, [I32]), "usleep")
    return builder.sext(builder.call(usleep, [builder.trunc(microseconds, I32)]), I64)


def _emit_yield(builder: Any) -> Any:
    function = declared(builder, ir.FunctionType(I32, []), "sched_yield")
    return builder.sext(builder.call(function, []), I64)


# These three return the old value. Whoever sees the new one also sees all that was written before.
atomic_add: Callable[[Ints, int, int], int] = _update("add")
atomic_or: Callable[[Ints, int, int], int] = _update("or")
atomic_set: Callable[[Ints, int, int], int] = _update("xchg")
atomic_get: Callable[[Ints, int], int] = instruction(
    "words, int -> int",
    lambda builder, span, index: builder.load_atomic(_address(builder, span, index), "acquire", 8),
)
# Adds 1, unless another thread has changed the value from the one given.
atomic_claim: Callable[[Ints, int, int], bool] = instruction("words, int, int -> bool", _emit_claim)
sleep_microseconds: Callable[[int], int] = instruction("int -> int", _emit_sleep)
yield_core: Callable[[], int] = instruction("-> int", _emit_yield)
