"""Unfinished runs in format 1, whose release read some boards differently."""

import hashlib
import json
import logging
import mmap
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from minmoves.checking.replay import faults_in
from minmoves.execution.work import Work
from minmoves.formats.registry import format_of
from minmoves.settings.job import Job
from minmoves.solving.description import require_match, stored_description
from minmoves.solving.journal import DAMAGED, one_each, records_in
from minmoves.solving.retry import Retry
from minmoves.storage.sources import Source
from minmoves.storage.work_files import DESCRIPTION, remove_files
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.pieces import RESULT_SCHEMA, as_piece

log = logging.getLogger(__name__)

# Its description of a job names all of these, even at their defaults.
SETTINGS = (
    *("puzzle", "format", "board_column", "size", "start", "symbols", "encoding"),
    *("time_limit", "node_limit", "memory_limit"),
)

# It cut these into rows in another way, so an answer might win on a board that it was not for.
_MISREAD_FORMATS = {"sized", "sized-start"}


@dataclass
class OldRun:
    content: mmap.mmap | bytes  # one journal for the whole input
    seed: int
    retry: Retry
    kept: int = 0

    def __post_init__(self) -> None:
        self._index = []  # for each piece: its offset, its first row and its last
        for offset, piece in records_in(self.content, self.seed):
            if piece is None:
                log.warning(DAMAGED)
            else:
                rows = piece["row"].to_numpy()
                self._index.append((offset, rows.min(), rows.max()))

    def results_for(self, work: Work) -> pa.RecordBatch:
        """Those that hold, by the rules, for the boards as they are read today."""
        first, last = work.rows[0], work.rows[-1]
        offsets = (at for at, low, high in self._index if low <= last and high >= first)
        pieces = (next(records_in(self.content, self.seed, offset))[1] for offset in offsets)
        piece = self.retry.standing(one_each(map(as_piece, pieces), first, last + 1))
        piece = piece.filter(pa.array(np.isin(piece["row"].to_numpy(), work.rows)))
        results = piece.drop_columns("row").cast(RESULT_SCHEMA)
        boards = work.only(piece["row"].to_numpy()).boards
        holds = np.ones(len(piece), bool)
        holds[np.array(list(faults_in(results, decode(boards))), np.intp)] = False
        self.kept += int(holds.sum())
        return piece.filter(pa.array(holds))


@contextmanager
def taken_over(folder: Path, sources: Sequence[Source], job: Job) -> Iterator[OldRun | None]:
    """The old run is removed if the block ends well."""
    pieces = folder / "pieces"
    is_misread = any(format_of(source, job) in _MISREAD_FORMATS for source in sources)
    if job.restart or is_misread or not (pieces.exists() and pieces.stat().st_size):
        yield None
    else:
        settings, usual = job.affecting_answers(), Job().affecting_answers()
        own = {
            name: value
            for name, value in settings.items()
            if name in SETTINGS or value != usual[name]
        }
        ours = json.loads(json.dumps({"format_version": 1, "input": content_digest(sources)} | own))
        theirs = stored_description(folder) or ours
        require_match(folder, theirs, ours)
        seed = zlib.crc32(json.dumps(theirs, sort_keys=True).encode())
        retry = Retry.of(has_other_limits=theirs != ours, is_reusing=bool(job.reuse))
        with (
            pieces.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            yield OldRun(content, seed, retry)
    remove_files(folder, [pieces.name, DESCRIPTION])


def content_digest(sources: Sequence[Source]) -> str:
    digest = hashlib.sha256()
    for source in sources:
        content = hashlib.sha256()
        with source.open() as file:
            while chunk := file.read(1 << 20):
                content.update(chunk)
        digest.update(content.digest() + repr(sorted(source.partitions.items())).encode())
    return digest.hexdigest()
