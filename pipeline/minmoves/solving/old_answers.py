"""Reading what earlier result files say of each board, and keeping what the rules confirm."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves.checking.labels import faults_in_labels
from minmoves.checking.replay import faults_in
from minmoves.execution.engine import Engine
from minmoves.execution.mapping import Call, ordered_map
from minmoves.formats.parquet import solver_revision
from minmoves.records import Progress
from minmoves.solving.stored_output import StoredOutput
from minmoves.storage.listing import open_sources
from minmoves.tables.board_keys import keys_of
from minmoves.tables.plan import Part, PartReader, Plan
from minmoves.tables.results import own_labels, planned_sources, results_of
from minmoves_solvers import OLDEST_SOUND_REVISION, SOLVER_REVISION
from minmoves_solvers.codec.columns import is_among
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.pieces import LABEL_SCHEMA, RESULT_SCHEMA, as_piece
from minmoves_solvers.core.wording import by_count
from minmoves_solvers.reusing import IS_OWN, IS_VOUCHED, with_columns

log = logging.getLogger(__name__)


class _Origin(NamedTuple):
    name: str
    is_sound: bool  # If not, the search that wrote it had a fault, and its proofs are void.
    is_own: bool = False
    is_vouched: bool = False


@dataclass
class OldAnswers:
    """The answers of the output that is being updated, and then those of `--reuse`."""

    stored: StoredOutput | None
    paths: Sequence[str]
    labels: tuple[str, ...]
    scratch: Path
    oldest_revision: int = SOLVER_REVISION  # This is of the searches whose bounds are kept.

    def read(self, engine: Engine, progress: Progress) -> Iterator[pa.RecordBatch]:
        """Yield pieces, each row with its board's `key` and `hash`."""
        if stored := self.stored:
            is_sound = self._weigh(stored.name, stored.solver_revision)
            origin = _Origin(stored.name, is_sound, is_own=True, is_vouched=stored.is_vouched)
            yield from self._read(stored.plan, origin, engine, progress)
        with open_sources(self.paths) as sources:
            for source in sources:
                origin = _Origin(source.name, self._weigh(source.name, solver_revision(source)))
                with planned_sources([source], self.scratch) as plan:
                    yield from self._read(plan, origin, engine, progress)

    def _weigh(self, name: str, revision: int) -> bool:
        if revision < OLDEST_SOUND_REVISION:
            log.warning("%s: its proofs are void; only its moves count", name)
            return False
        self.oldest_revision = min(self.oldest_revision, revision)
        return True

    def _read(
        self, plan: Plan, origin: _Origin, engine: Engine, progress: Progress
    ) -> Iterator[pa.RecordBatch]:
        check = partial(_answers_in, plan.reader, origin, self.labels)
        calls = (Call(partial(check, plan.packed(part)), part.rows) for part in plan.parts)
        faulty = 0
        for pieces, count in ordered_map(
            engine, calls, plan.rows, lambda done: progress("Reading old answers", done, plan.rows)
        ):
            faulty += count
            yield from pieces
        if faulty:
            fail = by_count(faulty, "answer does", "answers do")
            log.warning("%s: %s not hold up, and will not be reused", origin.name, fail)


def _answers_in(
    reader: PartReader, origin: _Origin, labels: tuple[str, ...], part: Part
) -> tuple[list[pa.RecordBatch], int]:
    """Give a part's answers that pass `verify`'s checks, and count those that do not."""
    pieces, faulty = [], 0
    for first, results in results_of(reader, part, origin.name):
        decoded = decode(results)
        # Rows without an answer matter only to an update, which must not change them needlessly.
        has_answer = ~is_among(results["status"], "invalid", "failed")
        is_kept, has_labels = has_answer | origin.is_own, np.full(len(results), origin.is_own)
        if not origin.is_vouched:
            faults = np.array(list(faults_in(results, decoded)), np.intp)
            faulty += int(has_answer[faults].sum())
            is_kept[faults] = False
            has_labels[np.array(list(faults_in_labels(results, decoded)), np.intp)] = False
        # An invalid row stands only for an input row that is invalid for the very same reason.
        reasons = results["message"].take(np.array(list(decoded.problems), np.intp)).fill_null("")
        keys, hashes = keys_of(
            decoded, dict(zip(decoded.problems, reasons.to_pylist(), strict=True))
        )
        rows = pa.array(np.arange(first, first + len(results)))
        piece = as_piece(results.select(RESULT_SCHEMA.names).append_column("row", rows))
        for name in labels:
            label = pa.nulls(len(results), LABEL_SCHEMA.field(name).type)
            if origin.is_sound and name in own_labels(results.schema.names):
                label = pc.if_else(has_labels, results[name], label)
            piece = piece.append_column(name, label)
        more = {
            IS_OWN: np.full(len(piece), origin.is_own and origin.is_sound),
            IS_VOUCHED: np.full(len(piece), origin.is_vouched),
            "key": keys,
            "hash": hashes,
        }
        piece = piece if origin.is_sound else _without_proofs(piece)
        piece = pa.record_batch([*piece.columns, *more.values()], [*piece.schema.names, *more])
        pieces.append(piece if is_kept.all() else piece.filter(is_kept))
    return pieces, faulty


def _without_proofs(piece: pa.RecordBatch) -> pa.RecordBatch:
    """An unsolvable board stays so, because the rules alone show its reason."""
    has_moves = piece["length"].is_valid()
    return with_columns(
        piece,
        status=pc.if_else(has_moves, "bounded", piece["status"].cast(pa.string())),
        lower_bound=pc.if_else(has_moves, 0, piece["lower_bound"]),
    )
