"""Linear algebra over GF(2) on Python integers, for work that is done once a shape."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.native.lanes import SHORTS
from minmoves_solvers.native.span import Vectors, vectors_from


class Basis:
    """Vectors in reduced echelon form on their lowest bits, each with a tag that follows along."""

    def __init__(self, vectors: Iterable[int] = ()) -> None:
        self.by_pivot: dict[int, tuple[int, int]] = {}
        for vector in vectors:
            self.add(vector)

    def reduce(self, vector: int, tag: int = 0) -> tuple[int, int]:
        """Clear the vector's pivot bits. What is left is 0 if the basis spans it."""
        for pivot, (other, other_tag) in self.by_pivot.items():
            if vector >> pivot & 1:
                vector, tag = vector ^ other, tag ^ other_tag
        return vector, tag

    def add(self, vector: int, tag: int = 0) -> bool:
        """Extend the basis, unless it already spans the vector."""
        vector, tag = self.reduce(vector, tag)
        if vector == 0:
            return False
        pivot = (vector & -vector).bit_length() - 1
        for key, (other, other_tag) in self.by_pivot.items():
            if other >> pivot & 1:
                self.by_pivot[key] = (other ^ vector, other_tag ^ tag)
        self.by_pivot[pivot] = (vector, tag)
        return True


def word_array(values: Iterable[int]) -> NDArray[np.int64]:
    return np.fromiter(values, np.uint64).view(np.int64)


def all_sums(vectors: Iterable[int]) -> NDArray[np.int64]:
    """Entry i is the sum of the vectors that the bits of i select."""
    sums = np.zeros(1, np.int64)
    for vector in word_array(vectors):
        sums = np.concatenate([sums, sums ^ vector])
    return sums


def hadamard_rows() -> Vectors:
    """Give the matrix of the Walsh-Hadamard transform on one vector of 16-bit numbers."""
    places = np.arange(SHORTS)
    return vectors_from(1 - 2 * (np.bitwise_count(places[:, None] & places) & 1).astype(np.int16))
