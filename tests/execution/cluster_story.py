"""One run after another on three hosts, each meeting a mishap. What happens goes in report.json."""

import json
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pyarrow.compute as pc
import pyarrow.parquet as pq
from hosts import Host, Network

from processes import MINMOVES

DEMAND = """
import json, sys, ray
head = ray._raylet.GcsClient(address=sys.argv[1])
stated = head.internal_kv_get(b"autoscaler_resource_request", None)
print(len(json.loads(stated or "[]")))
"""


def solve(host, *arguments, **environment):
    return host.run(*MINMOVES, "solve", *arguments, environment=environment, stderr=subprocess.PIPE)


def outcome(driver):
    began = time.monotonic()
    said = driver.communicate(timeout=150)[1]
    return {"code": driver.returncode, "err": said, "seconds": time.monotonic() - began}


def solved_by(host):
    """How many rows of the parts that are there."""
    tables = (pq.read_table(path, columns=["worker"]) for path in Path("out").glob("*.parquet"))
    return sum(pc.sum(pc.starts_with(table["worker"], host.name)).as_py() for table in tables)


def until(condition, driver, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert driver.poll() is None, driver.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.2)


def demand():
    return int(
        head.run(sys.executable, "-c", DEMAND, address, stdout=subprocess.PIPE).communicate()[0]
    )


network, report = Network(), {}
head, first, second = (Host(network, number) for number in (1, 2, 3))
address = f"{head.ip}:6379"
long_run = ("many.parquet", "-o", "out/", "--address", address)
try:
    head.start_ray(0)
    report["on no node"] = outcome(
        solve(second, "few.parquet", "-o", "x.parquet", "--address", address)
    )

    # A job whose output only its own host can see, on a cluster that has no worker yet.
    job = json.dumps({"runtime_env": {"excludes": ["*.parquet"], "py_modules": []}, "metadata": {}})
    private = network.private / "job.parquet"
    flags = ("-o", private, "--address", "auto", "--workers", 500)
    driver = solve(
        head, "few.parquet", *flags, RAY_ADDRESS=address, RAY_JOB_CONFIG_JSON_ENV_VAR=job
    )
    until(lambda: demand() == 500, driver)
    first.start_ray(1, address)
    report["job"] = outcome(driver) | {"demand afterwards": demand()}
    head.run("cp", private, "job.parquet").wait()

    driver = solve(first, *long_run)
    until(partial(solved_by, first), driver)
    second.start_ray(1, address)
    until(partial(solved_by, second), driver)
    second.cut()
    before, began = solved_by(first), time.monotonic()
    until(lambda: solved_by(first) > before + 200_000, driver)
    report["seconds for a healthy node to go on"] = time.monotonic() - began

    head.cut()
    time.sleep(3)
    psutil.Process(driver.pid).children()[0].send_signal(signal.SIGINT)
    report["interrupted"] = outcome(driver)
    head.mend()

    driver, before = solve(first, *long_run), solved_by(first)
    until(lambda: solved_by(first) > before, driver)
    head.kill()
    report["lost head"] = outcome(driver)
finally:
    for host in (head, first, second):
        host.kill()
    Path("report.json").write_text(json.dumps(report))
