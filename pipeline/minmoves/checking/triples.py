"""Moves of `flood:free` that are written as a row, a column and a colour."""

import re
from collections.abc import Mapping, Sequence
from numbers import Integral

from minmoves_solvers.codec.notation import symbol_values
from minmoves_solvers.puzzles.puzzle import Puzzle

ILLEGAL = -1
_ITEM = r"""["']?([^\s,;()\[\]"']{1,40}|(?<=["'])[^,;()\[\]"']{1,40}(?=["']))["']?"""
_GAP = r"(?:\s{0,9}[,;]\s{0,9}|\s{1,9})"
_TRIPLE = re.compile(rf"[(\[]\s{{0,9}}{_ITEM}{_GAP}{_ITEM}{_GAP}{_ITEM}\s{{0,9}}[)\]]")
_BETWEEN = re.compile(r"""[\s,;"'()\[\]{}]*""")
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,9})(?:\.0)?")


def triples_in(text: str) -> list[tuple[str, str, str]] | None:
    """Give the triples, if the text holds nothing else. A bare `[1, 2, 3]` is three moves."""
    text = text.strip()
    if text.startswith("[") and _TRIPLE.fullmatch(text):
        return None
    parts = _TRIPLE.split(text)
    if len(parts) == 1 or not all(map(_BETWEEN.fullmatch, parts[::4])):
        return None
    return list(zip(parts[1::4], parts[2::4], parts[3::4], strict=True))


def colour_names(puzzle: Puzzle, symbols: str, words: Sequence[str]) -> Mapping[str, int]:
    named = {word.lower(): value for value, word in enumerate(words)}
    return symbol_values(puzzle, symbols.strip()) | named


def move_of(
    triple: Sequence[object],
    puzzle: Puzzle,
    shape: tuple[int, int],
    names: Mapping[str, int],
    base: int = 0,
) -> int:
    """A colour that is a number is its value, as in any list of moves, unless it is also a word."""
    row, col, colour = map(_number, triple)
    spelled = str(triple[2])
    if colour is None or (isinstance(triple[2], str) and len(spelled) > 1 and spelled in names):
        colour = names.get(spelled, names.get(spelled.lower()))
    if row is None or col is None or colour is None or not 0 <= colour < puzzle.states:
        return ILLEGAL
    if not (0 <= row - base < shape[0] and 0 <= col - base < shape[1]):
        return ILLEGAL
    return ((row - base) * shape[1] + col - base) * puzzle.states + colour


def _number(item: object) -> int | None:
    if isinstance(item, Integral):
        return int(item)
    found = _WHOLE_NUMBER.fullmatch(str(item))
    return int(found[1]) if found else None
