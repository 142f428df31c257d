"""Solving a batch of rows: Arrow boards in, Arrow results out."""

import os
import socket
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves_solvers.codec.columns import to_mask
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.codec.pieces import (
    PIECE_SCHEMA,
    answered,
    joined_pieces,
    make_piece,
    unanswered,
)
from minmoves_solvers.core.batch import DEFERRED, PENDING
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.machine import ProcessorShare
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.labelling import with_labels
from minmoves_solvers.memo import Memo
from minmoves_solvers.native import cache

_MOST_LABELLED_AT_ONCE = 1024


@dataclass(frozen=True)
class Shard:
    run: str  # the memo lasts for as long as this stays the same; empty for none
    boards: pa.RecordBatch
    rows: NDArray[np.int64]  # each board's row in the input
    limits: Limits
    slice_seconds: float = 0  # boards not reached in this time are handed back; 0 for all
    may_compile: bool = True
    labels: tuple[str, ...] = ()
    known_lengths: pa.Array | None = None  # null for unsolvable; with these, nothing is solved

    def __call__(self) -> "Report":
        return solve_shard(self)


@dataclass(frozen=True)
class Report:
    """Rows that are not in the piece are still to be solved."""

    piece: pa.RecordBatch
    slow_rows: NDArray[np.int64]  # held up the others, and should each travel alone
    busy_seconds: float = 0
    solver_seconds: float = 0
    loading_seconds: float = 0  # for kernels; apart, since it says nothing of what boards cost
    needs_compiling: bool = False  # if so, the shard was left off at a kernel that is not there
    processor_share: float = 1  # On a busy machine, only this much of the time was really ours.
    reuse: Counter[str] = field(default_factory=Counter)  # It counts earlier answers by fate.


class _ColdCacheError(Exception):
    pass


def solve_shard(shard: Shard) -> Report:
    def refuse() -> None:
        if not shard.may_compile:
            raise _ColdCacheError

    hook = cache.before_compiling.set(refuse)
    try:
        return _solve(shard, Meter.start(shard.limits, shard.slice_seconds * (len(shard.rows) > 1)))
    except _ColdCacheError:
        nothing = pa.RecordBatch.from_pylist([], PIECE_SCHEMA)
        return Report(nothing, shard.rows[:0], needs_compiling=True)
    finally:
        cache.before_compiling.reset(hook)


def _solve(shard: Shard, meter: Meter) -> Report:
    started_at, loaded_before = time.perf_counter(), cache.seconds_spent()
    stopwatch = ProcessorShare()
    worker = f"{socket.gethostname()}:{os.getpid()}"
    decoded = decode(shard.boards)
    pieces, slow_rows, memo = [], [shard.rows[:0]], _memo_of(shard.run) if shard.run else Memo()
    if decoded.problems or not decoded.groups:
        rows = shard.rows[list(decoded.problems)]
        pieces.append(unanswered(rows, "invalid", list(decoded.problems.values()), worker))
    needs_compiling = False
    for group in _in_small_parts(decoded.groups) if shard.labels else decoded.groups:
        # The meter sees only searches, and not the time spent on plans and labels.
        spent = time.perf_counter() - started_at - (cache.seconds_spent() - loaded_before)
        if pieces and (meter.is_used_up() or spent * 1e9 > 2 * meter.slice_ns):
            break
        try:
            piece, deferred = _solve_group(shard, group, meter, memo, worker)
        except _ColdCacheError:
            # These boards will come again, and must not then pass for copies of themselves.
            memo.forget(group)
            needs_compiling = True
            break
        pieces.append(piece)
        slow_rows.append(deferred)
    piece = joined_pieces(pieces)
    loading = cache.seconds_spent() - loaded_before
    busy, solving = time.perf_counter() - started_at - loading, meter.spent_ns() / 1e9
    slow = np.concatenate(slow_rows)
    return Report(piece, slow, busy, solving, loading, needs_compiling, stopwatch.read())


def _solve_group(
    shard: Shard, group: Group, meter: Meter, memo: Memo, worker: str
) -> tuple[pa.RecordBatch, NDArray[np.int64]]:
    """Give the piece of the boards that were finished, and the rows of those that were too slow."""
    rows = shard.rows[group.positions]
    if shard.known_lengths is not None:
        piece, deferred = _as_known(rows, group.rows_of(shard.known_lengths), worker), rows[:0]
    else:
        results, cached = memo.solve(group, meter)
        outcomes = results.outcome.array
        piece = answered(rows, results, cached, shard.limits, worker)
        deferred = rows[outcomes == DEFERRED]
        if not (finished := (outcomes != PENDING) & (outcomes != DEFERRED)).all():
            piece, group = piece.filter(pa.array(finished)), group.subset(finished)
    return with_labels(
        piece, group, shard.labels, shard.limits
    ) if shard.labels else piece, deferred


def _in_small_parts(groups: list[Group]) -> Iterator[Group]:
    for group in groups:
        first = 0
        while first < len(group.cells):
            stop = min(len(group.cells), first + min(first + 1, _MOST_LABELLED_AT_ONCE))
            yield group.subset(np.arange(first, stop))
            first = stop


def _as_known(rows: NDArray[np.int64], lengths: pa.Array, worker: str) -> pa.RecordBatch:
    is_unsolvable = to_mask(lengths.is_null())
    return make_piece(rows, is_unsolvable.astype(np.int8), worker, length=lengths)


@lru_cache(maxsize=1)
def _memo_of(_run: str) -> Memo:
    return Memo()
