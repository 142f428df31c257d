"""Which boards a report shows: the slowest, the unproven, and some of each puzzle and shape.

It holds a fixed number of rows, and does not depend on how the table is cut into blocks.
"""

import zlib

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.formats.batches import taken
from minmoves.formats.column_names import find_column
from minmoves_solvers.codec.columns import is_among
from minmoves_solvers.codec.decoding import BOARD_COLUMNS, WIRING_COLUMN, Decoded
from minmoves_solvers.codec.pieces import RESULT_SCHEMA

# A candidate is these numbers. Within its kind of board, the lowest key comes first.
_ROW, _KIND, _KEY = range(3)
_SCATTER = 0x9E3779B1  # Multiplying by it spreads neighbouring rows far apart.
Candidates = NDArray[np.int64]


class Selection:
    def __init__(self, most: int) -> None:
        self.most = most
        nothing = np.zeros((0, 3), np.int64)
        self._slowest = self._unproven = self._any = nothing
        self._rows: list[pa.RecordBatch] = []  # These have the column `row`.

    def add(self, results: pa.RecordBatch, first: int, decoded: Decoded) -> None:
        if not self.most:
            return
        rows, kinds = np.arange(first, first + len(results)), np.zeros(len(results), np.int64)
        for group in decoded.groups:
            kinds[group.positions] = zlib.crc32(f"{group.puzzle.name}{group.shape}".encode())
        keys, times = rows * _SCATTER & 0xFFFFFFFF, results["solve_ns"].fill_null(0).to_numpy()
        is_open = ~is_among(results["status"], "optimal", "unsolvable")
        other = Selection(self.most)
        other._any = _first_of_each(rows, kinds, keys, self.most)
        other._unproven = _first_of_each(rows[is_open], kinds[is_open], keys[is_open], self.most)
        slowest = _first_of_each(rows, 0 * kinds, -times, self._most_slowest)
        other._slowest = slowest[slowest[:, _KEY] < 0]
        wanted = other._wanted()
        other._rows = [_shown_columns(taken(results, wanted - first), wanted)]
        self.merge(other)

    def merge(self, other: "Selection") -> None:
        def best(ours: Candidates, theirs: Candidates, most: int) -> Candidates:
            return _in_turns(np.concatenate([ours, theirs]))[:most]

        self._slowest = best(self._slowest, other._slowest, self._most_slowest)
        self._unproven = best(self._unproven, other._unproven, self.most)
        self._any = best(self._any, other._any, self.most)
        self._rows = self._only(self._rows + other._rows, self._wanted())

    def rows(self) -> list[pa.RecordBatch]:
        """Give the chosen rows in their order, with their numbers in the column `row`."""
        half = (self.most + 1) // 2
        ranked = np.concatenate([self._slowest, self._unproven[:half], self._any])[:, _ROW]
        return self._only(self._rows, np.array(list(dict.fromkeys(ranked.tolist()))[: self.most]))

    @property
    def _most_slowest(self) -> int:
        return (self.most + 9) // 10

    def _wanted(self) -> NDArray[np.int64]:
        return np.unique(np.concatenate([self._slowest, self._unproven, self._any])[:, _ROW])

    @staticmethod
    def _only(batches: list[pa.RecordBatch], rows: NDArray[np.int64]) -> list[pa.RecordBatch]:
        if not batches:
            return []
        whole = pa.concat_batches(batches)
        return [taken(whole, np.flatnonzero(np.isin(whole["row"].to_numpy(), rows)))]


def _first_of_each(
    rows: NDArray[np.int64], kinds: NDArray[np.int64], keys: NDArray[np.int64], most: int
) -> Candidates:
    if len(rows) > most and (kinds == kinds[0]).all():  # The usual block needs no sorting.
        last = np.partition(keys, most - 1)[most - 1]
        kept = np.concatenate([np.flatnonzero(keys < last), np.flatnonzero(keys == last)[:most]])
        rows, kinds, keys = rows[kept], kinds[kept], keys[kept]
    return _in_turns(np.column_stack([rows, kinds, keys]))[:most]


def _in_turns(candidates: Candidates) -> Candidates:
    """Put the first of each kind first, then the second of each, and so on."""
    by_kind = candidates[np.lexsort(candidates.T[[_ROW, _KEY, _KIND]])]
    turns = np.arange(len(by_kind)) - np.searchsorted(by_kind[:, _KIND], by_kind[:, _KIND])
    return np.asarray(by_kind[np.argsort(turns, kind="stable")])


def _shown_columns(results: pa.RecordBatch, rows: NDArray[np.int64]) -> pa.RecordBatch:
    names = results.schema.names
    ours = [name for name in (*BOARD_COLUMNS, WIRING_COLUMN, *RESULT_SCHEMA.names) if name in names]
    shown = results.select(ours).append_column("row", pa.array(rows))
    id_column = find_column(names, "id")
    return shown.append_column("id", results[id_column]) if id_column else shown
