"""On a real S3 server: the sweep of failures, and then Ctrl-C while the server is down."""

import json
import signal
import subprocess
import time

import pyarrow.fs as pafs

from processes import MINMOVES
from storage.s3_server import eventually, serve, store
from storage.sweep import Scenario, sweep
from support import succeeds

REPLACED = Scenario("out/", ["solve old.parquet"], "solve new.parquet --overwrite")


def upload_a_file():
    store.open_output_stream("bucket/probe").close()
    return True


def has_begun():
    found = store.get_file_info(pafs.FileSelector("bucket/slow", True, recursive=True))
    return any(each.base_name == "job.json" for each in found)


server = serve()
try:
    eventually(lambda: store.create_dir("bucket") or True)
    eventually(upload_a_file)
    points = sum(sweep(REPLACED, "s3://bucket/", is_fatal=fatal) for fatal in (False, True))

    succeeds("generate", "flood", "--size", "24x24", "--count", 2000, "--seed", 1, "-o", "b.csv")
    driver = subprocess.Popen(
        [*MINMOVES, "solve", "b.csv", "-o", "s3://bucket/slow/", "--engine", "inline"]
    )
    eventually(has_begun)
    server.kill()
    time.sleep(1)
    driver.send_signal(signal.SIGINT)
    time.sleep(0.3)
    driver.send_signal(signal.SIGINT)
    asked_at = time.monotonic()
    code = driver.wait(20)  # one round of retries alone takes longer
    print(json.dumps({"points": points, "exit code": code, "seconds": time.monotonic() - asked_at}))
finally:
    server.kill()
