"""Times for people."""


def time_unit(nanoseconds: float) -> tuple[str, float]:
    """Give the unit that suits a duration, and its size in nanoseconds."""
    units = (("s", 1e9), ("ms", 1e6), ("us", 1e3))
    return next((unit for unit in units if nanoseconds >= unit[1]), ("ns", 1))
