"""The cores and memory that this process may really use, in a container too."""

import math
import os
from contextlib import suppress
from pathlib import Path

from minmoves_solvers.core.limits import physical_memory

_SHARE_FOR_SEARCHES = 0.7
_CGROUP = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")  # macOS has none
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, (_CGROUP / "cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def memory_share(workers: int) -> int:
    total = physical_memory()
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            total = min(total, int((_CGROUP / name).read_text()))
    return int(total * _SHARE_FOR_SEARCHES / workers)
