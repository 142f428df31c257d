"""What earlier result files say of each board, indexed on disk so that memory stays flat."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from minmoves.checking.replay import faults_in
from minmoves.errors import RunError
from minmoves.formats.parquet import solver_revision
from minmoves.storage import operations
from minmoves.storage.listing import open_sources
from minmoves.tables.results import results_in
from minmoves_solvers import OLDEST_SOUND_REVISION, SOLVER_REVISION
from minmoves_solvers.codec.columns import is_among, unpack_lists
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.core.wording import by_count

log = logging.getLogger(__name__)

_TABLE = """
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536;
    CREATE TABLE answers (
        board BLOB, length INT, is_open INT, lower_bound INT, nodes INT, moves BLOB,
        PRIMARY KEY (board, length, is_open, lower_bound)
    ) WITHOUT ROWID;
"""
_LOOK_UP = """
    SELECT length, is_open, lower_bound, nodes, moves FROM answers WHERE board = ?
    ORDER BY length, is_open
"""


class OldAnswer(NamedTuple):
    """The moves are known to win. The lower bound is only what a file claims."""

    length: int  # -1 if unsolvable
    is_open: bool  # not called proven
    lower_bound: int
    nodes: int
    moves: bytes | None  # two bytes a move
    is_disputed: bool = False  # another file's bound is above this length


class OldAnswers:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.oldest_revision = SOLVER_REVISION  # of the searches whose bounds are kept
        database.executescript(_TABLE)

    def add(self, results: pa.RecordBatch, revision: int) -> int:
        """Store the answers that pass `verify`'s checks, and return how many do not."""
        decoded = decode(results)
        has_answer = is_among(results["status"], "optimal", "unsolvable", "bounded")
        faulty = [position for position in faults_in(results, decoded) if has_answer[position]]
        has_answer[faulty] = False
        is_open = is_among(results["status"], "bounded")
        lower = results["lower_bound"].fill_null(-1).to_numpy()
        lower = np.where(is_among(results["status"], "unsolvable"), -1, lower)
        if revision < OLDEST_SOUND_REVISION:  # an unsolvable board's reason was checked just now
            is_open, lower = lower >= 0, np.minimum(lower, 0)
        else:
            self.oldest_revision = min(self.oldest_revision, revision)
        columns = pa.record_batch(
            {
                "length": results["length"].fill_null(-1),
                "is_open": is_open,
                "lower_bound": lower,
                "nodes": results["nodes"].fill_null(0),
                "moves": _as_bytes(results["moves"]),
            }
        )
        for group in decoded.groups:
            kept = group.subset(has_answer[group.positions])
            values = columns.take(kept.positions).to_pydict().values()
            rows = zip(kept.keys().to_pylist(), *values, strict=True)
            self._database.executemany("INSERT OR IGNORE INTO answers VALUES (?,?,?,?,?,?)", rows)
        return len(faulty)

    def of(self, boards: pa.RecordBatch) -> dict[int, OldAnswer]:
        """By position: the shortest known moves, with the best bound that they do not disprove."""
        found, look_up = {}, self._database.cursor().execute
        for group in decode(boards).groups:
            for position, key in zip(
                group.positions.tolist(), group.keys().to_pylist(), strict=True
            ):
                if rows := look_up(_LOOK_UP, (key,)).fetchall():
                    found[position] = _best([OldAnswer(*row) for row in rows])
        return found


@contextmanager
def load_old_answers(paths: Sequence[str], folder: Path) -> Iterator[OldAnswers]:
    store = folder / "reuse.sqlite"
    operations.remove(store)
    try:
        with closing(sqlite3.connect(store)) as database:
            old = OldAnswers(database)
            with open_sources(paths) as sources:
                for source in sources:
                    revision = solver_revision(source)
                    if revision < OLDEST_SOUND_REVISION:
                        log.warning("%s: its proofs are void; only its moves count", source.name)
                    batches = results_in([source], source.name)
                    if faulty := sum(old.add(results, revision) for _, results in batches):
                        fail = by_count(faulty, "answer does", "answers do")
                        log.warning("%s: %s not hold up, and will not be reused", source.name, fail)
            yield old
    except sqlite3.OperationalError as error:
        raise RunError(f"cannot index the old results in {folder}: {error}") from None
    finally:
        operations.clean_up(store, lambda: operations.remove(store))


def _best(answers: list[OldAnswer]) -> OldAnswer:
    shortest = answers[0]
    if len(answers) == 1:
        return shortest
    sound = [answer for answer in answers if answer.lower_bound <= shortest.length]
    highest = max(sound, key=lambda answer: answer.lower_bound)
    return shortest._replace(
        lower_bound=highest.lower_bound,
        is_disputed=len(sound) < len(answers),
    )


def _as_bytes(lists: pa.Array) -> pa.Array:
    """Null stays null."""
    offsets, moves = unpack_lists(lists)
    validity = lists.is_valid().buffers()[1]
    buffers = [validity, pa.py_buffer(offsets * 2), pa.py_buffer(moves.fill_null(-1).to_numpy())]
    return pa.Array.from_buffers(pa.large_binary(), len(lists), buffers)
