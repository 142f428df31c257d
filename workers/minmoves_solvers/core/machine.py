"""The cores and memory that this process may really use, in a container or a Slurm job too."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

SHARE_FOR_SEARCHES = 0.7
_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def usable_cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")  # macOS has none
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    for folder in _own_groups("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores


@lru_cache(maxsize=1)
def usable_memory() -> int:
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for folder in _own_groups("memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                total = min(total, int((folder / name).read_text()))
    return total


def memory_share(workers: int) -> int:
    return int(usable_memory() * SHARE_FOR_SEARCHES / workers)


def _own_groups(controller: str) -> Iterator[Path]:
    """Our control group and all that enclose it, since a limit may be on any of them."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):  # version 2, or 1
                group = Path(path.lstrip("/"))
                yield from (_CGROUPS / controllers / each for each in (group, *group.parents))


class ProcessorShare:
    """Measures for how much of the time since it was made this thread has had a processor."""

    def __init__(self) -> None:
        self._wall, self._processor = time.perf_counter(), time.thread_time()

    def read(self) -> float:
        wall = max(time.perf_counter() - self._wall, 1e-9)
        return min(1.0, (time.thread_time() - self._processor) / wall)
