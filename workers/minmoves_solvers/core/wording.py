"""Wording that messages share."""

import re


def counted(count: int, noun: str) -> str:
    return by_count(count, noun, f"{noun}s")


def by_count(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"


def printable(text: str) -> str:
    """Spell out the control characters in a user's text, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
