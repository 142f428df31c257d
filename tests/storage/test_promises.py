"""Ways in which a hurried user could lose what they had stored, one by one."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.fs as pafs
import pyarrow.parquet as pq
import pytest

from minmoves.formats import batches
from minmoves.solving.dataset_output import DatasetOutput
from minmoves.storage import operations, places
from storage.memory_bucket import MemoryBucket
from storage.stored import files_in, ids_in, write_input
from support import cli, refusal, succeeds, write

IDS = list(range(8))


@pytest.fixture(autouse=True)
def _tiny_parts(monkeypatch):
    monkeypatch.setattr(batches, "BLOCK_ROWS", 2)
    write_input("a.parquet", IDS)
    write_input("b.parquet", [9, 10])


def solve(command):
    return cli("solve", *command.split())


def solved(command):
    return succeeds("solve", *command.split()).err


def refused(command):
    return refusal("solve", *command.split())


def stopped_before_publishing(command):
    with mock.patch.object(DatasetOutput, "finish_share", side_effect=OSError("gone")):
        assert "gone" in refused(command)


def test_shares_are_not_replaced_without_a_flag():
    solved("a.parquet -o ds/ --part 0/2")
    assert "unfinished set of shares" in refused("b.parquet -o ds/")
    solved("a.parquet -o ds/ --part 1/2")
    for flags in ("", "--restart"):
        assert "exists; --overwrite replaces it" in refused(f"b.parquet -o ds/ {flags}")
    assert ids_in("ds") == IDS
    solved("b.parquet -o ds/ --overwrite")
    assert sorted(files_in("ds")) == ["_minmoves.json", "part-00000000.parquet"]


@pytest.mark.parametrize("flags", ["--puzzle flip", "--address auto", "--reuse b.parquet"])
def test_a_refused_run_destroys_nothing(flags, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    solved("a.parquet -o ds/")
    stopped_before_publishing("a.parquet -o unfinished/")
    before = files_in(".")
    refused(f"a.parquet -o ds/ --overwrite {flags}")
    refused(f"a.parquet -o unfinished/ --restart {flags}")
    assert files_in(".") == before


@pytest.mark.parametrize("target", ["ds", "ds/part-00000001.parquet"])
def test_an_input_is_never_replaced_through_a_link(target):
    solved("a.parquet -o ds/")
    Path("in/deep").mkdir(parents=True)
    Path("in/deep/old").symlink_to(f"../../{target}")
    assert "choose another" in refused("in -o ds/ --overwrite")
    assert ids_in("ds") == IDS


def test_a_file_is_not_replaced_by_a_command_that_reads_it():
    Path("in").mkdir()
    Path("in/link.parquet").symlink_to("../a.parquet")
    assert "also the input" in refused("in -o a.parquet --overwrite")
    like = "generate flood --like a.parquet --count 3 --seed 1 -o a.parquet --overwrite"
    assert "also the input" in refusal(*like.split())


def test_other_datasets_and_strangers_are_left_alone():
    solved("a.parquet -o res/size=5/")
    solved("a.parquet -o elsewhere/")
    Path("res/size=6").symlink_to("../elsewhere")
    assert "no part of a dataset" in refused("b.parquet -o res/ --overwrite")
    assert ids_in("res/size=5") == ids_in("elsewhere") == IDS
    hidden = write("ds/_old=1/part-00000000.parquet", Path("a.parquet").read_bytes())
    solved("a.parquet -o ds/")
    added = shutil.copy("ds/part-00000000.parquet", "ds/part-00000009.parquet")
    solved("b.parquet -o ds/ --overwrite")
    assert hidden.exists()
    assert Path(added).exists()


def test_a_stranger_in_the_way_is_not_written_over():
    solved("b.parquet -o ds/")
    write("ds/part-00000002.parquet", "precious")
    assert "part-00000002.parquet" in refused("a.parquet -o ds/ --overwrite")
    assert Path("ds/part-00000002.parquet").read_text() == "precious"


def test_without_a_record_only_marked_parts_are_removed():
    solved("a.parquet -o ds/")
    write("ds/_minmoves.json", "{")
    shutil.copy("a.parquet", "ds/part-00000007.parquet")
    solved("b.parquet -o ds/ --overwrite")
    assert sorted(files_in("ds"))[1:] == ["part-00000000.parquet", "part-00000007.parquet"]


@pytest.mark.parametrize("output", ["ds/inner/", "ds/part-00000001.parquet", "ds/_minmoves.json"])
def test_nothing_is_written_into_a_dataset(output):
    solved("a.parquet -o ds/")
    assert "inside the dataset" in refused(f"b.parquet -o {output} --overwrite")


@pytest.mark.parametrize("share", ["0/2", "1/2"])
def test_shares_notice_a_changed_input_with_the_same_footer(share):
    solved("a.parquet -o ds/ --part 0/2")
    write_input("a.parquet", [1, 0, 3, 2, 5, 4, 7, 6])
    assert "content has changed" in refused(f"a.parquet -o ds/ --part {share}")
    write_input("copy.parquet", IDS)
    solved("copy.parquet -o ds/ --part 1/2")
    assert ids_in("ds") == IDS


@pytest.mark.parametrize("flags", ["", "--part 0/2"])
def test_a_retyped_column_is_another_input(flags):
    stopped_before_publishing(f"a.parquet -o ds/ {flags}")
    write_input("a.parquet", IDS, pa.timestamp("ms"))
    assert "'id' was int64 and is now timestamp[ms]" in refused(f"a.parquet -o ds/ {flags}")


@pytest.mark.parametrize("name", ["ds", "ds/*.parquet", "ds/part-00000001.parquet"])
@pytest.mark.parametrize("damage", ["swapped", "one bit"])
def test_a_changed_part_is_refused_however_it_is_named(name, damage):
    solved("a.parquet -o ds/")
    content = bytearray(Path(f"ds/part-0000000{int(damage != 'swapped')}.parquet").read_bytes())
    content[5] ^= damage == "one bit"
    write("ds/part-00000001.parquet", bytes(content))
    assert "swapped or changed" in refusal("verify", name)


def test_an_added_part_gets_a_warning():
    solved("a.parquet -o ds/")
    shutil.copy("ds/part-00000000.parquet", "ds/part-00000009.parquet")
    assert "does not list part-00000009.parquet" in succeeds("verify", "ds").err


def partitioned_by(values):
    boards = {"k": values, "board": ["01/10"] * len(values), "puzzle": ["flood"] * len(values)}
    write("k.parquet", boards)
    return solve("k.parquet -o ds/ --partition-by k")


@pytest.mark.parametrize(
    "values",
    [["__HIVE_DEFAULT_PARTITION__", None, "NULL"], ["run.unfinished"], ["谜" * 80], ["Ab", "ab"]],
)
def test_awkward_partition_values_come_back(values):
    assert partitioned_by(values).code == 0
    for name in ("ds", "ds/**/*.parquet"):
        succeeds("convert", name, "-o", "back.parquet", "--overwrite")
        assert sorted(pq.read_table("back.parquet")["k"].to_pylist(), key=str) == sorted(
            values, key=str
        )


def test_partition_values_that_cannot_have_a_folder_each_are_refused(monkeypatch):
    assert "too long" in partitioned_by(["x" * 300]).err
    monkeypatch.setattr(DatasetOutput, "ignores_case", True)
    assert "'Easy' and 'easy', which would share" in partitioned_by(["Easy", "x", "easy"]).err


def test_pandas_reads_an_empty_partition_as_the_warning_says():
    assert "partitioning=" in partitioned_by(["a", None]).err
    frame = pd.read_parquet("ds", partitioning=pyarrow.dataset.partitioning(flavor="hive"))
    assert frame["k"].isna().sum() == 1


def test_one_partition_can_be_read_alone():
    solved("a.parquet -o ds/ --partition-by k")
    assert ids_in("ds/k=b") == [1, 4, 7]


def test_a_finished_share_takes_a_higher_limit_and_keeps_what_is_proven():
    def manifest():
        return json.loads(Path("ds/_minmoves.json").read_text())

    assert [solve(f"a.parquet -o ds/ --part {i}/2 --node-limit 1").code for i in (0, 1)] == [1, 1]
    before = files_in("ds")
    assert solve("a.parquet -o ds/ --part 0/2 --node-limit 1").code == 1
    assert files_in("ds") == before
    old = pq.read_table("ds").to_pylist()
    solved("a.parquet -o ds/ --part 0/2")
    assert manifest()["settings"]["node_limit"] == 1
    solved("a.parquet -o ds/ --part 1/2")
    assert (manifest()["settings"]["node_limit"], manifest()["counts"]["bounded"]) == (0, 0)
    proven = [row for row in old if row["status"] == "optimal"]
    assert proven == [row for row in pq.read_table("ds").to_pylist() if row in proven]


def test_a_share_writes_a_lost_part_again():
    solved("a.parquet -o ds/ --part 0/2")
    Path("ds/part-00000002.parquet").unlink()
    assert "--part 0/2 writes it again" in solved("a.parquet -o ds/ --part 1/2")
    assert ids_in("ds") is None
    solved("a.parquet -o ds/ --part 0/2")
    assert ids_in("ds") == IDS


def test_an_output_under_the_inputs_glob_carries_on():
    Path("data").mkdir()
    Path("a.parquet").rename("data/a.parquet")
    for share in (0, 1):
        solved(f"data/**/*.parquet -o data/out/ --part {share}/2")
    assert ids_in("data/out") == IDS


@pytest.mark.parametrize(
    ("moment", "is_whole"), [("00000001.json", True), ("part-00000001.parquet", False)]
)
def test_two_runs_in_a_bucket_are_never_read_as_one(monkeypatch, moment, is_whole):
    """A whole later run fits between two steps of the earlier. The second is a stalled upload."""
    store = pafs.PyFileSystem(MemoryBucket())
    monkeypatch.setattr(places, "_store", lambda *_: store)
    write_input("b.parquet", IDS[::-1])
    steps = []

    def interfere(step, place):
        if place.name == moment and not steps:
            steps.append(step)
            solved("b.parquet -o s3://bucket/ds/ --restart")

    monkeypatch.setattr(operations, "announce", interfere)
    assert "a later run" in refused("a.parquet -o s3://bucket/ds/")
    assert ids_in("s3://bucket/ds") == (IDS[::-1] if is_whole else None)


def test_a_part_that_an_earlier_run_was_writing_is_checked_before_publishing(monkeypatch):
    def stall(step, place):
        if place.name == "part-00000001.parquet":
            raise OSError("stalled")

    def land(step, place):
        if place.name == "part-00000003.parquet":
            write("ds/part-00000001.parquet", Path("ds/part-00000001.parquet").read_bytes()[::-1])

    with mock.patch.object(operations, "announce", stall):
        refused("a.parquet -o ds/")
    with mock.patch.object(operations, "announce", land):
        assert "part 1 has changed" in refused("a.parquet -o ds/ --restart")
    solved("a.parquet -o ds/")
    assert ids_in("ds") == IDS


def test_a_change_over_whose_parts_were_damaged_since_is_not_taken_as_done():
    with mock.patch.object(DatasetOutput, "clear_up", side_effect=OSError("gone")):
        refused("a.parquet -o ds/ --overwrite")
    write("ds/part-00000001.parquet", "damaged")
    solved("a.parquet -o ds/ --overwrite")
    assert ids_in("ds") == IDS
