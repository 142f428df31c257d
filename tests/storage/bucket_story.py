"""Bucket to bucket on a real S3 server, with one mishap after another."""

import re
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pyarrow.fs as pafs
import pyarrow.parquet as pq

from minmoves.storage.places import place_of
from processes import MINMOVES
from storage.s3_server import eventually, serve, store

SOLVE = [*MINMOVES, "solve", "s3://bucket/in/*.parquet", "-o", "s3://bucket/out/", "--workers", "2"]
seen = set()


def parts_beyond(count):
    """Each is read as soon as it can be seen, and must be whole."""
    for found in store.get_file_info(pafs.FileSelector("bucket/out", allow_not_found=True)):
        if found.path.endswith(".parquet") and found.path not in seen:
            assert len(pq.read_table(found.path, filesystem=store)) == 40_000
            seen.add(found.path)
    return len(seen) > count


def busy_worker(driver):
    with suppress(psutil.Error):
        family = psutil.Process(driver.pid).children(recursive=True)
        return next((p for p in family if re.match("ray::.*solve", "".join(p.cmdline()))), None)


server = serve()
try:
    eventually(lambda: store.create_dir("bucket") or True)
    boards = pq.read_table("boards.parquet")
    eventually(
        lambda: pq.write_table(boards, "bucket/in/a.parquet", 40_000, filesystem=store) or True
    )
    driver = subprocess.Popen(SOLVE)
    eventually(lambda: parts_beyond(3))
    driver.kill()
    driver = subprocess.Popen(SOLVE)
    eventually(partial(parts_beyond, len(seen) + 2))
    eventually(partial(busy_worker, driver)).kill()
    eventually(partial(parts_beyond, len(seen) + 1))
    assert driver.poll() is None
    server.kill()
    server.wait()
    server = serve()
    eventually(lambda: parts_beyond(0) and driver.poll() is not None)
    if driver.returncode == 2:  # the server was away for longer than the retries last
        driver = subprocess.run(SOLVE)
    assert driver.returncode == 0
    parts_beyond(0)
    subprocess.run([*MINMOVES, "verify", "s3://bucket/out"], check=True)
    few = ["generate", "flip", "--size", "2x2", "--all", "-o", "s3://bucket/few.csv"]
    for command in (few, ["solve", "s3://bucket/few.csv", "-o", "s3://bucket/few.parquet"]):
        subprocess.run([*MINMOVES, *command], check=True)
    assert len(pq.read_table("bucket/few.parquet", filesystem=store)) == 16
    assert place_of("s3://bucket/out/_minmoves.json").exists()
    Path("out").mkdir()
    pafs.copy_files(
        "bucket/out", "out", source_filesystem=store, destination_filesystem=pafs.LocalFileSystem()
    )
finally:
    server.kill()
