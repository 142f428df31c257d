"""Solving a batch of rows: Arrow boards in, Arrow results out."""

import os
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves_solvers.codec.columns import to_mask
from minmoves_solvers.codec.decoding import KNOWN_LENGTH, decode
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
    needs_compiling: bool = False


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
    worker = f"{socket.gethostname()}:{os.getpid()}"
    decoded = decode(shard.boards)
    pieces, slow_rows, memo = [], [shard.rows[:0]], _memo_of(shard.run) if shard.run else Memo()
    if decoded.problems or not decoded.groups:
        rows = shard.rows[list(decoded.problems)]
        pieces.append(unanswered(rows, "invalid", list(decoded.problems.values()), worker))
    for group in _in_small_parts(decoded.groups) if shard.labels else decoded.groups:
        # The meter sees only searches, and not the time spent on plans and labels.
        spent = time.perf_counter() - started_at - (cache.seconds_spent() - loaded_before)
        if pieces and (meter.is_used_up() or spent * 1e9 > 2 * meter.slice_ns):
            break
        rows = shard.rows[group.positions]
        if KNOWN_LENGTH in shard.boards.schema.names:
            piece = _as_known(rows, group.rows_of(shard.boards[KNOWN_LENGTH]), worker)
        else:
            results, cached = memo.solve(group, meter)
            outcomes = results.outcome.array
            piece = answered(rows, results, cached, shard.limits, worker)
            slow_rows.append(rows[outcomes == DEFERRED])
            if not (finished := (outcomes != PENDING) & (outcomes != DEFERRED)).all():
                piece, group = piece.filter(pa.array(finished)), group.subset(finished)
        pieces.append(
            with_labels(piece, group, shard.labels, shard.limits) if shard.labels else piece
        )
    piece = joined_pieces(pieces)
    loading = cache.seconds_spent() - loaded_before
    busy = time.perf_counter() - started_at - loading
    return Report(piece, np.concatenate(slow_rows), busy, meter.spent_ns() / 1e9, loading)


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
