"""Values as people write them. Each parser takes its own result, and raises on what it cannot."""

import codecs
import math
import os
import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from os import PathLike
from typing import Any

from minmoves_solvers import MAX_SIDE

ENGINES = ("auto", "ray", "inline")
MOVE_STYLES = ("cell", "row-col", "grid", "column-major")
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


def to_truth(value: Any) -> bool:
    return bool(value)


def to_any_text(value: Any) -> str:
    return str(_checked(value, isinstance(value, str)))


def to_integer(value: Any) -> int:
    """Unlike `to_count`, this is exact at any size."""
    return int(_checked(value, isinstance(value, str) or value == int(value)))


def to_positive(value: Any) -> int:
    return int(_checked(to_integer(value), to_integer(value) >= 1))


def to_positives(value: Any) -> list[int]:
    items = value.replace(",", " ").split() if isinstance(value, str) else value
    return list(map(to_positive, items if isinstance(items, Iterable) else [items]))


def to_seed(value: Any) -> int:
    return int(_checked(to_integer(value), 0 <= to_integer(value) < 1 << 64))


def to_base(value: Any) -> int:
    return int(_checked(to_integer(value), to_integer(value) in (0, 1)))


def to_move_style(value: Any) -> str:
    return str(_checked(to_word(value), to_word(value) in MOVE_STYLES))


def to_names(value: Any) -> list[str]:
    names = filter(None, map(str.strip, value.split(","))) if isinstance(value, str) else value
    return list(dict.fromkeys(names))


def to_conditions(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        value = [f"{column}={wanted}" for column, wanted in value.items()]
    conditions = (value,) if isinstance(value, str) else tuple(value)
    return tuple(_checked(conditions, all(re.match(r"[^=]+=", each) for each in conditions)))


def to_table(value: Any) -> Any:
    """Give a path as text. Anything else is for the Python functions to take as a table."""
    return to_path(value) if isinstance(value, str | PathLike) else value


def to_tables(value: Any) -> tuple[Any, ...]:
    return tuple(map(to_table, value if isinstance(value, list | tuple) else [value]))


def to_lengths(value: Any) -> range:
    if isinstance(value, range):
        _checked(value, value.step == 1 and bool(value) and value.start >= 0)
        return value
    text = "..".join(map(str, value)) if isinstance(value, tuple) else str(value)
    match = re.fullmatch(r"\s*([0-9]{1,9})(?:\s*\.\.\s*([0-9]{1,9}))?\s*", text)
    first, last = _checked(match, match is not None).groups()
    return to_lengths(range(int(first), int(last or first) + 1))


def to_splits(value: Any) -> dict[str, float]:
    is_text = isinstance(value, str)
    pairs = [item.split("=") for item in value.split(",")] if is_text else dict(value).items()
    shares = {str(name).strip(): float(share) for name, share in pairs}
    is_whole = min(shares.values()) > 0 and math.isclose(sum(shares.values()), 1, abs_tol=0.011)
    return dict(_checked(shares, len(shares) == len(pairs) and all(shares) and is_whole))
