"""Solving a recurring board only once: within a shard always, and across shards if it was slow."""

from collections import OrderedDict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.batch import DEFERRED, PENDING, Answers, Boards
from minmoves_solvers.group import Group
from minmoves_solvers.meter import Meter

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

    def solve(self, group: Group, meter: Meter) -> tuple[Answers, NDArray[np.bool_]]:
        """The group's answers, and which of them came from an identical board."""
        if group.puzzle.is_always_quick(*group.shape):
            return _solve(group, meter), np.zeros(len(group.cells), bool)
        encoded = group.keys().dictionary_encode()
        keys, copy_of = encoded.dictionary, encoded.indices.to_numpy()
        originals = np.unique(copy_of, return_index=True)[1]
        distinct = group.subset(originals)
        answers = Answers.for_boards(Boards.of(distinct.cells, distinct.starts))
        slots = _slots(distinct)
        for index in np.flatnonzero(self._filter[slots]).tolist():
            self._recall(keys[index].as_py(), answers, index)
        fresh = np.flatnonzero(answers.outcome.array == PENDING)
        if len(fresh):
            answers.put(fresh, _solve(distinct.subset(fresh), meter))
        finished = ~np.isin(answers.outcome.array, (PENDING, DEFERRED))
        was_slow = answers.solve_ns.array >= _WORTH_KEEPING_NS
        for index in np.flatnonzero(finished & was_slow).tolist():
            self._remember(keys[index].as_py(), answers, index)
            self._filter[slots[index]] = True
        cached = np.ones(len(copy_of), bool)
        cached[originals[fresh]] = False
        answers = answers.take(copy_of)
        answers.solve_ns.array[cached] = 0
        return answers, cached

    def _recall(self, key: bytes, answers: Answers, index: int) -> None:
        if (entry := self._entries.get(key)) is not None:
            self._entries.move_to_end(key)
            answers.outcome[index], answers.length[index] = entry.outcome, entry.length
            answers.lower_bound[index], answers.nodes[index] = entry.lower_bound, entry.nodes
            moves = np.frombuffer(entry.moves, np.int16)
            answers.move_rows()[index, : len(moves)] = moves

    def _remember(self, key: bytes, answers: Answers, index: int) -> None:
        length = answers.length[index]
        moves = answers.move_rows()[index, : max(length, 0)].tobytes()
        self._entries[key] = _Entry(
            answers.outcome[index], length, answers.lower_bound[index], answers.nodes[index], moves
        )
        self._room -= len(key) + len(moves) + _BYTES_PER_ENTRY
        while self._room < 0:
            old_key, old = self._entries.popitem(last=False)
            self._room += len(old_key) + len(old.moves) + _BYTES_PER_ENTRY


def _solve(group: Group, meter: Meter) -> Answers:
    boards = Boards.of(group.cells, group.starts)
    answers = Answers.for_boards(boards)
    group.puzzle.solve(boards, meter, answers)
    return answers


def _slots(group: Group) -> NDArray[np.integer]:
    flat = group.cells.reshape(len(group.cells), -1)
    weights = np.cumprod(np.full(flat.shape[1], 0x9E3779B1, np.uint32), dtype=np.uint32)
    hashes: NDArray[np.uint32] = np.einsum("ij,j->i", flat, weights)
    return hashes >> (32 - _FILTER_BITS)
