"""Judging answers by playing them, never by comparing their text."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.checking.replay import (
    SYMBOLS_WERE_IGNORED,
    is_illegal,
    replay,
    solved_without_symbols,
)
from minmoves.errors import InputError
from minmoves.grading.submitted_moves import moves_played
from minmoves.settings.commands import Convention
from minmoves_solvers.codec.columns import is_among, to_mask, unpack_lists
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.wording import counted


class Verdict(IntEnum):
    OPTIMAL = 0
    LONGER = 1
    NOT_SOLVED = 2
    MALFORMED = 3
    MISSING = 4
    UNGRADED = 5


GRADES = tuple(verdict.name.lower() for verdict in Verdict if verdict is not Verdict.UNGRADED)
UNSOLVABLE, UNPROVEN = -1, -2  # in place of an optimal length
WASTES_MOVES, IS_SHORTEST = "it wins, with moves to spare", "it wins in the fewest moves"
CANNOT_BE_WON, CAN_BE_WON = "the board is unsolvable", "the board can be solved"
DOES_NOT_WIN, IS_NO_LIST = "the board is not won after the last move", "it is not a list of moves"


class Judged(NamedTuple):
    verdicts: NDArray[np.int8]
    lengths: NDArray[np.int32]
    optimum: NDArray[np.int32]
    first_illegal: NDArray[np.int64]  # from 1; 0 for none

    @property
    def wins(self) -> NDArray[np.bool_]:
        return self.verdicts <= Verdict.LONGER

    def columns(self) -> dict[str, pa.Array]:
        lengths, optimum = self.lengths, self.optimum
        return {
            "grade": pa.array([*GRADES, None]).take(self.verdicts),
            "length": pa.array(lengths, mask=lengths < 0),
            "optimal_length": pa.array(optimum, mask=optimum < 0),
            "gap": pa.array(lengths - optimum, mask=~self.wins | (optimum < 0)),
            "reason": self._reasons(),
        }

    def _reasons(self) -> pa.Array:
        verdicts, lengths, optimum, first_illegal = self
        cases = {
            "the reference is not proven": verdicts == Verdict.UNGRADED,
            "there is no answer": verdicts == Verdict.MISSING,
            IS_NO_LIST: verdicts == Verdict.MALFORMED,
            WASTES_MOVES: verdicts == Verdict.LONGER,
            IS_SHORTEST: (verdicts == Verdict.OPTIMAL) & (lengths >= 0),
            CANNOT_BE_WON: optimum == UNSOLVABLE,
            CAN_BE_WON: lengths < 0,
            DOES_NOT_WIN: verdicts == Verdict.NOT_SOLVED,
        }
        reasons = pa.array(list(cases)).take(np.select(list(cases.values()), range(len(cases))))
        is_legal = (first_illegal == 0) | (verdicts != Verdict.MALFORMED)
        numbers = pa.array(first_illegal, mask=is_legal).cast(pa.string())
        return pc.coalesce(pc.binary_join_element_wise("move", numbers, "is illegal", " "), reasons)


def judge(
    results: pa.RecordBatch,
    answers: pa.RecordBatch,
    rows: NDArray[np.int64],
    convention: Convention,
    where: object,
) -> Judged:
    """Judge one answer for each row of results. `rows` and `where` are for messages."""
    if solved_without_symbols(results):
        raise InputError(f"THE REFERENCE IS WRONG: {where}: {SYMBOLS_WERE_IGNORED}")
    upper = results["length"].fill_null(UNPROVEN).to_numpy()
    lower = results["lower_bound"].fill_null(0).to_numpy()
    optimum = np.where(is_among(results["status"], "optimal"), upper, UNPROVEN).astype(np.int32)
    optimum[is_among(results["status"], "unsolvable")] = UNSOLVABLE
    is_bounded = is_among(results["status"], "bounded") & (upper >= 0)
    verdicts = np.full(len(results), Verdict.UNGRADED, np.int8)
    lengths, first_illegal = np.full(len(results), -1, np.int32), np.zeros(len(results), np.int64)
    for group in decode(results).groups:
        at, given = group.positions, group.rows_of(answers)
        moves = moves_played(given, group, results, convention)
        is_legal, wins = replay(group, moves)
        lengths[at] = length = pc.list_value_length(moves).fill_null(-1).to_numpy()
        is_unsolvable = optimum[at] == UNSOLVABLE
        if (beats_the_proof := wins & ((length < lower[at]) | is_unsolvable)).any():
            first = beats_the_proof.argmax()
            claim = "is unsolvable" if is_unsolvable[first] else f"needs {lower[at[first]]}"
            raise InputError(
                f"THE REFERENCE IS WRONG: {where} claims proof that row {rows[at[first]]} (from 0) "
                f"{claim}, but the answer wins it in {counted(length[first], 'move')}"
            )
        fewest = np.where(is_bounded[at], lower[at], optimum[at])
        rules = [
            (Verdict.UNGRADED, (optimum[at] == UNPROVEN) & ~is_bounded[at]),
            (Verdict.MISSING, to_mask(given["is_claim"].is_null())),
            (Verdict.MALFORMED, (length < 0) & ~to_mask(given["is_claim"]) | ~is_legal),
            (Verdict.OPTIMAL, (length == fewest) & (wins | is_unsolvable)),
            (Verdict.UNGRADED, wins & is_bounded[at] & (length <= upper[at])),
            (Verdict.LONGER, wins),
        ]
        verdicts[at] = np.select([c for _, c in rules], [v for v, _ in rules], Verdict.NOT_SOLVED)
        if not is_legal.all():
            first_illegal[at[~is_legal]] = _first_illegal(group, moves, is_legal)
    return Judged(verdicts, lengths, optimum, first_illegal)


def _first_illegal(group: Group, moves: pa.Array, is_legal: NDArray[np.bool_]) -> NDArray[np.int64]:
    offsets, items = unpack_lists(moves)
    illegal = np.flatnonzero(is_illegal(group, items.fill_null(-1).to_numpy()))
    starts = offsets[:-1][~is_legal]
    return np.asarray(illegal[np.searchsorted(illegal, starts)] - starts + 1)
