"""`Lanes`: a wide vector that LLVM maps to whatever the processor has.

The width is fixed, so a search visits the same states on every machine.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, Protocol

from llvmlite import ir

from minmoves_solvers.native.bits import I32, I64, declared
from minmoves_solvers.native.jit import instruction

WORDS = 4
WIDE_WORDS = 16  # Operators, tests and counts also take vectors of this width.
LANES = 64 * WORDS
SHORTS = LANES // 16
VECTOR = ir.VectorType(I64, WORDS)


class Lanes(Protocol):
    """`LANES` bits. Shifts move the bits within each 64-bit word."""

    def __and__(self, other: "Lanes") -> "Lanes": ...
    def __or__(self, other: "Lanes") -> "Lanes": ...
    def __xor__(self, other: "Lanes") -> "Lanes": ...
    def __lshift__(self, other: "Lanes") -> "Lanes": ...
    def __rshift__(self, other: "Lanes") -> "Lanes": ...
    def __invert__(self) -> "Lanes": ...


_BINARY, _TEST = "lanes, lanes -> lanes", "lanes -> bool"


def _emit_repeat(builder: Any, word: Any) -> Any:
    first = builder.insert_element(VECTOR(None), word, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, WORDS)(None))


def _emit_shorts_from(builder: Any, vector: Any, least: Any) -> Any:
    shorts = _as_integers(builder, vector, 16)
    one = builder.insert_element(shorts.type(None), builder.trunc(least, ir.IntType(16)), I32(0))
    leasts = builder.shuffle_vector(one, one, ir.VectorType(I32, SHORTS)(None))
    reached = builder.icmp_signed(">=", shorts, leasts)
    return builder.zext(builder.bitcast(reached, ir.IntType(SHORTS)), I64)


def _emit_repeat_byte(builder: Any, number: Any) -> Any:
    kind = ir.VectorType(ir.IntType(8), LANES // 8)
    one = builder.insert_element(kind(None), builder.trunc(number, kind.element), I32(0))
    return builder.bitcast(
        builder.shuffle_vector(one, one, ir.VectorType(I32, kind.count)(None)), VECTOR
    )


def _compare_bytes(builder: Any, relation: str, vector: Any, number: Any) -> Any:
    both = (_as_integers(builder, each, 8) for each in (vector, _emit_repeat_byte(builder, number)))
    return builder.zext(builder.bitcast(builder.icmp_signed(relation, *both), I32), I64)


def _emit_byte_sum(builder: Any, vector: Any) -> Any:
    wide = builder.zext(_as_integers(builder, vector, 8), ir.VectorType(I64, LANES // 8))
    return _reduce(builder, "add", wide)


def _emit_gather(builder: Any, *words: Any) -> Any:
    vector = VECTOR(None)
    for place, word in enumerate(words):
        vector = builder.insert_element(vector, word, I32(place))
    return vector


def _emit_size(builder: Any, vector: Any) -> Any:
    words = (builder.extract_element(vector, I32(place)) for place in range(vector.type.count))
    return reduce(builder.add, map(builder.ctpop, words))


def _reduce(builder: Any, operation: str, vector: Any) -> Any:
    element = vector.type.element
    name = f"llvm.vector.reduce.{operation}.v{vector.type.count}i{element.width}"
    prototype = ir.FunctionType(element, [vector.type])
    return builder.call(declared(builder, prototype, name), [vector])


def _as_integers(builder: Any, vector: Any, bits: int) -> Any:
    return builder.bitcast(vector, ir.VectorType(ir.IntType(bits), LANES // bits))


def _elementwise(emit: Callable[..., Any], bits: int) -> Any:
    def on_integers(builder: Any, *vectors: Any) -> Any:
        operands = (_as_integers(builder, vector, bits) for vector in vectors)
        return builder.bitcast(emit(builder, *operands), VECTOR)

    return instruction(_BINARY, on_integers)


def _emit_magnitude_sum(builder: Any, vector: Any) -> Any:
    values = _as_integers(builder, vector, 8)
    zero = values.type(None)
    negative = builder.icmp_signed("<", values, zero)
    magnitudes = builder.select(negative, builder.sub(zero, values), values)
    wide = builder.zext(magnitudes, ir.VectorType(ir.IntType(16), LANES // 8))
    return builder.zext(_reduce(builder, "add", wide), I64)


repeat: Callable[[int], Lanes] = instruction("int -> lanes", _emit_repeat)
of_words: Callable[[int, int, int, int], Lanes] = instruction(
    "int, int, int, int -> lanes", _emit_gather
)
any_set: Callable[[Lanes], bool] = instruction(
    _TEST, lambda builder, vector: builder.icmp_signed("!=", _reduce(builder, "or", vector), I64(0))
)
all_set: Callable[[Lanes], bool] = instruction(
    _TEST,
    lambda builder, vector: builder.icmp_signed("==", _reduce(builder, "and", vector), I64(-1)),
)
# A bit for each word that is 0.
zero_words: Callable[[Lanes], int] = instruction(
    "lanes -> int",
    lambda builder, vector: builder.zext(
        builder.bitcast(
            builder.icmp_signed("==", vector, vector.type(None)), ir.IntType(vector.type.count)
        ),
        I64,
    ),
)
# All ones in each word that is 0, and zeros in the others.
where_zero: Callable[[Lanes], Lanes] = instruction(
    "lanes -> lanes",
    lambda builder, vector: builder.sext(builder.icmp_signed("==", vector, VECTOR(None)), VECTOR),
)
add_words: Callable[[Lanes, Lanes], Lanes] = instruction(_BINARY, ir.IRBuilder.add)
word_sum: Callable[[Lanes], int] = instruction(
    "lanes -> int", lambda builder, vector: _reduce(builder, "add", vector)
)
# Each word becomes the number of its bits that are set.
bit_counts: Callable[[Lanes], Lanes] = instruction(
    "lanes -> lanes",
    lambda builder, vector: builder.call(
        declared(builder, ir.FunctionType(VECTOR, [VECTOR]), f"llvm.ctpop.v{WORDS}i64"), [vector]
    ),
)
size_of: Callable[[Lanes], int] = instruction("lanes -> int", _emit_size)  # It counts the set bits.
word_count: Callable[[Lanes], int] = instruction(
    "lanes -> int", lambda _builder, vector: I64(vector.type.count)
)
word_at: Callable[[Lanes, int], int] = instruction(
    "lanes, int -> int", ir.IRBuilder.extract_element
)

# The same bits, taken as signed bytes or 16-bit numbers.
add_bytes: Callable[[Lanes, Lanes], Lanes] = _elementwise(ir.IRBuilder.add, 8)
subtract_bytes: Callable[[Lanes, Lanes], Lanes] = _elementwise(ir.IRBuilder.sub, 8)
smaller_bytes: Callable[[Lanes, Lanes], Lanes] = _elementwise(
    lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b), 8
)
repeat_byte: Callable[[int], Lanes] = instruction("int -> lanes", _emit_repeat_byte)
# These give a bit for each byte that is not 0, and for each that is above the number.
nonzero_bytes: Callable[[Lanes], int] = instruction(
    "lanes -> int", lambda builder, vector: _compare_bytes(builder, "!=", vector, I64(0))
)
bytes_above: Callable[[Lanes, int], int] = instruction(
    "lanes, int -> int",
    lambda builder, vector, number: _compare_bytes(builder, ">", vector, number),
)
# This one takes the bytes as unsigned.
byte_sum: Callable[[Lanes], int] = instruction("lanes -> int", _emit_byte_sum)
add_shorts: Callable[[Lanes, Lanes], Lanes] = _elementwise(ir.IRBuilder.add, 16)
subtract_shorts: Callable[[Lanes, Lanes], Lanes] = _elementwise(ir.IRBuilder.sub, 16)
byte_magnitude_sum: Callable[[Lanes], int] = instruction("lanes -> int", _emit_magnitude_sum)
larger_shorts: Callable[[Lanes, Lanes], Lanes] = _elementwise(
    lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b), 16
)
# A bit for each short that is at least the number.
shorts_from: Callable[[Lanes, int], int] = instruction("lanes, int -> int", _emit_shorts_from)
largest_short: Callable[[Lanes], int] = instruction(
    "lanes -> int",
    lambda builder, vector: builder.sext(
        _reduce(builder, "smax", _as_integers(builder, vector, 16)), I64
    ),
)
