"""Finding the answer in a long reply. Every step is linear in the reply's length.

The order is: the last `<answer>` tag, the last `\\boxed{}`, the last fence that holds moves unless
a later line is marked as the answer, and the last line that reads as one.
"""

import ast
import json
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from minmoves.checking.triples import triples_in

CLAIMS = ("unsolvable", "impossible")
SEPARATORS = re.compile(r"""[\[\](){}"',;\s>\N{RIGHTWARDS ARROW}]+""")
_TAG = re.compile(r"(</?answer>)", re.IGNORECASE)
_TEX = re.compile(r"\\(?:text|mathrm|boxed|left|right|quad|[,;! ()\[\]])|[\\$]")
_ARROW = re.compile(r"--?>|=>|\N{RIGHTWARDS ARROW}|\\(?:to|rightarrow)\b")
_MARK = re.compile(r"\banswer[*_\s]{0,5}(?:is\b[*_\s]{0,5}:?|[:=\uff1a])", re.IGNORECASE)
_IN_AN_OBJECT = re.compile(r"""["'](?:moves|answer|solution|presses)["']\s{0,9}:\s{0,9}""")
_A_CLAIM = re.compile(
    r"(?:(?:so|thus|therefore|hence),? )?(?:"
    r"(?:(?:this|the) (?:board|puzzle|grid|level|game)|it|this) "
    r"(?:is (?:unsolvable|impossible(?: to solve)?|not solvable)|has no solution|cannot be solved)"
    r"|(?:there is )?no solution(?: exists)?|unsolvable|impossible)"
)
_ONE_MOVE = re.compile(r"\w+|[\[(]\s*[0-9]+[,\s]+[0-9]+(?:[,\s]+\S+)?\s*[\])]")
_DECORATION = " \t\r\n*`$._!"
_LONGEST_DRAWN_ROW = 400  # characters


@dataclass(frozen=True)
class Vocabulary:
    """What the boards that are being graded say about how an answer may look."""

    words: Set[str] = frozenset()  # the names of colours, in lower case
    symbols: Set[str] = frozenset()  # likewise
    shapes: Set[tuple[int, int]] = frozenset()
    has_triples: bool = False  # A move may then be a row, a column and a colour.


def answer_in(reply: str, vocabulary: Vocabulary, *, takes_grids: bool = False) -> str:
    """Give the answer, or else some text that is none."""
    reply, reader = _last_message(reply), _Reader(vocabulary, takes_grids)
    for find in (_tagged, _boxed):
        if (found := find(reply)) is not None:
            fences = [text for text, _ in _fences(found)]
            inner = _boxed(found) or (fences[-1] if fences else found)
            return reader.moves_in(inner) or inner.strip(_DECORATION) or "[]"
    for text, end in reversed(list(_fences(reply))):
        if moves := reader.moves_in(text or "[]"):
            return reader.last_line(reply[end:], only_marked=True) or moves
    for key in list(_IN_AN_OBJECT.finditer(reply))[-1:]:  # it may run over several lines
        if moves := reader.moves_in(reply[key.start() :]):
            return reader.last_line(reply[key.end() :], only_marked=True) or moves
    found = reader.last_line(reply) or reader.moves_in(reply)
    return found or ("a drawn board" if reader.is_drawn(reply) else reply)


@dataclass(frozen=True)
class _Reader:
    vocabulary: Vocabulary
    takes_grids: bool

    def moves_in(self, text: str, *, may_be_spelled: bool = True) -> str | None:
        """Give the text as plain moves or as a claim, if that is all that it holds."""
        text = _TEX.sub("", _ARROW.sub(",", _moves_of_object(text))).strip(_DECORATION)
        if len(text) < 80 and _A_CLAIM.fullmatch(text.lower()):
            return CLAIMS[0]
        if self.vocabulary.has_triples and triples_in(text):
            return text
        if self.is_drawn(text):
            return text if self.takes_grids else None
        tokens = list(filter(None, SEPARATORS.split(text.lower())))
        known = self.vocabulary
        is_listed = all(t.isdecimal() or t in known.words or t in known.symbols for t in tokens)
        is_spelled = may_be_spelled and len(tokens) == 1 and known.symbols >= set(tokens[0])
        return text if text == "[]" or (tokens and (is_listed or is_spelled)) else None

    def last_line(self, text: str, *, only_marked: bool = False) -> str | None:
        """A line such as `Total: 3` counts only if no line is marked as the answer."""
        lines, labelled = list(self._lines_and_boards(text)), None
        for at in reversed(range(len(lines))):
            if marks := list(_MARK.finditer(lines[at])):
                rest = lines[at][marks[-1].end() :].strip(_DECORATION) or "".join(
                    lines[at + 1 : at + 2]
                )
                if moves := self.moves_in(rest) or self.moves_in(rest.partition(". ")[0]):
                    return moves
            elif not only_marked:
                if moves := self.moves_in(lines[at], may_be_spelled=False):
                    return moves
                label, _, rest = lines[at].rpartition(":")
                if labelled is None and label and not re.search(r"(?i)\brow ?\d", label[-12:]):
                    labelled = self.moves_in(rest)
                if labelled is None and ". " in lines[at]:
                    is_claim = self.moves_in(lines[at].rpartition(". ")[2]) == CLAIMS[0]
                    labelled = CLAIMS[0] if is_claim else None
        return labelled

    def _lines_and_boards(self, text: str) -> Iterator[str]:
        """Yield the lines that hold anything, but a drawn board as one."""
        for width, group in groupby(text.splitlines(), _cells_in_a_drawn_row):
            lines = [line for line in group if line.strip() and not line.lstrip().startswith("```")]
            whole = "\n".join(lines)
            yield from [whole] if width and self.is_drawn(whole) else lines

    def is_drawn(self, text: str) -> bool:
        """Rows of two cells could be pairs and rows of one could be moves, so the shapes decide."""
        rows = [row for row in re.split(r"[\r\n/]|\],? ?\[", text) if row.strip("[] ")]
        widths = set(map(_cells_in_a_drawn_row, rows))
        if len(rows) < 2 or len(widths) > 1 or not (width := widths.pop()):
            return False
        is_packed = not re.search(r"\w\W+\w", rows[0])
        if width < 3 and not self.takes_grids:
            return (len(rows), width) in self.vocabulary.shapes and is_packed and width == 2
        return (len(rows), width) in self.vocabulary.shapes or is_packed or len(rows) > 2


def _cells_in_a_drawn_row(line: str) -> int:
    """Count the cells if the line could be a row of a board, packed or set apart; else give 0."""
    if len(line) > _LONGEST_DRAWN_ROW or "(" in line or "`" in line:
        return 0
    cells = re.findall(r"[^\s,;|\[\]]+", line)
    if len(cells) == 1:
        return len(cells[0])
    return len(cells) if all(len(cell) == 1 or cell == "-1" for cell in cells) else 0


def _last_message(reply: str) -> str:
    """Of a list of texts or of chat messages, give the last."""
    if not re.match(r"""\[\s*["'{]""", reply):
        return reply
    items: Any = None
    for parse in (json.loads, ast.literal_eval):  # pandas saves a list in Python's own notation
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            items = items or parse(reply)
    if not isinstance(items, list) or all(_ONE_MOVE.fullmatch(str(item)) for item in items):
        return reply
    while isinstance(items, list | dict) and items:
        items = items[-1] if isinstance(items, list) else items.get("content") or items.get("text")
    return items if isinstance(items, str) else reply


def _moves_of_object(text: str) -> str:
    """Of `{"moves": [0, 1]}`, give `[0, 1]`."""
    keys = list(_IN_AN_OBJECT.finditer(text))
    if not keys:
        return text
    rest = text[keys[-1].end() :]
    if rest.startswith(("null", "None")):
        return CLAIMS[0]
    if rest.startswith(('"', "'")):
        return rest[1:].partition(rest[0])[0]
    return rest[: _end_of_bracket(rest, "[]", depth=0) or len(rest)]


def _tagged(reply: str) -> str | None:
    parts = _TAG.split(reply)
    opened = [at for at in range(1, len(parts), 2) if "/" not in parts[at]]
    return parts[opened[-1] + 1] if opened else None


def _boxed(reply: str) -> str | None:
    _, opening, rest = reply.rpartition("\\boxed{")
    end = _end_of_bracket(rest if opening else "", "{}", depth=1)
    if end is None:
        return None
    return re.sub("[{}]", " ", _TEX.sub("", _ARROW.sub(",", rest[: end - 1])))


def _end_of_bracket(text: str, pair: str, depth: int) -> int | None:
    for bracket in re.finditer(f"[{re.escape(pair)}]", text):
        depth += 1 if bracket[0] == pair[0] else -1
        if depth == 0:
            return bracket.end()
    return None


def _fences(reply: str) -> Iterator[tuple[str, int]]:
    """Yield what each code fence holds, and where it ends."""
    marks = [mark.start() for mark in re.finditer("```", reply)]
    for opening, closing in zip(marks[::2], marks[1::2], strict=False):
        block = reply[opening + 3 : closing]
        language, _, rest = block.partition("\n")
        yield (rest if language.strip().isalpha() and rest.strip() else block).strip(), closing + 3
