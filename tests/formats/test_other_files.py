"""JSON, Arrow, NumPy, colours as words, and folders as other tools leave them."""

from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.feather as feather
import pytest

from support import PEOPLE, cli, random_cells, refusal, solve, solved_file, succeeds, write

PALETTE = ["--puzzle", "flood", "--palette", "teal,pink,gold"]


@pytest.mark.parametrize(
    ("name", "flags", "lengths"),
    [
        ("json-array.json", ["--puzzle", "lights-out"], [1, 9]),
        ("json-object.json", ["--puzzle", "flood"], [2]),
        ("named-colours.jsonl", PALETTE, [3]),
        ("named-colours.grids", PALETTE, [3]),
        ("tatham-matrix.txt", ["--format", "tatham"], [2]),
    ],
)
def test_files_as_people_have_them(name, flags, lengths):
    assert solved_file(PEOPLE / name, *flags)["length"].to_pylist() == lengths


def test_a_word_outside_the_palette_is_named():
    (row,) = solved_file(write("b.grids", "teal pnik\ngold gold\n"), *PALETTE).to_pylist()
    assert (row["status"], "'pnik'" in row["message"]) == ("invalid", True)


@pytest.mark.parametrize("puzzle", ["flood", "lights-out"])
@pytest.mark.parametrize(
    "board", ["on off/off on", [["on", "off"]], '[["on", "off"]]', "#00f,#f00/#f00,#f00"]
)
def test_words_call_for_a_palette(puzzle, board):
    assert "list them with --palette" in solve([board], puzzle)["message"][0].as_py()
    assert (
        "not in the palette (a, b)" in solve([board], puzzle, palette="a,b")["message"][0].as_py()
    )


def test_json_is_written_and_read_back():
    succeeds("solve", PEOPLE / "json-array.json", "--puzzle", "lights-out", "-o", "out.json")
    assert Path("out.json").read_text().startswith("[\n{")
    assert "2 optimal" in succeeds("verify", "out.json").err


def test_an_array_under_the_name_of_json_lines():
    boards = write("b.jsonl", '[{"board": "01/10"}, {"board": "00/01"}]')
    assert solved_file(boards, "--puzzle", "flood")["length"].to_pylist() == [2, 1]


def test_a_wide_number_in_an_array_is_not_cut_down_to_a_cell():
    np.save("b.npy", np.array([[[0, 1]], [[0, 257]]]))
    assert solved_file("b.npy", "--puzzle", "flood")["status"].to_pylist() == ["optimal", "invalid"]


@pytest.mark.parametrize("name", ["b.npy", "b.feather", "b.arrow"])
def test_arrays(name):
    cells = random_cells(1, 20, 3, 5, 4)
    table = pa.table({"board": cells.tolist()})
    np.save("b.npy", np.asfortranarray(cells.astype(">i4")))
    feather.write_feather(table, "b.feather")
    with pa.ipc.new_stream("b.arrow", table.schema) as stream:
        stream.write(table)
    assert solved_file(name, "--puzzle", "flood")["moves"] == solve(cells, "flood")["moves"]
    Path(name).write_bytes(Path(name).read_bytes()[:200])
    assert name in refusal("solve", name, "--puzzle", "flood", "-o", "x.csv")


@pytest.mark.parametrize(
    ("array", "cause"), [(np.array([{}]), "plain NumPy array"), (np.eye(4, dtype=int), "--size")]
)
def test_pickles_and_ambiguous_arrays_are_refused(array, cause):
    np.save("b.npy", array)
    assert cause in refusal("solve", "b.npy", "--puzzle", "flood", "-o", "x.csv")


def test_a_giant_cell_in_an_arrow_file_is_refused():
    table = pa.table({"board": ["0", "1", "0"], "note": ["", "", "x" * 32_000_001]})
    feather.write_feather(table, "b.arrow", chunksize=2)
    said = refusal("solve", "b.arrow", "--puzzle", "flood", "-o", "x.csv")
    assert "row 2 (from 0) of 'note' has a cell of over 32 MB" in said


def test_a_readme_beside_the_data_is_skipped_and_named():
    Path("set").mkdir()
    write("set/README.md", "# Boards\n")
    write("set/train.parquet", {"board": ["01/10"]})
    assert "README.md is skipped" in succeeds("solve", "set", *PALETTE[:2], "-o", "x.csv").err


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.append(["Notes, not boards"])
    sheet = book.create_sheet("Levels")
    for row in rows:
        sheet.append(row)
    book.save("b.xlsx")
    return "b.xlsx"


def test_a_workbook_with_a_title_empty_rows_and_another_sheet():
    rows = [["My pack"], [], ["Board", "par"], ["teal pink\npink gold", 2], [], ["01/00"]]
    table = solved_file(workbook(*rows), *PALETTE)
    assert (table["length"].to_pylist(), table["par"].to_pylist()) == ([2, 1], [2, None])


def test_a_workbook_that_lost_leading_zeros_or_is_damaged_is_refused():
    command = ["solve", workbook(["board"], [110]), *PALETTE[:2], "-o", "x.csv"]
    assert "line 2: in the sheet 'Levels', the board 110 is not text" in refusal(*command)
    Path("b.xlsx").write_bytes(Path("b.xlsx").read_bytes()[:500])
    assert "cannot be read as a workbook" in refusal(*command)


def test_one_reason_for_every_row_is_in_the_summary():
    run = cli("solve", write("b.lines", "x1/10\nx0/00\n"), "--puzzle", "lights-out", "-o", "x.csv")
    assert "Every row is invalid: " in run.err
    assert "message column" not in run.err
