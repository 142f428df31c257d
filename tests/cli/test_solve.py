import json
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import minmoves
from minmoves.cli.progress import _Estimate
from minmoves.formats import batches
from minmoves.settings.job import Job
from minmoves.settings.job_file import settings_in
from processes import MINMOVES, finished
from support import (
    ROOT,
    answers,
    as_texts,
    cli,
    random_cells,
    refusal,
    solve,
    solved_file,
    succeeds,
    write,
)

RESULT_TYPES = {
    "status": pa.string(),
    "length": pa.int32(),
    "lower_bound": pa.int32(),
    "moves": pa.list_(pa.int16()),
    "message": pa.string(),
    "nodes": pa.int64(),
    "solve_ns": pa.int64(),
    "cached": pa.bool_(),
    "worker": pa.string(),
}
SAMPLE = ROOT / "data" / "sample.parquet"


def test_the_judges_samples_as_table_rows():
    boards = ["bwwb/bbwb/bwwb/bwww", "-+--/----/----/-+--", "00/00", "012/112/221"]
    table = solved_file(
        write("b.parquet", {"puzzle": ["flip", "fridge", "flood", "flood"], "board": boards})
    )
    assert table["length"].to_pylist() == [4, 6, 0, 3]
    assert table["moves"].to_pylist()[1:3] == [[0, 2, 3, 12, 14, 15], []]


def test_columns_types_and_metadata():
    path = write("b.parquet", {"grid": ["RGBRGB"], "length": [9], "board": ["mine"]})
    flags = (
        "--board-column",
        "grid",
        "--puzzle",
        "flood",
        "--size",
        "2x3",
        "--start",
        "center",
        "--symbols",
        "RGB",
    )
    assert (
        "'length' is kept as 'input_length'"
        in succeeds("solve", path, *flags, "-o", "out.parquet").err
    )
    table = pq.read_table("out.parquet")
    carried = {"board": "RGBRGB", "input_length": 9, "input_board": "mine"}
    from_flags = {
        "puzzle": "flood",
        "rows": 2,
        "cols": 3,
        "start_row": 1,
        "start_col": 1,
        "symbols": "RGB",
    }
    assert table.column_names == [*carried, *from_flags, *RESULT_TYPES]
    assert table.select(range(9)).to_pylist() == [carried | from_flags]
    assert table.schema.types[9:] == list(RESULT_TYPES.values())
    facts = json.loads(table.schema.metadata[b"minmoves"])
    assert (facts["format_version"], facts["version"]) == (1, minmoves.__version__)
    assert (facts["counts"]["optimal"], facts["settings"]["time_limit"]) == (1, 60)
    assert facts["wall_seconds"] > facts["solver_seconds"] > 0
    again = solved_file("out.parquet")
    assert (again.column_names, answers(again)) == (table.column_names, answers(table))


def test_flags_fill_in_only_where_columns_are_silent():
    path = write(
        "b.csv", "puzzle,board,start_row,start_col\n,212/133/212,,\nflood,212/133/212,0,0\n"
    )
    table = solved_file(path, "--puzzle", "flood", "--start", "center")
    assert table.select(["puzzle", "start_row", "length"]).to_pydict() == {
        "puzzle": ["flood"] * 2,
        "start_row": [1, 0],
        "length": [2, 4],
    }


def test_bad_and_hard_rows_cost_only_themselves():
    boards = ["01/10", "01/1", *as_texts(random_cells(1, 1, 20, 20, 8)), None, "0"]
    outcome = cli(
        "solve",
        write("b.parquet", {"board": boards}),
        "--puzzle",
        "flood",
        "--node-limit",
        500,
        "-o",
        "out.parquet",
    )
    table = pq.read_table("out.parquet").to_pydict()
    assert outcome.code == 1
    assert table["status"] == ["optimal", "invalid", "bounded", "invalid", "optimal"]
    assert [message is None for message in table["message"]] == [True, False, False, False, True]
    assert "2 optimal, 1 bounded, 2 invalid" in outcome.err
    assert all(word in outcome.err for word in ("boards/s", "median", "p99", "slowest"))
    assert "ran on      this process alone" in outcome.err


@pytest.mark.slow
def test_rows_keep_their_places_across_blocks(monkeypatch):
    monkeypatch.setattr(batches, "BLOCK_ROWS", 37)
    sample = pq.read_table(SAMPLE).take([(row * 13) % 1000 for row in range(1000)])
    reference = pq.read_table(SAMPLE.with_stem("sample-answers")).take(sample["id"])
    for table in (solved_file(write("b.parquet", sample)), solve(sample)):
        assert table.select(sample.column_names) == sample
        assert table.select(reference.column_names) == reference


def test_rows_that_are_huge_come_in_small_batches():
    write(
        "b.parquet", {"board": ["01/10"] * 100 + ["0" * 1_000_000] * 40, "puzzle": ["flood"] * 140}
    )
    assert solved_file("b.parquet")["status"].to_pylist() == ["optimal"] * 100 + ["invalid"] * 40
    written = pq.ParquetFile("solved.parquet")  # a row group a batch
    sizes = [written.read_row_group(at).nbytes for at in range(written.num_row_groups)]
    assert max(sizes) < 1.1 * batches.BLOCK_BYTES < sum(sizes) / 2


def test_other_tools_read_a_result_file():
    expected = solved_file(SAMPLE)["moves"].to_pylist()
    assert [
        None if m is None else list(m) for m in pd.read_parquet("solved.parquet")["moves"]
    ] == expected
    assert pl.read_parquet("solved.parquet")["moves"].to_list() == expected
    assert [m for (m,) in duckdb.sql("SELECT moves FROM 'solved.parquet'").fetchall()] == expected


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "out.xlsx"], "must end in .parquet"),
        (["-o", "nowhere/out.csv"], "there is no folder nowhere"),
        (["-o", "taken.csv"], "--overwrite"),
        (["missing.csv", "-o", "-"], "cannot read missing.csv: No such file"),
        ([], "name an input and an output"),
        (["-o", "-", "--size", "0x4"], "size must be"),
        (["-o", "-", "--time-limit", "-1"], "time_limit must be"),
        (["-o", "-", "--time-limit", "nan"], "time_limit must be"),
        (["-o", "-", "--memory-limit", "2"], "with its unit"),
        (["-o", "-", "--puzzle", "chess"], "the puzzles are"),
        (["-o", "-", "--format", "xml"], "the formats are"),
        (["-o", "-", "--engine", "inline", "--workers", "2"], "takes no workers"),
        (["-o", "-", "--workers", "0"], "workers must be"),
        (["-o", "-", "--address", "ray://x:1"], "HOST:PORT"),
        (["-o", "-", "--puzzle", "flip", "--start", "center"], "no start cell"),
    ],
)
def test_bad_usage(flags, cause):
    write("taken.csv", "mine")
    assert cause in refusal("solve", SAMPLE, *flags)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("taken.csv", "mine")]


def test_a_job_files_paths_are_its_own_and_flags_win():
    write("jobs/b.lines", "212/133/212")
    job = write(
        "jobs/job.toml",
        'input = "b.lines"\noutput = "out.parquet"\n'
        'puzzle = "flood"\nstart = "center"\nworkers = 9\n',
    )
    for flags, length in (([], 2), (["--start", "top-left", "--overwrite"], 4)):
        succeeds("solve", "--config", job, "--engine", "Inline", *flags)
        assert pq.read_table("jobs/out.parquet")["length"].to_pylist() == [length]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("timelimit = 5", "did you mean time_limit?"),
        ('overwrite = "no"', "true or false"),
        ("size = 4x4", "line 1"),
        ('puzzle = "flod"', "unknown puzzle 'flod'"),
    ],
)
def test_a_bad_job_file(text, cause):
    said = refusal("solve", "--config", write("job.toml", text))
    assert "job.toml" in said
    assert cause in said


@pytest.mark.parametrize(("name", "seconds"), [("example", 60), ("laptop", 20), ("cluster", 600)])
def test_the_shipped_job_files_load(name, seconds):
    path = ROOT / "configs" / f"{name}.toml"
    assert Job(**settings_in(path.read_text(), path)).time_limit == seconds


COMMANDS = [
    "",
    "solve",
    "convert",
    "generate",
    "verify",
    "grade",
    "stats",
    "show",
    "puzzles",
    "compile",
    "judge",
]


@pytest.mark.parametrize(
    "command", COMMANDS + [f"judge {c}" for c in ("solve", "make", "validate", "check")]
)
def test_every_help_has_an_example(command):
    assert f"Example: minmoves {command}" in succeeds(*command.split(), "--help").out


def test_help_and_version_import_nothing_heavy():
    for flag, expected in (("--help", "--install-completion"), ("--version", minmoves.__version__)):
        run = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "minmoves", flag],
            capture_output=True,
            text=True,
            check=True,
        )
        imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
        assert "typer" in imported
        assert not imported & {"numba", "ray", "pyarrow"}
        assert expected in run.stdout


def test_the_shell_completes_puzzles(monkeypatch):
    for name, value in {
        "_MINMOVES_COMPLETE": "complete_bash",
        "COMP_WORDS": "minmoves solve --puzzle fl",
        "COMP_CWORD": "3",
    }.items():
        monkeypatch.setenv(name, value)
    run = subprocess.run(
        [Path(sys.executable).with_name("minmoves")], capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == ["flood", "flip"]


@pytest.mark.parametrize(
    "giant", ["0" * 40_000, [0] * 40_000, [[0] * 200] * 200], ids=["text", "flat", "nested"]
)
def test_a_giant_board_is_refused_by_its_size(giant):
    table = solve([giant[:1], giant, None, giant], "flood").to_pydict()
    assert [("over 32,768 bytes" in (message or "")) for message in table["message"]] == [
        False,
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl"])
def test_columns_of_any_type_are_carried(suffix):
    duckdb.sql(
        """COPY (SELECT '01/10' AS board, uuid() AS key, 1.25::DECIMAL(9, 2) AS price, 'nan'::FLOAT
        AS score, now() AS made, '1 day'::INTERVAL AS span, '\\xff'::BLOB AS raw,
        MAP {'a': 1} AS tags,
        {'at': '2020-01-01 00:00:00.123456789'::TIMESTAMP_NS} AS nested, '{}'::JSON AS extra,
        '12:00'::TIME AS noon) TO 'b.parquet'"""
    )
    finished(*MINMOVES, "solve", "b.parquet", "--puzzle", "flood", "-o", f"out.{suffix}")
    original, back = pq.read_table("b.parquet").drop_columns("score"), solved_file(f"out.{suffix}")
    assert (back["length"].to_pylist(), str(back["price"][0])) == ([2], "1.25")
    assert (
        suffix != "parquet"
        or back.select(original.column_names).to_pydict() == original.to_pydict()
    )


def test_files_whose_categories_are_too_many_together():
    for name in "ab":
        notes = pd.Categorical([f"{name}{n}" for n in range(100)])
        pd.DataFrame({"board": "0", "note": notes}).to_parquet(f"{name}.parquet")
    finished(*MINMOVES, "solve", "a.parquet", "b.parquet", "--puzzle", "flood", "-o", "out.csv")
    assert pd.read_csv("out.csv")["note"].tolist()[99:101] == ["a99", "b0"]


def test_a_repeated_option_drops_no_value_in_silence():
    path = write("b.lines", "212/133/212")
    flags = ("--puzzle", "flood", "--start", "center", "--start=0,0", "-o", "a.csv", "-o", "b.csv")
    said = succeeds("solve", path, *flags).err
    assert "--start is given 2 times; only 0,0 counts" in said
    assert "--output is given 2 times; only b.csv counts" in said
    assert "--expect is given 2" in cli("verify", "b.csv", "--expect", "a", "--expect", "b").err


def test_json_and_quiet():
    outcome = succeeds("solve", SAMPLE, "-o", "out.csv", "--json", "--quiet")
    summary = json.loads(outcome.out)
    assert (summary["rows"], summary["all_proven"], outcome.err) == (1000, True, "")
    checked = json.loads(succeeds("verify", "out.csv", "--json").out)
    assert (checked["counts"], checked["passed"], checked["failures"]) == (
        summary["counts"],
        True,
        [],
    )


def test_no_estimate_is_made_from_the_time_spent_compiling():
    pace = _Estimate()
    assert [pace.describe("Compiling", done, 9) for done in (0, 3)] == ["0/9", "3/9"]
    assert pace.describe("Solving", 3, 9) == "3/9"
    assert pace.describe("Solving", 4, 9) == "4/9"  # One board is no sample.


@pytest.mark.parametrize("command", ["", "solve", "grade", "generate", "judge", "judge validate"])
def test_help_names_no_python_types(command):
    said = succeeds(*command.split(), "--help").out
    assert not re.search(r"<(bool|str|int|list|Path)|[<>]=|{[A-Z]|\.{6}", said)
