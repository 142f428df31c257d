"""`--reference`, `--update` and `--check`, on every form of output."""

import json
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minmoves
import oracles
from minmoves.formats import batches
from minmoves.tables import bins
from storage.stored import files_in
from support import as_texts, cli, random_cells, refusal, solve, succeeds, write

EASY = as_texts(random_cells(7, 12, 4, 4, 4))
HARD = as_texts(random_cells(1, 4, 22, 22, 9))
FILES = ["out.parquet", "out.csv", "out.tsv", "out.jsonl", "out.json"]
OUTPUTS = [*FILES, "out/", "out/ --partition-by status"]


def boards(texts, name="in.parquet", **columns):
    return write(name, {"puzzle": ["flood"] * len(texts), "board": texts} | columns)


def run(output, *flags, source="in.parquet"):
    return cli("solve", source, "-o", *output.split(), *flags)


def rows_in(output):
    succeeds("convert", output.split()[0], "-o", "read.parquet", "--overwrite")
    return pq.read_table("read.parquet").to_pylist()


def stamps():
    paths = (path for path in Path().rglob("*") if path.is_file() and path.parts[0][:3] == "out")
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(batches, "BLOCK_ROWS", 3)


@pytest.mark.parametrize("output", FILES)
def test_a_reference_has_the_bytes_that_convert_gives(output):
    kinds = pa.array(["b", "a"] * 7).dictionary_encode()
    boards([*EASY, "no board", EASY[0]], kind=kinds, weight=[0.5] * 13 + [float("nan")])
    run("full.parquet", "--with", "solutions,best_moves")
    succeeds("convert", "full.parquet", "-o", f"converted-{output}", "--reference")
    assert run(output, "--reference", "--with", "solutions,best_moves").code == 1
    assert Path(output).read_bytes() == Path(f"converted-{output}").read_bytes()


@pytest.mark.usefixtures("small_parts")
@pytest.mark.parametrize("flags", [[], ["--partition-by", "length"]])
def test_two_reference_datasets_have_the_same_bytes(flags):
    boards(EASY)
    for name in ("a/", "b/"):
        assert run(name, "--reference", *flags).code == 0
    assert files_in("a") == files_in("b")
    assert "solve_ns" not in rows_in("a")[0]
    succeeds("verify", "a")


@pytest.mark.usefixtures("small_parts")
@pytest.mark.parametrize("form", [[], ["--reference"], ["--with", "best_moves,solutions"]])
@pytest.mark.parametrize("output", OUTPUTS)
def test_an_update_keeps_rows_and_form_and_then_changes_nothing(output, form):
    odd = {"when": pa.array([0] * 8, pa.timestamp("s")), "note": [None, "007", *"abcdef"]}
    boards([*EASY[:6], "no board", EASY[0]], **odd)
    assert run(output, "--check").code == 1
    assert run(output, "--update", *form).code == 1
    old, name = rows_in(output), output.split()[0]
    boards([EASY[0], "no board", EASY[9], *EASY[4::-1]], **odd)
    assert "row 1: its board is" in run(name, "--check").out
    assert json.loads(run(name, "--update", "--json").out)["reused"] == 6
    new = rows_in(output)
    assert list(new[0]) == list(old[0])
    for now, before in {0: 0, 1: 6, 3: 4, 4: 3, 5: 2, 6: 1, 7: 7}.items():
        assert new[now] == old[before] | {column: old[now][column] for column in odd}
    assert new[2]["length"] == oracles.fewest_moves("flood", oracles.parse(EASY[9]))
    before = stamps()
    assert run(name, "--check").code == 0
    assert "is up to date" in run(name, "--update").err
    assert stamps() == before
    assert not list(Path().rglob("*unfinished")) + list(Path().rglob("*.work"))


@settings(max_examples=settings().max_examples // 2)
@given(*[st.lists(st.integers(0, 5), max_size=9)] * 2, st.sampled_from(["out.parquet", "out/"]))
def test_repeated_boards_pair_in_order(before, after, output):
    with (
        tempfile.TemporaryDirectory(dir=".") as folder,
        chdir(folder),
        mock.patch.object(batches, "BLOCK_ROWS", 2),
        mock.patch.object(bins, "HELD_BYTES", 300),
    ):
        for numbers in (before, after):
            old = rows_in(output) if Path(output).exists() else None
            boards(pa.array([EASY[number] for number in numbers], pa.string()))
            if not numbers:
                write(
                    "in.parquet", pa.schema({"puzzle": "string", "board": "string"}).empty_table()
                )
            assert (run(output, "--check").code == 0) == (old is not None and before == after)
            assert run(output, "--update").code == 0
        new = rows_in(output)
    fresh = solve([EASY[number] for number in after], "flood").to_pylist() if after else []
    assert [(row["board"], row["length"]) for row in new] == [
        (r["board"], r["length"]) for r in fresh
    ]
    for board in EASY[:6]:
        was, now = ([row for row in rows if row["board"] == board] for rows in (old, new))
        count = min(len(was), len(now))
        if output == "out.parquet":  # A dataset's unchanged parts keep their own copies.
            assert now[:count] == was[:count]
        assert not was or all(row in was or row["worker"] == "reused" for row in now)


def edited(path, row, **values):
    table = pq.read_table(path)
    rows = table.to_pylist()
    rows[row] |= values
    pq.write_table(pa.Table.from_pylist(rows, table.schema), path)


def test_other_moves_of_the_same_length_stay():
    write("in.parquet", {"puzzle": ["lights-out"] * 2, "board": ["101/101/101", "110/100/000"]})
    run("out.parquet", "--reference")
    moves = pq.read_table("out.parquet")["moves"][0].as_py()[::-1]
    assert moves != sorted(moves)
    edited("out.parquet", 0, moves=moves)
    write("in.parquet", {"puzzle": ["lights-out"] * 2, "board": ["000/000/000", "101101101"]})
    run("out.parquet", "--update")
    assert pq.read_table("out.parquet")["moves"].to_pylist() == [[], moves]


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"moves": [1, 2, 1, 1], "length": 4, "lower_bound": 4}, "it can be won in 3 moves"),
        ({"moves": [1, 2], "length": 2, "lower_bound": 2}, "row 0"),
        ({"solutions": -5}, "solutions"),
        ({"status": "invalid", "moves": None, "length": None, "lower_bound": None}, "row 0"),
    ],
)
def test_a_wrong_stored_answer_is_found_and_mended(values, said):
    boards(["012/112/221"])
    run("out.parquet", "--reference", "--with", "solutions")
    right = rows_in("out.parquet")
    edited("out.parquet", 0, **values)
    checked = run("out.parquet", "--check", "--exit-zero")
    assert (checked.code, said in checked.out) == (1, True)
    run("out.parquet", "--update")
    assert rows_in("out.parquet") == right


@pytest.mark.parametrize("output", ["out.csv", "out/"])
def test_open_rows_are_tried_again_and_never_get_worse(output):
    boards(HARD)
    assert run(output, "--node-limit", 30_000, "--exit-zero").code == 0
    assert {row["status"] for row in rows_in(output)} == {"bounded"}
    before = stamps()
    assert run(output, "--check").code == 0
    for limit in (1, 30_000):
        assert run(output, "--update", "--node-limit", limit).code == 1
        assert stamps() == before
    boards(HARD[:1])
    assert run(output, "--update").code == 0


@pytest.mark.usefixtures("small_parts")
def test_a_new_file_rewrites_only_the_last_part():
    Path("in").mkdir()
    boards(EASY[:6], "in/a.parquet")
    boards(EASY[6:7], "in/aa.parquet")
    run("out/", source="in")
    before = stamps()
    boards(EASY[7:8], "in/b.parquet")
    with mock.patch("minmoves.solving.part_task.PartTask._read", autospec=True) as reading:
        reading.side_effect = RuntimeError("stopped")
        with pytest.raises(RuntimeError):
            run("out/", "--update", source="in")
    assert reading.call_args.args[1].index == 2
    assert json.loads(run("out/", "--update", "--json", source="in").out)["reused"] == 7
    assert {path.name for path in before if before[path] == stamps()[path]} == {
        "part-00000000.parquet",
        "part-00000001.parquet",
    }
    assert [row["board"] for row in rows_in("out")] == EASY[:8]


@pytest.mark.usefixtures("small_parts")
def test_the_same_rows_in_other_files_change_no_byte():
    Path("in").mkdir()
    boards(EASY[:6])
    boards(EASY[:1], "in/a.parquet")
    boards(EASY[1:6], "in/b.parquet")
    run("out/")
    before = stamps()
    assert [run("out/", flag, source="in").code for flag in ("--check", "--update")] == [0, 0]
    assert stamps() == before


@pytest.mark.parametrize("output", ["out.csv", "out/"])
def test_flags_may_add_labels_but_change_nothing_else(output):
    boards(EASY)
    run(output, "--with", "solutions")
    old = rows_in(output)
    assert "lacks the columns" in run(output, "--check", "--with", "best_moves").out
    assert "add --overwrite" in run(output, "--update", "--reference").err
    run(output, "--update", "--with", "best_moves")
    labels = solve(EASY, "flood", labels="best_moves")["best_moves"].to_pylist()
    assert rows_in(output) == [r | {"best_moves": own} for r, own in zip(old, labels, strict=True)]
    run(output, "--update", "--overwrite", "--reference")
    assert list(rows_in(output)[0])[-1] == "message"


def test_what_cannot_be_updated_is_refused_and_left_alone():
    boards(EASY)
    for flag in ("--update", "--check"):
        notes = write("notes.csv", "board,mine\n01/10,precious\n")
        assert "not a result file" in refusal("solve", "in.parquet", "-o", notes, flag)
        assert "precious" in notes.read_text()
        assert "--part" in refusal("solve", "in.parquet", "-o", "out/", flag, "--part", "0/2")
        assert "standard output" in refusal("solve", "in.parquet", "-o", "-", flag)
    assert "writes nothing" in run("out.csv", "--check", "--update").err
    run("out/", "--part", "0/2")
    assert "unfinished set of shares" in run("out/", "--update").err
    run("out/", "--part", "1/2")
    assert "not partitioned" in run("out/", "--update", "--partition-by", "length").err
    boards(EASY[:3])
    assert run("out/", "--update").code == 0
    assert len(rows_in("out")) == 3


def test_a_column_that_an_update_drops_is_named():
    boards(EASY, mine=range(12))
    run("out.csv")
    boards(EASY)
    assert "no longer have the columns" in run("out.csv", "--update").err


def test_from_python():
    boards(EASY)
    assert not minmoves.solve_file("in.parquet", "out.csv", update=True, reference=True).is_current
    assert minmoves.solve_file("in.parquet", "out.csv", check=True).is_current
    boards(EASY[:5])
    found = minmoves.solve_file("in.parquet", "out.csv", check=True)
    assert found.differences == ("it has 12 rows, but the input has 5",)


@pytest.mark.parametrize("version", sorted(Path(__file__).parents[1].glob("released/*/dataset")))
def test_a_released_dataset_can_be_updated(version):
    shutil.copytree(version, "out")
    old = rows_in("out")
    table = pq.read_table("read.parquet")
    write("in.parquet", table.select(table.column_names[: table.column_names.index("status")])[1:])
    assert run("out/", "--update").code in (0, 1)
    assert rows_in("out") == old[1:]
