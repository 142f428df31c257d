"""Checking answers by the rules alone. Nothing here calls a search."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves_solvers.batch import Cells
from minmoves_solvers.boards import Decoded
from minmoves_solvers.columns import is_among, offsets_of, to_mask, unpack_lists
from minmoves_solvers.group import Group
from minmoves_solvers.puzzle import Puzzle

NO_REASON = -1


class Replay(NamedTuple):
    is_legal: NDArray[np.bool_]
    wins: NDArray[np.bool_]


def replay(group: Group, moves: pa.Array) -> Replay:
    """Play one list a board. A null list wins nothing."""
    offsets, items = unpack_lists(moves)
    played = items.fill_null(-1).to_numpy()
    is_off = (played < 0) | (played >= group.puzzle.move_count(*group.shape))
    is_legal = np.ones(len(moves), bool)
    if is_off.any():
        is_legal, played = np.diff(offsets_of(is_off)[offsets]) == 0, np.where(is_off, 0, played)
    ends = group.puzzle.after(group.cells, group.starts, offsets, played)
    return Replay(is_legal, group.puzzle.is_won(ends) & is_legal & to_mask(moves.is_valid()))


@lru_cache(maxsize=256)
def checked_invariants(puzzle: Puzzle, rows: int, cols: int) -> Cells:
    """The solver's sets of cells, but only those that hold up under the rules.

    Every press must toggle an even number of a set's cells, and every won board must be even on it.
    """
    claimed = puzzle.invariants(rows, cols)
    if len(claimed) == 0:
        return claimed
    cells = rows * cols
    blank, each = np.zeros((cells, rows, cols), np.uint8), np.arange(cells + 1)
    presses = puzzle.after(blank, np.zeros(cells, np.int16), each, each[:-1])
    uniform = np.stack([blank[0], blank[0] + 1])
    must_be_even = np.concatenate([presses, uniform[puzzle.is_won(uniform)]])
    return claimed[~_parities(must_be_even, claimed).any(axis=0)]


def reasons_unsolvable(group: Group) -> NDArray[np.intp]:
    """For each board, which checked invariant it is odd on, or NO_REASON."""
    invariants = checked_invariants(group.puzzle, *group.shape)
    if len(invariants) == 0:
        return np.full(len(group.cells), NO_REASON)
    is_odd = _parities(group.cells, invariants)
    return np.where(is_odd.any(axis=1), is_odd.argmax(axis=1), NO_REASON)


def faults_in(results: pa.RecordBatch, decoded: Decoded) -> dict[int, str]:
    """By position, what is demonstrably wrong with each row that has something wrong."""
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


def _parities(boards: Cells, sets: Cells) -> NDArray[np.bool_]:
    flat, masks = (np.packbits(cells.reshape(len(cells), -1), axis=1) for cells in (boards, sets))
    overlaps = [np.bitwise_xor.reduce(flat & mask, axis=1) for mask in masks]
    return np.asarray(np.bitwise_count(np.stack(overlaps, axis=1)) & 1, bool)
