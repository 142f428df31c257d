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
    with mock.patch("minmoves.solving.minimality.certificate_for", side_effect=AssertionError):
        run = succeeds("verify", "kept/results.csv", "--minimal", "--certificates", "kept")
    assert "no shorter solution for 2 rows" in run.err


@each_with("unfinished")
def test_a_job_file_and_its_unfinished_run(version):
    shutil.copytree(version, ".", dirs_exist_ok=True)
    Path("unfinished").rename(f"{'_' * (version.name != '1')}out.parquet.unfinished")
    assert "3 resumed" in cli("solve", "--config", "job.toml").err
    assert pq.read_table("out.parquet")["length"].to_pylist() == [3, None, 4, 1, None]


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
