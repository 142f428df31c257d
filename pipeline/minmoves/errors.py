"""The exceptions that minmoves raises on purpose. Each message is complete in itself."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from minmoves_solvers.core.wording import without_secrets


class MinmovesError(Exception):
    """The base of all of them."""

    def __init__(self, *arguments: object) -> None:
        super().__init__(*(without_secrets(a) if isinstance(a, str) else a for a in arguments))


class UsageError(MinmovesError, ValueError):
    """A setting or a request makes no sense, or cannot be met."""


class InputError(MinmovesError, ValueError):
    """An input cannot be read; the message names the file, the place and the cause."""


class RunError(MinmovesError, RuntimeError):
    """The machine, the disk or the cluster is in the way. Finished work is kept."""


class SecretsRemover(logging.Handler):
    """It prints nothing. As our logger's first handler, it sees each record before any other."""

    def emit(self, record: logging.LogRecord) -> None:
        if (safe := without_secrets(message := record.getMessage())) != message:
            record.msg, record.args = safe, None


@contextmanager
def explaining(kind: type[MinmovesError], context: str) -> Iterator[None]:
    """Turn the system's errors into one of ours."""
    try:
        yield
    except OSError as error:
        raise kind(f"{context}: {error.strerror or error}") from error
