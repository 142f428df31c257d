"""Rows that are waiting to be solved."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.tables.boards import for_workers
from minmoves_solvers.codec.columns import group_positions
from minmoves_solvers.reusing import ReusingShard
from minmoves_solvers.shard import Shard


@dataclass(frozen=True)
class Work:
    boards: pa.RecordBatch
    rows: NDArray[np.int64]  # These ascend.
    known_lengths: pa.Array | None = None  # With these, the boards are only labelled.
    earlier: pa.RecordBatch | None = None  # These are old answers, and may be to other rows too.

    @classmethod
    def of(cls, block: pa.RecordBatch, first_row: int) -> "Work":
        return cls(for_workers(block), np.arange(first_row, first_row + len(block)))

    def split(self, count: int) -> tuple["Work", "Work"]:
        known = self.known_lengths
        head, rest = (
            replace(
                self,
                boards=self.boards[some],
                rows=self.rows[some],
                known_lengths=None if known is None else known[some],
            )
            for some in (slice(count), slice(count, None))
        )
        return head, rest

    def only(self, rows: NDArray[np.int64]) -> "Work":
        if len(rows) == len(self.rows):
            return self
        places = np.searchsorted(self.rows, rows)
        known = None if self.known_lengths is None else self.known_lengths.take(places)
        return Work(self.boards.take(places), rows, known, self.earlier)

    def standing_alone(self) -> "Work":
        """Copy the boards for pickling, since a slice would carry its whole parent."""
        return replace(self, boards=pa.concat_batches([self.boards]), earlier=self.own_earlier())

    def own_earlier(self) -> pa.RecordBatch | None:
        """Give the old answers to these very rows, if there are any."""
        if self.earlier is None:
            return None
        answered = self.earlier["row"].to_numpy()
        places = np.searchsorted(answered, self.rows).clip(max=len(answered) - 1)
        places = places[answered[places] == self.rows]
        if len(places) == len(answered):
            return self.earlier
        return self.earlier.take(places) if len(places) else None

    def in_shard(self, empty: Shard, seconds: float) -> Shard:
        """Put these rows in a shard that comes back after so many seconds."""
        shard = replace(
            empty,
            boards=self.boards,
            rows=self.rows,
            slice_seconds=seconds,
            known_lengths=self.known_lengths,
        )
        earlier = self.own_earlier()
        return shard if earlier is None else ReusingShard(**vars(shard), earlier=earlier)

    def without(self, rows: NDArray[np.int64]) -> "Work":
        if len(rows) == len(self.rows):
            return self.split(0)[0]
        is_left = np.ones(len(self.rows), bool)
        is_left[np.searchsorted(self.rows, rows)] = False
        return self.only(self.rows[is_left])

    def hardest_first(self, probe: pa.RecordBatch) -> list["Work"]:
        """Divide the rows by the gap that a probe left between the bounds, the widest first."""
        length = probe["length"].fill_null(0).to_numpy()
        lower = probe["lower_bound"].fill_null(0).to_numpy()
        gaps = np.full(len(self.rows), np.iinfo(np.int32).max)  # Unprobed rows go first.
        gaps[np.searchsorted(self.rows, probe["row"].to_numpy())] = length - lower
        return [self.only(self.rows[positions]) for positions in group_positions(-gaps)]
