"""What one board may use."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """What one board may use; 0 lifts a limit."""

    seconds: float = 0
    nodes: int = 0
    memory_bytes: int = 0


def physical_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
