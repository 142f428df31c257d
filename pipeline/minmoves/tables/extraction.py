"""Finding the answer in a long reply. Every step is linear in the reply's length."""

import re
from collections.abc import Set

CLAIMS = ("unsolvable", "impossible")
SEPARATORS = re.compile(r"""[\[\](){}"',;\s>\N{RIGHTWARDS ARROW}]+""")
_TAG = re.compile(r"(</?answer>)", re.IGNORECASE)
_TEX = re.compile(r"\\(?:text|mathrm|left|right|quad|[,;! ])|[\\$]")
_DECORATION = " \t\r\n*`$."


def answer_in(reply: str, words: Set[str]) -> str:
    """`words` are those that may stand for moves. A reply without an answer comes back whole."""
    for find in (_tagged, _boxed, _fenced):
        if (found := find(reply)) is not None:
            inner = _boxed(found) or _fenced(found) or found
            return inner.strip(_DECORATION) or "[]"
    lines = (line.rpartition(":")[2].strip(_DECORATION) for line in reversed(reply.splitlines()))
    return next((line for line in lines if _parses(line.lower(), words)), reply)


def _tagged(reply: str) -> str | None:
    parts = _TAG.split(reply)
    opened = [at for at in range(1, len(parts), 2) if "/" not in parts[at]]
    return parts[opened[-1] + 1] if opened else None


def _boxed(reply: str) -> str | None:
    _, opening, rest = reply.rpartition("\\boxed{")
    depth = 1
    for brace in re.finditer("[{}]", rest if opening else ""):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return re.sub("[{}]", " ", _TEX.sub("", rest[: brace.start()]))
    return None


def _fenced(reply: str) -> str | None:
    blocks = reply.split("```")[1:-1:2]
    if not blocks:
        return None
    language, _, rest = blocks[-1].partition("\n")
    return rest if language.strip().isalpha() and rest.strip() else blocks[-1]


def _parses(line: str, words: Set[str]) -> bool:
    tokens = list(filter(None, SEPARATORS.split(line)))
    is_moves = all(token.isdecimal() or token in words for token in tokens)
    return line in (*CLAIMS, "[]") or (bool(tokens) and is_moves)
