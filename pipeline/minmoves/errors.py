"""The exceptions that minmoves raises on purpose. Each message is complete in itself."""

from collections.abc import Iterator
from contextlib import contextmanager


class MinmovesError(Exception):
    """The base of all of them."""


class UsageError(MinmovesError, ValueError):
    """A setting or a request makes no sense, or cannot be met."""


class InputError(MinmovesError, ValueError):
    """An input cannot be read; the message names the file, the place and the cause."""


class RunError(MinmovesError, RuntimeError):
    """The machine, the disk or the cluster is in the way. Finished work is kept."""


@contextmanager
def explaining(kind: type[MinmovesError], context: str) -> Iterator[None]:
    """Turn the system's errors into one of ours."""
    try:
        yield
    except OSError as error:
        raise kind(f"{context}: {error.strerror or error}") from error
