"""What a release stored must open in every later one. The files in released/ are never changed."""

import shutil
from pathlib import Path
from unittest import mock

import pyarrow.parquet as pq
import pytest

from support import TESTS, cli, refusal, succeeds, write


def each_with(name):
    found = sorted(path.parent for path in (TESTS / "released").glob(f"*/{name}"))
    assert found
    return pytest.mark.parametrize("version", found, ids=lambda path: path.name)


@each_with("results.csv")
@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl"])
def test_result_files(version, suffix):
    cli("solve", version / "boards.parquet", "-o", "new.parquet")
    assert (
        "5 agree"
        in succeeds("verify", version / f"results.{suffix}", "--against", "new.parquet").err
    )


@each_with("dataset")
@pytest.mark.parametrize("name", ["dataset", "partitioned"])
def test_datasets(version, name):
    cli("solve", version / "boards.parquet", "-o", "new.parquet")
    assert "5 agree" in succeeds("verify", version / name, "--against", "new.parquet").err


@each_with("certificates")
def test_certificates(version):
    shutil.copytree(version / "certificates", "kept")
    with mock.patch("minmoves.proving.minimality.certificate_for", side_effect=AssertionError):
        run = succeeds("verify", "kept/results.csv", "--minimal", "--certificates", "kept")
    assert "no shorter solution for 2 rows" in run.err


@each_with("unfinished")
def test_a_job_file_and_its_unfinished_run(version):
    shutil.copytree(version, ".", dirs_exist_ok=True)
    Path("unfinished").rename(f"{'_' * (version.name != '1')}out.parquet.unfinished")
    assert "3 resumed" in cli("solve", "--config", "job.toml").err
    assert pq.read_table("out.parquet")["length"].to_pylist() == [3, None, 4, 1, None]


@each_with("shares")
@pytest.mark.parametrize("first", [0, 1])
def test_a_half_finished_set_of_shares(version, first):
    """Share 0 is finished, and share 1 was killed in its second part."""
    shutil.copytree(version / "shares", "ds")
    boards = pq.read_table(version / "boards.parquet")
    write("other.parquet", boards.take([1, 0, 2, 3, 4]))
    assert "has changed" in refusal("solve", "other.parquet", "-o", "ds/", "--part", f"{first}/2")
    kept = Path("ds/part-00000000.parquet").read_bytes()
    for share in (first, 1 - first):
        said = cli("solve", version / "boards.parquet", "-o", "ds/", "--part", f"{share}/2").err
        assert "resumed" in said
    assert Path("ds/part-00000000.parquet").read_bytes() == kept
    assert pq.read_table("ds")["length"].to_pylist() == [3, None, 4, 1, None]
    assert "Checked 5 rows" in succeeds("verify", "ds").err


@each_with("unfinished-dataset")
def test_an_unfinished_dataset(version):
    shutil.copytree(version / "unfinished-dataset", "ds")
    boards = pq.read_table(version / "boards.parquet")
    retyped = boards.set_column(2, "board", boards["board"].cast("binary"))
    command = ("-o", "ds/", "--partition-by", "puzzle")
    assert "has changed" in refusal("solve", write("retyped.parquet", retyped), *command)
    assert "5 resumed" in cli("solve", version / "boards.parquet", *command).err
    assert "Checked 5 rows" in succeeds("verify", "ds").err


def test_a_part_of_the_first_dataset_format_is_known_by_its_mark():
    shutil.copytree(TESTS / "released" / "2" / "dataset", "ds")
    part = pq.read_table("ds/part-00000000.parquet")
    other = part.replace_schema_metadata({"minmoves": '{"format_version": 1, "dataset_part": 1}'})
    write("ds/part-00000000.parquet", other)
    assert "swapped or changed" in refusal("verify", "ds")


@pytest.mark.parametrize(("name", "kept"), [("list", 1), ("sized", 0)])
def test_rows_that_the_first_release_misread_are_solved_again(name, kept):
    shutil.copytree(TESTS / "cases" / "misread" / name, ".", dirs_exist_ok=True)
    Path("unfinished").rename("out.parquet.unfinished")
    said = succeeds("solve", "--config", "job.toml").err
    assert (f"{kept} resumed" in said, "resumed" in said) == (bool(kept), bool(kept))
    assert pq.read_table("out.parquet")["length"].to_pylist() == ([3, 3] if kept else [1, None])
    assert not list(Path().glob("*.unfinished"))


@each_with("seeds.txt")
def test_seeds(version):
    for line in (version / "seeds.txt").read_text().splitlines():
        options, boards = line.split(": ")
        assert (
            succeeds("generate", *options.split(), "-o", "-", "--to", "lines").out.split()
            == boards.split()
        )


@each_with("results.parquet")
def test_a_later_format_is_not_misread(version):
    table = pq.read_table(version / "results.parquet")
    later = table.replace_schema_metadata({"minmoves": '{"format_version": 99}'})
    assert "a later release" in refusal("verify", write("later.parquet", later))


@each_with("changing-over")
def test_a_change_over_that_was_cut_short(version):
    shutil.copytree(version / "changing-over", "ds")
    cli("solve", version / "boards.parquet", "-o", "ds/")
    assert "Checked 5 rows" in succeeds("verify", "ds").err
    assert not Path("ds/_minmoves.work").exists()
