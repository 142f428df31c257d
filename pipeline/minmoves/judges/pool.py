"""Solved candidates for test data, each marked with the mistakes that it would expose."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.formats.judge_problems import Problem
from minmoves.generating.sampling import all_boards, noise, random_boards, scrambled_boards
from minmoves.solving.in_memory import proven_results
from minmoves_solvers.codec.columns import unpack_lists
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.puzzle import MoveKind, Puzzle
from minmoves_solvers.puzzles.registry import PUZZLES

UNSOLVABLE = -1
_LISTED_UP_TO_CELLS = 16
_CLIMBS, _CLIMBERS = 60, 128
_SPARE_COLOUR = 35
_ONE_GOAL = "lights-out"  # what a Flip Game program solves if it aims at one colour only


class Pool(NamedTuple):
    cells: Cells
    lengths: NDArray[np.int32]
    traits: dict[str, NDArray[np.bool_]]


def build_pool(problem: Problem, shape: tuple[int, int], seed: int, size: int) -> Pool:
    """About `size` distinct boards of one shape; all of them, where they are few."""
    puzzle, values = PUZZLES[problem.puzzle], len(problem.symbols)
    plays_colours = puzzle.move_kind is MoveKind.COLOUR
    sources = (_flood_boards if plays_colours else _toggle_boards)(problem, shape, seed, size)
    cells = np.unique(np.concatenate(list(sources)), axis=0)
    cells = cells[np.argsort(noise(seed, 0, np.arange(len(cells))), kind="stable")]
    if not problem.allows_solved:
        cells = cells[cells.any(axis=(1, 2))]
    lengths, moves = _solved(puzzle, cells)
    traits = {"unsolvable": lengths == UNSOLVABLE}
    if plays_colours:
        traits["solved"] = lengths == 0
        traits["greedy play fails"] = _greedy_flood(puzzle, cells, values) > lengths
    else:
        traits |= _toggle_traits(puzzle, cells, lengths, moves)
    if problem.most_moves is not None:
        traits["just within the limit"] = lengths == problem.most_moves
        traits["just over the limit"] = lengths == problem.most_moves + 1
    return Pool(cells, lengths, traits)


def _solved(puzzle: Puzzle, cells: Cells) -> tuple[NDArray[np.int32], pa.Array]:
    results = proven_results(Group.of(puzzle, cells).as_table())
    return results["length"].fill_null(UNSOLVABLE).to_numpy(), results["moves"]


def _after_one_move(puzzle: Puzzle, cells: Cells, moves: NDArray[np.integer]) -> Cells:
    return puzzle.after(cells, np.zeros(len(cells), np.int16), np.arange(len(cells) + 1), moves)


def _flood_boards(
    problem: Problem, shape: tuple[int, int], seed: int, size: int
) -> Iterator[Cells]:
    colours = len(problem.symbols)
    for used in range(1, colours + 1):
        yield random_boards(seed + used, used, shape, 0, size if used == colours else size // 4)
    rows, cols = np.indices(shape)
    yield np.array([(step * rows + cols) % colours for step in range(colours)], np.uint8)
    # The hardest boards are too rare to be drawn, so climb towards them a cell at a time.
    puzzle, climbers = PUZZLES[problem.puzzle], random_boards(seed, colours, shape, 0, _CLIMBERS)
    lengths = _solved(puzzle, climbers)[0]
    if len(climbers) < _CLIMBERS:
        return
    for climb in range(_CLIMBS):
        changes = noise(seed, climb + 1, np.arange(_CLIMBERS)) % (colours * rows.size)
        changed = climbers.copy()
        changed.reshape(_CLIMBERS, -1)[np.arange(_CLIMBERS), changes // colours] = changes % colours
        boards = np.concatenate([changed, climbers])
        lengths = np.concatenate([_solved(puzzle, changed)[0], lengths])
        hardest = np.argsort(-lengths, kind="stable")[:_CLIMBERS]
        climbers, lengths = boards[hardest], lengths[hardest]
        yield climbers[: _CLIMBERS // 16]


def _greedy_flood(puzzle: Puzzle, cells: Cells, colours: int) -> NDArray[np.int64]:
    """Count the moves taken by always playing the colour that floods the most."""
    everyone = np.arange(len(cells))
    moves = np.zeros(len(cells), np.int64)

    def played(boards: Cells, colour: int) -> Cells:
        return _after_one_move(puzzle, boards, np.full(len(boards), colour))

    while not (won := puzzle.is_won(cells)).all():
        options = [played(cells, colour) for colour in range(colours)]
        marked = [played(option, _SPARE_COLOUR) for option in options]
        best = np.argmax([(option == _SPARE_COLOUR).sum(axis=(1, 2)) for option in marked], axis=0)
        cells, moves = np.array(options)[best, everyone], moves + ~won
    return moves


def _toggle_boards(
    problem: Problem, shape: tuple[int, int], seed: int, size: int
) -> Iterator[Cells]:
    puzzle, cells = PUZZLES[problem.puzzle], shape[0] * shape[1]
    if cells <= _LISTED_UP_TO_CELLS:
        yield all_boards(2, shape, 0, 1 << cells)
        return
    yield np.stack([np.zeros(shape, np.uint8), np.ones(shape, np.uint8)])
    yield random_boards(seed, 2, shape, 0, size // 4)
    yield scrambled_boards(seed, puzzle, shape, range(1, cells + 1), 0, size)
    if problem.most_moves is not None:
        within_limit = range(1, problem.most_moves + 1)
        yield scrambled_boards(seed, puzzle, shape, within_limit, size, 2 * size)


def _toggle_traits(
    puzzle: Puzzle, cells: Cells, lengths: NDArray[np.int32], moves: pa.Array
) -> dict[str, NDArray[np.bool_]]:
    count, rows, cols = cells.shape
    offsets, pressed = unpack_lists(moves)
    presses = np.zeros((count, rows * cols), np.uint8)
    presses[np.repeat(np.arange(count), np.diff(offsets)), pressed.to_numpy()] = 1
    goal = puzzle.after(cells, np.zeros(count, np.int16), offsets, pressed.to_numpy())[:, 0, 0]
    solvable, traits = lengths > 0, {}
    for colour in (0, 1):
        if puzzle.is_won(np.full((1, rows, cols), colour, np.uint8))[0]:
            traits[f"solved as {colour}"] = (lengths == 0) & (goal == colour)
    if len(traits) == 2:
        for colour in (0, 1):
            aimed = _solved(PUZZLES[_ONE_GOAL], cells ^ np.uint8(colour))[0]
            traits[f"aiming at {colour} fails"] = solvable & (aimed > lengths)
    lit = cells ^ goal[:, None, None]
    traits["greedy play fails"] = solvable & ~_greedy_wins(puzzle, lit, lengths)
    nulls = puzzle.invariants(rows, cols).reshape(-1, rows * cols)
    if len(nulls):
        # The first solution as text is the one that presses no null vector's first cell.
        pivots = nulls.argmax(axis=1)
        traits["the first solution is not the shortest"] = presses[:, pivots].any(axis=1)
        is_tied = [(presses ^ null).sum(axis=1) == lengths for null in nulls]
        traits["tied"] = solvable & np.any(is_tied, axis=0)
    return traits


def _greedy_wins(puzzle: Puzzle, cells: Cells, lengths: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Say whether always pressing the cell that clears the most wins in the fewest moves."""
    size = cells[0].size
    blank = np.zeros((size, *cells.shape[1:]), np.uint8)
    toggles = _after_one_move(puzzle, blank, np.arange(size)).reshape(size, size)
    lit, signs = cells.reshape(len(cells), size).copy(), toggles.astype(np.float32)
    playing = np.flatnonzero(lengths > 0)
    for move in range(lengths.max(initial=0)):
        gains = (2 * lit[playing].astype(np.float32) - 1) @ signs.T
        lit[playing] ^= toggles[gains.argmax(axis=1)]
        playing = playing[(gains.max(axis=1, initial=0) > 0) & (lengths[playing] > move + 1)]
    return np.asarray(~lit.any(axis=1))
