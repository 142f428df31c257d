"""What set is asked for, and whether any could be it."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minmoves.errors import InputError, UsageError
from minmoves.settings.job import Notation, Pair, PathName, Reading
from minmoves.storage.listing import open_sources
from minmoves.tables.boards import planned_boards
from minmoves.tables.flags import puzzle_named
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.wording import counted
from minmoves_solvers.puzzles.options import HOLE
from minmoves_solvers.puzzles.puzzle import Puzzle


@dataclass(frozen=True)
class Request:
    puzzle: Puzzle
    shape: tuple[int, int]
    count: int | None  # None for all
    seed: int = 0
    colours: int | None = None
    solvable: bool = False
    lengths: range | None = None
    balanced: bool = False
    up_to_symmetry: bool = False
    unique: bool = False
    splits: tuple[tuple[str, float], ...] = ()
    exclude: Sequence[str] = ()
    id_prefix: str | None = None
    shuffle: bool = False
    holes: NDArray[np.bool_] | None = None
    like: str | None = None  # the file that the shape, the holes and the buttons came from

    def __post_init__(self) -> None:
        puzzle, cells = self.puzzle, self.shape[0] * self.shape[1]
        if self.colours is not None and not (
            puzzle.usual_colours and 1 <= self.colours <= puzzle.states
        ):
            raise UsageError("--colors is for flood only, and goes from 1 to 36")
        if self.balanced and (self.lengths is None or self.count is None):
            raise UsageError("--balanced needs --length and --count")
        if misfit := puzzle.misfit(*self.shape):
            raise UsageError(
                f"{misfit}{'; --like FILE takes them from a file' * puzzle.has_wiring}"
            )
        if not self.lengths:
            return
        wanted = self.lengths[-1 if self.balanced else 0]
        for most in (
            puzzle.longest_solution(*self.shape),
            puzzle.most_needed(*self.shape, self.values),
        ):
            if wanted > most:
                board, moves = counted(cells, "cell"), counted(most, "move")
                raise UsageError(f"no such board of {board} needs more than {moves}")
        goals = len(puzzle.won_boards(*self.shape))
        for length, share in self.shares().items() if goals else ():
            most = goals * math.comb(puzzle.longest_solution(*self.shape), length)
            if share > most:
                raise UsageError(
                    f"there are too few of length {length}: {most:,} at most, for {share:,}"
                )

    @property
    def values(self) -> int:
        return self.colours or self.puzzle.usual_colours or self.puzzle.states

    @property
    def needs_solving(self) -> bool:
        return bool(self.lengths or self.unique or self.splits)

    def shares(self) -> dict[int, int]:
        """By length, for a balanced set."""
        if not (self.balanced and self.lengths and self.count):
            return {}
        each, extra = divmod(self.count, len(self.lengths))
        return {length: each + (place < extra) for place, length in enumerate(self.lengths)}


def request_for(
    puzzle: str,
    *,
    size: Pair | None,
    count: int | None,
    seed: int | None,
    every: bool,
    length: str | int | range | tuple[int, int] | None,
    split: str | Mapping[str, float] | None,
    like: PathName | None,
    **others: Any,
) -> Request:
    """From options as people write them."""
    if every == (count is not None) or (seed is None and (count is not None or others["shuffle"])):
        raise UsageError("give either --count and --seed, or --all; --shuffle needs --seed too")
    if count is not None and (count < 1 or not 0 <= (seed or 0) < 1 << 64):
        raise UsageError("--count must be at least 1, and --seed from 0 to 2^64 - 1")
    game, shape, holes = puzzle_named(puzzle), Notation(size=size).size, None
    game = game.wired([])
    if like is not None:
        model = _first_board(os.fspath(like), game)
        game, shape, holes = model.puzzle, model.shape, model.cells[0] == HOLE
        if size is not None and Notation(size=size).size != shape:
            raise UsageError(f"--size is not that of the first board of {like}")
    if shape is None:
        raise UsageError("give --size, or --like FILE")
    return Request(
        game,
        shape,
        count,
        seed or 0,
        lengths=_lengths(length),
        splits=_splits(split),
        holes=holes,
        like=None if like is None else os.fspath(like),
        **others,
    )


def _first_board(path: str, puzzle: Puzzle) -> Group:
    with (
        open_sources([path]) as sources,
        planned_boards(sources, Reading(puzzle=puzzle.name)) as plan,
    ):
        decoded = decode(next(plan.blocks())[1].slice(0, 1))
    if not decoded.groups:
        raise InputError(
            f"{path}: its first row is not a board: {decoded.problems.get(0, 'it has no rows')}"
        )
    return decoded.groups[0]


def _lengths(given: str | int | range | tuple[int, int] | None) -> range | None:
    if given is None or (
        isinstance(given, range) and given.step == 1 and given and given.start >= 0
    ):
        return given
    text = "..".join(map(str, given)) if isinstance(given, tuple) else str(given)
    match = re.fullmatch(r"\s*([0-9]{1,9})(?:\s*\.\.\s*([0-9]{1,9}))?\s*", text)
    lengths = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
    if not lengths:
        raise UsageError(f"--length must be a number or a rising range such as 5..9, not {text!r}")
    return lengths


def _splits(given: str | Mapping[str, float] | None) -> tuple[tuple[str, float], ...]:
    if given is None:
        return ()
    with suppress(ValueError, TypeError):
        pairs = (
            [item.split("=") for item in given.split(",")]
            if isinstance(given, str)
            else list(given.items())
        )
        shares = {str(name).strip(): float(share) for name, share in pairs}
        if (
            len(shares) == len(pairs)
            and all(shares)
            and min(shares.values()) > 0
            and math.isclose(sum(shares.values()), 1, abs_tol=0.011)
        ):
            return tuple(shares.items())
    raise UsageError(
        f"--split needs names with shares that add up to 1, as in train=0.8,test=0.2, not {given!r}"
    )
