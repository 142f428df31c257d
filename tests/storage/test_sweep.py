"""Whatever writes is listed here, and survives the failure of each of its operations."""

import re
from functools import cache
from pathlib import Path

import pyarrow.fs as pafs
import pytest

from minmoves.judges.pool import build_pool
from minmoves.storage import places
from storage.memory_bucket import MemoryBucket
from storage.stored import files_in
from storage.sweep import Scenario, sweep
from support import ROOT, cli

pytestmark = pytest.mark.slow


cached_pool = cache(build_pool)


def text_of(output):
    place = places.place_of(output)
    return place.read_bytes() if place.exists() else None


def pairs_in(output):
    found = files_in(output)
    return {name: text for name, text in found.items() if not name.startswith((".", "_"))} or None


def lengths_in(output):
    read = cli("convert", output, "-o", "-", "--reference")
    return None if read.code else read.out


OLD, NEW, BY_K = "solve old.parquet", "solve new.parquet", "--partition-by k"
HALF, OTHER_HALF = f"{NEW} --part 0/2", f"{NEW} --part 1/2"
BOUNDED = f"{NEW} --part 0/1 --partition-by status --node-limit"
JUDGE = "judge make poj1753 --cases"
REPORT = f"report {ROOT}/tests/released/1/results.parquet"
SCENARIOS = {
    "new file": Scenario("out.parquet", [], NEW),
    "replaced file": Scenario("out.csv", [OLD], f"{NEW} --overwrite"),
    "new converted file": Scenario("out.csv", [], "convert new.parquet", text_of),
    "replaced converted file": Scenario(
        "out.csv", ["convert old.parquet"], "convert new.parquet --overwrite", text_of
    ),
    "new dataset": Scenario("out/", [], NEW),
    "replaced dataset": Scenario("out/", [f"{OLD} --part 0/1"], f"{NEW} --overwrite"),
    "new partitions": Scenario("out/", [], f"{NEW} {BY_K}"),
    "replaced partitions": Scenario("out/", [f"{OLD} {BY_K}"], f"{NEW} {BY_K} --overwrite"),
    "updated file": Scenario("out.csv", [f"{OLD} --reference"], f"{NEW} --update"),
    "updated dataset": Scenario("out/", ["solve head.parquet"], f"{NEW} --update"),
    "updated partitions": Scenario("out/", [f"{OLD} {BY_K} --part 0/1"], f"{NEW} --update"),
    "current dataset": Scenario("out/", [NEW], f"{NEW} --update"),
    "differences": Scenario("out.csv", [], "diff old.parquet new.parquet", text_of),
    "replaced report": Scenario(
        "out.html", [f"{REPORT} --boards 1"], f"{REPORT} --boards 2 --overwrite", text_of
    ),
    "new shares": Scenario("out/", [HALF], OTHER_HALF),
    "replaced share": Scenario("out/", [HALF, OTHER_HALF], f"{HALF} --overwrite"),
    "share with a higher limit": Scenario("out/", [f"{BOUNDED} 1"], f"{BOUNDED} 0", lengths_in),
}
ON_DISK_ONLY = {
    "new tests": Scenario("out/", [], f"{JUDGE} 2 --seed 1", pairs_in),
    "replaced tests": Scenario(
        "out/", [f"{JUDGE} 2 --seed 1"], f"{JUDGE} 1 --seed 2 --overwrite", pairs_in
    ),
}


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    store = pafs.PyFileSystem(MemoryBucket())
    monkeypatch.setattr(places, "_store", lambda *_: store)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return "s3://bucket/"


@pytest.mark.parametrize("is_fatal", [False, True], ids=["error", "death"])
@pytest.mark.parametrize("name", SCENARIOS | ON_DISK_ONLY)
def test_on_a_disk(name, is_fatal, record_property, monkeypatch):
    monkeypatch.setattr("minmoves.judges.make.build_pool", cached_pool)
    points = sweep((SCENARIOS | ON_DISK_ONLY)[name], is_fatal=is_fatal)
    record_property("points", points)
    assert points > 5


@pytest.mark.parametrize("is_fatal", [False, True], ids=["error", "death"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_in_a_bucket(name, is_fatal, bucket, record_property):
    points = sweep(SCENARIOS[name], bucket, is_fatal=is_fatal)
    record_property("points", points)
    assert points > 5


def test_nothing_writes_but_through_the_operations():
    writes = re.compile(
        r"\.(write_text|write_bytes|unlink|rmdir|rename|mkdir|touch|delete_\w+|open_output_stream)\("
        r"|\.open\(\"[wax]|shutil\.(move|rmtree|copy|copyfile|copytree)\(|os\.(replace|remove)\("
    )
    source = ROOT / "pipeline" / "minmoves"
    writers = {
        str(path.relative_to(source))
        for path in source.rglob("*.py")
        if writes.search(Path(path).read_text())
    }
    assert writers == {
        "storage/operations.py",
        "storage/output.py",  # makes a private folder among the temporary ones
        "execution/ray_session.py",  # Ray's own temporary folder
        "judges/standalone/meaning.py",  # runs on a judge, without minmoves
    }
