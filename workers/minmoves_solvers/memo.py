"""Solving a recurring board only once: within a shard always, and across shards if it was slow."""

from collections import OrderedDict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import DEFERRED, PENDING, Boards, Results
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.puzzles.searches import search_of

_WORTH_KEEPING_NS = 500_000
_CAPACITY_BYTES = 64 << 20
_BYTES_PER_ENTRY = 400  # Python's own, beside the key and the moves
_FILTER_BITS = 22


class _Entry(NamedTuple):
    outcome: int
    length: int
    lower_bound: int
    nodes: int
    moves: bytes


class Memo:
    """The slow boards of one run, the least recently used leaving first."""

    def __init__(self, capacity_bytes: int = _CAPACITY_BYTES) -> None:
        self._entries: OrderedDict[bytes, _Entry] = OrderedDict()
        self._room = capacity_bytes
        # By hash: might the board be here? This keeps Python away from the boards that are not.
        self._filter = np.zeros(1 << _FILTER_BITS, bool)

    def solve(self, group: Group, meter: Meter) -> tuple[Results, NDArray[np.bool_]]:
        """Solve a group, and say which results came from an identical board."""
        if search_of(group.puzzle).is_always_quick(group.puzzle, *group.shape):
            return _solve(group, meter), np.zeros(len(group.cells), bool)
        encoded = group.keys().dictionary_encode()
        keys, copy_of = encoded.dictionary, encoded.indices.to_numpy()
        # Most groups have no copies and nothing to recall, and moving their rows would cost much.
        has_copies = len(keys) < len(copy_of)
        originals = np.unique(copy_of, return_index=True)[1] if has_copies else copy_of
        distinct = group.subset(originals) if has_copies else group
        results = _blank_results(distinct)
        slots = _slots(distinct)
        for index in np.flatnonzero(self._filter[slots]).tolist():
            self._recall(keys[index].as_py(), results, index)
        fresh = np.flatnonzero(results.outcome.array == PENDING)
        if len(fresh) == len(keys):
            _solve(distinct, meter, results)
        elif len(fresh):
            results.put(fresh, _solve(distinct.subset(fresh), meter))
        finished = ~np.isin(results.outcome.array, (PENDING, DEFERRED))
        was_slow = results.solve_ns.array >= _WORTH_KEEPING_NS
        for index in np.flatnonzero(finished & was_slow).tolist():
            self._remember(keys[index].as_py(), results, index)
            self._filter[slots[index]] = True
        cached = np.ones(len(copy_of), bool)
        cached[originals[fresh]] = False
        results = results.take(copy_of) if has_copies else results
        results.solve_ns.array[cached] = 0
        return results, cached

    def forget(self, group: Group) -> None:
        for key in group.keys().to_pylist() if self._entries else ():
            if (entry := self._entries.pop(key, None)) is not None:
                self._room += len(key) + len(entry.moves) + _BYTES_PER_ENTRY

    def _recall(self, key: bytes, results: Results, index: int) -> None:
        if (entry := self._entries.get(key)) is not None:
            self._entries.move_to_end(key)
            results.outcome[index], results.length[index] = entry.outcome, entry.length
            results.lower_bound[index], results.nodes[index] = entry.lower_bound, entry.nodes
            moves = np.frombuffer(entry.moves, np.int16)
            results.move_rows()[index, : len(moves)] = moves

    def _remember(self, key: bytes, results: Results, index: int) -> None:
        length = results.length[index]
        moves = results.move_rows()[index, : max(length, 0)].tobytes()
        self._entries[key] = _Entry(
            results.outcome[index], length, results.lower_bound[index], results.nodes[index], moves
        )
        self._room -= len(key) + len(moves) + _BYTES_PER_ENTRY
        while self._room < 0:
            old_key, old = self._entries.popitem(last=False)
            self._room += len(old_key) + len(old.moves) + _BYTES_PER_ENTRY


def _solve(group: Group, meter: Meter, blank: Results | None = None) -> Results:
    boards, results = Boards.of(group.cells, group.starts), blank or _blank_results(group)
    search_of(group.puzzle).solve(group.puzzle, boards, meter, results)
    return results


def _blank_results(group: Group) -> Results:
    return Results.allocate(len(group.cells), group.puzzle.longest_solution(*group.shape))


def _slots(group: Group) -> NDArray[np.integer]:
    flat = group.cells.reshape(len(group.cells), -1)
    weights = np.cumprod(np.full(flat.shape[1], 0x9E3779B1, np.uint32), dtype=np.uint32)
    hashes: NDArray[np.uint32] = np.einsum("ij,j->i", flat, weights)
    return hashes >> (32 - _FILTER_BITS)
