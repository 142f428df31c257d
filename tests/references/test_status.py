"""`status`, and what a run says while it lasts and when it is interrupted."""

import json
import signal
import time
from pathlib import Path

import pytest

import minmoves
from minmoves.cli.progress import _Estimate
from minmoves.formats import batches
from processes import MINMOVES, started
from storage.stored import files_in, write_input
from storage.sweep import failing
from support import as_texts, cli, random_cells, refusal, succeeds, write


def figures(output):
    found = json.loads(succeeds("status", output, "--json").out)
    assert found == minmoves.status(output)
    assert found["done"] == sum(found["counts"].values())
    return found["state"], found["rows"], found["done"]


@pytest.mark.parametrize("output", ["out.csv", "out/"])
def test_each_state_is_told_and_nothing_is_touched(output, monkeypatch):
    monkeypatch.setattr(batches, "BLOCK_ROWS", 3)
    write_input("in.parquet", range(9))
    assert figures(output) == ("absent", None, 0)
    assert [path.name for path in Path().iterdir()] == ["in.parquet"]
    seen = set()
    for point in range(1, 30):
        Path(str(point)).mkdir()
        with failing(point, is_fatal=True):
            cli("solve", "in.parquet", "-o", f"{point}/{output}")
        before = files_in(str(point))
        seen.add(found := figures(f"{point}/{output}"))
        assert files_in(str(point)) == before
        if found[0] == "unfinished" and found[2] < 9:
            resumed = cli("solve", "in.parquet", "-o", f"{point}/{output}", "--json")
            assert json.loads(resumed.out)["resumed"] == found[2]
    assert {("unfinished", 9, 3), ("finished", 9, 9)} <= seen


def test_missing_shares_are_named():
    write_input("in.parquet", range(12))
    cli("solve", "in.parquet", "-o", "out/", "--part", "1/3")
    assert figures("out") == ("unfinished", 12, 4)
    assert "Shares still missing: 0, 2" in succeeds("status", "out").out
    for share in ("0/3", "2/3"):
        cli("solve", "in.parquet", "-o", "out/", "--part", share)
    assert figures("out") == ("finished", 12, 12)


def test_what_is_no_output_is_refused():
    write("folder/notes.txt", "mine")
    assert "notes.txt" in refusal("status", "folder")


@pytest.mark.slow
def test_a_live_run_is_seen_and_its_interruption_is_summed_up():
    write("in.parquet", {"board": as_texts(random_cells(2, 3000, 28, 28, 6))})
    flags = ("--puzzle", "flood", "--engine", "inline", "--json", "--progress", "json")
    with started(*MINMOVES, "solve", "in.parquet", "-o", "out.csv", *flags) as run:
        run.until(lambda: minmoves.status("out.csv")["done"] > 9)
        found = minmoves.status("out.csv")
        assert (found["state"], found["rows"]) == ("running", 3000)
        run.process.send_signal(signal.SIGINT)
        assert run.finish() == 130
    summary = json.loads(run.out)
    assert (summary["interrupted"], summary["all_proven"]) == (True, False)
    assert 0 < summary["counts"]["optimal"] <= figures("out.csv")[2] < 3000
    lines = [json.loads(line) for line in run.err.splitlines() if line.startswith("{")]
    assert {tuple(line) for line in lines} == {("stage", "done", "rows", "seconds")}


def test_there_is_no_estimate_before_a_sample(monkeypatch):
    estimate, now = _Estimate(), [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def said(seconds, stage, done):
        now[0] = seconds
        return estimate.describe(stage, done, 5000)

    assert "left" not in said(0, "Solving", 0) + said(17, "Solving", 1)
    assert "left" not in said(18, "Compiling", 1) + said(30, "Compiling", 100)
    assert "left" not in said(31, "Solving", 100) + said(32, "Solving", 1000)
    assert "0:00:03 left" in said(33, "Solving", 2100)
