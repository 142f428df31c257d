"""What an unfinished run keeps: a receipt for each written part, and journals for the others.

A journal is named for a checksum of its part's input, and for the limits that applied.
"""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from minmoves.errors import UsageError
from minmoves.solving.description import (
    INPUT_CHANGED,
    OLDER,
    Description,
    limits_checksum,
    mismatch,
    older_of,
    require_match,
    settings_checksum,
    stored_description,
)
from minmoves.solving.journal import Journal, one_each, records_in
from minmoves.solving.receipts import Receipt
from minmoves.solving.retry import Retry
from minmoves.storage import operations, work_files
from minmoves.storage.places import Place, files_under
from minmoves.storage.work_files import DESCRIPTION, read_record, receipt_name
from minmoves.tables.plan import Part
from minmoves.tables.tally import value_counts
from minmoves_solvers.codec.pieces import as_piece, joined_pieces


@dataclass(frozen=True)
class WorkFolder:
    place: Place
    shown: str  # for messages
    description: Description
    is_described: bool  # if not, work that does not fit is redone rather than refused

    @property
    def limits(self) -> str:
        return limits_checksum(self.description)

    @property
    def solver_revision(self) -> int:
        """Give the oldest revision of the searches on whose word any of its rows rests."""
        return int(self.description["solver_revision"])

    def parts_begun(self) -> set[int]:
        return work_files.parts_begun(files_under(self.place))

    def journal(self, index: int, checksum: str) -> Journal:
        return Journal(self._journals(index), f"{checksum}-{self.limits}", self._seed(checksum))

    def recover(
        self, part: Part, checksum: str, *, is_reusing: bool
    ) -> tuple[pa.RecordBatch, bool]:
        """Give the journals' results that stand, and whether any were damaged."""
        pieces, is_damaged = [], False
        for name in files_under(self._journals(part.index)):
            of_input, _, limits = name.rpartition("-")[0].partition("-")
            if not self._fits(of_input, checksum):
                continue
            retry = Retry.of(has_other_limits=limits != self.limits, is_reusing=is_reusing)
            content = (self._journals(part.index) / name).read_bytes()
            for _, piece in records_in(content, self._seed(checksum)):
                is_damaged |= piece is None
                if piece is not None:
                    pieces.append(retry.standing(as_piece(piece)))
        return one_each(pieces, part.first, part.first + part.rows), is_damaged

    def recorded_counts(self, index: int, output: Place) -> dict[str, int]:
        """Count a part's recorded rows by status, while a run may be adding to them."""
        if receipt := self.receipt(index):
            names = (receipt.staged_name(f) if receipt.is_staged else f.name for f in receipt.files)
            if all((self.place / name).exists() or (output / name).exists() for name in names):
                return dict(receipt.tally["counts"])
        pieces = []
        for name in files_under(self._journals(index)):
            with suppress(FileNotFoundError):
                content = (self._journals(index) / name).read_bytes()
                records = records_in(content, self._seed(name.partition("-")[0]))
                pieces += [as_piece(piece) for _, piece in records if piece is not None]
        results = joined_pieces(pieces)
        _, distinct = np.unique(results["row"].to_numpy(), return_index=True)
        return value_counts(results["status"].take(distinct))

    def receipt(self, index: int, checksum: str | None = None) -> Receipt | None:
        """Read a part's receipt. With a checksum, only one for that input and this job counts."""
        record = read_record(self.place / receipt_name(index)) or {}
        receipt = Receipt.of(record)
        if receipt is None or receipt.index != index:
            return None
        if checksum is None:
            return receipt
        is_of_this_job = record.get("settings") == settings_checksum(self.description)
        return receipt if self._fits(receipt.input_checksum, checksum) and is_of_this_job else None

    def keep(self, receipt: Receipt) -> None:
        record = receipt.as_json() | {"settings": settings_checksum(self.description)}
        place = self.place / receipt_name(receipt.index)
        operations.write_whole(place, json.dumps(record).encode(), self.place, sync=False)

    def forget_journals(self, index: int) -> None:
        names = [f"{index:08}/{name}" for name in files_under(self._journals(index))]
        work_files.remove_files(self.place, names)

    def input_changed(self) -> UsageError:
        return mismatch(self.shown, [INPUT_CHANGED], self.description)

    def _fits(self, recorded: str, checksum: str) -> bool:
        if recorded != checksum and self.is_described and re.fullmatch("[0-9a-f]{8}", recorded):
            raise self.input_changed()
        return recorded == checksum

    def _journals(self, index: int) -> Place:
        return self.place / f"{index:08}"

    def _seed(self, checksum: str) -> int:
        return zlib.crc32(checksum.encode(), settings_checksum(self.description))


def matching_description(place: Place, description: Description) -> Description | None:
    """Give the description that binds this run, if any, and refuse a run that does not match."""
    if "shares" not in description and not work_files.parts_begun(files_under(place)):
        return None
    old = stored_description(place)
    require_match(place, old, description)
    return old


@contextmanager
def open_work_folder(
    place: Place, description: Description, solver_revision: int
) -> Iterator[WorkFolder]:
    """The description outlives the block if there is work that it describes, or other shares."""
    old = matching_description(place, description)
    solver_revision = min(solver_revision, (old or {}).get("solver_revision", solver_revision))
    description = description | {"solver_revision": solver_revision}
    stored = description
    if older := older_of(old):
        description = description | {OLDER: older}
        # Nothing says yet that these are the types with which that run began.
        stored = {key: value for key, value in description.items() if key != "columns"}
    if stored != old:
        operations.write_whole(place / DESCRIPTION, json.dumps(stored, indent=2).encode(), place)
    is_described = old is not None or not work_files.parts_begun(files_under(place))
    folder = WorkFolder(place.absolute(), str(place), description, is_described)

    def forget_if_idle() -> None:
        if "shares" not in description and not folder.parts_begun():
            operations.remove(place / DESCRIPTION)

    try:
        yield folder
    except BaseException:
        operations.clean_up(place, forget_if_idle)
        raise
