"""`diff`: which rows two tables share, and which were changed, added or removed.

Both tables are held in memory, but only their keys, boards, statuses and lengths. Boards are
decoded only where their spelling differs, so two files that are nearly alike cost little more than
reading them.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.errors import InputError
from minmoves.formats.as_text import as_text
from minmoves.reporting.diff_tables import Side, read_side
from minmoves.storage.sources import Input
from minmoves.tables.board_keys import codes_of, paired_in_order
from minmoves_solvers.codec.columns import is_text, to_mask

Rows = NDArray[np.int64]
NO_ROW = -1


@dataclass(frozen=True)
class Differences:
    old: Side
    new: Side
    same: int
    # These have an entry for each difference: first the rows of NEW in order, then those removed.
    old_rows: Rows
    new_rows: Rows

    @property
    def counts(self) -> dict[str, int]:
        added, removed = (int((rows == NO_ROW).sum()) for rows in (self.old_rows, self.new_rows))
        changed = len(self.old_rows) - added - removed
        return {"same": self.same, "changed": changed, "added": added, "removed": removed}

    def blocks(self, rows_each: int = 1 << 16) -> Iterator[pa.RecordBatch]:
        """Yield the table of differences. There is at least one block."""
        for first in range(0, max(1, len(self.old_rows)), rows_each):
            own = slice(first, first + rows_each)
            yield self._block(self.old_rows[own], self.new_rows[own])

    def _block(self, old_rows: Rows, new_rows: Rows) -> pa.RecordBatch:
        kinds = np.where(old_rows == NO_ROW, 1, np.where(new_rows == NO_ROW, 2, 0))
        columns = {"change": pa.array(["changed", "added", "removed"]).take(kinds)}
        old_places, new_places = (
            pa.array(rows, mask=rows == NO_ROW) for rows in (old_rows, new_rows)
        )
        old, new = self.old.shown(old_places), self.new.shown(new_places)
        columns |= {"old_row": old_places, "new_row": new_places}
        for name in ("board", "status", "length"):
            columns |= {f"old_{name}": old[name], f"new_{name}": new[name]}
        if (key := self.old.key_name) is not None:
            columns = {
                f"input_{key}" if key in columns else key: pc.coalesce(new["key"], old["key"])
            } | columns
        return pa.record_batch(columns)


def diff(old_input: Input, new_input: Input, key: str | None) -> Differences:
    with ThreadPoolExecutor(1) as helper:
        coming = helper.submit(read_side, new_input, key)
        old, new = read_side(old_input, key), coming.result()
    if old.key_name is None or new.key_name is None:
        old, new = old.without_key(), new.without_key()
    old, new = old.read_like(new), new.read_like(old)
    partners = _by_key(old, new) if old.key_name is not None else _by_board(old, new)
    paired = np.flatnonzero(partners != NO_ROW)
    is_different = partners == NO_ROW
    is_different[paired] = _differ(old, new, partners[paired], paired)
    if old.key_name is not None and old.has_boards and new.has_boards:
        is_different[paired] |= _boards_differ(old, new, partners[paired], paired)
    is_removed = np.ones(len(old), bool)
    is_removed[partners[paired]] = False
    listed, removed = np.flatnonzero(is_different), np.flatnonzero(is_removed)
    return Differences(
        old,
        new,
        len(new) - len(listed),
        np.concatenate([partners[listed], removed]),
        np.concatenate([listed, np.full(len(removed), NO_ROW)]),
    )


def _by_key(old: Side, new: Side) -> Rows:
    """Give each row of NEW its partner in OLD."""
    ours, theirs = old.keys(), new.keys()
    if ours.type != theirs.type or not pa.types.is_integer(ours.type):
        ours, theirs = (as_text(keys).cast(pa.large_string()) for keys in (ours, theirs))
    _require_distinct(old, ours)
    if ours.equals(theirs):
        return np.arange(len(new))
    _require_distinct(new, theirs)
    if pa.types.is_integer(ours.type) and len(ours) and len(theirs):
        numbers, wanted = (keys.to_numpy().astype(np.int64, copy=False) for keys in (ours, theirs))
        low, high = int(min(numbers.min(), wanted.min())), int(max(numbers.max(), wanted.max()))
        if high - low < 4 * len(numbers):  # Most ids count up, and then need no hashing.
            rows = np.full(high - low + 1, NO_ROW)
            rows[numbers - low] = np.arange(len(numbers))
            return np.asarray(rows[wanted - low])
    return np.asarray(pc.index_in(theirs, ours).fill_null(NO_ROW).to_numpy(), np.int64)


def _require_distinct(side: Side, keys: pa.Array) -> None:
    if keys.null_count:
        row = int(to_mask(keys.is_null()).argmax())
        raise InputError(f"{side.name}: row {row} (from 0) has no {side.key_name}")
    if len(keys) < 2 or _ascend(keys):
        return
    if pa.types.is_integer(keys.type) and np.diff(np.sort(keys.to_numpy())).all():
        return
    codes = keys.dictionary_encode().indices.to_numpy()
    if codes[-1] != len(keys) - 1:
        row = int(np.argmax(codes != np.arange(len(keys))))
        raise InputError(
            f"{side.name}: rows {codes[row]} and {row} (from 0) both have the {side.key_name} "
            f"{keys[row].as_py()!r:.60}; --key names another column"
        )


def _ascend(keys: pa.Array) -> bool:
    """Say whether each key is above the one before. Shorter text comes first: b9 before b10."""
    is_above = pc.less(keys[:-1], keys[1:])
    if is_text(keys.type) and not pc.all(is_above).as_py():
        growth = np.diff(pc.binary_length(keys).to_numpy())
        return bool(((growth > 0) | ((growth == 0) & to_mask(is_above))).all())
    return bool(pc.all(is_above).as_py())


def _by_board(old: Side, new: Side) -> Rows:
    """Give each row of NEW its partner in OLD. Repeated boards pair in order."""
    for side in (old, new):
        if not side.has_boards:
            raise InputError(
                f"{side.name} has no boards, and no id to pair by; --key names a column"
            )
    # Most rows stand where they stood, counted from the top or else from the bottom.
    partners, common = np.full(len(new), NO_ROW), np.arange(min(len(old), len(new)))
    is_taken = np.zeros(len(old), bool)
    for old_first, new_first in sorted({(0, 0), (len(old) - len(common), len(new) - len(common))}):
        ours, theirs = common + old_first, common + new_first
        is_alike = _spelled_alike(old, new, ours, theirs) & ~_differ(old, new, ours, theirs)
        is_alike &= ~is_taken[ours] & (partners[theirs] == NO_ROW)
        partners[theirs[is_alike]], is_taken[ours[is_alike]] = ours[is_alike], True
    # If a board is also among the other rows, the order of its copies decides after all.
    is_loose = new.has_board_of(old, ~is_taken) | new.has_board_of(new, partners == NO_ROW)
    is_loose |= partners == NO_ROW
    is_taken[partners[is_loose & (partners != NO_ROW)]] = False
    ours, theirs = np.flatnonzero(~is_taken), np.flatnonzero(is_loose)
    old_codes, new_codes = codes_of(old.board_keys(ours), new.board_keys(theirs))
    partners[theirs] = np.append(ours, NO_ROW)[paired_in_order(new_codes, old_codes)]
    return partners


def _differ(old: Side, new: Side, ours: Rows, theirs: Rows) -> NDArray[np.bool_]:
    """Say for each pair of rows whether its status or its length differs, if both have those."""
    differs = np.zeros(len(ours), bool)
    for name in {"status", "length"}.intersection(old.table.column_names, new.table.column_names):
        differs |= ~_are_equal(old.column(name, ours), new.column(name, theirs))
    return differs


def _boards_differ(old: Side, new: Side, ours: Rows, theirs: Rows) -> NDArray[np.bool_]:
    differs = ~_spelled_alike(old, new, ours, theirs)
    keys = old.board_keys(ours[differs]), new.board_keys(theirs[differs])
    differs[np.flatnonzero(differs)] = ~_are_equal(*keys)
    return differs


def _spelled_alike(old: Side, new: Side, ours: Rows, theirs: Rows) -> NDArray[np.bool_]:
    if old.board_columns != new.board_columns:
        return np.zeros(len(ours), bool)
    is_alike = np.ones(len(ours), bool)
    for name in old.board_columns:
        is_alike &= _are_equal(old.column(name, ours), new.column(name, theirs))
    return is_alike


def _are_equal(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> NDArray[np.bool_]:
    """Compare two columns row by row. Null equals null."""
    if ours.equals(theirs):
        return np.ones(len(ours), bool)
    if ours.type != theirs.type or pa.types.is_nested(ours.type):
        ours, theirs = (
            pa.chunked_array(map(as_text, c.chunks), pa.string()) for c in (ours, theirs)
        )
    is_equal = pc.coalesce(pc.equal(ours, theirs), pc.and_(pc.is_null(ours), pc.is_null(theirs)))
    return np.asarray(is_equal.to_numpy(zero_copy_only=False), bool)
