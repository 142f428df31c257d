"""A reader gives every row of a file, or says why not."""

import io
from pathlib import Path
from unittest import mock

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from support import PEOPLE, cli, refusal, solved_file, succeeds, write

TABLE = pa.table({"board": ["01/10"] * 5})
CONVERT = ("--puzzle", "flip", "-o", "-")


def save_stream(file):
    with pa.ipc.new_stream(file, TABLE.schema) as writer:
        writer.write_table(TABLE)


def saved_twice(name, save):
    save(once := io.BytesIO())
    return write(name, once.getvalue() * 2)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("two.npy", lambda file: np.save(file, np.zeros((5, 3, 3), int))),
        ("two.arrows", save_stream),
    ],
)
def test_one_table_after_another_is_read(name, save):
    assert "Wrote 10 rows" in succeeds("convert", saved_twice(name, save), *CONVERT).err
    write(name, Path(name).read_bytes() + b"and more")
    assert name in refusal("convert", name, *CONVERT)


@pytest.mark.parametrize("save", [pq.write_table, pyarrow.feather.write_feather])
def test_files_that_were_joined_end_to_end_are_refused(save):
    path = saved_twice("two", lambda file: save(TABLE, file))
    assert "joined end to end" in refusal("convert", path, *CONVERT)


def test_a_formula_without_a_saved_value_is_refused():
    book = openpyxl.Workbook()
    for row in [["id", "board"], [1, "01/10"], ["=A2+1", "=B2"], [3, "11/10"]]:
        book.active.append(row)
    book.save("b.xlsx")
    assert "the formula in A3 has no saved value" in refusal("convert", "b.xlsx", *CONVERT)


@pytest.mark.parametrize(
    ("shape", "cause"), [((3 << 24, 8, 8), "over 2,048 MB"), ((1, 14000, 14000), "over 32 MB")]
)
def test_an_oversize_array_is_refused_by_its_header_alone(shape, cause):
    with Path("b.npy").open("wb") as file:
        header = {"descr": "|i1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    assert cause in refusal("convert", "b.npy", *CONVERT)


@pytest.mark.parametrize("name", ["json", "xlsx"])
def test_an_oversize_file_is_refused_unread(name):
    with Path("b").open("wb") as file:
        file.truncate(300 << 20)
    with mock.patch("minmoves.storage.sources.Source.open", side_effect=AssertionError):
        assert "over 256 MB" in refusal("convert", "b", "--format", name, *CONVERT)


@pytest.mark.parametrize(
    ("name", "flags", "lengths"),
    [
        ("colour-count.txt", "--puzzle flood", [4]),
        ("colour-count-narrow.txt", "--puzzle flood --format sized", [4]),
        ("colour-count-narrow.txt", "--puzzle flood --format grids", [5]),
        ("case-count.in", "--puzzle lights-out", [4, 3]),
    ],
)
def test_headers_that_count_colours_or_boards(name, flags, lengths):
    assert solved_file(PEOPLE / name, *flags.split())["length"].to_pylist() == lengths


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ((PEOPLE / "colour-count-narrow.txt").read_text(), "--format sized or --format grids"),
        ("2 4 2\n0 1 2 0\n1 1 0 0\n", "this says 2 colours, but the grid has 3"),
        ("3\n2 3\n012\n012\n2 3\n012\n012\n", "this says 3 boards, but 2 follow"),
    ],
)
def test_headers_that_are_in_doubt(text, cause):
    assert cause in refusal("solve", write("b", text), "--puzzle", "flood", "-o", "-")


@pytest.mark.parametrize("puzzle", ["flood", "lights-out"])
@pytest.mark.parametrize(
    "text",
    [
        "2\n3\n110\n011\n010\n4\n0110\n",
        "2 3\n1 1 0\n1 0 0\n7\n",
        "3\n012\n012\n012\n3\n01\n",
        "3\n0120\n0110\n",
    ],
)
def test_no_refusal_advises_a_format_that_then_fails(text, puzzle):
    command = ("convert", write("b", text), "--puzzle", puzzle, "-o", "-")
    for advice in refusal(*command).split("--format ")[1:]:
        name = advice.split()[0].strip(");")
        assert name == "(see" or cli(*command, "--format", name).code == 0
