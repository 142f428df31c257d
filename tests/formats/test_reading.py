"""Files as people save them give the answers of clean ones, or a refusal that names the cause."""

import gzip
import shutil
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import oracles
from minmoves.formats.batches import BLOCK_BYTES, in_blocks
from minmoves.formats.registry import read_table
from minmoves.settings.job import Reading
from minmoves.storage import text as text_reader
from minmoves.storage.sources import Source
from support import FLOOD_SETS, needs_public_sets, refusal, solved_file, succeeds, write

FLOOD = ("--puzzle", "flood")
CLEAN = {
    "b.csv": "id,board\ncafé,012/012\nb,0120\n",
    "b.jsonl": '{"id": "café", "board": "012/012"}\n{"id": "b", "board": [0, 1, 2, 0]}\n',
    "lines.txt": "012/012\n01|20|\n",
    "grids.txt": "012\n012\n\n0 1\n2 0\n",
    "tatham.txt": "3x2:012012,4\n2x2:0120,5\n",
}
SAVED = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "doubled cr": lambda text: text.replace("\n", "\r\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "no last newline": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: f"\n{text}\n \n".encode(),
    "stray spaces": lambda text: text.replace("\n", " \t\n ").encode(),
    "dos end mark": lambda text: text.encode() + b"\x1a",
}


def lengths(*arguments, stdin=b""):
    return solved_file(*arguments, stdin=stdin)["length"].to_pylist()


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.slow
def test_however_it_was_saved(name, saved):
    content = SAVED[saved](CLEAN[name])
    table = solved_file(write(name, content), *FLOOD)
    assert table["length"].to_pylist() == lengths("-", *FLOOD, stdin=content) == [2, 3]
    assert "id" not in table.column_names or table["id"].to_pylist() == ["café", "b"]


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize("saved", ["crlf", "doubled cr", "utf-16", "cp1252"])
@pytest.mark.slow
def test_wherever_a_read_happens_to_end(name, saved, monkeypatch):
    monkeypatch.setattr(text_reader, "_LEAST_RUN", 12)
    for size in range(2, 9):
        monkeypatch.setattr(text_reader, "_READ_BYTES", size)
        layout = Path(name).suffix[1:].replace("txt", Path(name).stem)
        assert lengths(write(name, SAVED[saved](CLEAN[name])), *FLOOD, "--format", layout) == [2, 3]


@pytest.mark.parametrize(
    "content",
    [
        "id;board\n007;012/012\n8;0120\n",
        "id\tboard\n007\t012/012\n8\t0120\n",
        "sep=;\nid;board\n007;012/012\n8;0120\n",
        "Board\nLevels, exported today\n\nid,BOARD\n007,012/012\n8,0120\n",
        ' id , Board \n007 , "012\n012" \n,\n,,,\n 8, 0120\n',
        '"id","board",\n"007","[[0, 1, 2], [0, 1, 2]]",\n"8","0120",\n',
    ],
)
def test_csv_layouts(content):
    table = solved_file(write("b.csv", content), *FLOOD)
    assert (table["id"].to_pylist(), table["length"].to_pylist()) == (["007", "8"], [2, 3])


def test_a_quoted_empty_cell_is_a_row():
    assert solved_file(write("b.csv", 'board\n\n""\n0\n'), *FLOOD)["status"].to_pylist() == [
        "invalid",
        "optimal",
    ]


def test_another_code_page_can_be_named():
    path = write("b.csv", "id,board\nщит,0\n".encode("cp1251"))
    assert "Windows-1252" in succeeds("convert", path, *FLOOD, "-o", "-").err
    assert solved_file(path, *FLOOD, "--encoding", "cp1251")["id"].to_pylist() == ["щит"]


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        ("4x4:1313230311332230,6", ["--format", "tatham"], [5]),
        ("012/012", FLOOD, [2]),
        ("212/133/212", [*FLOOD, "--start", "center"], [2]),
        ("212/133/212", FLOOD, [4]),
        ("board\n0120", FLOOD, [3]),
        ("1zaz9a1z9\r\n", [*FLOOD, "--format", "lines"], [5]),
        ("# note\n2 2 10\n1 10 10 2\n0", ["--format", "99problems"], [2]),
        ("# note\n2 2 10\n1 10 10 2\n0", [], [2]),
        ("x----|-----|-----|-----|-----|", ["--puzzle", "lights-out", "--symbols=-x"], [None]),
        ("00000/00000/00000/00001/00011", ["--puzzle", "lights-out"], [1]),
        ("+--/---/---", ["--puzzle", "fridge"], [None]),
        ("1 10\n10 2\n", [*FLOOD, "--format", "grids"], [2]),
        ("0110\n0110\n0000\n0000\n", [*FLOOD, "--size", "4x4"], [1]),
        ("0110\n0110\n0000\n0000\n", [*FLOOD, "--size", "2x2"], [2, 2, 0, 0]),
        ("3x2:d3a6665cb,d0", [], [1]),
    ],
)
def test_inputs_that_trip_other_solvers(content, flags, expected):
    table = solved_file(write("input", content), *flags)
    assert table["length"].to_pylist() == expected
    assert set(table["status"].to_pylist()) <= {"optimal", "unsolvable"}


def test_a_formats_own_numbers_are_kept():
    write("set/second", "2 2 10\n1 10 10 2\n0\n")
    write("set/first", "1 2 2\n1 2\n1\n")
    table = solved_file("set").select(["id", "known_length"])
    assert table.to_pydict() == {"id": ["first", "second"], "known_length": [1, None]}
    assert solved_file(write("games", CLEAN["tatham.txt"]))["move_limit"].to_pylist() == [4, 5]


@pytest.mark.parametrize(
    ("name", "content", "flags", "cause"),
    [
        ("b.txt", "0110\n0110\n0000\n0000\n", FLOOD, "--format lines or --format grids"),
        ("b.txt", "3\n0 1 2\n1 1 2\n2 2 1\n0\n", [], "--format poj4007"),
        ("b.txt", "5x5c6m0#12345", [], "a random seed"),
        ("b.txt", "012/012", [], "--puzzle"),
        ("b.txt", "", FLOOD, "empty"),
        ("b.txt", "3 3 6\n1 2 3\n", ["--format", "99problems"], "cut short"),
        (
            "b.txt",
            "1000000000 1000000000 6\n1\n",
            ["--format", "99problems"],
            "line 1: the board is",
        ),
        (
            "b.txt",
            "1000000000\n",
            ["--format", "poj1222"],
            "line 1: the number of boards is 1000000000",
        ),
        ("b.txt", "99999x99999:0,1", [], "sides go from 1 to 64"),
        ("b.csv", "id,grid\n1,0\n", FLOOD, "the first line has 'id', 'grid'"),
        (
            "b.csv",
            "id,board\n1,0\n2,0,0\n",
            FLOOD,
            "line 3: the header has 2 cells but this row has 3",
        ),
        ("b.csv", 'id,board\n1,0\n"2,0\n3,0\n', FLOOD, "line 3: a quoted cell is never closed"),
        ("b.csv", 'id,board\n"1,0\n"2,0\n', FLOOD, "line 2: a quoted cell"),
        ("b.csv", "board,board\n0,0\n", FLOOD, "more than one column"),
        (
            "b.csv",
            "board,puzzle\n0,flood\n0,flip\n",
            FLOOD,
            "row 1 (from 0) is 'flip', but --puzzle",
        ),
        ("b.csv", "é,board\n".encode() + b"\xe9,0\n", FLOOD, "line 2: this is not utf-8"),
        ("b.csv", b"PK\x03\x04\0\0", FLOOD, "workbook"),
        ("b.jsonl", '{"board": "0"}\n{"board": 120}\n', FLOOD, "line 2: the board 120 is a number"),
        ("b.jsonl", '{"board": "0"}\n{"board": "0\n', FLOOD, "line 2: each line must be"),
        ("b.jsonl", '{"board": "0", "board": "1"}', FLOOD, "a key appears twice"),
        ("b.jsonl", '{"board": "\\ud800"}', FLOOD, "broken \\u escape"),
        ("b.jsonl", "[[0, 1]]", FLOOD, "must be one JSON object"),
        ("b.jsonl", '{"board": "0",}', FLOOD, "no comma before a closing bracket"),
        ("b.jsonl", "{'board': '0'}", FLOOD, "straight double quotes"),
        ("b.json", '[{"board": "0"},\n]', FLOOD, "no comma before a closing bracket"),
        (
            "b.json",
            '```json\n[{"board": "0"}]\n```',
            FLOOD,
            "line 1: this is a Markdown code fence",
        ),
        ("b.json", '[\n// easy\n{"board": "0"}]', FLOOD, "line 2: JSON allows no comments"),
        ("b.parquet", b"PAR1 cut short", FLOOD, "not a readable Parquet file"),
        ("b.parquet", {"grid": ["0"], "id": [1]}, FLOOD, "the columns are 'grid', 'id'"),
        ("b.parquet", {"board": [120]}, FLOOD, "holds numbers (int64)"),
        ("b.csv.gz", b"not compressed", FLOOD, "cannot read"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals_name_the_file_and_the_cause(name, content, flags, cause):
    said = refusal("solve", write(name, content), *flags, "-o", "out.parquet")
    assert name in said
    assert cause in said
    assert [path.name for path in Path().iterdir()] == [name]


@pytest.mark.parametrize(
    "layout", ["csv", "jsonl", "lines", "grids", "99problems", "tatham", "poj4007"]
)
def test_a_line_of_100_mb_is_refused_without_being_read(layout):
    """All but its beginning is a hole of NUL bytes, which would be refused for another reason."""
    with write("big", "0" * 3_000_000).open("ab") as file:
        file.truncate(100_000_000)
    assert "line 1: the line is over" in refusal("convert", "big", "--format", layout, "-o", "-")


def test_folders_partitions_and_unlike_files_become_one_table():
    write("set/puzzle=flood/part=10/a.parquet", {"id": [1], "board": [[[0, 1], [2, 0]]]})
    write("set/puzzle=flood/part=2/a.csv.gz", gzip.compress(b"board,id,extra\n012/012,x,7\n"))
    write("set/puzzle=flip/part=__HIVE_DEFAULT_PARTITION__/a.jsonl", '{"board": "bb/bb"}')
    write("set/_SUCCESS", "")
    write("set/.hidden", "junk")
    assert solved_file("set").select(["id", "extra", "part", "length"]).to_pydict() == {
        "id": [None, "x", "1"],
        "extra": [None, 7, None],
        "part": [None, 2, 10],
        "length": [0, 2, 3],
    }


@pytest.mark.parametrize("boards", [["012012", None, "0120"], [[0, 1, 2] * 2, None, [0, 1, 2, 0]]])
@pytest.mark.parametrize("tool", ["pandas", "polars", "duckdb"])
def test_parquet_as_other_tools_write_it(tool, boards):
    columns = {"board": boards, "rows": [2, None, None], "puzzle": ["flood"] * 3}
    if tool == "pandas":
        pd.DataFrame(columns, index=[5, 3, 9]).astype({"puzzle": "category"}).to_parquet(
            "b.parquet"
        )
    elif tool == "polars":
        pl.DataFrame(columns).cast({"puzzle": pl.Categorical}).write_parquet("b.parquet")
    else:
        duckdb.from_arrow(pa.table(columns)).write_parquet("b.parquet")
    table, original = solved_file("b.parquet"), pq.read_table("b.parquet")
    assert table["length"].to_pylist() == [2, None, 3]
    assert table.select(original.column_names).to_pydict() == original.to_pydict()


def test_globs_and_file_urls():
    for name in ("a1", "a10", "a2", "b[1]"):
        write(f"set/kind=x/{name}.csv", f"id,board\n{name},0\n")
    assert solved_file("set/*/a*.csv", *FLOOD).select(["id", "kind"]).to_pydict() == {
        "id": ["a1", "a2", "a10"],
        "kind": ["x"] * 3,
    }
    assert len(solved_file("set/**", *FLOOD)) == 4
    assert solved_file("set/kind=x/b[1].csv", *FLOOD)["id"].to_pylist() == ["b[1]"]
    assert len(solved_file(Path("set").resolve().as_uri(), *FLOOD)) == 4
    assert "no file matches" in refusal("solve", "set/*.txt", "-o", "-")
    assert "the URLs that can" in refusal("solve", "ftp://127.0.0.1/b.csv", "-o", "-")


def test_a_broken_link_in_a_folder_is_not_passed_over():
    write("set/a.lines", "0")
    Path("set/b.lines").symlink_to("nowhere")
    assert "cannot read set/b.lines" in refusal("solve", "set", *FLOOD, "-o", "-")


def test_a_file_without_row_groups():
    duckdb.sql("COPY (SELECT 'x' AS board WHERE false) TO 'b.parquet'")
    assert solved_file("b.parquet", *FLOOD).column_names[:3] == ["board", "puzzle", "status"]


@pytest.mark.parametrize(
    ("game", "settings"), [("flood", "7x5c6m0"), ("flip", "7x5c"), ("flip", "5x5c")]
)
def test_what_tathams_games_print(game, settings):
    program = shutil.which(f"sgt-{game}") or shutil.which(f"/usr/games/sgt-{game}")
    if program is None:
        pytest.skip("sgt-puzzles is not installed")
    ids = subprocess.run(
        [program, "--generate", "20", f"{settings}#1"], capture_output=True, check=True
    )
    for row in solved_file("-", stdin=ids.stdout).to_pylist():
        board = oracles.parse(row["board"])
        assert (row["status"], len(board), len(board[0])) == ("optimal", 5, int(settings[0]))
        assert row["length"] <= (row["move_limit"] or 35)
        assert oracles.wins(row["puzzle"], board, row["moves"])


@needs_public_sets
@pytest.mark.parametrize(
    "name", ["pc19", "floodtest", "b10c15", "b10c35", "b12c12", "b14c8", "b18c6", "b24c4", "b24c6"]
)
def test_public_sets_are_read_as_published(name):
    succeeds("convert", FLOOD_SETS / f"{name}.txt", *FLOOD, "-o", "all.parquet")
    boards = pq.read_table("all.parquet")
    published = next(path for path in FLOOD_SETS.glob(f"{name}.*") if path.suffix != ".txt")
    start = ["--start", "center"] * (name == "floodtest")
    assert len(boards) == 1000
    assert lengths(write("last.parquet", boards.slice(990)), *start) == list(
        map(int, published.read_text().split()[990:])
    )


@needs_public_sets
def test_99problems_are_read_and_proven_as_published():
    table = solved_file(FLOOD_SETS / "99problems", "--memory-limit", "1GB")
    assert table["length"] == table["known_length"].cast(pa.int32()) == table["lower_bound"]
    assert len(table) == 99


def test_flat_lines_are_written_with_separators():
    path = write("b.lines", "0120\n0\n012\n01/10\n012112221\n1.2E+008\n0110\n")
    expected = ["01/20", "0/", "012", "01/10", "012/112/221", "1.2E+008", "01/10"]
    assert solved_file(path, *FLOOD)["board"].to_pylist() == expected


@pytest.mark.parametrize(
    ("name", "text"), [("b.lines", ""), ("b.grids", "\n"), ("b.jsonl", ""), ("b.csv", "board\n")]
)
def test_text_without_rows_gets_a_warning(name, text):
    outcome = succeeds("solve", write(name, text), "-o", "out.csv", "--puzzle", "flood")
    assert f"{name} has no rows" in outcome.err


def test_a_truth_value_never_becomes_a_number():
    lines = '{"board": "01/10", "tags": [true]}\n{"board": "01/10", "tags": [0.5]}\n'
    table = solved_file(write("b.jsonl", lines), "--puzzle", "flood")
    assert table["tags"].to_pylist() == ["[true]", "[0.5]"]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view(), pa.binary()])
def test_a_giant_value_that_many_rows_share_is_decoded_a_few_rows_at_a_time(kind):
    """The file is tiny, and its first rows are small."""
    boards = ["01/10"] * 100 + [None] + ["0" * 200_000] * 400 + ["0"]
    table = pa.table({"id": range(len(boards)), "board": pa.array(boards).cast(kind)})
    path = write("b.parquet", table)
    batches = list(read_table(Source(path.name, path), Reading()))
    assert max(batch.nbytes for batch in batches) < 1.1 * BLOCK_BYTES < table.nbytes / 4
    assert pa.Table.from_batches(batches).equals(table)


def test_a_categorical_column_counts_with_the_size_that_it_will_have():
    boards = pa.array(["01/10"] * 100 + ["0" * 200_000] * 400).dictionary_encode()
    path = write("b.parquet", {"board": boards})
    blocks = list(in_blocks(read_table(Source(path.name, path), Reading())))
    assert max(block["board"].dictionary_decode().nbytes for block in blocks) < 1.1 * BLOCK_BYTES
    assert pa.concat_batches(blocks)["board"].equals(boards)


def test_long_lists_that_are_stored_in_few_bytes_come_a_few_rows_at_a_time():
    offsets = np.cumsum([0] + [1] * 100 + [4096] * 2000, dtype=np.int32)
    boards = pa.ListArray.from_arrays(offsets, np.zeros(offsets[-1], np.int64))
    path = write("b.parquet", {"board": boards})
    sizes = [batch.nbytes for batch in read_table(Source(path.name, path), Reading())]
    assert max(sizes) < 1.2 * BLOCK_BYTES < sum(sizes) / 3


@pytest.mark.parametrize("encoding", [None, "PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_long_text_in_any_encoding_leaves_the_other_columns_as_they_are(encoding):
    others = {"a.b": ["x"], "a": [{"b": "y"}], "kind": pa.array(["z"]).dictionary_encode()}
    table = pa.table({"board": ["0" * 4096]} | others)
    options = {"use_dictionary": False, "column_encoding": {"board": encoding}} if encoding else {}
    pq.write_table(table, "b.parquet", **options)
    assert solved_file("b.parquet", *FLOOD).select(table.column_names).equals(table)


@pytest.mark.parametrize(
    "note", ["\N{MINUS SIGN}", "⬜⬛", "°C", "€", "ééé", "É", "\N{MULTIPLICATION SIGN}"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16-le", "utf-32"])
def test_a_few_characters_are_enough_to_tell_the_encoding(note, encoding):
    content = f"board,id\n0,{note}\n".encode(encoding, "replace")
    expected = note.encode(encoding, "replace").decode(encoding)
    assert solved_file(write("b.csv", content), *FLOOD)["id"].to_pylist() == [expected]
