"""Real minmoves processes, cut off from every network but loopback where the system allows."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

from support import TESTS

MINMOVES = (sys.executable, "-m", "minmoves")


@cache
def namespaces(kinds):
    """The command prefix that enters new namespaces of these kinds, or None."""
    prefix = [
        "unshare",
        f"-{'r' * bool(os.getuid())}{kinds}",
        "sh",
        "-c",
        'ip link set lo up && exec "$@"',
        "sh",
    ]
    works = (
        shutil.which("unshare")
        and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    )
    return prefix if works else None


class Run:
    """One command, with a temporary folder of its own by which its processes can be recognised."""

    def __init__(self, command, environment, temporary, kinds):
        self.temporary = temporary
        variables = os.environ | {"TMPDIR": str(temporary), "PYTHONPATH": str(TESTS)} | environment
        self._out, self._err = (tempfile.TemporaryFile("w+") for _ in range(2))  # noqa: SIM115
        self.process = subprocess.Popen(
            [*(namespaces(kinds) or []), *map(str, command)],
            stdin=subprocess.DEVNULL,
            stdout=self._out,
            stderr=self._err,
            env=variables,
            start_new_session=True,
        )

    @property
    def out(self):
        return os.pread(self._out.fileno(), 1 << 24, 0).decode()

    @property
    def err(self):
        return os.pread(self._err.fileno(), 1 << 24, 0).decode()

    def finish(self, seconds=180):
        return self.process.wait(seconds)

    def until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert self.process.poll() is None, f"it ended too soon: {self.err}"
            assert time.monotonic() < deadline, self.err
            time.sleep(0.02)
        return result

    def family(self):
        """Every living process that it started, orphans included."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                is_ours = os.getsid(process.pid) == self.process.pid
                is_ours = is_ours or process.environ().get("TMPDIR") == str(self.temporary)
                if is_ours and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def busy_workers(self):
        workers = []
        for process in self.family():
            with suppress(psutil.Error):
                title = "".join(process.cmdline())
                workers += [process] * (title.startswith("ray::") and "solve" in title)
        return workers

    def leftovers(self):
        return [*self.family(), *self.temporary.iterdir()]


@contextmanager
def started(*command, environment=None, temporary=None, kinds="n"):
    folder = temporary or Path(tempfile.mkdtemp(prefix="t", dir="/tmp"))  # short, for Ray's sockets
    run = Run(command, environment or {}, folder, kinds)
    try:
        yield run
    finally:
        for process in run.family():
            with suppress(psutil.Error):
                process.kill()
        run.process.wait()
        if temporary is None:
            shutil.rmtree(folder, ignore_errors=True)


def finished(*command, code=0, **options):
    with started(*command, **options) as run:
        assert run.finish() == code, run.out + run.err
        return run
