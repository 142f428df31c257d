"""Recognising twins: boards that are rotations, reflections or recolourings of one another."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from minmoves.formats.column_names import find_column
from minmoves.formats.registry import read_table
from minmoves.settings.job import Reading
from minmoves.storage.listing import open_sources
from minmoves.tables.boards import planned_boards
from minmoves.tables.flags import puzzle_named
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.options import HOLE
from minmoves_solvers.puzzles.puzzle import Puzzle


def digests_of(puzzle: Puzzle, cells: Cells, *, of_families: bool) -> list[bytes]:
    """128 bits for each board, or for it and all its twins."""
    forms = _family(puzzle, cells) if of_families else [cells]
    least = (min(form.tobytes() for form in family) for family in zip(*forms, strict=True))
    return [hashlib.blake2b(board, digest_size=16).digest() for board in least]


def families_in(paths: Sequence[str], puzzle: Puzzle, shape: tuple[int, int]) -> set[bytes]:
    """Of the boards in these files of this game to which some symmetry gives this shape."""
    found: set[bytes] = set()
    plain = puzzle_named(puzzle.name)
    square = np.arange(25).reshape(5, 5)
    can_turn = not plain.misfit(5, 5) and any(
        np.array_equal(o, square.T.ravel()) for o in plain.symmetries(5, 5)
    )
    for path in paths:
        with open_sources([path]) as sources:
            has_names = any(
                find_column(b.schema.names, "puzzle")
                for b in islice(read_table(sources[0], Reading()), 1)
            )
            with planned_boards(
                sources, Reading(puzzle=None if has_names else puzzle.name)
            ) as plan:
                for group in (
                    group for _, block in plan.blocks() for group in decode(block).groups
                ):
                    cells = _started_top_left(group)
                    if can_turn and group.shape != shape:
                        cells = cells.transpose(0, 2, 1)
                    if group.puzzle.key == puzzle.key and cells.shape[1:] == shape:
                        found.update(digests_of(puzzle, cells, of_families=True))
    return found


def _started_top_left(group: Group) -> Cells:
    """Those that start in a corner, mirrored to start in that one."""
    cells, (rows, cols) = group.cells, group.shape
    corners = {cols - 1: (2,), (rows - 1) * cols: (1,), rows * cols - 1: (1, 2), 0: ()}
    return np.concatenate(
        [np.flip(cells[group.starts == at], axes) for at, axes in corners.items()]
    )


def _family(puzzle: Puzzle, cells: Cells) -> Iterator[Cells]:
    flat = cells.reshape(len(cells), cells.shape[1] * cells.shape[2])
    for order in _symmetries(puzzle, *cells.shape[1:]):
        mirrored = flat[:, order]
        if puzzle.ignores_colour_names:
            mirrored = np.where(mirrored == HOLE, np.uint8(HOLE), _in_order_of_appearance(mirrored))
        elif len(puzzle.won_boards(*cells.shape[1:])) == puzzle.states:  # so it may be shifted
            first = mirrored[:, (mirrored != HOLE).all(axis=0).argmax(), None]
            mirrored = np.where(
                mirrored == HOLE, np.uint8(HOLE), (mirrored + puzzle.states - first) % puzzle.states
            )
        yield mirrored


@lru_cache(maxsize=4)
def _symmetries(puzzle: Puzzle, rows: int, cols: int) -> list[NDArray[np.intp]]:
    return puzzle.symmetries(rows, cols)


def _in_order_of_appearance(flat: Cells) -> Cells:
    first_seen = np.full((len(flat), int(flat.max(initial=0)) + 1), flat.shape[1])
    for cell in reversed(range(flat.shape[1])):
        first_seen[np.arange(len(flat)), flat[:, cell]] = cell
    names = first_seen.argsort(axis=1).argsort(axis=1).astype(np.uint8)
    return np.take_along_axis(names, flat.astype(np.intp), axis=1)
