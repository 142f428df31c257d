import json
import os
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from processes import MINMOVES, finished, namespaces, started
from support import TESTS, answers, succeeds

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.getuid() != 0 or not namespaces("nmupf"), reason="cannot make hosts"),
]


def test_a_job_a_late_node_a_cut_link_and_a_lost_head(expected):
    Path("boards.parquet").rename("few.parquet")
    succeeds(
        "generate",
        "flood",
        "--size",
        "8x8",
        "--count",
        4_000_000,
        "--seed",
        1,
        "-o",
        "many.parquet",
    )
    with started(sys.executable, TESTS / "execution" / "cluster_story.py") as run:
        assert run.finish(400) == 0, run.err + Path("report.json").read_text()
    report = json.loads(Path("report.json").read_text())
    assert "Traceback" not in str(report)

    assert report["on no node"]["code"] == 2
    assert "not one of its nodes" in report["on no node"]["err"]
    assert report["on no node"]["seconds"] < 30  # Ray itself would wait for 65

    assert (report["job"]["code"], report["job"]["demand afterwards"]) == (0, 0), report["job"]
    assert "the driver reads and writes them" in report["job"]["err"]
    assert answers(pq.read_table("job.parquet")) == expected

    assert report["seconds for a healthy node to go on"] < 25  # before Ray gives the other up
    assert report["interrupted"]["code"] == 130
    assert report["interrupted"]["seconds"] < 15
    assert report["lost head"]["code"] == 2
    assert "the same command carries on" in report["lost head"]["err"]

    assert (
        "resumed" in finished(*MINMOVES, "solve", "many.parquet", "-o", "out/", "--workers", 2).err
    )
    boards = pq.read_table("many.parquet")
    assert pq.read_table("out", columns=boards.column_names).equals(boards)
