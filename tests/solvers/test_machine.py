from pathlib import Path

import pytest

from minmoves_solvers.core import machine
from support import write


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/slurm/job7/step0",
            {
                "slurm/job7/memory.max": 1 << 30,
                "slurm/job7/step0/memory.max": "max",
                "slurm/cpu.max": "100000 100000",
            },
        ),
        (
            "4:memory:/slurm/job7\n3:cpu,cpuacct:/job7",
            {
                "memory/slurm/memory.limit_in_bytes": 1 << 30,
                "cpu,cpuacct/job7/cpu.cfs_quota_us": 50_000,
                "cpu,cpuacct/job7/cpu.cfs_period_us": 100_000,
            },
        ),
    ],
)
def test_a_limit_on_an_enclosing_group_is_heeded(membership, files, monkeypatch):
    for name, value in files.items():
        write(f"groups/{name}", f"{value}\n")
    monkeypatch.setattr(machine, "_CGROUPS", Path("groups"))
    monkeypatch.setattr(machine, "_MEMBERSHIP", write("own", membership))
    monkeypatch.setattr(machine, "usable_memory", machine.usable_memory.__wrapped__)
    assert (machine.memory_share(1), machine.usable_cores()) == (int(0.7 * 2**30), 1)
