"""Which stored rows are solved again."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from minmoves_solvers.codec.columns import is_among, to_mask
from minmoves_solvers.codec.pieces import UNCOUNTED


@dataclass(frozen=True)
class Retry:
    failed_rows: bool
    open_rows: bool  # those for which a limit ended the search, or that of a label

    @classmethod
    def of(cls, *, has_other_limits: bool, is_reusing: bool, is_published: bool = False) -> "Retry":
        """Choose what to retry. What is published changes only if higher limits ask for it."""
        if is_published:
            return cls(has_other_limits, has_other_limits)
        return cls(failed_rows=True, open_rows=has_other_limits or is_reusing)

    def concerns(self, tally: dict[str, Any]) -> bool:
        """Say from a part's figures whether any of its rows is solved again."""
        counts = tally["counts"]
        has_open_rows = counts["bounded"] or tally["unlabelled"]
        return bool((self.failed_rows and counts["failed"]) or (self.open_rows and has_open_rows))

    def standing(self, piece: pa.RecordBatch) -> pa.RecordBatch:
        """Keep the rows that are not solved again."""
        status = piece["status"]
        # Of the other rows, only one that is left open has a message.
        is_open = to_mask(piece["message"].is_valid()) & ~is_among(status, "invalid", "failed")
        is_open &= ~is_among(piece["message"], UNCOUNTED)
        is_retried = (is_among(status, "failed") & self.failed_rows) | (is_open & self.open_rows)
        return piece.filter(pa.array(~is_retried))
