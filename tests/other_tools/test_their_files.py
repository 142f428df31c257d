"""Files and folders as other programs leave them, and ours as other programs read them."""

import gzip
import json
import shutil
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

import minmoves
from minmoves.formats import partitioned
from support import refusal, solved_file, succeeds, write

BOARDS = {"board": ["01/10", "00/01", "012/120"], "puzzle": ["flood"] * 3}
LENGTHS = [2, 1, 3]


def lengths(*arguments):
    return solved_file(*arguments)["length"].to_pylist()


@pytest.mark.parametrize(("suffix", "codec"), [("gz", "gzip"), ("zst", "zstd")])
def test_a_parquet_files_suffix_may_name_the_codec_inside(suffix, codec):
    pq.write_table(pyarrow.table(BOARDS), f"x.parquet.{suffix}", compression=codec)
    assert lengths(f"x.parquet.{suffix}") == LENGTHS
    assert lengths(write("x.lines.gz", gzip.compress(b"01/10\n")), "--puzzle", "flood") == [2]


def test_the_markers_of_spark_streaming_and_emr_are_passed_over():
    write("in/k=1/part-0.parquet", BOARDS)
    write("in/_spark_metadata/0", 'v1\n{"path": "k=1/part-0.parquet"}')
    write("in/k=1_$folder$", "")
    assert lengths("in") == lengths("in/**") == LENGTHS


def test_a_delta_table_and_an_npz_are_refused_for_what_they_are():
    write("delta/part-0.parquet", BOARDS)
    write("delta/_delta_log/00000000000000000000.json", '{"add": {}}')
    np.savez_compressed("boards.npz", boards=np.zeros((1, 2, 2), int))
    for name, cause in {"delta": "a Delta table", "boards.npz": "a NumPy .npz archive"}.items():
        assert cause in refusal("solve", name, "--puzzle", "flood", "-o", "out.csv")


def workbook(rows, merged=(), state="visible"):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("levels")
    for row in rows:
        sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    sheet.sheet_state = state
    book.save("levels.xlsx")
    return "levels.xlsx"


def test_a_workbooks_carriage_returns():
    assert lengths(workbook([["board"], ["01_x000D_\n10"]]), "--puzzle", "flood") == [2]


def test_a_merged_cell_holds_for_all_its_rows():
    rows = [
        ["Levels"],
        ["puzzle", "board", "pack"],
        [],
        ["flood", "01/10", "one"],
        [None, "00/01"],
        [],
        ["flip", "00/00", "two"],
    ]
    table = solved_file(workbook(rows, ["A1:C1", "A2:A3", "B2:B3", "A4:A6", "C4:C5", "C7:C900"]))
    assert table["length"].to_pylist() == [2, 1, 0]
    assert table["pack"].to_pylist() == ["one", "one", "two"]


def test_a_hidden_sheet_is_read_with_a_warning():
    hidden = workbook([["board"], ["01/10"]], state="hidden")
    run = succeeds("solve", hidden, "--puzzle", "flood", "-o", "-")
    assert "the sheet 'levels' is hidden" in run.err
    assert "optimal" in run.out


def partitioned_by(column, values, *flags):
    write("boards.parquet", BOARDS | {column: values})
    return succeeds("solve", "boards.parquet", "-o", "out/", "--partition-by", column, *flags).err


@pytest.mark.parametrize(
    ("column", "value", "reader"),
    [("g", None, "pandas"), ("g", "", "Spark"), ("split", "test", "Hugging Face")],
)
def test_a_folder_that_another_program_misreads_gets_a_warning(column, value, reader):
    assert reader in partitioned_by(column, ["a", value, "b"])
    shutil.rmtree("out")
    assert reader not in partitioned_by("g", ["a", "é", "b"])


def test_the_calls_in_the_manual_read_every_value():
    values = ["é/ü %41", None, "日本"]
    partitioned_by("g", values)
    assert Path("out/g=日本").is_dir()
    hive = pyarrow.dataset.partitioning(flavor="hive")
    frame = pd.read_parquet("out", partitioning=hive).sort_values("input_row")
    assert [None if pd.isna(value) else value for value in frame["g"]] == values
    found = pl.read_parquet("out/**/*.parquet", hive_partitioning=True).sort("input_row")
    assert found["g"].to_list() == values
    found = duckdb.sql("SELECT g FROM 'out/**/*.parquet' ORDER BY input_row").fetchall()
    assert [value for (value,) in found] == values


def test_a_value_keeps_the_folder_that_version_0_2_gave_it():
    name = partitioned.folder_of
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(partitioned, "folder_of", lambda *of, **_: name(*of, is_all_escaped=True))
        partitioned_by("g", ["é", "é", "a"])
    partitioned_by("g", ["é", "ü", "é"], "--update")
    assert sorted(path.name for path in Path("out").glob("g=*")) == ["g=%C3%A9", "g=ü"]
    assert minmoves.verify("out")["failures"] == []
    assert len(json.loads(Path("out/_minmoves.json").read_text())["parts"][0]) == 2
