"""Pairing the input's rows with earlier answers to the same boards, in bounded memory.

It is a hash join. The input's boards and the old answers are sorted into bins by a hash of the
board, so that each bin can be paired by itself, and by whole keys. The pairs are then sorted into
bins again, by row, and each part's travel to its worker, which checks them (`reusing.py`).

Say that the output being updated has the boards A, B, A, and the input now has B, A, A, A, C. The
B and the first two As keep their own rows, in order. The third A gets a copy, and C is solved.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.execution.engine import Engine
from minmoves.execution.mapping import Call, ordered_map
from minmoves.records import Progress
from minmoves.solving.assembly import read_ahead
from minmoves.tables.bins import Bins
from minmoves.tables.board_keys import codes_of, keys_of, paired_in_order
from minmoves.tables.boards import for_workers
from minmoves.tables.plan import Part, PartReader, Plan, numbered
from minmoves_solvers.codec.columns import is_among, to_mask
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.reusing import IS_OWN, NO_LENGTH, with_columns

_PARTS_A_BIN = 2
_MARKS_A_ROW, _MOST_MARKS = 16, 1 << 26


class Reuse:
    def __init__(self, parts: Sequence[Part], scratch: Path) -> None:
        """`parts` are those of the input that need answers."""
        self._parts, self._scratch = parts, scratch
        self._bin_firsts = np.array([part.first for part in parts[::_PARTS_A_BIN]], np.int64)
        self._pairs = Bins(scratch)
        self._latest: tuple[int, pa.RecordBatch | None] = (-1, None)
        self.disputed = 0  # This counts rows for which one old answer refutes another.

    def pair(
        self,
        plan: Plan,
        old_answers: Iterable[pa.RecordBatch],
        kept: Sequence[Part],
        engine: Engine,
        progress: Progress,
    ) -> None:
        """The `kept` parts of the output stay as they are, so their rows are paired already."""
        bins, rows = len(self._bin_firsts), sum(part.rows for part in self._parts)
        # Most old answers that nobody asks for are dropped at once, since their hash has no mark.
        is_wanted = np.zeros(min(_MARKS_A_ROW * rows + 1, _MOST_MARKS), bool)
        calls = (
            Call(partial(_keyed_rows, plan.reader, plan.packed(part)), part.rows)
            for part in self._parts
        )
        with closing(Bins(self._scratch)) as wanted, closing(Bins(self._scratch)) as offered:
            for blocks in ordered_map(engine, calls, rows, lambda n: progress("Reading", n, rows)):
                for block, hashes in blocks:
                    is_wanted[hashes % len(is_wanted)] = True
                    wanted.add(block, hashes % bins)
            for old in old_answers:
                is_marked = is_wanted[old["hash"].to_numpy() % len(is_wanted)]
                old = old if is_marked.all() else old.filter(is_marked)
                if len(old):
                    offered.add(
                        _outside(kept, old.drop_columns("hash")), old["hash"].to_numpy() % bins
                    )
            for number, pairs in enumerate(read_ahead(self._pairs_by_bin(wanted, offered))):
                self._pairs.add(pairs, self._bin_of(pairs["row"].to_numpy()))
                progress("Pairing", rows * (number + 1) // bins, rows)

    def _pairs_by_bin(self, wanted: Bins, offered: Bins) -> Iterator[pa.RecordBatch]:
        for number in range(len(self._bin_firsts)):
            if (ours := wanted.read(number)) and (theirs := offered.read(number)):
                pairs, disputed = _choose(ours, theirs)
                self.disputed += disputed
                yield pairs

    def of(self, part: Part) -> pa.RecordBatch | None:
        """Give the earlier answers to a part's rows, in their order."""
        number = int(self._bin_of(np.array([part.first]))[0])
        if number != self._latest[0]:
            self._latest = (number, self._pairs.read(number))
        if (pairs := self._latest[1]) is None:
            return None
        rows = pairs["row"].to_numpy()
        own = np.flatnonzero((rows >= part.first) & (rows < part.first + part.rows))
        return pairs.take(own[np.argsort(rows[own], kind="stable")]) if len(own) else None

    def close(self) -> None:
        self._pairs.close()

    def _bin_of(self, rows: NDArray[np.int64]) -> NDArray[np.intp]:
        return np.searchsorted(self._bin_firsts, rows, "right") - 1


def _keyed_rows(reader: PartReader, part: Part) -> list[tuple[pa.RecordBatch, NDArray[np.uint32]]]:
    blocks = []
    for first, block in numbered(reader.blocks(part), part.first) if part.rows else ():
        decoded = decode(for_workers(block))
        keys, hashes = keys_of(decoded, decoded.problems)
        rows = np.arange(first, first + len(block))
        blocks.append((pa.record_batch({"row": rows, "key": keys}), hashes))
    return blocks


def _outside(kept: Sequence[Part], old: pa.RecordBatch) -> pa.RecordBatch:
    """The rows of kept parts may be copied, but they are no other row's own."""
    if not kept:
        return old
    edges = [edge for part in kept for edge in (part.first, part.first + part.rows)]
    is_inside = np.searchsorted(edges, old["row"].to_numpy(), "right") % 2 == 1
    return with_columns(old, **{IS_OWN: pa.array(to_mask(old[IS_OWN]) & ~is_inside)})


def _choose(wanted: pa.RecordBatch, old: pa.RecordBatch) -> tuple[pa.RecordBatch, int]:
    """Give each wanted row its own old row if none is better, or else a copy of the best.

    Also count the rows for which one old answer is shorter than another's lower bound.
    """
    old_codes, codes = codes_of(old["key"], wanted["key"])
    boards = int(max(old_codes.max(), codes.max())) + 1
    length = old["length"].fill_null(-1).to_numpy().astype(np.int64)
    length[is_among(old["status"], "failed")] = NO_LENGTH
    bound = old["lower_bound"].fill_null(-1).to_numpy()

    # The best answer is the shortest, and among those a proven one, and among those the first.
    rank = 2 * length + is_among(old["status"], "bounded")
    best_rank, best = np.full(boards, 4 * NO_LENGTH), np.full(boards, len(old))
    np.minimum.at(best_rank, old_codes, rank)
    equals = np.flatnonzero(rank == best_rank[old_codes])
    np.minimum.at(best, old_codes[equals], equals)

    # It gets the highest bound that its own length does not disprove.
    is_sound = bound <= best_rank[old_codes] // 2
    best_bound, is_disputed = np.full(boards, -1, np.int32), np.zeros(boards, bool)
    np.maximum.at(best_bound, old_codes[is_sound], bound[is_sound])
    is_disputed[old_codes[~is_sound]] = True

    answered = np.flatnonzero(best[codes] < len(old))
    codes, owned = codes[answered], np.flatnonzero(to_mask(old[IS_OWN]))
    own = np.append(owned, -1)[paired_in_order(codes, old_codes[owned])]
    is_own = (own >= 0) & (rank[own] == best_rank[codes]) & (bound[own] == best_bound[codes])
    chosen = old.drop_columns("key").take(np.where(is_own, own, best[codes]))
    chosen = with_columns(
        chosen,
        row=wanted["row"].take(answered),
        lower_bound=pa.array(best_bound[codes], mask=best_bound[codes] < 0),
        **{IS_OWN: pa.array(is_own)},
    )
    return _as_copies(chosen, ~is_own), int(is_disputed[codes].sum())


def _as_copies(piece: pa.RecordBatch, is_copy: NDArray[np.bool_]) -> pa.RecordBatch:
    """A copy took no time, and no worker of this run or of the output's made it."""
    if not is_copy.any():
        return piece
    has_reason = is_among(piece["status"], "invalid") | ~is_copy
    return with_columns(
        piece,
        worker=pc.if_else(is_copy, "reused", piece["worker"].cast(pa.string())),
        solve_ns=pc.if_else(is_copy, 0, piece["solve_ns"]),
        cached=pc.if_else(is_copy, True, piece["cached"]),
        nodes=piece["nodes"].fill_null(0),
        message=pc.if_else(has_reason, piece["message"], pa.scalar(None, pa.string())),
    )
