"""A dataset holds the rows of a single file, however it came to be."""

import errno
import json
import re
import signal
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from minmoves.formats import batches
from minmoves.solving.dataset_output import DatasetOutput
from processes import MINMOVES, finished, started
from support import ROOT, TESTS, answers, cli, refusal, solve, succeeds, write

SAMPLE = ROOT / "data" / "sample.parquet"
REFERENCE = pq.read_table(SAMPLE.with_stem("sample-answers"))
FAULTS = {"PYTHONPATH": str(TESTS / "faults")}


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(batches, "BLOCK_ROWS", 128)


def as_read(folder):
    succeeds("convert", folder, "-o", "read.parquet", "--overwrite")
    return pq.read_table("read.parquet")


def is_the_reference(table):
    columns = ["id", "puzzle", "board", "status", "length"]
    return table.select(columns).to_pydict() == REFERENCE.select(columns).to_pydict()


def inputs_of(kind):
    table = pq.read_table(SAMPLE)
    if kind == "tiny files":
        for row in range(1000):
            write(f"in/{row}.parquet", table.slice(row, 1))
    elif kind == "mixed":
        succeeds(
            "convert",
            write("a.parquet", table.slice(0, 300)),
            "-o",
            write("in/1.csv", ""),
            "--overwrite",
        )
        write("in/2.parquet", table.slice(300))
    else:
        pq.write_table(table, write("in/a.parquet", ""), row_group_size=kind)
    return "in"


@pytest.mark.parametrize("kind", [1000, 7, "tiny files", "mixed"])
@pytest.mark.slow
def test_any_input_gives_a_dataset_that_other_tools_read(kind):
    succeeds("solve", inputs_of(kind), "-o", "out/")
    names = sorted(path.name for path in Path("out").iterdir())
    assert names == ["_minmoves.json", *(f"part-{n:08}.parquet" for n in range(len(names) - 1))]
    assert len(names) > 8
    assert is_the_reference(as_read("out"))
    assert is_the_reference(pq.read_table("out"))
    assert pd.read_parquet("out")["id"].tolist() == list(range(1000))
    assert pl.read_parquet("out/**/*.parquet")["id"].to_list() == list(range(1000))
    assert duckdb.sql("SELECT count(*) FROM 'out/**/*.parquet'").fetchall() == [(1000,)]
    assert json.loads(Path("out/_minmoves.json").read_text())["counts"]["unsolvable"] == 28


@pytest.mark.slow
def test_every_command_reads_a_dataset():
    succeeds("solve", SAMPLE, "-o", "out/", "--partition-by", "status")
    assert (
        "1,000 agree" in succeeds("verify", "out", "--against", write("r.parquet", REFERENCE)).err
    )
    assert json.loads(succeeds("stats", "out", "--json").out)["boards"] == 1000
    assert "1,000 of 1,000 optimal" in succeeds("grade", "out", "out").out
    assert "flood 14x14" in succeeds("show", "out", "--row", 200).out
    assert "1,000 reused" in succeeds("solve", "out", "-o", "again.csv", "--reuse", "out").err


@pytest.mark.parametrize(
    "values",
    [
        ["007", "", None, "NULL", "a/b=c", "007"],
        [3, None, 1],
        [True, False],
        pa.array(["b", "a"]).dictionary_encode(),
    ],
)
def test_partitions_give_back_the_order_and_the_values(values):
    table = pa.table(
        {"kind": values, "board": ["01/10"] * len(values), "puzzle": ["flood"] * len(values)}
    )
    succeeds("solve", write("b.parquet", table), "-o", "out/", "--partition-by", "Kind")
    back = as_read("out").select(table.column_names)
    assert (back.schema.types, back.to_pydict()) == (table.schema.types, table.to_pydict())
    assert len(list(Path("out").glob("kind=*"))) == len(table["kind"].unique())


@pytest.mark.parametrize("flags", [[], ["--partition-by", "puzzle"]])
def test_a_dataset_without_rows(flags):
    succeeds("solve", write("b.parquet", REFERENCE.slice(0, 0)), "-o", "out/", *flags)
    assert (
        as_read("out").column_names
        == solve(REFERENCE.select(["id", "puzzle", "board"]).slice(0, 1)).column_names
    )


def test_what_is_there_is_not_replaced_unasked():
    succeeds("solve", SAMPLE, "-o", "out", "--dataset")
    assert "--overwrite replaces it" in refusal("solve", SAMPLE, "-o", "out")
    succeeds("solve", write("b.lines", "0"), "--puzzle", "flood", "-o", "out", "--overwrite")
    assert len(pq.read_table("out")) == 1
    write("mine/notes.txt", "precious")
    assert "no part of a dataset" in refusal("solve", SAMPLE, "-o", "mine/", "--overwrite")
    assert "inside the output" in refusal("solve", "out/*.parquet", "-o", "out/", "--overwrite")
    assert "need a dataset" in refusal("solve", SAMPLE, "-o", "a.parquet", "--part", "0/2")


@pytest.mark.slow
def test_too_many_partitions_are_refused():
    path = write("b.parquet", {"id": range(1001), "board": ["0"] * 1001, "puzzle": ["flip"] * 1001})
    assert "over 1,000 values" in refusal("solve", path, "-o", "out/", "--partition-by", "id")


@pytest.mark.parametrize(
    ("lost", "cause"),
    [("_minmoves.json", "unfinished dataset"), ("part-00000003.parquet", "is missing")],
)
def test_a_dataset_that_is_not_whole_is_not_read(lost, cause):
    succeeds("solve", SAMPLE, "-o", "out/")
    Path("out", lost).unlink()
    assert cause in refusal("verify", "out")


def test_a_late_reading_error_keeps_the_work():
    table = pq.read_table(SAMPLE)
    write("in/1.parquet", table.slice(0, 900))
    good = write("in/2.parquet", table.slice(900)).read_bytes()
    write("in/2.parquet", good[:10] + bytes(40) + good[50:])
    assert "in/2.parquet: not a readable" in refusal("solve", "in", "-o", "out/")
    assert "unfinished dataset" in refusal("stats", "out")
    write("in/2.parquet", good)
    assert int(re.search(r"(\d+) resumed", succeeds("solve", "in", "-o", "out/").err)[1]) > 500
    assert is_the_reference(as_read("out"))


def test_a_changed_input_and_a_damaged_part_are_noticed(monkeypatch):
    table = pq.read_table(SAMPLE)
    with monkeypatch.context() as patch:
        patch.setattr(DatasetOutput, "finish_share", mock.Mock(side_effect=OSError("gone")))
        refusal("solve", write("b.parquet", table), "-o", "out/")
    write("b.parquet", table.take([*range(998), 999, 998]))
    assert "input's content has changed" in refusal("solve", "b.parquet", "-o", "out/")
    write("out/part-00000002.parquet", "damaged")
    assert "875 resumed" in succeeds("solve", write("b.parquet", table), "-o", "out/").err
    assert is_the_reference(as_read("out"))


def test_shares_run_in_any_order_and_keep_to_their_own():
    def share(index, *flags, count=3):
        return cli("solve", SAMPLE, "-o", "out/", "--part", f"{index}/{count}", *flags)

    assert [share(index).code for index in (2, 0)] == [0, 0]
    assert "unfinished" in refusal("verify", "out")
    assert "shares was 3 and is now 4" in share(1, count=4).err
    assert "symbols was not set" in share(1, "--symbols", "01").err
    assert "content has changed" in refusal(
        "solve", write("b.parquet", REFERENCE), "-o", "out/", "--part", "1/3"
    )
    assert share(1).code == 0
    Path("out/_minmoves.json").unlink()
    assert "resumed" in share(0).err
    assert "resumed" not in share(2, "--overwrite").err
    assert is_the_reference(as_read("out"))


def test_a_file_system_without_locks(monkeypatch):
    monkeypatch.setattr("fcntl.flock", mock.Mock(side_effect=OSError(errno.ENOSYS, "no locks")))
    for output in ("out/", "out.csv"):
        assert (
            "without locks"
            in succeeds("solve", write("b.lines", "0"), "--puzzle", "flip", "-o", output).err
        )


@pytest.mark.slow
def test_four_shares_at_once_one_of_them_killed(expected):
    def command(index):
        return (
            *MINMOVES,
            "solve",
            "boards.parquet",
            "-o",
            "out/",
            "--engine",
            "inline",
            "--part",
            f"{index}/4",
        )

    fatal = FAULTS | {"KILL_AT": "minmoves.solving.work_folder:WorkFolder.keep:3"}
    with ExitStack() as stack:
        runs = [
            stack.enter_context(started(*command(n), environment=fatal if n == 1 else {}))
            for n in range(4)
        ]
        assert [run.finish() for run in runs] == [0, -signal.SIGKILL, 0, 0], [
            run.err for run in runs
        ]
    assert not Path("out/_minmoves.json").exists()
    assert "resumed" in finished(*command(1)).err
    assert answers(as_read("out")) == expected


@pytest.mark.slow
def test_workers_write_check_and_count_a_dataset_and_isolate_a_poison_board(expected, workload):
    poison = FAULTS | {"POISON": workload[0]["board"][5].as_py()}
    finished(
        *MINMOVES,
        "solve",
        "boards.parquet",
        "-o",
        "out/",
        "--workers",
        2,
        environment=poison,
        code=1,
    )
    table, others = as_read("out"), [row for row in range(1000) if row != 5]
    assert table["status"][5].as_py() == "failed"
    assert answers(table.take(others)) == {k: v[:5] + v[6:] for k, v in expected.items()}
    assert len(table["worker"].unique()) > 2
    assert "Checked 1,000 rows" in finished(*MINMOVES, "verify", "out", "--workers", 2).err
    on_ray = finished(*MINMOVES, "stats", "out", "--json", "--workers", 2).out
    assert on_ray == succeeds("stats", "out", "--json").out
