"""Solving a batch of rows: Arrow boards in, Arrow results out."""

import os
import socket
import time
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.pieces import PIECE_SCHEMA, answered, unanswered
from minmoves_solvers.core.batch import DEFERRED, PENDING
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.memo import Memo
from minmoves_solvers.native import cache


@dataclass(frozen=True)
class Shard:
    run: str  # the memo lasts for as long as this stays the same; empty for none
    boards: pa.RecordBatch
    rows: NDArray[np.int64]  # each board's row in the input
    limits: Limits
    slice_seconds: float = 0  # boards not reached in this time are handed back; 0 for all
    may_compile: bool = True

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
    for group in decoded.groups:
        if pieces and meter.is_used_up():
            break
        results, cached = memo.solve(group, meter)
        rows, outcomes = shard.rows[group.positions], results.outcome.array
        piece = answered(rows, results, cached, shard.limits, worker)
        finished = (outcomes != PENDING) & (outcomes != DEFERRED)
        pieces.append(piece if finished.all() else piece.filter(pa.array(finished)))
        slow_rows.append(rows[outcomes == DEFERRED])
    piece = pieces[0] if len(pieces) == 1 else pa.concat_batches(pieces)
    loading = cache.seconds_spent() - loaded_before
    busy = time.perf_counter() - started_at - loading
    return Report(piece, np.concatenate(slow_rows), busy, meter.spent_ns() / 1e9, loading)


@lru_cache(maxsize=1)
def _memo_of(_run: str) -> Memo:
    return Memo()
