"""Finding columns by the names that people give them."""

from collections.abc import Sequence

from minmoves.errors import InputError


def loosely(name: str) -> str:
    """A column's name without the differences that people do not mean."""
    return "_".join(name.lower().replace("-", " ").split())


def find_column(names: Sequence[str], wanted: str) -> str | None:
    if wanted in names:
        return wanted
    alike = [name for name in names if loosely(name) == loosely(wanted)]
    if len(alike) > 1:
        raise InputError(f"the columns {list_names(alike)} could each be {wanted!r}")
    return alike[0] if alike else None


def no_column(names: Sequence[str], wanted: str) -> str:
    return f"there is no column {wanted!r}; the columns are {list_names(names)}"


def list_names(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:30])
    return f"{shown}, ..." if len(names) > 30 else shown or "none"


def unused_name(name: str, names: Sequence[str]) -> str:
    return unused_name(f"input_{name}", names) if name in names else name
