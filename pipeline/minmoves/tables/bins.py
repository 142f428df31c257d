"""Sorting any number of rows into numbered bins, in a fixed amount of memory."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.storage.packing import pack, unpack
from minmoves.tables.plan import Spool
from minmoves_solvers.codec.columns import group_positions

HELD_BYTES = 32 << 20  # Beyond this, the rows go to a nameless file.


class Bins:
    """Rows come out of a bin in the order in which they went in."""

    def __init__(self, folder: Path) -> None:
        self._spool = Spool(folder)
        self._unsorted: list[tuple[pa.RecordBatch, NDArray[np.integer]]] = []
        self._unsorted_bytes = 0
        self._contents: dict[int, list[pa.RecordBatch | tuple[int, int]]] = defaultdict(list)

    def add(self, batch: pa.RecordBatch, numbers: NDArray[np.integer]) -> None:
        """Put each row in the bin of its number."""
        self._unsorted.append((batch, numbers))
        self._unsorted_bytes += batch.nbytes
        if self._unsorted_bytes > HELD_BYTES:
            self._sort(to_disk=True)

    def read(self, number: int) -> pa.RecordBatch | None:
        self._sort(to_disk=False)
        batches = [
            unpack(self._spool.read(*held)) if isinstance(held, tuple) else held
            for held in self._contents[number]
        ]
        return pa.concat_batches(batches) if batches else None

    def close(self) -> None:
        self._contents.clear()
        self._spool.close()

    def _sort(self, *, to_disk: bool) -> None:
        if not self._unsorted:
            return
        batches, all_numbers = zip(*self._unsorted, strict=True)
        batch, numbers = pa.concat_batches(batches), np.concatenate(all_numbers)
        self._unsorted, self._unsorted_bytes = [], 0
        for positions in group_positions(numbers):
            own = batch.take(positions)
            held = self._spool.add(pack(own, compression=None)) if to_disk else own
            self._contents[int(numbers[positions[0]])].append(held)
