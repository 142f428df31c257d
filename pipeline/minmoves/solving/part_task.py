"""The task that reads parts of the input, solves what it has time for, and writes what is whole."""

import json
import time
import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.errors import InputError
from minmoves.execution.work import Work
from minmoves.formats.batches import BLOCK_BYTES
from minmoves.solving.assembly import in_order, joined
from minmoves.solving.destinations import Destination, IntoADataset
from minmoves.solving.journal import Journal, one_each
from minmoves.solving.work_folder import Receipt, WorkFolder
from minmoves.storage.packing import pack, unpack
from minmoves.storage.places import write_whole
from minmoves.tables.boards import for_workers
from minmoves.tables.plan import Part, PartReader, numbered
from minmoves.tables.tally import Tally
from minmoves_solvers.shard import Shard

_SLICE_SECONDS = 1.0  # between two entries in a part's journal
_HELD_BYTES = 4 * BLOCK_BYTES  # a larger part is read again to be written


@dataclass(frozen=True)
class Assignment:
    part: Part
    is_begun: bool = False  # whether the work folder may hold any of it
    finished: tuple[str, bytes] | None = None  # the input's checksum, and every row's result


@dataclass(frozen=True)
class Opened:
    """A part that is handed back for its rows to be shared out."""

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
    is_damaged: bool = False


@dataclass(frozen=True)
class PartTask:
    reader: PartReader
    folder: WorkFolder
    destination: Destination
    retries_bounded: bool
    labels: tuple[str, ...] = ()
    assignments: tuple[Assignment, ...] = ()
    template: Shard | None = None  # None to solve nothing
    seconds: float = 0  # after this, rows are handed back, and no other part is begun

    def __call__(self) -> PartReport:
        report, started_at = PartReport(), time.perf_counter()
        self.folder.require_visible()
        for assignment in self.assignments:
            if report.opened or (
                report.receipts and time.perf_counter() > started_at + self.seconds
            ):
                break
            self._do(assignment, report, started_at + self.seconds)
        report.busy_seconds = time.perf_counter() - started_at - report.loading_seconds
        return report

    def _do(self, assignment: Assignment, report: PartReport, deadline: float) -> None:
        part, pieces, retries = assignment.part, [], self.retries_bounded
        checksum, boards, blocks = self._read(part)
        if assignment.finished:
            if assignment.finished[0] != checksum:
                raise InputError("the input changed while it was being read")
            pieces.append(unpack(assignment.finished[1]))
        elif assignment.is_begun:
            receipt = self.folder.receipt(part.index, checksum, retries_bounded=retries)
            if receipt is not None and self.destination.holds(receipt):
                report.receipts.append(receipt)
                report.kept += part.rows
                return
            kept, is_damaged = self.folder.recover(part, checksum, retries_bounded=retries)
            pieces.append(kept)
            report.kept += len(kept)
            report.is_damaged |= is_damaged or receipt is not None
        rest = Work(boards, np.arange(part.first, part.first + part.rows))
        rest = rest.without(pieces[0]["row"].to_numpy()) if pieces else rest
        journal, slow_rows = self.folder.journal(part.index, checksum), rest.rows[:0]
        has_journals = bool(pieces)
        while len(rest.rows) and self.template and not len(slow_rows):
            # The first slice is not charged for reading, nor for loading kernels.
            seconds = min(deadline + report.loading_seconds - time.perf_counter(), _SLICE_SECONDS)
            if seconds <= 0 and report.solved:
                break
            shard = replace(
                self.template, boards=rest.boards, rows=rest.rows, slice_seconds=max(seconds, 0.02)
            )
            solved = shard()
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
                has_journals = True
        if len(rest.rows):
            journal.save()
            piece = one_each(pieces, part.first, part.first + part.rows)
            report.opened.append(
                Opened(
                    part.index,
                    checksum,
                    piece,
                    replace(rest, boards=rest.standing_alone()),
                    slow_rows,
                )
            )
            return
        receipt = self._write(part, checksum, blocks, pieces, journal)
        report.receipts.append(receipt)
        if has_journals and not _may_be_retried(receipt.tally):
            self.folder.forget_journals(part.index)

    def _read(self, part: Part) -> tuple[str, pa.RecordBatch, list[pa.RecordBatch] | None]:
        """The checksum is of the values alone: Arrow's framing may differ between releases."""
        columns = [part.first, *self.reader.stored_schema.names]
        checksum, size, boards = zlib.crc32(json.dumps(columns).encode()), 0, []
        held: list[pa.RecordBatch] = []
        for block in self.reader.blocks(part):
            content = pack(block, compression=None)
            for message in pa.ipc.MessageReader.open_stream(content):
                checksum = zlib.crc32(message.body or b"", checksum)
            size += len(content)
            boards.append(for_workers(block))
            held = [*held, block] if size <= _HELD_BYTES else []
        return (
            f"{checksum:08x}",
            boards[0] if len(boards) == 1 else pa.concat_batches(boards),
            held or None,
        )

    def _write(
        self,
        part: Part,
        checksum: str,
        blocks: list[pa.RecordBatch] | None,
        pieces: list[pa.RecordBatch],
        journal: Journal,
    ) -> Receipt:
        results, tally = in_order(pieces, part.first, part.first + part.rows, self.labels), Tally()
        tally.add(results)
        if _may_be_retried(tally.as_json()):  # its other rows must then be found again
            journal.add(one_each(pieces, part.first, part.first + part.rows))
            journal.save()
        whole = (
            joined(block, self.destination.carried, results.slice(first, len(block)))
            for first, block in numbered(blocks or self.reader.blocks(part), 0)
        )
        files, checksums = [], []
        for file, content in self.destination.encoded(part, whole):
            is_final = isinstance(self.destination, IntoADataset)
            write_whole(
                self.destination.folder / file.name, content, self.folder.place, sync=is_final
            )
            files.append(file)
            checksums.append(zlib.crc32(content))
        receipt = Receipt(
            part.index, checksum, self.folder.limits, files, checksums, tally.as_json()
        )
        self.folder.keep(receipt)
        return receipt


def _may_be_retried(tally: dict[str, Any]) -> bool:
    return bool(tally["counts"]["bounded"] or tally["counts"]["failed"] or tally["unlabelled"])
