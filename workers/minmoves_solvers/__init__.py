"""All that a minmoves worker runs. Internal: the public interface is `minmoves.__all__`."""

__version__ = "0.1.0"


MAX_SIDE = 64  # a row fits a word
