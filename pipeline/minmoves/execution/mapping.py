"""The same function on every part of a table, on the workers if that is quicker."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from itertools import islice

from minmoves.errors import RunError
from minmoves.execution.engine import (
    CannotReachError,
    Engine,
    Result,
    WorkerCrashedError,
    WorkerLostError,
)

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_MOST_LOSSES = 3
OUT_OF_REACH = "the workers cannot reach the files (%s), so the driver reads and writes them"


def in_turn(
    engine: Engine,
    tasks: Iterable[tuple[int, Callable[[], Result]]],
    rows: int,
    on_progress: Callable[[int], None],
) -> Iterator[Result]:
    """The results in order. Each task comes with its number of rows."""
    waiting, done, began_at = iter(tasks), 0, time.perf_counter()
    flying: deque[tuple[int, Callable[[], Result], Future[Result], int]] = deque()
    is_reachable = True
    while True:
        room = 2 * engine.most_in_flight() - len(flying) if is_reachable else 0
        flying.extend(
            (n, task, engine.submit(task), 0) for n, task in islice(waiting, max(room, 0))
        )
        if not flying:
            break
        count, task, future, losses = flying[0]
        if not future.done():
            wait([future], _POLL_SECONDS)
        else:
            flying.popleft()
            try:
                result = future.result()
            except CannotReachError as error:
                if is_reachable:
                    log.warning(OUT_OF_REACH, error)
                result, is_reachable = task(), False
            except (CancelledError, WorkerLostError) as error:
                losses += isinstance(error, WorkerCrashedError)
                if losses == _MOST_LOSSES:
                    raise RunError(f"a task killed its worker {losses} times ({error})") from None
                flying.appendleft((count, task, engine.submit(task), losses))
                continue
            done += count
            yield result
        on_progress(done)
        if done and (spent := time.perf_counter() - began_at) > 1:
            engine.expect(spent * engine.workers() * (rows - done) / done, rows - done, 0)
    for count, task in waiting:
        yield task()
        on_progress(done := done + count)
