"""How each kind of puzzle is drawn: its colours, its grid, and the words for its moves."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import product, zip_longest
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from minmoves_solvers.codec.palettes import palette_of
from minmoves_solvers.puzzles.options import TRIANGLE, steps_of
from minmoves_solvers.puzzles.puzzle import MoveKind, Puzzle

Rgb = tuple[int, int, int]
# Each row of hexagons lies half a cell further right than the one above. A triangle points up if
# its row and column add up to an even number.
Tiling = Literal["square", "hex", "triangle"]

# This is Okabe and Ito's colour-blind-safe set.
_PALETTE = [
    (86, 180, 233),
    (230, 159, 0),
    (0, 158, 115),
    (240, 228, 66),
    (0, 114, 178),
    (213, 94, 0),
    (204, 121, 167),
]
_OFF_AND_ON = [(52, 58, 70), (250, 204, 80)]
_WHITE_AND_BLACK = [(226, 229, 234), (36, 40, 48)]
_BY_SYMBOLS = {"wb": _WHITE_AND_BLACK, "bw": _WHITE_AND_BLACK[::-1]}

MARKS_MEAN = {
    MoveKind.COLOUR: "The start cell is marked.",
    MoveKind.CELL: "Each marked cell is the one just pressed, as row,column from 0.",
    MoveKind.AREA: "Each marked cell is in the area just recoloured, as row,column from 0.",
    MoveKind.BUTTON: "A move is a button's number, from 0.",
}


class Look(NamedTuple):
    """These are by a cell's value. There may be fewer words, or none."""

    symbols: str
    colours: list[Rgb]
    words: Sequence[str]


def look_of(puzzle: Puzzle, result: pa.RecordBatch) -> Look:
    """Go by one row's own symbols and palette, where it has them."""
    own_symbols = result["symbols"][0].as_py() if "symbols" in result.schema.names else None
    symbols, words = str(own_symbols or "").strip(), palette_of(result)
    symbols += puzzle.alphabets[0][len(symbols) :]
    pairs = zip_longest(words, _usual_colours(puzzle, symbols))
    return Look(symbols, [_colour_called(word) or usual for word, usual in pairs], words)


def _colour_called(word: str | None) -> Rgb | None:
    from PIL import ImageColor

    with suppress(ValueError):
        return ImageColor.getrgb("".join((word or "").split()))[:3]
    return None


def _usual_colours(puzzle: Puzzle, symbols: str) -> list[Rgb]:
    """Give the colour of each cell value."""
    if puzzle.states > 2:
        return _palette()
    return _BY_SYMBOLS.get(symbols.lower(), _OFF_AND_ON)


def tiling_of(puzzle: Puzzle) -> Tiling:
    if getattr(puzzle, "near", None) == TRIANGLE:
        return "triangle"
    is_hexagonal = set(puzzle.neighbourhood or ()) - {(0, 0)} == set(steps_of("hex")) - {(0, 0)}
    return "hex" if is_hexagonal else "square"


def describe_move(puzzle: Puzzle, move: int, cols: int, symbols: str) -> str:
    if puzzle.move_kind is MoveKind.COLOUR:
        return f"play {symbols[move]}"
    if puzzle.move_kind is MoveKind.CELL:
        return f"press {move // cols},{move % cols}"
    if puzzle.move_kind is MoveKind.AREA:
        cell, colour = divmod(move, puzzle.states)
        return f"play {symbols[colour]} at {cell // cols},{cell % cols}"
    return f"button {move}"


def marked_cell(puzzle: Puzzle, move: int | None, start: int) -> int | None:
    """Say which cell a picture marks after this move, or before any."""
    if puzzle.move_kind is MoveKind.AREA and move is not None:
        return move // puzzle.states
    return {MoveKind.COLOUR: start, MoveKind.CELL: move}.get(puzzle.move_kind)


@cache
def _palette() -> list[Rgb]:
    """Each further colour is the one that is furthest from all before it, and from white paper."""
    levels, weights = (20, 75, 130, 185, 240), np.array([3, 4, 2])
    choices, chosen = np.array(list(product(levels, repeat=3))), list(_PALETTE)
    while len(chosen) < 36:
        distances = (choices[:, None] - np.array([*chosen, (255, 255, 255)])) ** 2 @ weights
        chosen.append(tuple(choices[distances.min(axis=1).argmax()].tolist()))
    return chosen
