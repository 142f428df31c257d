"""Counts and time percentiles of any number of result rows, in fixed memory."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves_solvers import STATUSES
from minmoves_solvers.codec.columns import is_among, to_mask
from minmoves_solvers.codec.pieces import UNLABELLED

_BUCKETS_AN_OCTAVE = 64  # so a percentile is right to within 1%


def value_counts(values: pa.Array | NDArray[np.integer]) -> dict[Any, int]:
    return {entry["values"]: entry["counts"] for entry in pc.value_counts(values).to_pylist()}


class Times:
    def __init__(self) -> None:
        self.buckets = np.zeros(64 * _BUCKETS_AN_OCTAVE, np.int64)
        self.total_ns = 0
        self.slowest_ns = 0

    def add(self, times_ns: NDArray[np.int64]) -> None:
        buckets = np.rint(np.log2(np.maximum(times_ns, 1)) * _BUCKETS_AN_OCTAVE).astype(np.intp)
        self.buckets += np.bincount(buckets, minlength=len(self.buckets))
        self.total_ns += int(times_ns.sum())
        self.slowest_ns = max(self.slowest_ns, int(times_ns.max(initial=0)))

    def histogram(self) -> list[dict[str, int]]:
        """Count the times between one power of two and the next, from the least to the greatest."""
        octaves = self.buckets.reshape(-1, _BUCKETS_AN_OCTAVE).sum(axis=1).tolist()
        used = np.flatnonzero(octaves).tolist()
        return [
            {"from_ns": 1 << power, "to_ns": 2 << power, "boards": octaves[power]}
            for power in (range(used[0], used[-1] + 1) if used else ())
        ]

    def percentile(self, share: float) -> int:
        reached = np.cumsum(self.buckets)
        bucket = int(np.searchsorted(reached, max(1, share * reached[-1])))
        return min(round(2 ** (bucket / _BUCKETS_AN_OCTAVE)), self.slowest_ns)


class Tally:
    def __init__(self) -> None:
        self.rows = self.unlabelled = 0
        self.times = Times()
        self._messages: list[str] = []  # up to two that differ
        self._statuses: Counter[str] = Counter()

    def add(self, results: pa.RecordBatch) -> None:
        """Times are of the boards that a solver really worked on."""
        self.rows += len(results)
        self._statuses.update(value_counts(results["status"]))
        if "message" in results.schema.names and results["message"].null_count < len(results):
            self.unlabelled += int(is_among(results["message"], UNLABELLED).sum())
            self._note(pc.unique(results["message"].drop_null())[:2].to_pylist())
        times = results["solve_ns"].fill_null(0).to_numpy()
        self.times.add(times[(times > 0) & ~to_mask(results["cached"])])

    def as_json(self) -> dict[str, Any]:
        used = np.flatnonzero(self.times.buckets)
        times = [
            used.tolist(),
            self.times.buckets[used].tolist(),
            self.times.total_ns,
            self.times.slowest_ns,
        ]
        notes = {"unlabelled": self.unlabelled, "messages": self._messages}
        return {"counts": self.counts, "times": times} | notes

    @staticmethod
    def without_percentiles(figures: dict[str, Any]) -> dict[str, Any]:
        """Shrink what `as_json` gave to what is worth keeping for every part."""
        return figures | {"times": [[], [], *figures["times"][2:]]}

    @staticmethod
    def without_times(figures: dict[str, Any]) -> dict[str, Any]:
        return figures | {"times": [[], [], 0, 0]}

    def add_json(self, other: dict[str, Any]) -> None:
        used, counts, total_ns, slowest_ns = other["times"]
        self.rows += sum(other["counts"].values())
        self._statuses.update(other["counts"])
        self.unlabelled += other.get("unlabelled", 0)
        self._note(other.get("messages", []))
        self.times.buckets[np.array(used, np.intp)] += np.array(counts, np.int64)
        self.times.total_ns += total_ns
        self.times.slowest_ns = max(self.times.slowest_ns, slowest_ns)

    def _note(self, messages: list[str]) -> None:
        self._messages = list(dict.fromkeys(self._messages + messages))[:2]

    @property
    def common_fault(self) -> str | None:
        """Say why every row is invalid, if it is for one reason."""
        is_common = self._statuses["invalid"] == self.rows and len(self._messages) == 1
        return self._messages[0] if is_common else None

    @property
    def counts(self) -> dict[str, int]:
        return {status: self._statuses[status] for status in STATUSES}
