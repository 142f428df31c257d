"""Begin inline, and move to Ray once the work that is left would repay its start."""

import logging
from collections.abc import Callable
from concurrent.futures import Future

from minmoves.errors import RunError
from minmoves.execution.engine import Engine, Result
from minmoves.execution.inline import InlineEngine
from minmoves_solvers.core import machine

log = logging.getLogger(__name__)

_RAY_START_SECONDS = 5.0
_SHIPPING_SECONDS_A_ROW = 1e-6  # a board that costs less is quicker to solve than to send


class AutoEngine(Engine):
    def __init__(self, inline: InlineEngine, start_ray: Callable[[], Engine], threads: int) -> None:
        self._inline, self._start_ray = inline, start_ray
        self._current: Engine = inline
        self._cores = max(1, machine.usable_cores() // threads)
        self._has_tried_ray = False
        self._clock_offset = 0.0
        self.name = inline.name

    def workers(self) -> int:
        return self._current.workers()

    def memory_share(self) -> int:
        share = self._current.memory_share()
        return share // self._cores if self._current is self._inline else share

    def most_in_flight(self) -> int:
        return self._current.most_in_flight()

    def clock(self) -> float:
        return self._current.clock() + self._clock_offset

    def submit(self, task: Callable[[], Result]) -> Future[Result]:
        return self._current.submit(task)

    def expect(self, seconds: float, rows: int, shipped_rows: int) -> None:
        saving = seconds * (1 - 1 / max(1, min(self._cores, rows)))
        cost = _RAY_START_SECONDS + shipped_rows * _SHIPPING_SECONDS_A_ROW
        if self._has_tried_ray or saving < cost:
            return
        log.debug("moving to Ray: it would save %.1f s, and cost %.1f s", saving, cost)
        self._has_tried_ray = True
        now = self.clock()
        try:
            self._current = self._start_ray()
        except RunError as error:
            log.warning("%s; carrying on in this process", error)
        else:
            self.name, self._clock_offset = self._current.name, now - self._current.clock()
            self._inline.hand_back_waiting()
