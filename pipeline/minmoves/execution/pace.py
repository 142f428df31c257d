"""Turning measured times into the sizes of tasks. It reads no clock, and changes nothing else.

A shard should last about half a second: long enough to repay its sending, and short enough that no
worker sits on rows which others could take. If 32 rows took 16 ms, the next shard has 1,000.
"""

import math
from typing import NamedTuple

_SHARD_SECONDS = 0.5
_DRIVER_SECONDS_A_WORKER = 0.01  # With many workers, shards grow so that the driver keeps up.
_FIRST_SHARD_ROWS, _MOST_GROWTH = 32, 32
_OVERRUN = 3  # A shard comes back part done once it has taken this many times too long.
_LEAST_FRACTION = 0.05  # A task shorter than this much of a shard is not worth sending.
_RANKED_FROM_SECONDS_A_ROW, _RANKED_ROWS_A_WORKER = 0.01, 32
# A sample is so many rows and seconds, or else fewer rows that took far longer.
_SAMPLE_ROWS, _SAMPLE_SECONDS, _SLOW_SAMPLE_SECONDS = 8, 0.5, 3.0

_FIRST_PART_SECONDS = 0.05  # A part gets only this much solving while its pace is unknown or slow.
_WHOLE_PART_SECONDS = 2.0
# With many workers, handing out rows would swamp the driver, so they keep longer parts.
_DRIVER_SECONDS_A_ROW, _LONGEST_PART_SECONDS = 8e-6, 120.0
_SHARDS_A_TASK, _MOST_PARTS_A_TASK = 4, 64  # Tasks may be long, as each part is stored at once.


class PartsBudget(NamedTuple):
    """How many parts one task gets, and how long it may solve before it hands rows back."""

    parts: int
    seconds: float
    shards_expected: float = 1  # These would come back to the driver, to be handed out.


class Pace:
    def __init__(self, first_rows: int = _FIRST_SHARD_ROWS) -> None:
        self._first_rows = self._most_rows = first_rows
        self._seconds_a_row = math.inf  # This is the latest, with reading and writing.
        self._parallel_seconds_a_row = 0.0  # This is an average of what more workers would take on.
        self._is_steady = False
        self._sample_rows, self._sample_seconds = 0, 0.0
        self._sampled_seconds_a_row = 0.0  # This is by the latest whole sample.

    def learn(self, rows: int, seconds: float, parallel_seconds: float) -> None:
        """Hear how long some rows took, and what processor time more workers could have spared."""
        rows = max(1, rows)
        self._seconds_a_row = max(seconds, 1e-6) / rows
        self._most_rows = _MOST_GROWTH * max(rows, self._first_rows)
        self._parallel_seconds_a_row += (parallel_seconds / rows - self._parallel_seconds_a_row) / 4
        self._sample_rows += rows
        self._sample_seconds += parallel_seconds
        needed = _SAMPLE_SECONDS if self._sample_rows >= _SAMPLE_ROWS else _SLOW_SAMPLE_SECONDS
        if self._sample_seconds >= needed:
            self._sampled_seconds_a_row = self._sample_seconds / self._sample_rows
            self._sample_rows, self._sample_seconds = 0, 0.0

    def note_shard(self, *, was_finished: bool) -> None:
        """Hear whether the latest shard was finished in its time."""
        self._is_steady = was_finished

    def shard_rows(self, workers: int, rows_left: int) -> int:
        """Size the next shard. They shrink towards the end, so that the workers finish together."""
        fitting = self._fitting_rows(workers)
        rows = max(1, int(min(fitting, self._most_rows)))
        if workers == 1:
            return rows
        least = fitting * _LEAST_FRACTION if self._is_steady else 1
        return math.ceil(min(rows, max(rows_left / (4 * workers), least)))

    def shard_deadline(self, rows: int, workers: int) -> float:
        """Say after how many seconds a shard comes back, done or not: others may be idle."""
        fraction = rows / self._fitting_rows(workers)
        return min(max(_OVERRUN * fraction, _LEAST_FRACTION), 2) * _shard_seconds(workers)

    def parts_budget(self, rows_a_part: int, workers: int, parts_waiting: int) -> PartsBudget:
        """Quick parts stay with one worker, several at a time. A slow one soon comes back."""
        seconds, shard_seconds = self._seconds_a_row * max(rows_a_part, 1), _shard_seconds(workers)
        allowed = min(rows_a_part * workers * _DRIVER_SECONDS_A_ROW, _LONGEST_PART_SECONDS)
        if seconds > max(allowed, _WHOLE_PART_SECONDS):
            return PartsBudget(1, _FIRST_PART_SECONDS, seconds / shard_seconds)
        # They get ever fewer towards the end, so that the workers finish together.
        most = min(parts_waiting / (2 * workers), _MOST_PARTS_A_TASK)
        count = max(1, int(min(_SHARDS_A_TASK * shard_seconds / seconds, most)))
        return PartsBudget(count, max(2 * count * seconds, 2 * shard_seconds) + 1)

    def rows_to_rank(self, workers: int) -> int:
        """Say how many of a run's last rows are worth solving hardest first."""
        is_slow = self._parallel_seconds_a_row >= _RANKED_FROM_SECONDS_A_ROW
        return _RANKED_ROWS_A_WORKER * workers if is_slow and workers > 1 else 0

    def seconds_for(self, rows: int) -> float:
        """Estimate the work in some rows that more workers could take on: 0 without a sample."""
        return self._sampled_seconds_a_row * rows

    def _fitting_rows(self, workers: int) -> float:
        """Count the rows that would fill a shard. Until a time is known, any number would."""
        return _shard_seconds(workers) / self._seconds_a_row or math.inf


def _shard_seconds(workers: int) -> float:
    return max(_SHARD_SECONDS, _DRIVER_SECONDS_A_WORKER * workers)
