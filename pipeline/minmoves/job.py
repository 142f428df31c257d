"""Frozen settings, checked once, whether they come from flags, a job file or Python."""

import codecs
import difflib
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from minmoves.errors import UsageError
from minmoves_solvers import MAX_SIDE

ENGINES = ("auto", "ray", "inline")
STANDARD_STREAM = Path("-")
_MOST_WORKERS = 100_000
_NAMED_STARTS: dict[str, Any] = {"top-left": (0, 0), "center": "center", "centre": "center"}


@dataclass(frozen=True)
class Reading:
    puzzle: str | None = None
    format: str | None = None
    board_column: str = "board"
    size: tuple[int, int] | None = None
    start: tuple[int, int] | Literal["center"] | None = None
    symbols: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Running:
    engine: str = "auto"
    workers: int | None = None
    address: str | None = None
    time_limit: float = 60.0
    node_limit: int = 0
    memory_limit: int | None = None  # None for a worker's fair share

    def __post_init__(self) -> None:
        if self.engine == "inline" and (self.address or (self.workers or 1) > 1):
            raise UsageError("the inline engine is one process: it takes no workers or address")

    @property
    def asks_for_ray(self) -> bool:
        is_implied = self.engine == "auto" and bool(self.workers or self.address)
        return self.engine == "ray" or is_implied


@dataclass(frozen=True)
class Job:
    reading: Reading
    running: Running
    input: tuple[Path, ...] = ()
    output: Path | None = None
    reuse: tuple[Path, ...] = ()
    overwrite: bool = False
    restart: bool = False

    @classmethod
    def of(cls, **settings: Any) -> "Job":
        """From settings by name, as people write them. None means not given."""
        parsed = parse_settings(settings)
        reading, running = (
            {field.name: parsed.pop(field.name) for field in fields(part) if field.name in parsed}
            for part in (Reading, Running)
        )
        return cls(Reading(**reading), Running(**running), **parsed)


def parse_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    parsed = {}
    for name, value in settings.items():
        if name not in _PARSERS:
            close = difflib.get_close_matches(name.lower(), _PARSERS, n=1)
            hint = f"did you mean {close[0]}?" if close else f"there are: {', '.join(_PARSERS)}"
            raise UsageError(f"unknown setting {name!r}; {hint}")
        parse, expected = _PARSERS[name]
        try:
            if value is not None:
                parsed[name] = parse(value)
        except (ValueError, TypeError, LookupError, OverflowError):
            raise UsageError(f"{name} must be {expected}, not {value!r:.60}") from None
    return parsed


def _checked(value: Any, is_fine: bool) -> Any:
    if not is_fine:
        raise ValueError
    return value


def _text(value: Any) -> str:
    return str(_checked(value, isinstance(value, str) and value.strip() != ""))


def _word(value: Any) -> str:
    return _text(value).strip().lower()


def _flag(value: Any) -> bool:
    return bool(_checked(value, isinstance(value, bool)))


def _path(value: Any) -> Path:
    return Path(value if isinstance(value, PathLike) else _checked(value, "\0" not in _text(value)))


def _paths(value: Any) -> tuple[Path, ...]:
    return tuple(map(_path, value)) if isinstance(value, list | tuple) else (_path(value),)


def _amount(value: Any) -> float:
    number = float(_checked(value, isinstance(value, Real | str) and not isinstance(value, bool)))
    return float(_checked(number, math.isfinite(number) and number >= 0))


def _count(value: Any) -> int:
    return int(_checked(_amount(value), _amount(value).is_integer()))


def _pair(value: Any, separators: str) -> tuple[int, int]:
    first, second = re.split(f"[{separators}]", value) if isinstance(value, str) else value
    return _count(first), _count(second)


def _size(value: Any) -> tuple[int, int]:
    size = _pair(value, "xX\N{MULTIPLICATION SIGN}")
    _checked(size, min(size) >= 1 and max(size) <= MAX_SIDE)
    return size


def _start(value: Any) -> Any:
    if isinstance(value, str) and _word(value) in _NAMED_STARTS:
        return _NAMED_STARTS[_word(value)]
    cell = _pair(value, ",")
    _checked(cell, max(cell) < MAX_SIDE)
    return cell


def _bytes(value: Any) -> int:
    if isinstance(value, Integral):
        value = str(value)
    match = re.fullmatch(r"([0-9.]+)\s*(?:([kmgt])(i?))?b?", _word(value))
    number, prefix, binary = _checked(match, match is not None).groups()
    size = _amount(number) * (1024 if binary else 1000) ** (" kmgt".index(prefix or " "))
    # A bare 2 is far likelier to be a forgotten unit than two bytes.
    return int(_checked(size, size == 0 or size >= 1000))


def _address(value: Any) -> str:
    match = re.fullmatch(r"(\[[0-9a-fA-F:]+\]|[\w.-]+):([0-9]{1,5})", _text(value).strip())
    return str(_checked(value, match is not None and 0 < int(match[2]) < 65536)).strip()


def _encoding(value: Any) -> str:
    "".encode(_text(value))  # refuses codecs that are not for text
    return codecs.lookup(value).name


_PARSERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "input": (_paths, "a path or a list of paths"),
    "output": (_path, "a path"),
    "reuse": (_paths, "a path or a list of paths"),
    "overwrite": (_flag, "true or false"),
    "restart": (_flag, "true or false"),
    "puzzle": (_word, "a puzzle's name"),
    "format": (_word, "a format's name"),
    "board_column": (_text, "a column's name"),
    "size": (_size, f"rows x columns, such as 5x6, each from 1 to {MAX_SIDE}"),
    "start": (_start, "top-left, center, or a row and a column from 0, such as 2,3"),
    "symbols": (_text, "the characters for 0, 1, 2, ..."),
    "encoding": (_encoding, "a text encoding, such as cp1251"),
    "engine": (lambda v: _checked(_word(v), _word(v) in ENGINES), "auto, ray or inline"),
    "workers": (
        lambda v: _checked(_count(v), 1 <= _count(v) <= _MOST_WORKERS),
        f"a whole number from 1 to {_MOST_WORKERS:,}",
    ),
    "address": (_address, "HOST:PORT"),
    "time_limit": (_amount, "a number of seconds, or 0 for no limit"),
    "node_limit": (_count, "a whole number, or 0 for no limit"),
    "memory_limit": (_bytes, "a size with its unit, such as 500MB or 2GB, or 0 for no limit"),
}
