"""Hosts on one machine: sets of namespaces on a bridge that leads nowhere.

Run as a program, this is one node of a Ray cluster.
"""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from minmoves.execution.ray_session import muted_ray

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # no process looks for a public route
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


def shell(command):
    subprocess.run(command, shell=True, check=True)


class Network:
    def __init__(self):
        assert subprocess.getoutput("ip -o link show up").count("\n") == 0, "loopback alone, please"
        shell("ip link add bridge0 type bridge && ip link set bridge0 up")
        self.private = Path(tempfile.mkdtemp(prefix="h"))
        Path("hosts").write_text(
            "127.0.0.1 localhost\n" + "".join(f"10.77.0.{n} host{n}\n" for n in range(1, 9))
        )
        Path("nsswitch.conf").write_text("passwd: files\nhosts: files\n")


class Host:
    """It has its own processes and its own temporary folder, and shares the working folder."""

    def __init__(self, network, number):
        self.name, self.ip, self._private = f"host{number}", f"10.77.0.{number}", network.private
        boot = [f"hostname {self.name}", "ip link set lo up"]
        boot += [f"mount -t tmpfs none {folder}" for folder in (self._private, "/dev/shm")]
        boot += [f"mount --bind {name} /etc/{name}" for name in ("hosts", "nsswitch.conf")]
        script = f"{' && '.join(boot)} && echo && while :; do sleep 600 & wait; done"
        self._init = subprocess.Popen(
            ["unshare", "-nmupf", "--mount-proc", "--kill-child", "sh", "-c", script],
            stdout=subprocess.PIPE,
        )
        assert self._init.stdout.readline()
        (self._first,) = psutil.Process(self._init.pid).children()
        shell(f"ip link add {self.name} type veth peer name eth0 netns {self._first.pid}")
        shell(f"ip link set {self.name} master bridge0 up")
        self.run("sh", "-c", f"ip address add {self.ip}/24 dev eth0 && ip link set eth0 up").wait()

    def run(self, *command, environment=None, **options):
        enter = ["nsenter", "-t", self._first.pid, "-n", "-m", "-u", "-p", f"--wdns={Path.cwd()}"]
        variables = os.environ | QUIET | {"RAY_TMPDIR": str(self._private)} | (environment or {})
        return subprocess.Popen(
            [*map(str, [*enter, *command])], env=variables, text=True, **options
        )

    def start_ray(self, cpus, *head):
        node = self.run(sys.executable, __file__, self.ip, cpus, *head, stdout=subprocess.PIPE)
        assert node.stdout.readline() == "up\n"

    def cut(self):
        """Packets vanish without a word."""
        shell(f"ip link set {self.name} nomaster")

    def mend(self):
        shell(f"ip link set {self.name} master bridge0")

    def kill(self):
        with suppress(psutil.Error):
            self._first.kill()
        self._init.wait()


def be_a_node(ip, cpus, head=None):
    with muted_ray(loopback=True):
        from ray._private.node import Node
        from ray._private.parameter import RayParams

        role = {
            "gcs_server_port": 6379,
            "no_monitor": True,
            "temp_dir": f"{os.environ['RAY_TMPDIR']}/ray",
        }
        options = RayParams(
            node_ip_address=ip,
            num_cpus=int(cpus),
            num_gpus=0,
            resources={"TPU": 0},
            include_dashboard=False,
            include_log_monitor=False,
            object_store_memory=150 << 20,
            min_worker_port=0,
            max_worker_port=0,
            **({"gcs_address": head, "node_manager_port": 0} if head else role),
        )
        node = Node(options, head=not head, shutdown_at_exit=True, spawn_reaper=False)
        print("up", flush=True)
        while node:
            time.sleep(600)


if __name__ == "__main__":
    be_a_node(*sys.argv[1:])
