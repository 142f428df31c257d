"""Vectors modulo K, packed into words: a bit an entry if K is 2, and otherwise a byte."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.native.bits import (
    now_ns,
    popcount,
    shift_down,
    wrapping_product,
    wrapping_sum,
)
from minmoves_solvers.native.jit import entry, inline
from minmoves_solvers.native.span import Ints, ints, skip, view

_ONES, _TOPS = 0x0101010101010101, 0x8080808080808080 - (1 << 64)


class Echelon(NamedTuple):
    """Howell form: each sum of rows that is 0 before a pivot is a sum of those from there."""

    rows: NDArray[np.uint8]
    pivots: NDArray[np.int64]  # rising columns
    values: NDArray[np.int64]  # at the pivots; each divides K


def words_for(entries: int, modulus: int) -> int:
    return -(-entries // (64 if modulus == 2 else 8))


def packed(rows: NDArray[np.uint8], modulus: int) -> NDArray[np.int64]:
    data = np.packbits(rows, axis=1, bitorder="little") if modulus == 2 else rows
    padded = np.zeros((len(rows), 8 * words_for(rows.shape[1], modulus)), np.uint8)
    padded[:, : data.shape[1]] = data
    return padded.view(np.int64)


def unpacked(words: NDArray[np.int64], entries: int, modulus: int) -> NDArray[np.uint8]:
    data = words.view(np.uint8)
    return (
        np.unpackbits(data, axis=1, count=entries, bitorder="little")
        if modulus == 2
        else data[:, :entries]
    )


def echelon_of(
    rows: NDArray[np.uint8], modulus: int, reduced_from: int, seconds: float = 1e9
) -> Echelon:
    """From that column on, rows are also reduced by the later ones. Raises TimeoutError."""
    count, columns = rows.shape
    store = np.zeros((count + columns, words_for(columns, modulus)), np.int64)
    store[:count] = packed(rows, modulus)
    pivot_rows, values = ints(columns), ints(columns)
    active, limit = view(np.arange(count)), int(min(seconds, 1e9) * 1e9)
    if not _eliminate(
        view(store), store.shape[1], modulus, active, reduced_from, limit, pivot_rows, values
    ):
        raise TimeoutError
    pivots = np.flatnonzero(values.array < modulus)
    return Echelon(
        unpacked(store[pivot_rows.array[pivots]], columns, modulus), pivots, values.array[pivots]
    )


def beside_identity(effects: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """So that each row of an echelon form says which original rows it is the sum of."""
    return np.hstack([effects, np.eye(len(effects), dtype=np.uint8)])


@inline
def added(a: int, b: int, modulus: int) -> int:
    if modulus == 2:
        return a ^ b
    total = a + b
    return total - shift_down(wrapping_sum(total, (128 - modulus) * _ONES) & _TOPS, 7) * modulus


@inline
def weight_of_word(word: int, modulus: int) -> int:
    return popcount(word) if modulus == 2 else shift_down(wrapping_product(word, _ONES), 56)


@inline
def entry_at(vector: Ints, place: int, modulus: int) -> int:
    if modulus == 2:
        return vector[place >> 6] >> (place & 63) & 1
    return vector[place >> 3] >> 8 * (place & 7) & 255


@inline
def add_times(target: Ints, source: Ints, times: int, first: int, stop: int, modulus: int) -> None:
    for _ in range(times):
        for word in range(first, stop):
            target[word] = added(target[word], source[word], modulus)


@entry
def _eliminate(
    store: Ints,
    words: int,
    modulus: int,
    active: Ints,
    reduced_from: int,
    nanoseconds: int,
    pivot_rows: Ints,
    values: Ints,
) -> bool:
    """Euclid's algorithm on the rows, a column at a time, from a row of zeros that stands for K."""
    unused, deadline = active.size, now_ns() + nanoseconds
    for column in range(values.size):
        if now_ns() > deadline:
            return False
        pivot, value, first = unused, modulus, column >> (6 if modulus == 2 else 3)
        for place in range(active.size):
            other = active[place]
            other_value = entry_at(skip(store, other * words), column, modulus)
            while other_value:
                if other_value < value:
                    pivot, other, value, other_value = other, pivot, other_value, value
                times = (modulus - other_value // value) % modulus
                add_times(
                    skip(store, other * words),
                    skip(store, pivot * words),
                    times,
                    first,
                    words,
                    modulus,
                )
                other_value %= value
            active[place] = other
        pivot_rows[column], values[column] = pivot, value
        unused += value < modulus
        if value < modulus:
            for earlier in range(reduced_from, column):
                if values[earlier] < modulus:
                    row = skip(store, pivot_rows[earlier] * words)
                    times = (modulus - entry_at(row, column, modulus) // value) % modulus
                    add_times(row, skip(store, pivot * words), times, first, words, modulus)
    return True
