"""One solution by the plan's echelon form, and then each cluster minimised in turn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core import modular
from minmoves_solvers.core.batch import (
    OPTIMAL,
    UNPLANNED,
    Boards,
    Labels,
    Positions,
    Results,
    moves_of,
)
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter, begin_board, count_nodes, end_board
from minmoves_solvers.core.modular import add_times, entry_at
from minmoves_solvers.native.bits import larger, smaller
from minmoves_solvers.native.jit import entry, inline
from minmoves_solvers.native.span import Ints, ints, skip, view
from minmoves_solvers.puzzles.presses import PressPuzzle
from minmoves_solvers.puzzles.searches import search_of
from minmoves_solvers.puzzles.wired.rules import Wired
from minmoves_solvers.puzzles.wired.search.minimise import (
    TIES,
    WEIGHT,
    Room,
    comes_first,
    minimise,
    weight_of,
)
from minmoves_solvers.puzzles.wired.search.plan import Plan, bytes_to_plan, plan_of

SHAPES_TO_COMPILE = ((2, 2),)
_MOST_SOLUTIONS = (1 << 63) - 1


class Ties(NamedTuple):
    """By board, of its shortest solutions. Empty if they are not wanted."""

    counts: Ints
    pressed: Ints  # packed


class _Vectors(NamedTuple):
    rest: Ints  # what is still to be changed, and then the presses so far
    chosen: Ints
    pressed: Ints
    best: Ints


def is_always_quick(puzzle: Wired, rows: int, cols: int) -> bool:
    return bool(puzzle.states ** puzzle.move_count(rows, cols) <= 3**25)


def solve(puzzle: Wired, boards: Boards, meter: Meter, results: Results) -> None:
    if puzzle.plain is None:
        solve_any(puzzle, boards, meter, results, Ties(ints(0), ints(0)))
        return
    goal = puzzle.won_boards(boards.rows, boards.cols).ravel()  # it only shifts the board
    shifted = boards._replace(cells=view(boards.cells.array.reshape(boards.total, -1) ^ goal))
    search_of(puzzle.plain).solve(puzzle.plain, shifted, meter, results)


def labels_of(
    puzzle: PressPuzzle,
    group: Positions,
    _lengths: NDArray[np.integer],
    _wanted: Sequence[str],
    limits: Limits,
) -> list[Labels]:
    """Both come from one visit to every solution."""
    boards, (rows, cols) = Boards.of(*group), group.cells.shape[1:]
    presses, results = (
        puzzle.move_count(rows, cols),
        Results.allocate(boards.total, puzzle.longest_solution(rows, cols)),
    )
    ties = Ties(ints(boards.total), ints(boards.total * modular.words_for(presses, puzzle.states)))
    solve_any(puzzle, boards, Meter.start(limits), results, ties)
    pressed = modular.unpacked(ties.pressed.array.reshape(boards.total, -1), presses, puzzle.states)
    found = zip(results.outcome.array.tolist(), pressed, ties.counts.array.tolist(), strict=True)
    return [
        Labels(np.flatnonzero(own).tolist(), count) if outcome == OPTIMAL else Labels()
        for outcome, own, count in found
    ]


def solve_any(
    puzzle: PressPuzzle, boards: Boards, meter: Meter, results: Results, ties: Ties
) -> None:
    """Plays the plain rules too, without their shortcuts."""
    try:
        if bytes_to_plan(puzzle, boards.rows, boards.cols) > meter.memory_limit:
            raise MemoryError
        plan = plan_of(puzzle, boards.rows, boards.cols, meter.time_limit_ns / 1e9)
    except (TimeoutError, MemoryError):
        results.outcome.array[:], results.length.array[:] = UNPLANNED, -1
        return
    words = plan.press_words
    own = _Vectors(ints(plan.cell_words + words), ints(words), ints(words), ints(words))
    _solve_all(boards, plan, Room.allocate(plan), own, ties, meter, results)


@entry
def _solve_all(
    boards: Boards,
    plan: Plan,
    room: Room,
    own: _Vectors,
    ties: Ties,
    meter: Meter,
    results: Results,
) -> None:
    cells, words = boards.rows * boards.cols, plan.press_words
    for index in range(boards.total):
        if not begin_board(meter, results, index):
            return
        fewest, lower, count = -1, _MOST_SOLUTIONS, 0
        for goal in range(plan.goals.size // cells):
            wrong = _find_solution(
                plan,
                skip(boards.cells, index * cells),
                skip(plan.goals, goal * cells),
                cells,
                own.rest,
            )
            if wrong < 0:
                continue
            proven, equals = _minimise_clusters(plan, room, own, ties.counts.size > 0, meter)
            length = weight_of(plan, own.chosen)
            lower = smaller(
                lower, larger(proven, (wrong + plan.widest_press - 1) // plan.widest_press)
            )
            is_shorter = fewest < 0 or length < fewest
            if not is_shorter and length > fewest:
                continue
            if is_shorter or comes_first(plan, own.chosen, own.best):
                for word in range(words):
                    own.best[word] = own.chosen[word]
            fewest, count = (
                length,
                equals if is_shorter else count + smaller(equals, _MOST_SOLUTIONS - count),
            )
            if ties.counts.size:
                for word in range(words):
                    earlier = 0 if is_shorter else ties.pressed[index * words + word]
                    ties.counts[index], ties.pressed[index * words + word] = (
                        count,
                        earlier | own.pressed[word],
                    )
        _write_moves(plan, own.best, fewest, moves_of(results, index))
        count_nodes(meter, 1)
        end_board(meter, results, index, fewest, lower)


@inline
def _find_solution(plan: Plan, board: Ints, goal: Ints, cells: int, rest: Ints) -> int:
    """Returns how many steps the cells are from the goal in all, or -1 if there is no solution."""
    modulus, wrong = plan.modulus, 0
    for word in range(rest.size):
        rest[word] = 0
    for cell in range(cells):  # a hole is the same in both
        ahead = board[cell] - goal[cell]
        ahead += modulus * (ahead < 0)
        wrong += (modulus - ahead) * (ahead > 0)
        if modulus == 2:
            rest[cell >> 6] |= ahead << (cell & 63)
        else:
            rest[cell >> 3] |= ahead << 8 * (cell & 7)
    for row in range(plan.solving.pivots.size):
        ahead, source = (
            entry_at(rest, plan.solving.pivots[row], modulus),
            skip(plan.solving.rows, row * rest.size),
        )
        if modulus == 2:
            for word in range(rest.size):
                rest[word] ^= source[word] & -ahead
        elif ahead:
            add_times(
                rest, source, (modulus - ahead) // plan.solving.values[row], 0, rest.size, modulus
            )
    for word in range(plan.cell_words):
        if rest[word]:
            return -1
    return wrong


@inline
def _minimise_clusters(
    plan: Plan, room: Room, own: _Vectors, needs_ties: bool, meter: Meter
) -> tuple[int, int]:
    """Returns a lower bound, and the number of lightest solutions."""
    words, unproven, count = plan.press_words, 0, 1
    for word in range(words):
        own.chosen[word] = own.pressed[word] = own.rest[plan.cell_words + word]
    for cluster in range(plan.first.size):
        support = skip(plan.support, cluster * words)
        for word in range(words):
            room.stack[word] = own.chosen[word] & support[word]
        lower = minimise(plan, cluster, room, needs_ties, meter)
        unproven += room.counters[WEIGHT] - lower
        if needs_ties and room.counters[TIES]:
            is_beyond = count > _MOST_SOLUTIONS // room.counters[TIES]
            count = _MOST_SOLUTIONS if is_beyond else count * room.counters[TIES]
        for word in range(words):
            own.chosen[word] = own.chosen[word] & ~support[word] | room.best[word]
            own.pressed[word] = own.pressed[word] & ~support[word] | room.pressed[word]
    return weight_of(plan, own.chosen) - unproven, count


@inline
def _write_moves(plan: Plan, presses: Ints, length: int, moves: Ints) -> None:
    written, press = 0, 0
    while written < length:
        for _ in range(entry_at(presses, press, plan.modulus)):
            moves[written], written = press, written + 1
        press += 1
