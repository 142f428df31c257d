"""Which moves begin a shortest solution, and how many such solutions there are.

The cuts of a search lose solutions, so these go over true positions, and only ask a search whether
each can still be won in time.
"""

import math
import time
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import OPTIMAL, Boards, Cells, Labels, Positions, Results
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.puzzles.flood.rules import Flood
from minmoves_solvers.puzzles.flood.search.solver import search
from minmoves_solvers.puzzles.options import HOLE

_MARK = 100  # a colour that no board has
_MOST_SOLUTIONS = (1 << 63) - 1
_COPIES = 6  # of a layer's children, at once


def labels_of(
    puzzle: Flood,
    group: Positions,
    lengths: NDArray[np.integer],
    wanted: Sequence[str],
    limits: Limits,
) -> list[Labels]:
    parents, colours, children, _ = _children(puzzle, group)
    can_win, is_known = _can_win_within(puzzle, children, lengths[parents] - 1, limits)
    labels = []
    for index, own in enumerate(
        np.split(np.arange(len(parents)), np.searchsorted(parents, np.arange(1, len(lengths))))
    ):
        best, count = colours[own[can_win[own]]].tolist() if is_known[own].all() else None, None
        if "solutions" in wanted:
            count = _count(puzzle, group.subset([index]), int(lengths[index]), limits)
        labels.append(Labels(best, count))
    return labels


def _count(puzzle: Flood, layer: Positions, length: int, limits: Limits) -> int | None:
    ways = np.ones(1, object)
    deadline, meter = time.monotonic() + (limits.seconds or math.inf), Meter.start(limits)
    for left in reversed(range(length)):
        seconds = deadline - time.monotonic()
        size = _COPIES * layer.cells.size * len(np.unique(layer.cells[0]))
        if (
            seconds <= 0
            or meter.is_used_up()
            or size > meter.memory_limit
            or len(ways) > meter.node_limit
        ):
            return None
        parents, _, children, keys = _children(puzzle, layer)
        _, originals, copy_of = np.unique(keys, return_index=True, return_inverse=True)
        distinct, summed = children.subset(originals), np.zeros(len(originals), object)
        np.add.at(summed, copy_of, ways[parents])
        can_win, is_known = _can_win_within(
            puzzle, distinct, np.full(len(originals), left), limits, seconds
        )
        if not is_known.all():
            return None
        layer, ways = distinct.subset(can_win), summed[can_win]
    return min(int(ways.sum()), _MOST_SOLUTIONS)


def _children(
    puzzle: Flood, layer: Positions
) -> tuple[NDArray[np.intp], NDArray[np.intp], Positions, NDArray[np.void]]:
    """List each move that gains anything: its parent, colour, child, and a key for the flood."""

    def after(positions: Positions, moves: NDArray[np.integer]) -> Cells:
        return puzzle.after(*positions, np.arange(len(moves) + 1), moves)

    def flooded(positions: Positions) -> NDArray[np.bool_]:
        marked = after(positions, np.full(len(positions.cells), _MARK))
        return np.asarray(marked == _MARK).reshape(len(marked), marked.shape[1] * marked.shape[2])

    is_present = np.zeros((len(layer.cells), HOLE + 1), bool)
    is_present[np.arange(len(layer.cells))[:, None, None], layer.cells] = True
    is_present[:, puzzle.goal or 0] |= puzzle.goal is not None
    parents, colours = np.nonzero(is_present[:, :HOLE] & ~puzzle.is_won(layer.cells)[:, None])
    children = Positions(after(layer.subset(parents), colours), layer.starts[parents])
    floods, is_won = flooded(children), puzzle.is_won(children.cells)
    gains = (floods.sum(axis=1) > flooded(layer).sum(axis=1)[parents]) | is_won
    keys = np.packbits(np.column_stack([floods, is_won])[gains], axis=1)
    return (
        parents[gains],
        colours[gains],
        children.subset(gains),
        keys.view(f"V{keys.shape[1]}").ravel(),
    )


def _can_win_within(
    puzzle: Flood,
    positions: Positions,
    moves: NDArray[np.integer],
    limits: Limits,
    seconds: float = 0,
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Say which boards can be won in time, and which were decided within the limits."""
    boards, results = (
        Boards.of(*positions),
        Results.allocate(len(moves), puzzle.longest_solution(*positions.cells.shape[1:])),
    )
    if len(moves):
        search(
            puzzle, boards, moves.astype(np.int64), Meter.start(limits, min(seconds, 1e9)), results
        )
    return results.length.array <= moves, results.outcome.array == OPTIMAL
