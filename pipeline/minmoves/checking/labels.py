"""What the rules and a row's own moves can show about its labels, without a search."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.checking.replay import is_illegal
from minmoves.tables.results import own_labels
from minmoves_solvers.codec.columns import is_among, to_mask, unpack_lists
from minmoves_solvers.codec.decoding import Decoded
from minmoves_solvers.puzzles.puzzle import MoveKind

_MOVE_BITS = 16


def faults_in_labels(results: pa.RecordBatch, decoded: Decoded) -> dict[int, str]:
    """Say by position what is wrong with each row's labels. A null label claims nothing."""
    labels = own_labels(results.schema.names)
    if not labels:
        return {}
    is_optimal, is_unsolvable = (is_among(results["status"], s) for s in ("optimal", "unsolvable"))
    length = results["length"].fill_null(0).to_numpy()
    has_count, solutions = np.zeros(len(results), bool), np.zeros(len(results), np.int64)
    if "solutions" in labels:
        has_count = to_mask(results["solutions"].is_valid())
        solutions = results["solutions"].fill_null(0).to_numpy()
    is_fine = np.where(
        is_optimal, np.where(length > 0, solutions > 0, solutions == 1), is_unsolvable
    )
    checks = {
        "its number of solutions does not fit its status and length": has_count
        & ~(is_fine & (is_optimal | (solutions == 0)))
    }
    if "best_moves" in labels:
        checks |= _of_best_moves(results, decoded, np.where(has_count, solutions, -1), is_optimal)
    faults: dict[int, str] = {}
    for fault, applies in reversed(checks.items()):
        faults.update(dict.fromkeys(np.flatnonzero(applies).tolist(), fault))
    return faults


def _of_best_moves(
    results: pa.RecordBatch,
    decoded: Decoded,
    solutions: NDArray[np.int64],
    is_optimal: NDArray[np.bool_],
) -> dict[str, NDArray[np.bool_]]:
    count, has_best = len(results), to_mask(results["best_moves"].is_valid())
    best_row, best = _by_row(results["best_moves"])
    move_row, moves = _by_row(results["moves"])
    first_places = np.searchsorted(move_row, np.arange(count))
    has_moves = np.bincount(move_row, minlength=count) > 0
    is_off, commutes = np.zeros(count, bool), np.zeros(count, bool)
    for group in decoded.groups:
        own_row, own = _by_row(group.rows_of(results["best_moves"]))
        is_off[group.positions[own_row[is_illegal(group, own)]]] = True
        commutes[group.positions] = group.puzzle.move_kind in (MoveKind.CELL, MoveKind.BUTTON)
        playing = group.subset(has_moves[group.positions])
        playing = playing.subset(~is_illegal(group, moves[first_places[playing.positions]]))
        places = first_places[playing.positions]
        moves[places] = group.puzzle.as_we_write(playing.cells, moves[places])
    is_off[best_row[1:][(np.diff(best) <= 0) & (np.diff(best_row) == 0)]] = True

    # Presses may come in any order, so each of them could be the first.
    could_be_first = commutes[move_row] | (np.diff(move_row, prepend=-1) != 0)
    firsts = np.unique((move_row << _MOVE_BITS | moves & 0xFFFF)[could_be_first])
    lacks_one = np.zeros(count, bool)
    lacks_one[firsts[~np.isin(firsts, best_row << _MOVE_BITS | best & 0xFFFF)] >> _MOVE_BITS] = True

    listed, own_firsts = (np.bincount(r, minlength=count) for r in (best_row, firsts >> _MOVE_BITS))
    each_adds = np.where(commutes, np.bincount(move_row, minlength=count), own_firsts)
    others = np.minimum(solutions, 1 << _MOVE_BITS) - 1
    most = own_firsts + np.where(solutions < 0, 1 << _MOVE_BITS, others) * each_adds
    return {
        "it has best moves, but no proven solution": has_best & ~is_optimal,
        "its best moves are not legal moves in ascending order": has_best & is_off,
        "its best moves leave out one that begins its own solution": has_best & lacks_one,
        "it has more best moves than its solutions could begin with": has_best & (listed > most),
    }


def _by_row(lists: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Give every item of the lists, and beside it the row that it is in."""
    offsets, items = unpack_lists(lists)
    rows = np.repeat(np.arange(len(lists)), np.diff(offsets))
    return rows, items.fill_null(-1).to_numpy().astype(np.int64)
