"""Wording that messages share."""

import re

# A secret may hold `/` and `@`. In a text that was cut short, the `@` after it may be missing.
_CREDENTIALS = re.compile(r"(?i)\b((?:s3|gs|gcs)://)[^/\s:@]+:(?:[^@\s]*@(?:[^/\s]*@)?|[^@\s]+)")


def counted(count: int, noun: str) -> str:
    return by_count(count, noun, f"{noun}s")


def by_count(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"


def without_secrets(text: str) -> str:
    """Take the `key:secret@` out of every bucket's URL."""
    return _CREDENTIALS.sub(r"\1", text)


def printable(text: str) -> str:
    """Spell out the control characters in a user's text, which a terminal would obey.

    All that a command prints passes through here, so secrets are left out too.
    """
    return re.sub(
        r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], without_secrets(text)
    )
