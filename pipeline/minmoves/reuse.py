"""Proven answers from an earlier result file, looked up by board, on disk so memory stays flat."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from minmoves.errors import RunError
from minmoves.proofs import faults_in
from minmoves.result_table import read_results
from minmoves.work import Work
from minmoves_solvers.boards import decode
from minmoves_solvers.columns import is_among, lists_of, offsets_of, unpack_lists
from minmoves_solvers.results import make_piece

log = logging.getLogger(__name__)

_LOOK_UP = "SELECT nodes, moves FROM answers WHERE board = ?"


class OldAnswers:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(
            """
            PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536;
            CREATE TABLE answers (board BLOB PRIMARY KEY, nodes INTEGER, moves BLOB) WITHOUT ROWID;
            """
        )

    def add(self, results: pa.RecordBatch) -> int:
        """Store the proven rows that pass `verify`'s checks, and return how many do not."""
        decoded = decode(results)
        is_proven = is_among(results["status"], "optimal", "unsolvable")
        faulty = [position for position in faults_in(results, decoded) if is_proven[position]]
        is_proven[faulty] = False
        for group in decoded.groups:
            proven = group.subset(is_proven[group.positions])
            nodes = results["nodes"].take(proven.positions).fill_null(0)
            moves = _as_bytes(results["moves"].take(proven.positions))
            rows = zip(proven.keys().to_pylist(), nodes.to_pylist(), moves.to_pylist(), strict=True)
            self._database.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?, ?)", rows)
        return len(faulty)

    def answers_for(self, work: Work) -> pa.RecordBatch:
        """A piece with whichever of these boards are known."""
        rows, nodes, lists = [], [], []
        look_up = self._database.cursor().execute
        for group in decode(work.boards).groups:
            keys = group.keys().to_pylist()
            for row, key in zip(work.rows[group.positions].tolist(), keys, strict=True):
                if found := look_up(_LOOK_UP, (key,)).fetchone():
                    rows.append(row)
                    nodes.append(found[0])
                    lists.append(found[1])
        is_unsolvable = np.array([moves is None for moves in lists], bool)
        lengths = np.array([len(moves or b"") // 2 for moves in lists], np.int32)
        moves = np.frombuffer(b"".join(filter(None, lists)), np.int16)
        length = pa.array(lengths, mask=is_unsolvable)
        return make_piece(
            np.array(rows, np.int64),
            is_unsolvable.astype(np.int8),
            worker="reused",
            length=length,
            lower_bound=length,
            moves=lists_of(offsets_of(lengths), moves, is_null=is_unsolvable),
            nodes=np.array(nodes, np.int64),
            cached=np.ones(len(rows), bool),
        )


@contextmanager
def load_old_answers(path: Path, folder: Path) -> Iterator[OldAnswers]:
    store = folder / "reuse.sqlite"
    store.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(store)) as database:
            old = OldAnswers(database)
            if faulty := sum(old.add(results) for _, results in read_results(path)):
                log.warning("%s: %d answers do not hold up, and are not reused", path, faulty)
            yield old
    except sqlite3.OperationalError as error:
        raise RunError(f"cannot index {path} in {folder}: {error}") from None
    finally:
        store.unlink(missing_ok=True)


def _as_bytes(lists: pa.Array) -> pa.Array:
    """Two bytes a move; null stays null."""
    offsets, moves = unpack_lists(lists)
    validity = lists.is_valid().buffers()[1]
    buffers = [validity, pa.py_buffer(offsets * 2), pa.py_buffer(moves.to_numpy())]
    return pa.Array.from_buffers(pa.large_binary(), len(lists), buffers)
