"""The record of finished rows, tied to one input and the settings that affect its answers.

`job.json` says which. `pieces` is a log of results in the order of their arrival; each piece has a
checksum that also covers the job, so a damaged or foreign piece is passed over and its rows redone.
Of two results for one row the later stands, so none is ever counted twice.
"""

import json
import logging
import mmap
import os
import struct
import time
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from minmoves.errors import RunError, UsageError
from minmoves.formats.batches import without_rows
from minmoves.settings.job import Job
from minmoves.storage.output import sync_folder
from minmoves.storage.packing import pack, unpack
from minmoves_solvers.codec.pieces import PIECE_SCHEMA

log = logging.getLogger(__name__)

FORMAT_VERSION = 2
_MAGIC = b"MMPIECE1"
_HEADER = struct.Struct("<8sQI")  # the magic, the payload's length, its checksum
_SYNC_SECONDS = 1.0
_JOB, _PIECES = "job.json", "pieces"


class Journal:
    def __init__(self, file: IO[bytes], job: dict[str, Any]) -> None:
        self._file = file
        self._seed = zlib.crc32(json.dumps(job, sort_keys=True).encode())
        self._index = array("q")  # for each piece: its offset, its first row and its last
        self._end = 0
        self._synced_at, self._is_synced = time.monotonic(), True

    @property
    def has_results(self) -> bool:
        return bool(self._index)

    def recover(self) -> None:
        """Take up the whole pieces that an earlier run left."""
        size, offset, is_damaged = os.fstat(self._file.fileno()).st_size, 0, False
        while 0 <= offset < size:
            if (payload := self._payload_at(offset)) is None:
                with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                    offset, is_damaged = content.find(_MAGIC, offset + 1), True
                continue
            self._note(offset, unpack(payload), len(payload))
            offset = self._end
        self._file.truncate(self._end)
        if is_damaged:
            log.warning("part of the unfinished run is damaged; those rows will be solved again")

    def add(self, piece: pa.RecordBatch) -> None:
        payload = pack(piece)
        header = _HEADER.pack(_MAGIC, len(payload), zlib.crc32(payload, self._seed))
        data, written = memoryview(header + payload.to_pybytes()), 0
        while written < len(data):
            written += os.pwrite(self._file.fileno(), data[written:], self._end + written)
        self._note(self._end, piece, len(payload))
        self._is_synced = False

    def sync_if_due(self) -> None:
        """What is written outlives our own death at once; this is for a power cut."""
        if not self._is_synced and time.monotonic() - self._synced_at >= _SYNC_SECONDS:
            self.sync()

    def sync(self) -> None:
        os.fsync(self._file.fileno())
        self._synced_at, self._is_synced = time.monotonic(), True

    def _pieces_between(self, first: int, stop: int) -> Iterator[pa.RecordBatch]:
        """The pieces that may hold any of these rows."""
        offsets, lowest, highest = np.array(self._index).reshape(-1, 3).T
        for offset in offsets[(lowest < stop) & (highest >= first)].tolist():
            if (payload := self._payload_at(offset)) is None:
                raise RunError("the record of this run was damaged; run the same command again")
            yield unpack(payload)

    def results_between(self, first: int, stop: int) -> pa.RecordBatch:
        """The latest result of each of these rows that has one, in order."""
        pieces = list(self._pieces_between(first, stop)) or [without_rows(PIECE_SCHEMA)]
        results = pieces[0] if len(pieces) == 1 else pa.concat_batches(pieces)
        rows = results["row"].to_numpy() - first
        if np.array_equal(rows, np.arange(stop - first)):
            return results
        wanted, latest = (
            np.flatnonzero((rows >= 0) & (rows < stop - first)),
            np.full(stop - first, -1),
        )
        np.maximum.at(latest, rows[wanted], wanted)
        return results.take(latest[latest >= 0])

    def _note(self, offset: int, piece: pa.RecordBatch, length: int) -> None:
        rows = piece["row"].to_numpy()
        self._index.extend((offset, int(rows.min()), int(rows.max())))
        self._end = offset + _HEADER.size + length

    def _payload_at(self, offset: int) -> bytes | None:
        descriptor = self._file.fileno()
        room = os.fstat(descriptor).st_size - offset - _HEADER.size
        if room < 0:
            return None
        magic, length, checksum = _HEADER.unpack(os.pread(descriptor, _HEADER.size, offset))
        if magic != _MAGIC or length > room:
            return None
        payload = os.pread(descriptor, length, offset + _HEADER.size)
        return payload if zlib.crc32(payload, self._seed) == checksum else None


@contextmanager
def open_journal(
    folder: Path, job: dict[str, Any], *, restart: bool, version: int = FORMAT_VERSION
) -> Iterator[Journal]:
    """The record outlives a block that fails, unless it holds nothing."""
    job = json.loads(json.dumps({"format_version": version} | job))
    pieces, description = folder / _PIECES, folder / _JOB
    if restart:
        pieces.unlink(missing_ok=True)
    if not (pieces.exists() and pieces.stat().st_size and _is_same_job(description, job)):
        with description.open("w") as file:
            json.dump(job, file, indent=2)
            file.flush()
            os.fsync(file.fileno())
    pieces.touch()
    sync_folder(folder)
    sync_folder(folder.parent)
    is_finished = False
    try:
        with pieces.open("r+b", buffering=0) as file:
            journal = Journal(file, job)
            journal.recover()
            yield journal
        is_finished = True
    finally:
        if is_finished or pieces.stat().st_size == 0:
            pieces.unlink()
            description.unlink()


def _is_same_job(description: Path, job: dict[str, Any]) -> bool:
    """False if the description is damaged: the checksums then decide what belongs to this job."""
    try:
        old = json.loads(description.read_text())
        if old["format_version"] > FORMAT_VERSION:  # its other keys may be unknown to us
            reasons = ["a later release of minmoves began it"]
        else:
            pairs = {key: (old.get(key), job.get(key)) for key in old | job}
            reasons = [_change(key, *pair) for key, pair in pairs.items() if pair[0] != pair[1]]
    except (OSError, ValueError, LookupError, TypeError):
        return False
    if reasons:
        raise UsageError(
            f"{description.parent} holds an unfinished run that does not match this one: "
            f"{'; '.join(reasons)}. Repeat its command to resume, or add --restart to discard it"
        )
    return True


def _change(key: str, old: Any, new: Any) -> str:
    if key == "input":
        return "the input's content has changed"
    usual = Job().affecting_answers().get(key)
    values = (usual if value is None else value for value in (old, new))
    before, now = ("not set" if value is None else json.dumps(value) for value in values)
    return f"{key} was {before} and is now {now}"
