"""Logs of pieces, in the order of their arrival.

Each piece has a checksum that also covers what it is a result of, so a damaged or foreign piece is
passed over and its rows redone. Of two results for one row only one counts.
"""

import mmap
import struct
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from minmoves.storage import operations
from minmoves.storage.packing import pack, unpack
from minmoves.storage.places import Place, Url
from minmoves_solvers.codec.pieces import joined_pieces

_MAGIC = b"MMPIECE1"
_HEADER = struct.Struct("<8sQI")  # the magic, the payload's length, its checksum
_SYNC_SECONDS = 1.0
UPLOAD_SECONDS = 10.0
DAMAGED = "part of the unfinished run is damaged; those rows will be solved again"


class Journal:
    """What one process adds for one part. A store cannot append, so it gets an object at a time."""

    def __init__(self, folder: Place, label: str, seed: int) -> None:
        self._folder, self._label, self._seed = folder, label, seed
        self._name = self._new_name()
        self._unsaved: list[bytes] = []
        self._saved_at, self._is_saved = time.monotonic(), True

    def add(self, piece: pa.RecordBatch) -> None:
        record, self._is_saved = as_record(piece, self._seed), False
        if isinstance(self._folder, Url):
            self._unsaved.append(record)
        else:
            operations.append(self._folder / self._name, record)

    def save_if_due(self) -> None:
        """On a disk, what is added outlives our own death at once; this is for a power cut."""
        interval = UPLOAD_SECONDS if isinstance(self._folder, Url) else _SYNC_SECONDS
        if time.monotonic() - self._saved_at >= interval:
            self.save()

    def save(self) -> None:
        if self._is_saved:
            return
        if isinstance(self._folder, Url):
            content = b"".join(self._unsaved)
            operations.write_whole(self._folder / self._new_name(), content, self._folder)
        else:
            operations.sync(self._folder / self._name)
        self._unsaved, self._saved_at, self._is_saved = [], time.monotonic(), True

    def _new_name(self) -> str:
        return f"{self._label}-{uuid.uuid4().hex}"


def as_record(batch: pa.RecordBatch, seed: int) -> bytes:
    payload = pack(batch)
    return _HEADER.pack(_MAGIC, len(payload), zlib.crc32(payload, seed)) + bytes(
        payload.to_pybytes()
    )


def records_in(
    content: bytes | mmap.mmap, seed: int, offset: int = 0
) -> Iterator[tuple[int, pa.RecordBatch | None]]:
    """Yield each record with its offset. None stands for a stretch that is damaged."""
    while 0 <= offset < len(content):
        start = offset + _HEADER.size
        magic, length, checksum = _HEADER.unpack(content[offset:start].ljust(_HEADER.size))
        payload = (
            content[start : start + length]
            if magic == _MAGIC and start + length <= len(content)
            else b""
        )
        if payload and zlib.crc32(payload, seed) == checksum:
            yield offset, unpack(payload)
            offset = start + length
        else:
            yield offset, None
            offset = content.find(_MAGIC, offset + 1)


def one_each(pieces: Iterable[pa.RecordBatch], first: int, stop: int) -> pa.RecordBatch:
    """One result for each of these rows that has any, in order."""
    results = joined_pieces(pieces)
    rows = results["row"].to_numpy() - first
    wanted, places = np.flatnonzero((rows >= 0) & (rows < stop - first)), np.full(stop - first, -1)
    places[rows[wanted]] = wanted
    return results.take(places[places >= 0])
