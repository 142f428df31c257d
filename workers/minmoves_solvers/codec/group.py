"""Boards once they are decoded: cells, with the rows that they came from."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves_solvers.codec.columns import rows_as_binary
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.options import HOLE
from minmoves_solvers.puzzles.puzzle import Puzzle


@dataclass(frozen=True)
class Group:
    """Valid boards of one puzzle and shape."""

    puzzle: Puzzle
    positions: NDArray[np.intp]
    cells: Cells
    starts: NDArray[np.int16]

    @classmethod
    def of(cls, puzzle: Puzzle, cells: Cells) -> "Group":
        """Boards that stand alone, starting top left."""
        return cls(puzzle, np.arange(len(cells)), cells, np.zeros(len(cells), np.int16))

    @property
    def shape(self) -> tuple[int, int]:
        return self.cells.shape[1], self.cells.shape[2]

    def highest_value(self) -> int:
        return int(self.cells.max(initial=0, where=self.cells != HOLE))

    def subset(self, chosen: NDArray[Any]) -> "Group":
        return Group(self.puzzle, self.positions[chosen], self.cells[chosen], self.starts[chosen])

    def rows_of(self, table: Any) -> Any:
        """Take these boards' rows from the batch or the column that they were decoded from."""
        return table if len(self.positions) == len(table) else table.take(self.positions)

    def keys(self) -> pa.Array:
        """Bytes that are equal exactly for identical boards, however they were written."""
        count = len(self.cells)
        label = np.frombuffer(b"%d,%d," % self.shape + _shortened(self.puzzle.key) + b":", np.uint8)
        starts = self.starts.astype("<i2").view(np.uint8).reshape(count, 2)
        cells = self.cells.reshape(count, self.shape[0] * self.shape[1])
        return rows_as_binary(np.hstack([np.tile(label, (count, 1)), starts, cells]))

    def texts(self) -> pa.Array:
        symbols = np.frombuffer(self.puzzle.alphabets[0].ljust(HOLE + 1, "#").encode(), np.uint8)
        texts = rows_joined(symbols[self.cells])
        return pc.replace_substring(texts, "#", self.puzzle.holes) if self.puzzle.holes else texts

    def as_table(self) -> pa.RecordBatch:
        names = pa.repeat(self.puzzle.name, len(self.cells))
        columns = {"puzzle": names, "board": self.texts()}
        if self.puzzle.has_wiring:
            wiring = pa.scalar(vars(self.puzzle)["buttons"], pa.list_(pa.list_(pa.int16())))
            columns["buttons"] = pa.repeat(wiring, len(self.cells))
        return pa.record_batch(columns)


def _shortened(key: bytes) -> bytes:
    return key if len(key) <= 64 else hashlib.sha256(key).digest()


def rows_joined(symbols: NDArray[np.uint8]) -> pa.Array:
    """Board text from ASCII[boards, rows, cols], always with a separator."""
    count, rows, cols = symbols.shape
    text = np.full((count, rows, cols + 1), ord("/"), np.uint8)
    text[:, :, :cols] = symbols
    flat = text.reshape(count, rows * (cols + 1))
    return rows_as_binary(flat if rows == 1 else flat[:, :-1]).cast(pa.string())
