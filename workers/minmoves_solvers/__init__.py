"""All that a minmoves worker runs. Internal: the public interface is `minmoves.__all__`."""

import errno

__version__ = "0.3.0"


MAX_SIDE = 64  # a row fits a word
STATUSES = ("optimal", "unsolvable", "bounded", "invalid", "failed")

# Raised whenever a search changes, and recorded with its results.
SOLVER_REVISION = 3
# Raised when a search is found to have been unsound: older proofs are then not taken over.
OLDEST_SOUND_REVISION = 1

NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)

COMPILING = "Compiling kernels for this machine. This happens once, and takes some seconds."
