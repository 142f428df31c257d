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
from minmoves.storage.sources import Input
from minmoves.tables.boards import planned_boards
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.options import HOLE
from minmoves_solvers.puzzles.puzzle import Puzzle

Shape = tuple[int, int]


def digests_of(puzzle: Puzzle, cells: Cells, *, of_families: bool) -> list[bytes]:
    """Give 128 bits for each board, or for it and all its twins."""
    forms = _family(puzzle, cells) if of_families else [cells]
    least = (min(form.tobytes() for form in family) for family in zip(*forms, strict=True))
    return [hashlib.blake2b(board, digest_size=16).digest() for board in least]


def families_in(
    inputs: Sequence[Input], puzzle: Puzzle, shape: Shape, holes: NDArray[np.bool_] | None
) -> set[bytes]:
    """Digest the boards there that some rotation or reflection turns into ones of this game."""
    found: set[bytes] = set()
    own_holes = np.zeros(shape, bool) if holes is None else holes
    for group in (group for each in inputs for group in _groups_in(each, puzzle)):
        flat = group.cells.reshape(len(group.cells), -1)
        for order in _turns(group.shape, shape):
            fits = ((flat[:, order] == HOLE) == own_holes.ravel()).all(axis=1)
            if puzzle.has_start:
                fits &= group.starts == order[0]
            if fits.any() and _is_the_same_game(
                group.puzzle, group.shape, tuple(order), puzzle, shape
            ):
                turned = flat[fits][:, order].reshape(-1, *shape)
                found.update(digests_of(puzzle, turned, of_families=True))
    return found


def _groups_in(name: Input, puzzle: Puzzle) -> Iterator[Group]:
    with open_sources([name]) as sources:
        heads = islice(read_table(sources[0], Reading()), 1)
        has_names = any(find_column(batch.schema.names, "puzzle") for batch in heads)
        with planned_boards(sources, Reading(puzzle=None if has_names else puzzle.name)) as plan:
            for _, block in plan.blocks():
                yield from decode(block).groups


def _turns(shape: Shape, wanted: Shape) -> Iterator[NDArray[np.intp]]:
    """Yield each rotation and reflection that gives the wanted shape, as an order of the cells."""
    grid = np.arange(shape[0] * shape[1]).reshape(shape)
    for turned in (grid, grid.T):
        if turned.shape == wanted:
            yield from (np.flip(turned, axes).ravel() for axes in ((), (0,), (1,), (0, 1)))


@lru_cache(maxsize=64)
def _is_the_same_game(
    other: Puzzle, other_shape: Shape, order: tuple[int, ...], puzzle: Puzzle, shape: Shape
) -> bool:
    ours = puzzle.rules_in_order(*shape, np.arange(len(order)))
    return other.rules_in_order(*other_shape, np.array(order)) == ours


def _family(puzzle: Puzzle, cells: Cells) -> Iterator[Cells]:
    flat = cells.reshape(len(cells), cells.shape[1] * cells.shape[2])
    for order in _symmetries(puzzle, *cells.shape[1:]):
        mirrored = flat[:, order]
        if (named := puzzle.values_that_matter) is not None:
            is_kept = np.isin(mirrored, (HOLE, *named))
            renamed = _in_order_of_appearance(np.where(is_kept, np.uint8(HOLE), mirrored))
            mirrored = np.where(is_kept, mirrored + np.uint8(HOLE), renamed)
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
