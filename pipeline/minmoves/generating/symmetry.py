"""Recognising boards that are rotations, reflections or recolourings of one another."""

import hashlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.puzzle import Puzzle


class SeenBoards:
    """Remembers a 128-bit digest of each board, or of its whole family."""

    def __init__(self, puzzle: Puzzle, *, up_to_symmetry: bool) -> None:
        self._puzzle, self._up_to_symmetry = puzzle, up_to_symmetry
        self._digests: set[bytes] = set()

    def admit(self, cells: Cells) -> NDArray[np.bool_]:
        """Which of these boards are new, taking them in order."""
        forms = _family(self._puzzle, cells) if self._up_to_symmetry else [cells]
        is_new = np.zeros(len(cells), bool)
        for index, family in enumerate(zip(*forms, strict=True)):
            least = min(form.tobytes() for form in family)
            digest = hashlib.blake2b(least, digest_size=16).digest()
            is_new[index] = digest not in self._digests
            self._digests.add(digest)
        return is_new


def _family(puzzle: Puzzle, cells: Cells) -> Iterator[Cells]:
    flat = cells.reshape(len(cells), cells.shape[1] * cells.shape[2])
    for order in puzzle.symmetries(*cells.shape[1:]):
        mirrored = flat[:, order]
        yield _in_order_of_appearance(mirrored) if puzzle.ignores_colour_names else mirrored


def _in_order_of_appearance(flat: Cells) -> Cells:
    first_seen = np.full((len(flat), int(flat.max(initial=0)) + 1), flat.shape[1])
    for cell in reversed(range(flat.shape[1])):
        first_seen[np.arange(len(flat)), flat[:, cell]] = cell
    names = first_seen.argsort(axis=1).argsort(axis=1).astype(np.uint8)
    return np.take_along_axis(names, flat.astype(np.intp), axis=1)
