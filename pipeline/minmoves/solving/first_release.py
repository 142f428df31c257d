"""Unfinished runs in format 1, whose release read some boards differently."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from minmoves.checking.replay import faults_in
from minmoves.formats.registry import format_of
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source
from minmoves_solvers.codec.columns import is_among
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.pieces import RESULT_SCHEMA

# Its description of a job names all of these, even at their defaults.
SETTINGS = (
    *("puzzle", "format", "board_column", "size", "start", "symbols", "encoding"),
    *("time_limit", "node_limit", "memory_limit"),
)

# It cut these into rows in another way, so an answer might win on a board that it was not for.
_MISREAD_FORMATS = {"sized", "sized-start"}


def had_the_same_rows(sources: Sequence[Source], reading: Reading) -> bool:
    return not any(format_of(source, reading) in _MISREAD_FORMATS for source in sources)


def still_right(piece: pa.RecordBatch, boards: pa.RecordBatch) -> pa.RecordBatch:
    """The rows that hold, by the rules, for the boards as they are read today."""
    results = piece.drop_columns("row").cast(RESULT_SCHEMA)
    holds = ~is_among(results["status"], "failed")
    holds[np.array(list(faults_in(results, decode(boards))), np.intp)] = False
    return piece.filter(pa.array(holds))
