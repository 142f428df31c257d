"""Wording that messages share."""


def counted(count: int, noun: str) -> str:
    return by_count(count, noun, f"{noun}s")


def by_count(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"
