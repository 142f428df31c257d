"""Rows that are waiting to be solved."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.tables.boards import for_workers
from minmoves_solvers.codec.columns import group_positions


@dataclass(frozen=True)
class Work:
    boards: pa.RecordBatch
    rows: NDArray[np.int64]  # ascending
    deaths: int = 0  # of workers that had this one row alone
    last_death: str = ""  # set once there have been enough to suspect the board
    known_lengths: pa.Array | None = None  # with these, the boards are only labelled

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
        """The boards, to be pickled: a slice would carry its whole parent."""
        return pa.concat_batches([self.boards])

    def boards_of(self, piece: pa.RecordBatch) -> pa.RecordBatch:
        return self.boards.take(np.searchsorted(self.rows, piece["row"].to_numpy()))

    def without(self, rows: NDArray[np.int64]) -> "Work":
        if len(rows) == len(self.rows):
            return self.split(0)[0]
        is_left = np.ones(len(self.rows), bool)
        is_left[np.searchsorted(self.rows, rows)] = False
        return self.only(self.rows[is_left])

    def hardest_first(self, glimpse: pa.RecordBatch) -> list["Work"]:
        """Parts in falling order of the gap between the bounds that a brief search left."""
        length = glimpse["length"].fill_null(0).to_numpy()
        lower = glimpse["lower_bound"].fill_null(0).to_numpy()
        gaps = np.full(len(self.rows), np.iinfo(np.int32).max)  # for those that it did not reach
        gaps[np.searchsorted(self.rows, glimpse["row"].to_numpy())] = length - lower
        return [self.only(self.rows[positions]) for positions in group_positions(-gaps)]


@dataclass(frozen=True)
class Errand:
    """A task that reads and writes for itself, and whose sender deals with what comes back."""

    task: Callable[[], Any]
    on_result: Callable[[Any], None]
    on_loss: Callable[[Exception], None]
    shards: float = 1  # how many it is expected to bring back to be solved
    on_driver: bool = False
