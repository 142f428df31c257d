"""Nothing here may reach a real cloud, so each command has a network of loopback alone."""

import json
import shutil
import sys

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

from processes import MINMOVES, finished, namespaces, started
from support import TESTS, succeeds

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not namespaces("n"), reason="needs a network namespace"),
]


@pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed")
def test_bucket_to_bucket_through_a_killed_driver_a_killed_worker_and_a_restarted_server():
    succeeds(
        "generate",
        "flood",
        "--size",
        "8x8",
        "--count",
        1_600_000,
        "--seed",
        1,
        "-o",
        "boards.parquet",
    )
    with started(sys.executable, TESTS / "storage" / "bucket_story.py") as run:
        assert run.finish(300) == 0, run.err
    assert "Resuming: kept" in run.err
    assert "a worker was lost" in run.err
    boards = pq.read_table("boards.parquet")
    assert pq.read_table("out").select(boards.column_names).equals(boards)
    assert pd.read_parquet("out", columns=["id"])["id"].is_monotonic_increasing
    assert pl.scan_parquet("out/**/*.parquet").select(
        pl.col("id").n_unique()
    ).collect().item() == len(boards)
    assert duckdb.sql(
        "SELECT count(*) FROM 'out/**/*.parquet' WHERE status = 'optimal'"
    ).fetchall() == [(len(boards),)]


def test_a_store_that_does_not_answer_is_reported():
    url = "gs://anonymous@bucket/b.csv?scheme=http&endpoint_override=127.0.0.1:1&retry_limit_seconds=1"
    said = finished(*MINMOVES, "solve", url, "-o", "out.csv", code=2).err
    assert "gs://bucket/b.csv" in said
    assert "Traceback" not in said


@pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed")
def test_every_failure_of_a_replacement_and_ctrl_c_while_the_server_is_down(record_property):
    with started(sys.executable, TESTS / "storage" / "bucket_failures.py") as run:
        assert run.finish(400) == 0, run.err
    figures = json.loads(run.out)
    record_property("figures", figures)
    assert figures["points"] > 20
    assert figures["exit code"] == 130


@pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed")
def test_a_large_file_takes_little_memory_and_small_ones_few_requests(record_property):
    figures = json.loads(finished(sys.executable, TESTS / "storage" / "bucket_requests.py").out)
    shutil.rmtree("disk")
    record_property("figures", figures)
    assert figures["bytes uploaded"] == 600_000_001
    assert figures["megabytes to upload"] < 200, figures
    assert figures["writes of a small file"] == 1
    assert figures["reads of 4 MB of compressed text"] < 20
