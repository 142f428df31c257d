"""A URL's secret reaches the store, and nothing else."""

import json
import logging
from pathlib import Path

import pyarrow.fs as pafs
import pytest

import minmoves
from minmoves.storage import places
from storage.memory_bucket import MemoryBucket
from support import cli, succeeds, write

SECRETS = ["hush", "hu/sh+hush", "hush@hush", "hush%2F"]
COMMANDS = [
    "solve {}in.csv -o {}out.csv",
    "solve {}in.csv -o {}out.csv --check",
    "solve {}in.csv -o {}set/ --json --verbose --reuse {}out.csv",
    "solve {}in.csv -o {}shares/ --part 0/2",
    "solve {}*.none -o {}out.txt -o {}other.txt",
    "convert {}in.csv -o {}in.parquet",
    "generate flood --count 1 --seed 1 --like {}in.csv --exclude {}in.csv -o {}made.csv",
    "status {}set/",
    "status {}shares/ --json",
    "diff {}out.csv {}set/ -o {}diff.csv",
    "verify {}out.csv --against {}set/ --json",
    "verify {}out.csv --minimal --certificates {}proofs",
    "steps {}out.csv -o {}steps.csv",
    "grade {}out.csv {}out.csv {}out.csv --by file -o {}grades.csv",
    "grade {}out.csv {}in.csv",
    "stats {}out.csv --plot {}plot.txt",
    "report {}out.csv -o {}report.html",
    "show {}out.csv --row 9",
    "show {}out.csv --id 0 -o {}board.png",
    "stats {}out.csv {}surplus",
    "solve {}in.csv -o out.csv --size {}",
    "{}",
]


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    bucket = MemoryBucket()
    bucket.logins = set()
    bucket.objects["bucket/in.csv"] = b"puzzle,board\nflood,01/10\n"

    def store(login, _query):
        bucket.logins.add(login)
        return pafs.PyFileSystem(bucket)

    monkeypatch.setattr(places, "_store", store)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return bucket


@pytest.mark.slow
@pytest.mark.parametrize("secret", SECRETS)
def test_no_command_shows_or_stores_a_secret(secret, bucket):
    """The second time round the outputs exist, and in the third the inputs are gone."""
    for is_emptied in (False, False, True):
        if is_emptied:
            assert {"bucket/grades.csv", "bucket/report.html"} <= bucket.objects.keys()
            assert not [name for name, content in bucket.objects.items() if b"hush" in content]
            bucket.objects.clear()
        for command in COMMANDS:
            run = cli(*command.replace("{}", f"s3://key:{secret}@bucket/").split())
            assert "hush" not in run.out + run.err, command
    assert not [p for p in Path().rglob("*") if p.is_file() and b"hush" in p.read_bytes()]
    encoded = secret.replace("/", "%2F").replace("+", "%2B").replace("@", "%40")
    assert bucket.logins == {f"s3://key:{encoded}@bucket"}


def test_nor_do_pythons_errors_and_logs(bucket, caplog):
    url = "s3://key:hu/sh+hush@bucket/"
    with caplog.at_level(logging.DEBUG, "minmoves"):
        minmoves.solve_file(f"{url}in.csv", f"{url}out.csv", engine="inline")
        minmoves.grade(f"{url}out.csv", {"id": [0], "moves": ["1 0"]})
    assert "s3://bucket/out.csv has no id column" in caplog.text
    assert "hush" not in caplog.text
    with pytest.raises(minmoves.UsageError) as caught:
        minmoves.grade(f"{url}out.csv", [[1]], key="name")
    assert "s3://bucket/out.csv" in str(caught.value)


@pytest.mark.parametrize("name", ["s3://levels", "s3://key:hush@levels"])
def test_a_url_in_a_row_leaves_json_whole(name):
    succeeds("solve", write("in.csv", f"id,puzzle,board\n{name},flood,01/10\n"), "-o", "out.csv")
    (kind,) = json.loads(succeeds("stats", "out.csv", "--json").out)["groups"]
    assert kind["slowest"][0]["id"] == "s3://levels"


def test_an_at_sign_in_a_key_is_no_login():
    assert places.place_of("s3://bucket/a:b@c.csv").path == "bucket/a:b@c.csv"


def test_two_slashes_are_one(bucket):
    boards = write("in.csv", bucket.objects["bucket/in.csv"])
    succeeds("solve", boards, "-o", "s3://bucket//a//b/")
    assert "bucket/a/b/_minmoves.json" in bucket.objects
