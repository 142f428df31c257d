"""Runs minmoves on a real cluster on loopback, whose second node joins late and is then lost.

The nodes cannot import minmoves: the package is hidden from their workers.
"""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import psutil
import pyarrow as pa

from minmoves.execution.ray_session import muted_ray
from minmoves.storage.packing import unpack
from support import journals

HIDE_THE_PACKAGE = """
import sys
if "default_worker" in " ".join(sys.orig_argv):
    sys.path[:] = [path for path in sys.path if not path.endswith(("/pipeline", "/workers"))]
"""


def add_node(cluster, **files):
    folder = Path(f"node{len(list(Path().glob('node*')))}").resolve()
    folder.mkdir()
    for name, text in ({"sitecustomize": HIDE_THE_PACKAGE} | files).items():
        (folder / f"{name}.py").write_text(text)
    with mock.patch.dict(os.environ, PYTHONPATH=str(folder)):
        return cluster.add_node(num_cpus=1, resources={"TPU": 0}, include_dashboard=False)


def solve(cluster, output, **environment):
    command = [sys.executable, "-m", "minmoves", "solve", "boards.parquet", "-o", output]
    return subprocess.Popen(
        [*command, "--address", cluster.address],
        env=os.environ | environment,
        stderr=subprocess.PIPE,
        text=True,
    )


def workers_recorded():
    names = set()
    for path in journals():
        with suppress(FileNotFoundError):
            for record in path.read_bytes().split(b"MMPIECE1")[1:]:
                with suppress(OSError, pa.ArrowException, StopIteration):  # still being written
                    names.update(unpack(record[12:])["worker"].to_pylist())
    return {int(name.rpartition(":")[2]) for name in names}


def until_solved_on(node, driver):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    while not workers_recorded() & {child.pid for child in raylet.children(recursive=True)}:
        assert driver.poll() is None, driver.stderr.read()
        time.sleep(0.05)


def outcome(driver):
    return {"err": driver.communicate(timeout=120)[1], "code": driver.returncode}


def with_a_draining_node(cluster):
    """A node drains for as long as anything runs on it, so another program keeps it busy."""
    import ray
    from ray.core.generated import autoscaler_pb2
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    node = add_node(cluster)
    ray.init(address=cluster.address, log_to_driver=False)
    try:
        there = NodeAffinitySchedulingStrategy(node.node_id, soft=False)
        sleep = ray.remote(num_cpus=0, scheduling_strategy=there)(
            lambda path: (Path(path).touch(), time.sleep(600))
        )
        _running = sleep.remote(str(Path("asleep").resolve()))
        while not Path("asleep").exists():
            time.sleep(0.05)
        # This is what `ray start` asks of the head when it gets SIGTERM, as in any eviction.
        reason, deadline = (
            autoscaler_pb2.DRAIN_NODE_REASON_PREEMPTION,
            int(time.time() + 300) * 1000,
        )
        head = ray._raylet.GcsClient(address=cluster.address)
        assert head.drain_node(node.node_id, reason, "evicted", deadline)[0]
        command = [sys.executable, "-m", "minmoves", "solve", "few.parquet", "-o", "few.csv"]
        flags = ["--address", cluster.address, "--verbose"]
        return outcome(subprocess.Popen([*command, *flags], stderr=subprocess.PIPE, text=True))
    finally:
        ray.shutdown()
        cluster.remove_node(node, allow_graceful=False)


with muted_ray(loopback=True, token=secrets.token_hex(32)):
    from ray.cluster_utils import Cluster

    cluster, report = Cluster(), {}
    try:
        head = add_node(cluster)
        driver = solve(cluster, "out.parquet")
        until_solved_on(head, driver)
        latecomer = add_node(cluster)
        until_solved_on(latecomer, driver)
        report["was_running"] = driver.poll() is None
        cluster.remove_node(latecomer, allow_graceful=False)
        report["lost_node"] = outcome(driver)
        report["drained_node"] = with_a_draining_node(cluster)
        report["wrong_token"] = outcome(solve(cluster, "x.parquet", RAY_AUTH_TOKEN="0" * 64))
        add_node(cluster, numba='__version__ = "0.1.0"')
        report["old_numba"] = outcome(solve(cluster, "y.parquet"))
    finally:
        cluster.shutdown()
Path("report.json").write_text(json.dumps(report))
