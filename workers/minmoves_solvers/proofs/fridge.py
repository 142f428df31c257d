"""The refrigerator's fewest presses, straight from its rule.

A cell changes by its own press and by the parities R and C of the presses in its row and column.
So R and C fix the presses. Try every R; each column then chooses its C alone, but for their sum.
"""

import math

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.native.bits import now_ns, popcount, smaller
from minmoves_solvers.native.jit import entry
from minmoves_solvers.native.span import Ints, view

_NONE = 1 << 40


def fewest_presses(cells: NDArray[np.uint8], seconds: float, most_tries: int) -> NDArray[np.int64]:
    """Count each board's presses: -1 if none win it, and -2 beyond the limits."""
    cells = cells if cells.shape[1] <= cells.shape[2] else cells.transpose(0, 2, 1)
    rows, fewest = cells.shape[1], np.full(len(cells), -2)
    if 1 << rows <= most_tries and rows < 63:
        columns = (cells.astype(np.int64) << np.arange(rows)[:, None]).sum(axis=1)
        limit = int(min(seconds or math.inf, 1e9) * 1e9)
        _try_all(view(np.ascontiguousarray(columns)), rows, limit, view(fewest))
    return fewest


@entry
def _try_all(columns: Ints, rows: int, nanoseconds: int, fewest: Ints) -> None:
    cols, ones = columns.size // fewest.size, (1 << rows) - 1
    for board in range(fewest.size):
        best, deadline = _NONE, now_ns() + nanoseconds
        for parities in range(ones + 1):
            if parities & 0xFFFF == 0xFFFF and now_ns() > deadline:
                best = -2
                break
            even, odd, row_sums = 0, _NONE, 0  # the fewest presses so far, by the sum of C
            for col in range(cols):
                presses = columns[board * cols + col] ^ parities
                kept, flipped = popcount(presses), popcount(presses ^ ones)
                kept, flipped = _NONE if kept & 1 else kept, flipped if flipped & 1 else _NONE
                even, odd = smaller(even + kept, odd + flipped), smaller(odd + kept, even + flipped)
                row_sums ^= presses
            best = smaller(best, even if row_sums == parities else _NONE)
            best = smaller(best, odd if row_sums ^ ones == parities else _NONE)
        fewest[board] = -1 if best == _NONE else best
