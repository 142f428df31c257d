"""The options in a puzzle's name, such as `lights-out:states=3,wrap`, each in its one spelling."""

import difflib
from collections.abc import Iterable, Sequence

from minmoves_solvers import MAX_SIDE

HOLE = 64  # as a cell's value
ANY = "any"  # as a goal: all cells equal, whatever their value
TRIANGLE = "triangle"  # It has no stencil, since every other cell is upside down.
Steps = tuple[tuple[int, int], ...]  # rows down and columns right

STENCILS = {
    "plus": "010/111/010",
    "x": "101/010/101",
    "square": "111/111/111",
    "hex": "011/111/110",
    "knight": "01010/10001/00100/10001/01010",
}
_NEIGHBOURHOODS = ("plus", "square", "hex", TRIANGLE)
_DEFAULTS = {"press": "plus", "near": "plus", "states": "2"}
_MOST_STATES = 10


class NamingError(ValueError):
    """The message says what is wrong, and the nearest valid spelling."""


def options_in(text: str, puzzle: str, allowed: Sequence[str]) -> dict[str, str]:
    """Parse options into the order of `allowed`, leaving out those that change nothing."""
    found: dict[str, str] = {}
    for item in filter(str.strip, text.split(",")):
        given, _, value = (part.strip() for part in item.partition("="))
        name = given.lower()
        if name not in allowed:
            raise NamingError(f"{puzzle} has no option {given[:20]!r}; {nearest(name, allowed)}")
        value = _spelled(name, value if name == "holes" else value.lower())
        if found.setdefault(name, value) != value:
            raise NamingError(f"{name} is both {found[name][:20]} and {value[:20]}; keep one")
    return {
        name: found[name]
        for name in allowed
        if name in found and found[name] != _DEFAULTS.get(name)
    }


def name_with(puzzle: str, options: dict[str, str]) -> str:
    spelled = ",".join(f"{name}={value}" if value else name for name, value in options.items())
    return f"{puzzle}:{spelled}" if spelled else puzzle


def nearest(word: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(word[:40], list(choices), n=1)
    return f"did you mean {close[0]}?" if close else f"there are: {', '.join(choices)}"


def steps_of(stencil: str) -> Steps:
    rows = STENCILS.get(stencil, stencil).split("/")
    return tuple(
        (row - len(rows) // 2, col - len(text) // 2)
        for row, text in enumerate(rows)
        for col, symbol in enumerate(text)
        if symbol == "1"
    )


def check_hole_symbol(symbol: str | None, cell_symbols: str) -> None:
    if symbol and symbol.lower() in cell_symbols.lower():
        raise NamingError(f"holes={symbol} is a cell's symbol; did you mean holes=#?")


def _spelled(name: str, value: str) -> str:
    if name in ("wrap", "free"):
        if value:
            raise NamingError(f"{name} takes no value; did you mean {name}?")
    elif name == "states":
        if not (
            value.isascii()
            and value.isdigit()
            and len(value) < 9
            and 2 <= int(value) <= _MOST_STATES
        ):
            raise NamingError(f"states must be from 2 to {_MOST_STATES}, such as states=3")
        return str(int(value))
    elif name == "holes":
        if len(value) != 1 or value in "/|[]":
            raise NamingError("holes takes one symbol that is no separator, such as holes=#")
    elif name == "near" and value not in _NEIGHBOURHOODS:
        raise NamingError(f"near cannot be {value[:20]!r}; {nearest(value, _NEIGHBOURHOODS)}")
    elif name == "press":
        return _stencil(value)
    elif not value:
        raise NamingError(f"{name} needs a value, such as {name}=1")
    return value


def _stencil(value: str) -> str:
    """Without an empty border, and by its name if it has one."""
    rows = STENCILS.get(value, value).replace("|", "/").removesuffix("/").split("/")
    if set("".join(rows)) - set("01"):
        raise NamingError(f"press cannot be {value[:20]!r}; {nearest(value, STENCILS)}")
    is_odd = len({len(row) for row in rows}) == 1 and len(rows) * len(rows[0]) % 2 == 1
    if not is_odd or "1" not in "".join(rows) or max(len(rows), len(rows[0])) >= 2 * MAX_SIDE:
        raise NamingError("a stencil needs odd sides and a 1, such as press=010/101/010")
    while "1" not in rows[0] + rows[-1]:
        rows = rows[1:-1]
    while not any("1" in row[0] + row[-1] for row in rows):
        rows = [row[1:-1] for row in rows]
    text = "/".join(rows)
    return next((name for name, known in STENCILS.items() if known == text), text)
