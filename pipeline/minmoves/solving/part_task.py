"""The task that reads parts of the input, solves what it has time for, and writes what is whole."""

import time
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.errors import InputError
from minmoves.execution.work import Work
from minmoves.formats.batches import BLOCK_BYTES
from minmoves.solving.assembly import in_order
from minmoves.solving.description import OLDER
from minmoves.solving.destinations import Destination, IntoADataset
from minmoves.solving.journal import Journal, one_each
from minmoves.solving.receipts import InputChecksum, Receipt
from minmoves.solving.retry import Retry
from minmoves.solving.work_folder import WorkFolder
from minmoves.storage import operations
from minmoves.storage.locks import Owner
from minmoves.storage.packing import unpack
from minmoves.tables.boards import for_workers
from minmoves.tables.plan import Part, PartReader
from minmoves.tables.tally import Tally
from minmoves_solvers.core.machine import ProcessorShare
from minmoves_solvers.shard import Shard

_SLICE_SECONDS = 1.0  # between two entries in a part's journal
_HELD_BYTES = 4 * BLOCK_BYTES  # a larger part is read again to be written


@dataclass(frozen=True)
class Assignment:
    part: Part
    is_begun: bool = False  # whether the work folder may hold any of it
    finished: tuple[str, bytes] | None = None  # the input's checksum, and every row's result
    published: Receipt | None = None  # if a finished share has this part already
    earlier: pa.RecordBatch | None = None  # These are old answers to some of its rows.


@dataclass(frozen=True)
class Opened:
    """A part that is handed back for its rows to be sent out as shards."""

    index: int
    checksum: str
    piece: pa.RecordBatch
    rest: Work
    slow_rows: NDArray[np.int64]


@dataclass
class PartReport:
    receipts: list[Receipt] = field(default_factory=list)
    opened: list[Opened] = field(default_factory=list)
    kept: int = 0  # rows that the work folder had
    solved: int = 0
    busy_seconds: float = 0
    solver_seconds: float = 0
    loading_seconds: float = 0
    processor_share: float = 1
    reuse: Counter[str] = field(default_factory=Counter)
    is_damaged: bool = False


@dataclass(frozen=True)
class PartTask:
    reader: PartReader
    folder: WorkFolder
    owner: Owner
    destination: Destination
    is_reusing: bool
    keeps_published: bool
    labels: tuple[str, ...] = ()
    assignments: tuple[Assignment, ...] = ()
    template: Shard | None = None  # None to solve nothing
    seconds: float = 0  # after this, rows are handed back, and no other part is begun

    def __call__(self) -> PartReport:
        report, started_at, share = PartReport(), time.perf_counter(), ProcessorShare()
        self.owner.require()
        for assignment in self.assignments:
            if report.opened or (
                report.receipts and time.perf_counter() > started_at + self.seconds
            ):
                break
            self._do(assignment, report, started_at + self.seconds)
        report.busy_seconds = time.perf_counter() - started_at - report.loading_seconds
        report.processor_share = share.read()
        return report

    def _do(self, assignment: Assignment, report: PartReport, deadline: float) -> None:
        part, pieces = assignment.part, []
        checksum, boards, blocks = self._read(part)
        journal = self.folder.journal(part.index, checksum)
        if assignment.finished:
            if assignment.finished[0] != checksum:
                raise InputError("the input changed while it was being read")
            pieces.append(unpack(assignment.finished[1]))
        elif assignment.is_begun or assignment.published:
            kept = self._earlier_work(assignment, checksum, journal, report)
            if isinstance(kept, Receipt):
                report.receipts.append(kept)
                report.kept += part.rows
                return
            pieces.append(kept)
            report.kept += len(kept)
        rest = Work(
            boards, np.arange(part.first, part.first + part.rows), earlier=assignment.earlier
        )
        rest = rest.without(pieces[0]["row"].to_numpy()) if pieces else rest
        slow_rows, has_records = rest.rows[:0], bool(pieces)
        while len(rest.rows) and self.template and not len(slow_rows):
            # The first slice is not charged for reading, nor for loading kernels.
            seconds = min(deadline + report.loading_seconds - time.perf_counter(), _SLICE_SECONDS)
            if seconds <= 0 and report.solved:
                break
            solved = rest.in_shard(self.template, max(seconds, 0.02))()
            report.reuse += solved.reuse
            if not len(solved.piece):
                slow_rows = solved.slow_rows
                break
            pieces.append(solved.piece)
            report.solved += len(solved.piece)
            report.solver_seconds += solved.solver_seconds
            report.loading_seconds += solved.loading_seconds
            rest, slow_rows = rest.without(solved.piece["row"].to_numpy()), solved.slow_rows
            if len(rest.rows):
                journal.add(solved.piece)
                journal.save_if_due()
                has_records = True
        if len(rest.rows):
            journal.save()
            piece = one_each(pieces, part.first, part.first + part.rows)
            report.opened.append(
                Opened(part.index, checksum, piece, rest.standing_alone(), slow_rows)
            )
            return
        results = in_order(pieces, part.first, part.first + part.rows, self.labels)
        earlier = self.folder.receipt(part.index) if has_records else None
        report.receipts.append(self._write(part, checksum, blocks, results, earlier))
        if has_records:
            self.folder.forget_journals(part.index)

    def _earlier_work(
        self, assignment: Assignment, checksum: str, journal: Journal, report: PartReport
    ) -> Receipt | pa.RecordBatch:
        """Give the receipt of a stored part that stands, or else whichever results do."""
        part, published, destination = assignment.part, assignment.published, self.destination
        if published and published.input_checksum not in ("", checksum):
            raise self.folder.input_changed()
        unpublished = self.folder.receipt(part.index, checksum) if assignment.is_begun else None
        pieces = []
        for receipt in filter(None, [published if self.keeps_published else None, unpublished]):
            files = destination.stored(receipt)
            if files is None or not (receipt is published or self._is_in_place(receipt)):
                places = (destination.place_of(receipt, file) for file in receipt.files)
                report.is_damaged |= files is None and all(place.exists() for place in places)
                continue
            is_of_format_2 = OLDER in self.folder.description  # which did not record types
            if is_of_format_2 and not destination.is_made_of(part, self.reader.blocks(part), files):
                raise self.folder.input_changed()
            retry = Retry.of(
                has_other_limits=receipt.limits != self.folder.limits,
                is_reusing=self.is_reusing,
                is_published=receipt is published,
            )
            if not retry.concerns(receipt.tally):
                return replace(receipt, files=list(files))
            pieces.append(retry.standing(destination.piece_in(part, files)))
        kept, is_damaged = self.folder.recover(part, checksum, is_reusing=self.is_reusing)
        report.is_damaged |= is_damaged
        for piece in pieces:  # these must be safe before the files that they are in are replaced
            journal.add(piece)
            journal.save()
        return one_each([*pieces, kept], part.first, part.first + part.rows)

    def _is_in_place(self, receipt: Receipt) -> bool:
        """A receipt that outlived its change-over names files that are now published ones."""
        return receipt.is_staged == self.destination.is_staged

    def _read(self, part: Part) -> tuple[str, pa.RecordBatch, list[pa.RecordBatch] | None]:
        """Give the input's checksum, its boards, and all of its columns unless they are large."""
        checksum, boards = InputChecksum(part.first, self.reader.stored_schema), []
        held: list[pa.RecordBatch] = []
        for block in self.reader.blocks(part):
            checksum.add(block)
            boards.append(for_workers(block))
            held = [*held, block] if checksum.size <= _HELD_BYTES else []
        return (
            str(checksum),
            boards[0] if len(boards) == 1 else pa.concat_batches(boards),
            held or None,
        )

    def _write(
        self,
        part: Part,
        checksum: str,
        blocks: list[pa.RecordBatch] | None,
        results: pa.RecordBatch,
        earlier: Receipt | None,
    ) -> Receipt:
        destination, tally = self.destination, Tally()
        tally.add(results)
        files = destination.encoded(part, blocks or self.reader.blocks(part), results)
        destination.check_values({file.value for file in files})
        receipt = Receipt(
            part.index,
            checksum,
            self.folder.limits,
            list(files),
            tally.as_json(),
            destination.is_staged,
        )
        places = {destination.place_of(receipt, file): files[file] for file in files}
        if earlier and self._is_in_place(earlier):
            # A part that is solved again may no longer have rows in every folder that it had.
            self.owner.require()
            for place in {destination.place_of(earlier, f) for f in earlier.files} - places.keys():
                operations.remove(place)
        self.folder.keep(receipt)
        self.owner.require()  # after the receipt, so that a run which takes over knows of the part
        for place, content in places.items():
            is_final = isinstance(destination, IntoADataset)
            operations.write_whole(place, content, self.folder.place, sync=is_final)
        return receipt
