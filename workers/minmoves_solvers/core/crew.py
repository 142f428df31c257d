"""Several threads on one board. A leader posts a step of numbered items, which all claim in turn.

What an item does must not depend on who does it, so helpers may come and go at any time.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeAlias

from minmoves_solvers.native.jit import inline
from minmoves_solvers.native.span import Ints, ints
from minmoves_solvers.native.threads import (
    atomic_add,
    atomic_claim,
    atomic_get,
    sleep_microseconds,
    yield_core,
)

# How many threads this task may use just now. Whoever runs it knows which cores are idle.
allowance: ContextVar[Callable[[], int]] = ContextVar("allowance", default=lambda: 1)

_LOOK_SECONDS = 0.02  # a board that is over sooner never sees a helper
_YIELDS_BEFORE_SLEEP, _SLEEP_MICROSECONDS = 20_000, 500
# The crew's counters, a cache line apart. Items are counted from the first step on.
_CLAIMED, _POSTED, _FIRST_ITEM, _DONE, _WANTED, _COUNTERS = 0, 8, 9, 16, 24, 32

Crew: TypeAlias = Ints


@contextmanager
def crew_of(threads: int, most: int, help_out: Callable[[Crew, int], object]) -> Iterator[Crew]:
    """Start helpers, which each call `help_out` with their own number, from 1.

    With 0 threads there are as many as the allowance has, and there are never more than `most`.
    """
    crew, is_over = ints(_COUNTERS), threading.Event()
    allowed = allowance.get() if threads == 0 else lambda: threads
    helpers: dict[int, threading.Thread] = {}

    def try_to_help(number: int) -> None:
        with suppress(MemoryError):  # the others then do its share
            help_out(crew, number)

    def recruit() -> None:
        while threads > 1 or not is_over.wait(_LOOK_SECONDS):
            crew[_WANTED] = wanted = min(allowed(), most)
            for number in range(1, wanted):
                if number not in helpers or not helpers[number].is_alive():
                    helper = threading.Thread(target=try_to_help, args=(number,), daemon=True)
                    with suppress(RuntimeError):  # the system has no room for another thread
                        helper.start()
                        helpers[number] = helper
            if threads:
                return

    recruiter = threading.Thread(target=recruit, daemon=True)
    with suppress(RuntimeError):
        if threads != 1:
            recruiter.start()
    try:
        yield crew
    finally:
        is_over.set()
        if recruiter.is_alive():
            recruiter.join()
        crew[_WANTED] = 0
        for helper in helpers.values():
            helper.join()


@inline
def post(crew: Crew, items: int) -> None:
    crew[_FIRST_ITEM] = crew[_POSTED]
    atomic_add(crew, _POSTED, items)


@inline
def claim(crew: Crew) -> int:
    """An item of the step in hand, or -1 if none is left."""
    while True:
        ticket = atomic_get(crew, _CLAIMED)
        if ticket >= atomic_get(crew, _POSTED):
            return -1
        if atomic_claim(crew, _CLAIMED, ticket):
            return ticket - crew[_FIRST_ITEM]


@inline
def finish_item(crew: Crew) -> None:
    atomic_add(crew, _DONE, 1)


@inline
def await_step_done(crew: Crew) -> None:
    while atomic_get(crew, _DONE) < crew[_POSTED]:
        yield_core()


@inline
def await_a_step(crew: Crew, helper: int) -> bool:
    """Wait for something to do. Return False if this helper is no longer wanted."""
    waits = 0
    while helper < atomic_get(crew, _WANTED):
        if atomic_get(crew, _CLAIMED) < atomic_get(crew, _POSTED):
            return True
        waits += 1
        if waits < _YIELDS_BEFORE_SLEEP:
            yield_core()
        else:
            sleep_microseconds(_SLEEP_MICROSECONDS)
    return False
