"""Limits, and the meter through which kernels count their effort and learn when to stop."""

from contextvars import ContextVar
from typing import NamedTuple

from minmoves_solvers.core.batch import (
    DEFERRED,
    NODE_LIMIT,
    OPTIMAL,
    PENDING,
    TIME_LIMIT,
    UNSOLVABLE,
    Results,
)
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.machine import usable_memory
from minmoves_solvers.native.bits import now_ns
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.span import Ints, ints

UNLIMITED = 1 << 61
_GRACE_SECONDS = 1.0  # for the board in hand when a slice ends; deferring it wastes its work

# The meter's counters.
_SPENT_NS, _STARTED_AT, _NODES, _VERDICT, _EXEMPT, _COUNTERS = range(6)

# Another thread may set this flag, to defer the board in hand and begin no other.
cancellation: ContextVar[Ints] = ContextVar("cancellation")


class Meter(NamedTuple):
    time_limit_ns: int
    node_limit: int
    memory_limit: int
    threads: int
    slice_ns: int  # after this much solving, no further board is begun
    patience_ns: int  # after this much, the board in hand is deferred too
    counters: Ints
    cancelled: Ints

    @classmethod
    def start(cls, limits: Limits, slice_seconds: float = 0) -> "Meter":
        """Make a meter for one shard. Without a slice, every board is solved."""
        machine_bytes = usable_memory()
        return cls(
            time_limit_ns=_nanoseconds(limits.seconds),
            node_limit=min(limits.nodes or UNLIMITED, UNLIMITED),
            memory_limit=min(limits.memory_bytes or machine_bytes, machine_bytes),
            threads=limits.threads,
            slice_ns=_nanoseconds(slice_seconds),
            patience_ns=_nanoseconds(slice_seconds and slice_seconds + _GRACE_SECONDS),
            counters=ints(_COUNTERS),
            cancelled=cancellation.get(ints(1)),
        )

    def spent_ns(self) -> int:
        return self.counters[_SPENT_NS]

    def is_used_up(self) -> bool:
        return self.spent_ns() >= self.slice_ns or bool(self.cancelled[0])


def _nanoseconds(seconds: float) -> int:
    return max(1, int(min(seconds * 1e9, UNLIMITED))) if seconds else UNLIMITED


@kernel
def begin_board(meter: Meter, results: Results, index: int) -> bool:
    """Start a board's clock, counting on from any earlier attempt. False if the slice is over."""
    counters = meter.counters
    counters[_STARTED_AT] = now_ns() - results.solve_ns[index]
    counters[_NODES] = results.nodes[index]
    counters[_VERDICT] = PENDING
    in_time = counters[_SPENT_NS] < meter.slice_ns or results.nodes[index] > 0
    return in_time and not meter.cancelled[0]


@inline
def count_nodes(meter: Meter, nodes: int) -> None:
    meter.counters[_NODES] += nodes


@inline
def nodes_left(meter: Meter) -> int:
    return meter.node_limit - meter.counters[_NODES]


@inline
def set_exempt(meter: Meter, exempt: bool) -> None:
    """Suspend the limits while a search looks for its first answer."""
    meter.counters[_EXEMPT] = exempt


@inline
def halt(meter: Meter, verdict: int) -> None:
    meter.counters[_VERDICT] = verdict


@inline
def verdict_of(meter: Meter) -> int:
    return meter.counters[_VERDICT]


@inline
def is_halted(meter: Meter) -> bool:
    return meter.counters[_VERDICT] != PENDING


@kernel
def must_stop(meter: Meter) -> bool:
    """Check the limits. Searches ask at least every millisecond or so."""
    counters = meter.counters
    elapsed = now_ns() - counters[_STARTED_AT]
    if counters[_VERDICT] != PENDING or counters[_EXEMPT]:
        return counters[_VERDICT] != PENDING
    if counters[_NODES] >= meter.node_limit:
        counters[_VERDICT] = NODE_LIMIT
    elif elapsed >= meter.time_limit_ns:
        counters[_VERDICT] = TIME_LIMIT
    elif meter.cancelled[0] or counters[_SPENT_NS] + elapsed >= meter.patience_ns:
        counters[_VERDICT] = DEFERRED
    return counters[_VERDICT] != PENDING


@kernel
def pause_board(meter: Meter, results: Results, index: int) -> None:
    """Record the effort so far. The board stays pending, for another search to take up."""
    counters = meter.counters
    elapsed = now_ns() - counters[_STARTED_AT]
    counters[_SPENT_NS] += elapsed - results.solve_ns[index]
    results.solve_ns[index] = elapsed
    results.nodes[index] = counters[_NODES]


@kernel
def end_board(meter: Meter, results: Results, index: int, length: int, lower_bound: int) -> None:
    """Record a search's result. A length of -1 means proven unsolvable.

    A board that has its own clock is called optimal only here, and only if its bounds meet.
    """
    counters = meter.counters
    if length >= 0:
        assert lower_bound <= length, "a search's lower bound is above its own solution"
        assert lower_bound == length or is_halted(meter), "a search gave up without a cause"
    pause_board(meter, results, index)
    results.length[index] = length
    results.lower_bound[index] = lower_bound
    if length < 0:
        results.outcome[index] = UNSOLVABLE
    elif counters[_VERDICT] == PENDING:
        results.outcome[index] = OPTIMAL
    else:
        results.outcome[index] = counters[_VERDICT]


@kernel
def spread_time(meter: Meter, results: Results, total: int, started_at: int) -> None:
    """Divide a batch's time among boards that each take less than reading the clock does."""
    elapsed = now_ns() - started_at
    meter.counters[_SPENT_NS] += elapsed
    each, remainder = elapsed // total, elapsed % total
    for index in range(total):
        results.solve_ns[index] = each + (index < remainder)


@inline
def is_slice_over(meter: Meter, started_at: int, boards_begun: int) -> bool:
    """Say whether a batch whose boards share one clock should begin no more."""
    elapsed = now_ns() - started_at if boards_begun else 0
    return meter.cancelled[0] != 0 or meter.counters[_SPENT_NS] + elapsed >= meter.slice_ns


@kernel
def spread_time_by_nodes(meter: Meter, results: Results, total: int, started_at: int) -> None:
    """Divide a batch's time among boards that were searched side by side."""
    elapsed, nodes = now_ns() - started_at, 1
    meter.counters[_SPENT_NS] += elapsed
    for index in range(total):
        nodes += results.nodes[index]
    each = elapsed / nodes
    for index in range(total):
        results.solve_ns[index] = int(each * results.nodes[index]) + (results.nodes[index] > 0)
