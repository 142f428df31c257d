"""The refrigerator: a formula where a side is even, a scan or a search where both are odd."""

from minmoves_solvers.core.batch import OPTIMAL, UNSOLVABLE, Boards, Results, moves_of
from minmoves_solvers.core.meter import Meter, spread_time
from minmoves_solvers.native.bits import low_bits, now_ns
from minmoves_solvers.native.jit import entry, inline
from minmoves_solvers.native.span import skip
from minmoves_solvers.puzzles.fridge.search.dolls import Dolls, solve_by_search
from minmoves_solvers.puzzles.fridge.search.lines import (
    Lines,
    best_lines,
    fewest_presses,
    is_solvable,
    read_lines,
    write_presses,
)
from minmoves_solvers.puzzles.puzzle import Puzzle

_LONGEST_SCANNED = 9
SHAPES_TO_COMPILE = ((2, 2), (11, 11))


def solve(puzzle: Puzzle, boards: Boards, meter: Meter, results: Results) -> None:
    lines = Lines.allocate(boards.rows, boards.cols)
    if is_always_quick(puzzle, boards.rows, boards.cols):
        _solve_directly(boards, lines, meter, results)
    else:
        solve_by_search(boards, lines, Dolls.allocate(), meter, results)


def is_always_quick(_puzzle: Puzzle, rows: int, cols: int) -> bool:
    return rows * cols % 2 == 0 or min(rows, cols) <= _LONGEST_SCANNED


@entry
def _solve_directly(boards: Boards, lines: Lines, meter: Meter, results: Results) -> None:
    started_at, cells = now_ns(), boards.rows * boards.cols
    for index in range(boards.total):
        odd_lines, odd_crossings = read_lines(skip(boards.cells, index * cells), lines)
        if not is_solvable(lines, odd_lines, odd_crossings):
            results.outcome[index] = UNSOLVABLE
            continue
        flipped, crossings, nodes = odd_lines, odd_crossings, 1
        if lines.total & 1:
            nodes = 1 << (lines.length - 1)  # flipping every crossing changes nothing
            crossings = _best_crossings(lines, nodes)
        elif lines.length & 1 and odd_lines:
            crossings ^= low_bits(lines.length)
        if lines.length & 1:
            flipped = best_lines(lines, crossings)
        length = write_presses(lines, flipped, crossings, moves_of(results, index))
        results.outcome[index], results.nodes[index] = OPTIMAL, nodes
        results.length[index] = results.lower_bound[index] = length
    spread_time(meter, results, boards.total, started_at)


@inline
def _best_crossings(lines: Lines, choices: int) -> int:
    best, fewest = 0, fewest_presses(lines, 0)
    for crossings in range(1, choices):
        presses = fewest_presses(lines, crossings)
        if presses < fewest:
            best, fewest = crossings, presses
    return best
