"""Values as people write them. Each parser takes its own result, and raises on what it cannot."""

import codecs
import math
import os
import re
from numbers import Integral, Real
from os import PathLike
from typing import Any

from minmoves_solvers import MAX_SIDE

ENGINES = ("auto", "ray", "inline")
MOST_WORKERS, MOST_THREADS = 100_000, 256
_NAMED_STARTS: dict[str, Any] = {"top-left": (0, 0), "center": "center", "centre": "center"}


def _checked(value: Any, is_fine: bool) -> Any:
    if not is_fine:
        raise ValueError
    return value


def to_text(value: Any) -> str:
    return str(_checked(value, isinstance(value, str) and value.strip() != ""))


def to_word(value: Any) -> str:
    return to_text(value).strip().lower()


def to_flag(value: Any) -> bool:
    return bool(_checked(value, isinstance(value, bool)))


def to_path(value: Any) -> str:
    """Text, since a `Path` would spoil a URL and drop a closing slash."""
    text = os.fspath(value) if isinstance(value, PathLike) else to_text(value)
    return str(_checked(text, "\0" not in text))


def to_paths(value: Any) -> tuple[str, ...]:
    return tuple(map(to_path, value)) if isinstance(value, list | tuple) else (to_path(value),)


def to_amount(value: Any) -> float:
    number = float(_checked(value, isinstance(value, Real | str) and not isinstance(value, bool)))
    return float(_checked(number, math.isfinite(number) and number >= 0))


def to_count(value: Any) -> int:
    return int(_checked(to_amount(value), to_amount(value).is_integer()))


def _pair(value: Any, separators: str) -> tuple[int, int]:
    first, second = re.split(f"[{separators}]", value) if isinstance(value, str) else value
    return to_count(first), to_count(second)


def to_size(value: Any) -> tuple[int, int]:
    size = _pair(value, "xX\N{MULTIPLICATION SIGN}")
    _checked(size, min(size) >= 1 and max(size) <= MAX_SIDE)
    return size


def to_start(value: Any) -> Any:
    if isinstance(value, str) and to_word(value) in _NAMED_STARTS:
        return _NAMED_STARTS[to_word(value)]
    cell = _pair(value, ",")
    _checked(cell, max(cell) < MAX_SIDE)
    return cell


def to_bytes(value: Any) -> int:
    if isinstance(value, Integral):
        value = str(value)
    match = re.fullmatch(r"([0-9.]+)\s*(?:([kmgt])(i?))?b?", to_word(value))
    number, prefix, binary = _checked(match, match is not None).groups()
    size = to_amount(number) * (1024 if binary else 1000) ** (" kmgt".index(prefix or " "))
    # A bare 2 is far likelier to be a forgotten unit than two bytes.
    return int(_checked(size, size == 0 or size >= 1000))


def to_share(value: Any) -> tuple[int, int]:
    index, count = _pair(value, "/")
    _checked(value, index < count <= MOST_WORKERS)
    return index, count


def to_address(value: Any) -> str:
    if to_word(value) == "auto":
        return "auto"
    match = re.fullmatch(r"(\[[0-9a-fA-F:]+\]|[\w.-]+):([0-9]{1,5})", to_text(value).strip())
    return str(_checked(value, match is not None and 0 < int(match[2]) < 65536)).strip()


def to_encoding(value: Any) -> str:
    "".encode(to_text(value))  # refuses codecs that are not for text
    return codecs.lookup(value).name


def to_engine(value: Any) -> str:
    return str(_checked(to_word(value), to_word(value) in ENGINES))


def to_workers(value: Any) -> int:
    return int(_checked(to_count(value), 1 <= to_count(value) <= MOST_WORKERS))


def to_threads(value: Any) -> int:
    return int(_checked(to_count(value), 1 <= to_count(value) <= MOST_THREADS))


def to_puzzle(value: Any) -> str:
    """An option's symbol keeps its case."""
    return to_text(value).strip() if ":" in to_text(value) else to_word(value)


def to_labels(value: Any) -> tuple[str, ...]:
    known = ("best_moves", "solutions")
    text = value if isinstance(value, str) else ",".join(value)
    wanted = set(text.lower().replace("-", "_").replace(",", " ").split())
    return tuple(name for name in _checked(known, wanted <= set(known)) if name in wanted)


def to_palette(value: Any) -> tuple[str, ...]:
    words = tuple(
        to_text(word).strip() for word in (value.split(",") if isinstance(value, str) else value)
    )
    is_fine = 0 < len({word.lower() for word in words}) == len(words) <= 36
    _checked(words, is_fine and not re.search(r"[,/|]", "".join(words)))
    return words
