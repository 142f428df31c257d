"""Solving rows for which an earlier run has answers.

An earlier answer's moves are known to win, but its proof is only a file's word. So a brief search
tries to beat it. If it fails to, the answer is kept; if it succeeds, the board is solved afresh.
Whatever a limit then leaves open is never worse than what was handed in.
"""

from collections import Counter
from dataclasses import dataclass, fields, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves_solvers.codec.columns import is_among, to_mask
from minmoves_solvers.codec.pieces import joined_pieces
from minmoves_solvers.shard import Report, Shard

CHECKING_NODES = 50_000  # This takes a millisecond or two.
NO_LENGTH = np.iinfo(np.int32).max
# Earlier answers are a piece, in the order of its rows, with these two more columns.
IS_OWN = "is_own"  # It is the row's own in the output that is being updated.
IS_VOUCHED = "is_vouched"  # A dataset's checksums show that nobody has edited it.


@dataclass(frozen=True, kw_only=True)
class ReusingShard(Shard):
    earlier: pa.RecordBatch  # These are for some of the shard's rows.

    def __call__(self) -> Report:
        """Keep the answers that stand, or else solve. Other rows are left for the next shard."""
        earlier = self.earlier
        is_proven = ~is_among(earlier["status"], "bounded", "failed")
        is_doubted = is_proven & ~to_mask(earlier[IS_VOUCHED]) & (_numbers(earlier, "length") > 0)
        check = search_briefly(self._only(_rows(earlier)[is_doubted]))
        # A brief search that ran out of time has said nothing of the rows that it did not reach.
        found, places = check.piece, np.searchsorted(_rows(earlier), _rows(check.piece))
        claimed = _numbers(earlier, "length")[places]
        is_refuted = _numbers(found, "length", NO_LENGTH) < claimed
        stands = is_proven & ~is_doubted
        stands[places[~is_refuted]] = True
        if stands.any():
            is_trusted = ~is_refuted & (_numbers(found, "lower_bound") < claimed)
            return _after(check, self._keep(earlier.filter(stands), _rows(found)[is_trusted]))
        if check.needs_compiling or not (is_refuted.any() or (~is_proven).any() or self._has_new()):
            return replace(check, piece=found[:0])
        shorter = found.filter(is_refuted)
        unchecked = np.setdiff1d(_rows(earlier)[is_proven], _rows(shorter))
        return _after(check, self._solve(np.setdiff1d(self.rows, unchecked), shorter))

    def _has_new(self) -> bool:
        return len(self.earlier) < len(self.rows)

    def _only(self, rows: NDArray[np.int64]) -> Shard:
        plain = Shard(**{field.name: getattr(self, field.name) for field in fields(Shard)})
        if len(rows) == len(self.rows):
            return plain
        return replace(plain, boards=self.boards.take(np.searchsorted(self.rows, rows)), rows=rows)

    def _keep(self, standing: pa.RecordBatch, trusted_rows: NDArray[np.int64]) -> Report:
        report = self._with_labels(_bare(standing))
        reused = int((~is_among(report.piece["status"], "invalid")).sum())
        trusted = int(np.isin(trusted_rows, _rows(report.piece)).sum())
        return replace(report, reuse=Counter(reused=reused, trusted=trusted))

    def _with_labels(self, piece: pa.RecordBatch) -> Report:
        """Work out the labels that proven rows lack, as far as there is time."""
        is_optimal, lacks = is_among(piece["status"], "optimal"), np.zeros(len(piece), bool)
        for name in self.labels:
            # An unsolvable board has no best moves, but it has a number of solutions.
            has_one = is_optimal | (is_among(piece["status"], "unsolvable") & (name == "solutions"))
            lacks |= has_one & to_mask(piece[name].is_null())
        if not lacks.any():
            return Report(piece, self.rows[:0])
        lacking = piece.filter(lacks)
        report = replace(self._only(_rows(lacking)), known_lengths=lacking["length"])()
        found = joined_pieces([report.piece], self.labels)
        own = lacking.take(np.searchsorted(_rows(lacking), _rows(found)))
        labels = {name: pc.coalesce(own[name], found[name]) for name in self.labels}
        is_struck = np.any([to_mask(label.is_null()) for label in labels.values()], axis=0)
        is_struck &= is_among(own["status"], "optimal")
        message = pc.if_else(is_struck, found["message"], pa.scalar(None, pa.string()))
        labelled = with_columns(own, message=message, **labels)
        return replace(report, piece=joined_pieces([piece.filter(~lacks), labelled]))

    def _solve(self, rows: NDArray[np.int64], shorter: pa.RecordBatch) -> Report:
        """Solve rows afresh. `shorter` replaces the answers that it refuted, with their bounds."""
        report = self._only(rows)()
        still_open = self.earlier.filter(is_among(self.earlier["status"], "bounded", "failed"))
        piece, trusted = at_least_as_good(report.piece, still_open)
        shorter = shorter.sort_by("row").append_column(IS_OWN, pa.repeat(False, len(shorter)))
        piece, _ = at_least_as_good(piece, shorter)
        refuted = int(np.isin(_rows(shorter), _rows(piece)).sum())
        return replace(report, piece=piece, reuse=Counter(trusted=trusted, refuted=refuted))


def search_briefly(shard: Shard) -> Report:
    """Search for a fixed effort, which is enough to beat most answers that are too long."""
    if not len(shard.rows):
        return Report(joined_pieces([]), shard.rows)
    limits = replace(shard.limits, seconds=0, nodes=CHECKING_NODES)
    return replace(shard, run="", limits=limits, labels=())()


def at_least_as_good(piece: pa.RecordBatch, earlier: pa.RecordBatch) -> tuple[pa.RecordBatch, int]:
    """Give open rows the earlier moves and bounds wherever those are better.

    Also count the rows whose bound is now only an old file's word.
    """
    is_open = is_among(piece["status"], "bounded", "failed") & np.isin(_rows(piece), _rows(earlier))
    if not is_open.any():
        return piece, 0
    new = piece.filter(is_open)
    old = earlier.take(np.searchsorted(_rows(earlier), _rows(new)))
    new_length, old_length = (_numbers(each, "length", NO_LENGTH) for each in (new, old))
    new_bound, old_bound = (_numbers(each, "lower_bound") for each in (new, old))
    length, is_shorter = np.minimum(new_length, old_length), old_length < new_length
    is_raised = (new_bound < old_bound) & (old_bound <= length)
    has_no_moves = length == NO_LENGTH
    best = with_columns(
        new,
        status=pc.if_else(is_shorter, "bounded", new["status"].cast(pa.string())),
        length=pa.array(length, mask=has_no_moves),
        lower_bound=pa.array(np.where(is_raised, old_bound, new_bound), mask=has_no_moves),
        moves=pc.if_else(is_shorter, old["moves"], new["moves"]),
    )
    # A retry that improves nothing keeps the stored row, so that the file does not change.
    is_kept = to_mask(old[IS_OWN]) & (old_length == length) & (old_bound >= new_bound)
    is_kept &= old_bound <= length
    pieces = [piece.filter(~is_open), best.filter(~is_kept), _bare(old.filter(is_kept))]
    return joined_pieces(pieces), int(is_raised.sum())


def with_columns(piece: pa.RecordBatch, **columns: pa.Array) -> pa.RecordBatch:
    """Replace some columns, keeping their types."""
    arrays = [
        columns[f.name].cast(f.type) if f.name in columns else piece[f.name] for f in piece.schema
    ]
    return pa.record_batch(arrays, schema=piece.schema)


def _after(check: Report, report: Report) -> Report:
    """Add the time of the brief search to the report of what followed it."""
    return replace(
        report,
        busy_seconds=check.busy_seconds + report.busy_seconds,
        solver_seconds=check.solver_seconds + report.solver_seconds,
        loading_seconds=check.loading_seconds + report.loading_seconds,
        processor_share=min(check.processor_share, report.processor_share),
    )


def _bare(earlier: pa.RecordBatch) -> pa.RecordBatch:
    return earlier.select(
        [name for name in earlier.schema.names if name not in (IS_OWN, IS_VOUCHED)]
    )


def _rows(piece: pa.RecordBatch) -> NDArray[np.int64]:
    return np.asarray(piece["row"].to_numpy())


def _numbers(piece: pa.RecordBatch, name: str, for_null: int = 0) -> NDArray[np.int32]:
    return np.asarray(piece[name].fill_null(for_null).to_numpy())
