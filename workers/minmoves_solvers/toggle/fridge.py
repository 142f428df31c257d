"""The refrigerator: a formula where a side is even, a scan or a search where both are odd."""

import numpy as np

from minmoves_solvers.batch import OPTIMAL, UNSOLVABLE, Answers, Boards, Cells
from minmoves_solvers.meter import Meter, share_time
from minmoves_solvers.native.bits import low_bits, now_ns
from minmoves_solvers.native.jit import entry, inline
from minmoves_solvers.native.span import skip
from minmoves_solvers.toggle.fridge_lines import (
    Lines,
    best_lines,
    fewest_presses,
    is_solvable,
    read_lines,
    write_presses,
)
from minmoves_solvers.toggle.fridge_search import Dolls, solve_by_search

_LONGEST_SCANNED = 9


def solve(boards: Boards, meter: Meter, answers: Answers) -> None:
    lines = Lines.allocate(boards.rows, boards.cols)
    if is_always_quick(boards.rows, boards.cols):
        _solve_directly(boards, lines, meter, answers)
    else:
        solve_by_search(boards, lines, Dolls.allocate(), meter, answers)


def is_always_quick(rows: int, cols: int) -> bool:
    return rows * cols % 2 == 0 or min(rows, cols) <= _LONGEST_SCANNED


def invariants(rows: int, cols: int) -> Cells:
    """Pairs of parallel lines of odd length: a press changes the parity of both."""
    row_of, col_of = np.indices((rows, cols))
    pairs = [np.isin(row_of, (0, row)) for row in range(1, rows) if cols % 2]
    pairs += [np.isin(col_of, (0, col)) for col in range(1, cols) if rows % 2]
    return np.array(pairs, np.uint8).reshape(-1, rows, cols)


@entry
def _solve_directly(boards: Boards, lines: Lines, meter: Meter, answers: Answers) -> None:
    started_at, cells = now_ns(), boards.rows * boards.cols
    for index in range(boards.total):
        odd_lines, odd_crossings = read_lines(skip(boards.cells, index * cells), lines)
        if not is_solvable(lines, odd_lines, odd_crossings):
            answers.outcome[index] = UNSOLVABLE
            continue
        flipped, crossings, nodes = odd_lines, odd_crossings, 1
        if lines.total & 1:
            nodes = 1 << (lines.length - 1)  # flipping every crossing changes nothing
            crossings = _best_crossings(lines, nodes)
        elif lines.length & 1 and odd_lines:
            crossings ^= low_bits(lines.length)
        if lines.length & 1:
            flipped = best_lines(lines, crossings)
        length = write_presses(lines, flipped, crossings, skip(answers.moves, index * cells))
        answers.outcome[index], answers.nodes[index] = OPTIMAL, nodes
        answers.length[index] = answers.lower_bound[index] = length
    share_time(meter, answers, boards.total, started_at)


@inline
def _best_crossings(lines: Lines, choices: int) -> int:
    best, fewest = 0, fewest_presses(lines, 0)
    for crossings in range(1, choices):
        presses = fewest_presses(lines, crossings)
        if presses < fewest:
            best, fewest = crossings, presses
    return best
