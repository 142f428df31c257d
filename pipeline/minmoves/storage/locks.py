"""One writer at a time: by a lock where there are locks, and everywhere by an owner's token."""

import fcntl
import logging
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock

from minmoves.errors import RunError
from minmoves.storage import operations
from minmoves.storage.places import Place, Url
from minmoves_solvers import NO_LOCKS

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 1.0  # Others hold a lock for a moment when they look whether it is free.


@contextmanager
def sole_writer(lock_file: Place, output: object) -> Iterator[None]:
    """Hold a lock. Where there are no locks, the later run takes over."""
    with ExitStack() as stack:
        if isinstance(lock_file, Path):
            # A lock that is only a file would outlive a killed run on another host.
            lock = filelock.FileLock(lock_file, timeout=_PATIENCE_SECONDS, fallback_to_soft=False)
            try:
                stack.enter_context(lock)
            except filelock.Timeout:
                raise RunError(f"another run is writing {output}") from None
            except OSError as error:
                if error.errno not in NO_LOCKS:
                    raise
                log.warning("%s is on a file system without locks; carrying on without one", output)
        yield


def is_held(lock_file: Place) -> bool:
    """Look whether a run holds a lock, without making or changing its file."""
    if not isinstance(lock_file, Path):
        return False
    try:
        with lock_file.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@dataclass(frozen=True)
class Owner:
    """A token in the work folder. The latest run puts its own there, which stops any earlier one.

    It also tells a worker on another host whether it sees the very folder that the driver does.
    """

    file: Place
    token: bytes

    def require(self) -> None:
        token = self._stored_token()
        if token not in (None, self.token) and isinstance(self.file, Url):
            raise RunError(f"another run is writing {self.file.parent}, and has taken it over")
        if token != self.token:
            raise FileNotFoundError(f"it does not see {self.file.parent}, or a later run has it")

    def give_up(self) -> None:
        if self._stored_token() == self.token:
            operations.remove(self.file)

    def _stored_token(self) -> bytes | None:
        try:
            return self.file.read_bytes()
        except FileNotFoundError:
            return None


@contextmanager
def owning(file: Place) -> Iterator[Owner]:
    owner = Owner(file.absolute(), uuid.uuid4().hex.encode())
    try:
        operations.write_whole(file, owner.token, file.parent, sync=False)
        yield owner
    finally:
        operations.clean_up(file, owner.give_up)
