"""Seeded test data that would really catch wrong programs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from minmoves.errors import UsageError
from minmoves.formats.judge_inputs import input_text
from minmoves.formats.judge_problems import Case, Framing, Problem
from minmoves.generating.sampling import noise
from minmoves.judges.pool import UNSOLVABLE, Pool, build_pool
from minmoves.judges.replies import output_text
from minmoves.storage.file_sets import NewFile, write_file_set
from minmoves_solvers.puzzles.registry import PUZZLES

MOST_FILES = 10_000
_USUAL_BOARDS_A_FILE = 20
_BOARDS_IN_FIRST_FILE = 3
_MOST_SHAPES = 16
_POOL_SIZE = 2000
_IMPOSSIBLE_EVERY = 8

Pick = tuple[int, int]  # a pool, and a board in it


def make_tests(problem: Problem, folder: Path, files: int, seed: int, *, overwrite: bool) -> int:
    """Write numbered .in and .out pairs, and return the number of boards in them."""
    sizes = boards_a_file(problem, files)
    write_file_set(
        folder,
        f"plain {problem.name} {files} {seed}",
        lambda: numbered_pairs(problem, sizes, seed, "out"),
        lambda: pairs_in(folder, "out"),
        overwrite=overwrite,
    )
    return sum(sizes)


def boards_a_file(problem: Problem, files: int) -> list[int]:
    if not 1 <= files <= MOST_FILES:
        raise UsageError(f"--cases must be from 1 to {MOST_FILES:,}")
    each = 1 if problem.framing is Framing.SINGLE else problem.most_boards or _USUAL_BOARDS_A_FILE
    return [min(each, _BOARDS_IN_FIRST_FILE) if files > 1 else each] + [each] * (files - 1)


def numbered_pairs(
    problem: Problem, sizes: list[int], seed: int, answer_suffix: str
) -> dict[str, NewFile]:
    cases, pairs = _cases(problem, seed, sum(sizes)), {}
    for number, size in enumerate(sizes, 1):
        chosen, stem = list(islice(cases, size)), f"{number:0{len(str(len(sizes)))}}"
        pairs[f"{stem}.in"] = NewFile(input_text(problem, chosen))
        pairs[f"{stem}.{answer_suffix}"] = NewFile(output_text(problem, chosen, stem))
    return pairs


def pairs_in(folder: Path, answer_suffix: str) -> list[str]:
    test_name = re.compile(rf"[0-9]+\.(in|{answer_suffix})")
    return [path.name for path in folder.glob("*") if test_name.fullmatch(path.name)]


def _cases(problem: Problem, seed: int, total: int) -> Iterator[Case]:
    shapes = _chosen_shapes(problem, seed)
    size = _POOL_SIZE + min(2 * total, 200_000) // len(shapes)
    pools = [build_pool(problem, shape, seed, size) for shape in shapes]
    essentials = dict.fromkeys(_essentials(pools))
    others = (pick for pick in _spread(problem, pools) if pick not in essentials)
    picks = [*essentials, *islice(others, total)]
    # Boards repeat only if more are asked for than the pools hold.
    for number, (pool, board) in enumerate(cycle(picks), 1):
        yield Case(pools[pool].cells[board], f"case{number}")


def _chosen_shapes(problem: Problem, seed: int) -> list[tuple[int, int]]:
    """Choose the extremes, then the shapes with the most solutions a board, then any."""
    shapes, side = problem.shapes(), problem.largest[0]
    invariants = PUZZLES[problem.puzzle].invariants
    edges = (shapes[0], shapes[-1], (1, side), (side, 1), (4, 4))
    extremes = [shape for shape in edges if shape in shapes]
    singular = sorted(shapes, key=lambda shape: -len(invariants(*shape)))[:4]
    shuffled = [shapes[index] for index in np.argsort(noise(seed, 0, np.arange(len(shapes))))]
    chosen = list(dict.fromkeys(extremes + singular + shuffled))[:_MOST_SHAPES]
    return sorted(chosen, key=shapes.index)


def _essentials(pools: list[Pool]) -> Iterator[Pick]:
    """Give the boards that no set should lack, the most telling first."""
    hardest = [(index, int(pool.lengths.argmax())) for index, pool in enumerate(pools)]
    yield hardest[0]
    yield hardest[-1]
    for trait in dict.fromkeys(trait for pool in pools for trait in pool.traits):
        for index, pool in reversed(list(enumerate(pools))):
            if trait in pool.traits and pool.traits[trait].any():
                yield index, int(pool.traits[trait].argmax())
                break
    yield from (pick for pick in hardest if min(pools[pick[0]].cells.shape[1:]) == 1)


def _spread(problem: Problem, pools: list[Pool]) -> Iterator[Pick]:
    """Take each answer in turn, with the impossible ones kept to a minority."""
    by_answer: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    for index, pool in enumerate(pools):
        most = problem.most_moves or pool.cells[0].size
        answers = np.where(pool.lengths > most, UNSOLVABLE, pool.lengths)
        for answer in np.unique(answers).tolist():
            boards = np.flatnonzero(answers == answer).tolist()
            by_answer[answer] += [(turn, index, board) for turn, board in enumerate(boards)]
    # Within an answer the shapes take turns, starting from a different one for each.
    queues = {
        answer: iter(sorted(boards, key=lambda entry: (entry[0], (entry[1] + answer) % len(pools))))
        for answer, boards in by_answer.items()
    }
    impossible = queues.pop(UNSOLVABLE, iter(()))
    # In bit-reversed order, even the first few answers span the whole range.
    order, given = sorted(queues, key=lambda answer: f"{answer:012b}"[::-1]), 0
    while order:
        for answer in list(order):
            if (entry := next(queues[answer], None)) is None:
                order.remove(answer)
                continue
            yield entry[1:]
            given += 1
            if given % (_IMPOSSIBLE_EVERY - 1) == 0 and (entry := next(impossible, None)):
                yield entry[1:]
