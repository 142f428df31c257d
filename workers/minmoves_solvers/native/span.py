"""`Span`: the flat array that kernels index.

Next to a NumPy array in Numba, it has no reference count, no strides and no negative indices,
which makes kernels faster both to run and to compile. Integers are read as int64 whatever their
stored width. With NUMBA_BOUNDSCHECK=1 every index is checked.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from minmoves_solvers.native.jit import Deferred
from minmoves_solvers.native.lanes import WORDS, Lanes

Item = TypeVar("Item")
_CACHE_LINE = 64
_KINDS = {np.dtype(code): np.dtype(code).name for code in "?bBhHiIqQ"}


class Span(Generic[Item]):
    """A view of a NumPy array's memory, to be passed to a kernel."""

    def __init__(self, array: NDArray[Any], kind: str, size: int) -> None:
        self.array, self.kind, self.size = array, kind, size
        self.words = (array.ctypes.data, size)  # This is how a kernel is handed it.

    def __getitem__(self, index: int) -> Item:
        return self.array.item(index)  # type: ignore[no-any-return]

    def __setitem__(self, index: int, value: Item) -> None:
        self.array[index] = value


Ints: TypeAlias = Span[int]
Vectors: TypeAlias = Span[Lanes]


def view(array: NDArray[Any]) -> Ints:
    """View an integer array's elements in row order."""
    flat = np.ascontiguousarray(array).reshape(-1)
    return Span(flat, _KINDS[flat.dtype], flat.size)


def ints(size: int, dtype: DTypeLike = np.int64) -> Ints:
    """Zeroed integers. Pages that are never touched cost no memory."""
    return view(np.zeros(size, dtype))


def vectors(size: int, words: int = WORDS) -> Vectors:
    """Zeroed vectors, starting on a cache line and on a multiple of their own size."""
    alignment = max(_CACHE_LINE, 8 * words)
    room = np.zeros(size * words + alignment // 8, np.int64)
    skip = -room.ctypes.data % alignment // 8
    return Span(room[skip : skip + size * words], "lanes" if words == WORDS else "wide", size)


def vectors_from(array: NDArray[Any]) -> Vectors:
    """Copy an array's bytes into vectors."""
    words = np.ascontiguousarray(array).reshape(-1).view(np.int64)
    copy = vectors(len(words) // WORDS)
    copy.array[:] = words
    return copy


def _operation(name: str) -> Any:
    return Deferred(lambda compiler: compiler.span_operations[name])


# In a kernel, these give a span without its first items, and a span of vectors as integers.
skip: Callable[[Span[Item], int], Span[Item]] = _operation("skip")
as_words: Callable[[Vectors], Ints] = _operation("as_words")
as_shorts: Callable[[Vectors], Ints] = _operation("as_shorts")
as_bytes: Callable[[Vectors], Ints] = _operation("as_bytes")
# These give a kernel zeroed room of its own, of a constant size. A short one lives in registers.
local_vectors: Callable[[int], Vectors] = _operation("local_vectors")
local_ints: Callable[[int], Ints] = _operation("local_ints")
local_int32s: Callable[[int], Ints] = _operation("local_int32s")
