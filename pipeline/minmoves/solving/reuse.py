"""Taking over old answers: checked where that is cheap, and never bettered by less."""

import logging
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from minmoves.execution.scheduler import Scheduler
from minmoves.execution.work import Work
from minmoves.formats.batches import with_column
from minmoves.solving.assembly import beside_input
from minmoves.solving.in_memory import labelled, solve_blocks
from minmoves.solving.old_answers import OldAnswer, OldAnswers
from minmoves.tables.results import carried_names
from minmoves_solvers import SOLVER_REVISION
from minmoves_solvers.codec.columns import is_among, lists_of, offsets_of
from minmoves_solvers.codec.pieces import make_piece

log = logging.getLogger(__name__)

CHECKING_NODES = 50_000  # a millisecond or two


@dataclass
class Reuse:
    old: OldAnswers
    reused: int = 0
    trusted: int = 0  # rows whose proof or bound is only an old file's word
    refuted: int = 0

    def take_over(
        self, work: Work, scheduler: Scheduler, labeller: Scheduler | None
    ) -> pa.RecordBatch:
        """Give a piece with those of the boards whose old proofs stand up to a brief search."""
        boards, known = work.boards, self.old.of(work.boards)
        proven = {at: old for at, old in known.items() if not old.is_open}
        refuted = {at for at, old in known.items() if old.is_disputed}
        if searched := [at for at, old in proven.items() if old.length > 0]:
            (found,) = solve_blocks(scheduler, [boards.take(searched)])
            lengths, bounds = (found[name].to_pylist() for name in ("length", "lower_bound"))
            for place, (at, length, bound) in enumerate(
                zip(searched, lengths, bounds, strict=True)
            ):
                if length is None:  # it crashed its worker
                    del proven[at]
                elif length < proven[at].length:
                    del proven[at]
                    refuted.add(at)
                    # So that the false bound cannot come back if a limit ends the real search.
                    shorter = beside_input(
                        boards.slice(at, 1),
                        carried_names(boards.schema.names),
                        found.slice(place, 1),
                    )
                    self.old.add(shorter, SOLVER_REVISION)
                elif bound < proven[at].length:
                    self.trusted += 1
        self.refuted += len(refuted)
        self.reused += len(proven)
        piece = _piece_of(work.rows[list(proven)], list(proven.values()))
        return labelled(labeller, work.boards_of(piece), piece) if labeller else piece

    def at_least_as_good(self, piece: pa.RecordBatch, boards: pa.RecordBatch) -> pa.RecordBatch:
        """Put in the old moves and bounds wherever they beat those of the piece's open rows."""
        positions = np.flatnonzero(is_among(piece["status"], "bounded", "failed"))
        known = self.old.of(boards.take(positions))
        if not known:
            return piece
        names = ("status", "length", "lower_bound", "moves")
        status, lengths, bounds, moves = columns = [piece[name].to_pylist() for name in names]
        for index, old in known.items():
            at = positions[index]
            if old.moves is None:
                continue
            if lengths[at] is None or old.length < lengths[at]:
                lengths[at], moves[at] = old.length, np.frombuffer(old.moves, np.int16).tolist()
                status[at], bounds[at] = "bounded", bounds[at] or 0
            if bounds[at] < old.lower_bound <= lengths[at]:
                bounds[at] = old.lower_bound
                self.trusted += 1
        for name, values in zip(names, columns, strict=True):
            piece = with_column(piece, name, pa.array(values, piece[name].type))
        return piece

    def report(self) -> None:
        if self.refuted:
            log.warning(
                "%d of the old answers are wrong: a shorter solution exists and is "
                "used instead; the others that were taken on trust may be wrong too",
                self.refuted,
            )


def _piece_of(rows: np.ndarray, answers: list[OldAnswer]) -> pa.RecordBatch:
    lengths = np.array([answer.length for answer in answers], np.int32)
    moves = np.frombuffer(b"".join(answer.moves or b"" for answer in answers), np.int16)
    is_unsolvable = lengths < 0
    length = pa.array(lengths, mask=is_unsolvable)
    return make_piece(
        rows,
        is_unsolvable.astype(np.int8),
        worker="reused",
        length=length,
        lower_bound=length,
        moves=lists_of(offsets_of(np.maximum(lengths, 0)), moves, is_null=is_unsolvable),
        nodes=np.array([answer.nodes for answer in answers], np.int64),
        cached=np.ones(len(rows), bool),
    )
