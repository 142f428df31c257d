"""Checking answers by the rules alone. Nothing here calls a search."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.formats.as_text import as_text
from minmoves_solvers.codec.columns import is_among, offsets_of, to_mask, unpack_lists
from minmoves_solvers.codec.decoding import Decoded, decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import Cells, Positions
from minmoves_solvers.puzzles.puzzle import Puzzle

NO_REASON = -1
SYMBOLS_WERE_IGNORED = (
    "its answer holds only if its symbols are ignored, as minmoves 0.1 wrongly did for boards "
    "given as lists; solve it again"
)


class Replay(NamedTuple):
    is_legal: NDArray[np.bool_]
    wins: NDArray[np.bool_]


def replay(group: Group, moves: pa.Array) -> Replay:
    """Play one list a board. A null list wins nothing."""
    offsets, items = unpack_lists(moves)
    played = items.fill_null(-1).to_numpy()
    is_off = is_illegal(group, played)
    is_legal = np.ones(len(moves), bool)
    if is_off.any():
        is_legal, played = (
            np.diff(offsets_of(is_off.astype(np.int64))[offsets]) == 0,
            np.where(is_off, 0, played),
        )
    ends = group.puzzle.after(group.cells, group.starts, offsets, played)
    return Replay(is_legal, group.puzzle.is_won(ends) & is_legal & to_mask(moves.is_valid()))


def is_illegal(group: Group, moves: NDArray[np.integer]) -> NDArray[np.bool_]:
    is_move = group.puzzle.is_move(*group.shape)
    is_off = (moves < 0) | (moves >= len(is_move))
    return np.asarray(is_off if is_move.all() else is_off | ~is_move.take(moves, mode="clip"))


@lru_cache(maxsize=16)
def checked_invariants(puzzle: Puzzle, rows: int, cols: int) -> Cells:
    """Give the puzzle's grids of weights, but only those that hold up under the rules.

    No press may change a board's weighted sum, and all won boards must have the same one.
    """
    claimed = puzzle.invariants(rows, cols)
    if len(claimed) == 0:
        return claimed
    moves, won = puzzle.move_count(rows, cols), puzzle.won_boards(rows, cols)
    blank, each = np.zeros((moves, rows, cols), np.uint8), np.arange(moves + 1)
    presses = puzzle.after(blank, np.zeros(moves, np.int16), each, each[:-1])
    changes, of_won = (weighted_sums(cells, claimed, puzzle.states) for cells in (presses, won))
    return claimed.compress(~changes.any(axis=0) & (of_won == of_won[0]).all(axis=0), axis=0)


def reasons_unsolvable(group: Group) -> NDArray[np.intp]:
    """Give for each board a checked invariant by which it differs from a won one, or NO_REASON."""
    puzzle, invariants = group.puzzle, checked_invariants(group.puzzle, *group.shape)
    if (cut_off := puzzle.is_cut_off(Positions(group.cells, group.starts))) is not None:
        return np.where(cut_off.any(axis=(1, 2)), 0, NO_REASON)
    if len(invariants) == 0:
        return np.full(len(group.cells), NO_REASON)
    won = weighted_sums(puzzle.won_boards(*group.shape)[:1], invariants, puzzle.states)
    differs = weighted_sums(group.cells, invariants, puzzle.states) != won
    return np.where(differs.any(axis=1), differs.argmax(axis=1), NO_REASON)


def weighted_sums(boards: Cells, weights: Cells, modulus: int) -> NDArray[np.int32]:
    """Sum each board under each grid of weights. Floats are exact, as sums are below 2^24."""
    flat, grids = (cells.reshape(len(cells), -1).astype(np.float32) for cells in (boards, weights))
    return np.asarray((flat @ grids.T).astype(np.int32) % modulus)


def faults_in(results: pa.RecordBatch, decoded: Decoded) -> dict[int, str]:
    """By position, what is demonstrably wrong with each row that has something wrong."""
    faults = _faults_in(results, decoded)
    if faults and "symbols" in results.schema.names:
        faults |= dict.fromkeys(solved_without_symbols(results), SYMBOLS_WERE_IGNORED)
    return faults


def solved_without_symbols(results: pa.RecordBatch) -> list[int]:
    """The positions of listed boards whose answers hold only if their symbols are ignored."""
    if "symbols" not in results.schema.names:
        return []
    is_listed = to_mask(
        pc.match_substring_regex(as_text(results["board"]), r"^\s*\[[\[\s]*[0-9tf]")
    )
    is_listed &= to_mask(results["symbols"].is_valid()) & ~is_among(results["status"], "invalid")
    listed = results.filter(pa.array(is_listed))
    now, before = (_faults_in(listed, decode(b)) for b in (listed, listed.drop_columns("symbols")))
    return [int(at) for at in np.flatnonzero(is_listed)[sorted(now.keys() - before.keys())]]


def _faults_in(results: pa.RecordBatch, decoded: Decoded) -> dict[int, str]:
    is_optimal, is_unsolvable, is_bounded, is_invalid = (
        is_among(results["status"], status)
        for status in ("optimal", "unsolvable", "bounded", "invalid")
    )
    length, lower = (results[name].fill_null(-1).to_numpy() for name in ("length", "lower_bound"))
    listed = pc.list_value_length(results["moves"]).fill_null(-1).to_numpy()
    is_board, is_legal, wins, has_reason = np.zeros((4, len(results)), bool)
    for group in decoded.groups:
        is_board[group.positions] = True
        moves = group.rows_of(results["moves"])
        is_legal[group.positions], wins[group.positions] = replay(group, moves)
        claimed = group.subset(is_unsolvable[group.positions])
        if len(claimed.cells):
            has_reason[claimed.positions] = reasons_unsolvable(claimed) != NO_REASON
    is_solved = is_optimal | is_bounded
    has_answer, is_bound_sound = (listed >= 0) | (length >= 0), (lower >= 0) & (lower <= length)
    has_gap = lower < length
    checks = {
        "it is called invalid, but it is a board": is_invalid & is_board,
        "it has an answer, but it is not a board": (is_solved | is_unsolvable) & ~is_board,
        "it is called unsolvable, but no reason for that exists": is_unsolvable & ~has_reason,
        "it has moves or a length, against its status": ~is_solved & has_answer,
        "it has no moves": is_solved & (listed < 0),
        "it has a move that the rules do not allow": is_solved & ~is_legal,
        "its moves do not win": is_solved & ~wins,
        "its length is not the number of its moves": is_solved & (length != listed),
        "its lower bound is missing or above its length": is_solved & ~is_bound_sound,
        "it is called optimal, but its lower bound is below its length": is_optimal & has_gap,
    }
    faults: dict[int, str] = {}
    for fault, applies in reversed(checks.items()):
        faults.update(dict.fromkeys(np.flatnonzero(applies).tolist(), fault))
    return faults
