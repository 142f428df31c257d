"""Single machine instructions on 64-bit words, and the clock."""

import time
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from minmoves_solvers.native.jit import inline, instruction

I1, I32, I64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)
# On macOS the monotonic clock counts sleep, so a closed lid would use up a board's time.
_CLOCK = getattr(time, "CLOCK_UPTIME_RAW", time.CLOCK_MONOTONIC)


def declared(builder: Any, prototype: Any, name: str) -> Any:
    """Give a function of the C library or of LLVM, for an instruction to call."""
    return builder.module.globals.get(name) or ir.Function(builder.module, prototype, name)


def _emit_clock(builder: Any) -> Any:
    with builder.goto_entry_block():
        timespec = builder.alloca(ir.LiteralStructType([I64, I64]))
    prototype = ir.FunctionType(I32, [I32, timespec.type])
    clock_gettime = declared(builder, prototype, "clock_gettime")
    builder.call(clock_gettime, [I32(_CLOCK), timespec])
    seconds, nanoseconds = (builder.extract_value(builder.load(timespec), at) for at in (0, 1))
    return builder.add(builder.mul(seconds, I64(10**9)), nanoseconds)


_UNARY = "int -> int"
_BINARY = "int, int -> int"

popcount: Callable[[int], int] = instruction(_UNARY, lambda builder, word: builder.ctpop(word))
# The position of the lowest set bit, or 64 if there is none.
lowest_bit: Callable[[int], int] = instruction(
    _UNARY, lambda builder, word: builder.cttz(word, I1(0))
)
# The position of the highest set bit, or -1 if there is none.
highest_bit: Callable[[int], int] = instruction(
    _UNARY, lambda builder, word: builder.sub(I64(63), builder.ctlz(word, I1(0)))
)
reverse_bits: Callable[[int], int] = instruction(
    _UNARY, lambda builder, word: builder.bitreverse(word)
)
shift_down: Callable[[int, int], int] = instruction(_BINARY, ir.IRBuilder.lshr)
# Numba leaves signed overflow undefined, and a word of bits may well have its top one set.
wrapping_sum: Callable[[int, int], int] = instruction(_BINARY, ir.IRBuilder.add)
wrapping_product: Callable[[int, int], int] = instruction(_BINARY, ir.IRBuilder.mul)
without_lowest_bit: Callable[[int], int] = instruction(
    _UNARY, lambda builder, word: builder.and_(word, builder.sub(word, I64(1)))
)
# Numba's `min` and `max` are compiled anew for every caller's options, which is slow.
smaller: Callable[[int, int], int] = instruction(
    _BINARY, lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b)
)
larger: Callable[[int, int], int] = instruction(
    _BINARY, lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b)
)
now_ns: Callable[[], int] = instruction("-> int", _emit_clock)


@inline
def low_bits(count: int) -> int:
    """A word whose lowest `count` bits are set, for 1 to 64."""
    return shift_down(-1, 64 - count)


@inline
def reads_smaller(a: int, b: int) -> bool:
    """Say whether `a` comes before `b` as 0/1 text, read from bit 0."""
    difference = a ^ b
    return (b & difference & -difference) != 0
