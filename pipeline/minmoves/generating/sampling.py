"""Seeded boards. Board i depends on the seed and on i alone, by arithmetic that is all here.

Released seeds must give the same boards for ever, so nothing may come from a library's generator,
and nothing in this file may change its results.
"""

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.codec.columns import offsets_of
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.puzzle import Puzzle

Words = NDArray[np.uint64]
_SHUFFLED_BITS = 60
_ROUNDS = 6
_FILL_STREAM, _PRESS_STREAM, _GOAL_STREAM = range(_ROUNDS, _ROUNDS + 3)


def noise(seed: int, stream: int, counters: NDArray[np.integer]) -> Words:
    """SplitMix64's output function (Steele, Lea and Flood) on a keyed counter."""
    key = _mixed(_mixed(np.array([seed % 2**64], np.uint64)) + np.uint64(stream))
    return _mixed(key + counters.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))


def all_boards(values: int, shape: tuple[int, int], first: int, stop: int) -> Cells:
    """Boards in counting order."""
    numbers = np.arange(first, stop, dtype=np.uint64)
    return _digits(numbers, values, shape[0] * shape[1]).reshape(-1, *shape)


def random_boards(seed: int, values: int, shape: tuple[int, int], first: int, stop: int) -> Cells:
    """Uniform and without repeats, so there are none once all have been drawn.

    The first cells spell a shuffle of the board's number, which needs no memory of earlier boards.
    """
    cells = shape[0] * shape[1]
    spelled = next((n for n in range(cells, 0, -1) if values**n <= 1 << _SHUFFLED_BITS), 0)
    numbers = np.arange(first, max(first, min(stop, values**spelled)), dtype=np.uint64)
    counters = np.add.outer(numbers * np.uint64(cells), np.arange(spelled, cells, dtype=np.uint64))
    rest = (noise(seed, _FILL_STREAM, counters) % np.uint64(values)).astype(np.uint8)
    head = _digits(_shuffled(seed, numbers, values**spelled), values, spelled)
    return np.hstack([head, rest]).reshape(len(numbers), *shape)


def scrambled_boards(
    seed: int, puzzle: Puzzle, shape: tuple[int, int], lengths: range, first: int, stop: int
) -> Cells:
    """Won boards of a toggle puzzle with each number of presses in turn taken back."""
    # A move is listed as often as a shortest solution could make it.
    cells, numbers = puzzle.longest_solution(*shape), np.arange(first, stop)
    ranks = noise(seed, _PRESS_STREAM, numbers[:, None] * cells + np.arange(cells))
    counts = lengths.start + numbers % len(lengths)
    presses = np.argsort(ranks, axis=1, kind="stable")[np.arange(cells) < counts[:, None]]
    goals, moves = puzzle.won_boards(*shape), presses % puzzle.move_count(*shape)
    won = goals[noise(seed, _GOAL_STREAM, numbers) % np.uint64(len(goals))]
    # Each press is taken back, which takes one fewer than all of a cell's states.
    back = puzzle.states - 1
    return puzzle.after(
        won, np.zeros(len(numbers), np.int16), offsets_of(counts * back), moves.repeat(back)
    )


def _mixed(words: Words) -> Words:
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


def _shuffled(seed: int, numbers: Words, size: int) -> Words:
    """Permute range(size) by a Feistel network, applied again while out of range."""
    half = np.uint64(((size - 1).bit_length() + 1) // 2)
    mask = (np.uint64(1) << half) - np.uint64(1)
    shuffled, waiting = numbers.copy(), np.arange(len(numbers))
    while len(waiting):
        left, right = shuffled[waiting] >> half, shuffled[waiting] & mask
        for stream in range(_ROUNDS):
            left, right = right, left ^ (noise(seed, stream, right) & mask)
        shuffled[waiting] = left << half | right
        waiting = waiting[shuffled[waiting] >= size]
    return shuffled


def _digits(numbers: Words, base: int, count: int) -> NDArray[np.uint8]:
    digits = np.empty((len(numbers), count), np.uint8)
    for place in reversed(range(count)):
        numbers, digits[:, place] = np.divmod(numbers, np.uint64(base))
    return digits
