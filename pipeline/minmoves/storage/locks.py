"""One writer at a time, where the file system can see to that."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import filelock

from minmoves.errors import RunError
from minmoves.storage.places import Place
from minmoves_solvers import NO_LOCKS

log = logging.getLogger(__name__)


@contextmanager
def sole_writer(lock_file: Place, output: object) -> Iterator[None]:
    """Without a lock, a second writer wastes its time but does no harm."""
    with ExitStack() as stack:
        if isinstance(lock_file, Path):
            # A lock that is only a file would outlive a killed run on another host.
            lock = filelock.FileLock(lock_file, blocking=False, fallback_to_soft=False)
            try:
                stack.enter_context(lock)
            except filelock.Timeout:
                raise RunError(f"another run is writing {output}") from None
            except OSError as error:
                if error.errno not in NO_LOCKS:
                    raise
                log.warning("%s is on a file system without locks; carrying on without one", output)
        yield
