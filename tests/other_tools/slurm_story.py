"""A real Slurm on loopback runs configs/slurm.sh. One task is cancelled, and submitted again."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import minmoves

SCRIPT = Path(__file__).parents[2] / "configs" / "slurm.sh"
home, host = Path(tempfile.mkdtemp()), socket.gethostname().partition(".")[0]
CONFIGURATION = f"""
ClusterName=tests
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge
StateSaveLocation={home}
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def said(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True).stdout.strip()


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, said("scontrol", "show", "jobs")
        time.sleep(0.1)


def submit(tasks, *shares):
    return said(
        "sbatch", "--parsable", f"--array={tasks}", SCRIPT, "boards.parquet", "out/", *shares
    )


def wait_for_the_queue():
    until(lambda: not said("squeue", "--noheader"))


# Without a second address, the C library takes IPv4 to be switched off.
subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
(home / "slurm.conf").write_text(CONFIGURATION)
(home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
(home / "key").write_bytes(os.urandom(64))
os.environ["SLURM_CONF"] = str(home / "slurm.conf")
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
files = (f"--{kind}-file={home}/{kind}" for kind in ("key", "pid", "seed"))
daemons = [
    subprocess.Popen(["munged", "--foreground", "--force", f"--socket={home}/munge", *files])
]
try:
    until((home / "munge").exists)
    daemons += [subprocess.Popen([name, "-D"]) for name in ("slurmctld", "slurmd")]
    until(lambda: "idle" in said("sinfo"))
    job = submit("0-2")
    until(lambda: said("squeue", "--noheader", "--states=RUNNING", f"--jobs={job}_1"))
    said("scancel", f"{job}_1")
    wait_for_the_queue()
    assert minmoves.status("out/")["missing_shares"] == [1]
    job = submit("1")
    wait_for_the_queue()
    assert "give the number of shares" in Path(f"slurm-{job}_1.out").read_text()
    submit("1", 3)
    wait_for_the_queue()
finally:
    for daemon in reversed(daemons):
        daemon.terminate()
        daemon.wait()
