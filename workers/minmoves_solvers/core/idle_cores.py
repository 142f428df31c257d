"""How a run's tasks share a node's idle cores: each leaves a mark in a folder while it runs."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from minmoves_solvers.core.crew import allowance


@contextmanager
def sharing(folder: str, cores: int) -> Iterator[None]:
    """Within the block, a search has an equal share of the cores. The folder may be a bare name."""
    marks, own = Path(tempfile.gettempdir(), folder), os.getpid()

    def share() -> int:
        with suppress(OSError, ValueError):
            busy = sorted({own, *filter(_is_alive, (int(mark.name) for mark in marks.iterdir()))})
            if not (marks / str(own)).exists():
                return 1
            return max(1, cores // len(busy) + (busy.index(own) < cores % len(busy)))
        return 1

    with suppress(OSError):  # unmarked, it keeps to its own core
        marks.mkdir(exist_ok=True)
        (marks / str(own)).touch()
    before = allowance.set(share)
    try:
        yield
    finally:
        allowance.reset(before)
        with suppress(OSError):
            (marks / str(own)).unlink()
            marks.rmdir()


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
