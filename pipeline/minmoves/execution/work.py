"""Rows that are waiting to be solved."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.tables.boards import for_workers
from minmoves_solvers.codec.columns import group_positions
from minmoves_solvers.shard import Shard


@dataclass(frozen=True)
class Work:
    boards: pa.RecordBatch
    rows: NDArray[np.int64]  # These ascend.
    known_lengths: pa.Array | None = None  # With these, the boards are only labelled.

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
        return Work(self.boards.take(places), rows, known_lengths=known)

    def standing_alone(self) -> pa.RecordBatch:
        """Copy the boards for pickling, since a slice would carry its whole parent."""
        return pa.concat_batches([self.boards])

    def in_shard(self, empty: Shard, seconds: float) -> Shard:
        """Put these rows in a shard that comes back after so many seconds."""
        return replace(
            empty,
            boards=self.standing_alone(),
            rows=self.rows,
            slice_seconds=seconds,
            known_lengths=self.known_lengths,
        )

    def boards_of(self, piece: pa.RecordBatch) -> pa.RecordBatch:
        return self.boards.take(np.searchsorted(self.rows, piece["row"].to_numpy()))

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
