"""Unfinished runs in format 1, whose release read some boards differently."""

import logging
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from minmoves.formats.catalog import format_of
from minmoves.formats.sources import Source
from minmoves.job import Reading
from minmoves.proofs import faults_in
from minmoves_solvers.boards import decode
from minmoves_solvers.columns import is_among
from minmoves_solvers.results import RESULT_SCHEMA

log = logging.getLogger(__name__)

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
