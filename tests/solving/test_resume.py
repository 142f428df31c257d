"""Whatever befalls the driver, the same command ends with the same answers or a clear refusal."""

import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from minmoves.settings.job import Job
from minmoves.solving.description import describe
from minmoves.solving.work_folder import open_work_folder
from minmoves_solvers.codec.pieces import unanswered
from processes import MINMOVES, finished, namespaces, started
from support import TESTS, answers, cli, journals, refusal, succeeds, write

pytestmark = pytest.mark.slow

SOLVE = ("solve", "boards.parquet", "-o", "out.parquet")
INLINE = (*MINMOVES, *SOLVE, "--engine", "inline")
OUT, RECORD = Path("out.parquet"), Path("_out.parquet.unfinished")


def killed_at(point, *flags):
    environment = {"PYTHONPATH": str(TESTS / "faults"), "KILL_AT": point}
    finished(*INLINE, *flags, environment=environment, code=-signal.SIGKILL)


@pytest.fixture
def half_done(expected):
    killed_at("minmoves.solving.journal:Journal.add:3")
    return expected


def resume(expected, *flags):
    """Returns how many rows were kept, and all that was said."""
    said = succeeds(*SOLVE, *flags).err
    assert answers(pq.read_table(OUT)) == expected
    assert not RECORD.exists()
    kept = re.search(r"  kept +([\d,]+) resumed", said)
    return int(kept[1].replace(",", "")) if kept else 0, said


@pytest.mark.parametrize(
    ("point", "kept", "is_published"),
    [
        ("minmoves.tables.plan:PartReader.blocks:1", range(1), False),
        ("minmoves.solving.journal:Journal.add:1", range(1), False),
        ("minmoves.solving.journal:Journal.add:3", range(2, 1000), False),
        ("minmoves.solving.work_folder:WorkFolder.keep:1", [1000], False),
        ("pyarrow.parquet.core:ParquetWriter.close:2", [1000], False),
        ("minmoves.storage.output:Output._publish:1", [1000], False),
        ("minmoves.storage.work_files:clear_run:1", [1000], True),
    ],
    ids=[
        "reading",
        "first result",
        "solving",
        "receipt",
        "final write",
        "before renaming",
        "after renaming",
    ],
)
def test_a_killed_driver(expected, point, kept, is_published):
    killed_at(point)
    assert OUT.exists() == is_published
    assert resume(expected)[0] in kept


def test_overwrite_keeps_both_the_old_output_and_the_unfinished_work(expected):
    write(OUT, "precious")
    killed_at("minmoves.solving.journal:Journal.add:3", "--overwrite")
    assert "exists; --overwrite" in refusal(*SOLVE)
    assert OUT.read_text() == "precious"
    assert resume(expected, "--overwrite")[0] > 0


@pytest.mark.parametrize("damage", ["truncated", "flipped", "description"])
def test_damage_costs_only_the_piece_that_it_hits(half_done, damage):
    journal = journals()[0]
    pieces = bytearray(journal.read_bytes())
    if damage == "truncated":
        del pieces[-20:]
    elif damage == "flipped":
        pieces[100] ^= 1
    else:
        write(RECORD / "job.json", '{"format_ver')
    write(journal, bytes(pieces))
    kept, said = resume(half_done)
    assert 0 < kept < 1000
    assert ("damaged" in said) == (damage != "description")


def test_another_jobs_pieces_are_never_mixed_in_even_without_a_description(half_done, workload):
    (RECORD / "job.json").unlink()
    write("boards.parquet", workload[0].take(list(range(999, -1, -1))))
    assert resume({name: values[::-1] for name, values in half_done.items()})[0] == 0


def test_a_mismatch_is_explained_and_restart_starts_afresh(half_done, workload):
    assert "time_limit was 60.0 and is now 5.0" in refusal(*SOLVE, "--time-limit", 5)
    write("boards.parquet", workload[0].slice(1))
    assert re.search("input's content has changed.*--restart", refusal(*SOLVE))
    assert not OUT.exists()
    assert resume({name: values[1:] for name, values in half_done.items()}, "--restart")[0] == 0


def test_a_later_releases_unfinished_run_is_left_alone(half_done):
    write(RECORD / "job.json", '{"format_version": 99}')
    pieces = list(map(Path.read_bytes, journals()))
    assert "a later release" in refusal(*SOLVE)
    assert list(map(Path.read_bytes, journals())) == pieces != []


def test_a_second_run_on_one_output_is_refused(expected):
    with started(*INLINE) as first:
        first.until(journals)
        first.process.send_signal(signal.SIGSTOP)
        assert "another run is writing out.parquet" in refusal(*SOLVE, "--restart")
        assert "another run" in refusal("convert", *SOLVE[1:])
        first.process.send_signal(signal.SIGCONT)
        assert first.finish() == 0
    assert answers(pq.read_table(OUT)) == expected


def test_the_output_cannot_be_an_input(expected):
    Path("link.parquet").symlink_to("boards.parquet")
    shutil.copy("boards.parquet", write("set/a.parquet", ""))
    assert "also the input" in refusal(
        "solve", "boards.parquet", "-o", "link.parquet", "--overwrite"
    )
    assert "inside the input folder" in refusal("solve", "set", "-o", "set/out.parquet")
    assert "also the input" in refusal(
        *SOLVE[:3], "set/a.parquet", "--reuse", "set/a.parquet", "--overwrite"
    )


@pytest.mark.skipif(not namespaces("nm"), reason="needs a small disk of its own")
def test_a_full_disk(workload):
    """The disk grows a little after each failure, so it fills at one stage after another."""
    write("boards.parquet", workload[0])
    Path("disk").mkdir()
    script = f"""
        mount -t tmpfs -o size=64k tmpfs disk
        for size in $(seq 100 40 900); do
            {" ".join(INLINE).replace("out.parquet", "disk/out.parquet")} && break
            echo "exit $? $(ls disk)"
            mount -o remount,size=${{size}}k disk
        done
        cp disk/out.parquet .
    """
    run = finished("sh", "-c", script, kinds="nm")
    assert set(run.out.splitlines()) - {"exit 2 "} == {"exit 2 _out.parquet.unfinished"}
    assert run.err.count("No space left on device") == len(run.out.splitlines())
    assert "Resuming: kept 1,000 of 1,000" in run.err
    assert "Traceback" not in run.err
    assert answers(pq.read_table(OUT)) == workload[1]


def test_reuse_solves_only_what_is_new_or_was_bounded(expected, workload):
    write("old.parquet", workload[0].slice(100, 600).take(list(range(599, -1, -1))))
    assert cli("solve", "old.parquet", "-o", "old.csv", "--node-limit", 2000).code == 1
    succeeds("convert", "old.csv", "-o", "typed.parquet")
    old = pq.read_table("typed.parquet").to_pylist()
    proven = {row["board"] for row in old if row["status"] != "bounded"}
    resume(expected, "--reuse", "old.csv")
    for row in pq.read_table(OUT).to_pylist():
        assert (row["worker"] == "reused") == (row["board"] in proven)
        assert row["worker"] != "reused" or (row["cached"], row["solve_ns"]) == (True, 0)


def test_a_piece_that_is_there_twice_counts_once(half_done):
    for journal in journals():
        write(journal, journal.read_bytes() * 2)
    assert "1,000 rows" in resume(half_done)[1]


def test_failed_rows_are_tried_again(half_done):
    checksum, limits, _ = journals()[0].name.split("-")
    with open_work_folder(RECORD, describe(Job(), {}), 1) as folder:
        assert folder.limits == limits
        failed = unanswered(np.array([999]), "failed", ["its worker died"], "driver")
        folder.journal(0, checksum).add(failed)
    assert "damaged" not in resume(half_done)[1]


def test_raising_a_limit_keeps_the_proven_rows(expected):
    killed_at("minmoves.storage.output:Output._publish:1", "--node-limit", 2000)
    kept, _ = resume(expected, "--node-limit", 0)
    assert 600 <= kept < 1000


def test_readers_of_a_folder_pass_over_an_unfinished_run(expected):
    succeeds("solve", "boards.parquet", "-o", write("all/a.parquet", ""), "--overwrite")
    killed_at("minmoves.solving.journal:Journal.add:3", "-o", "all/b.parquet")
    assert len(list(Path("all").iterdir())) == 2
    assert len(pq.read_table("all")) == 1000


def test_reuse_passes_over_answers_that_do_not_hold_up():
    write("boards.parquet", {"puzzle": ["flood"], "board": ["012/112/221"]})
    honest = succeeds("solve", "boards.parquet", "-o", "-").out
    write("old.csv", honest.replace('3,3,"[1,2,1]"', '2,2,"[1,2]"'))
    assert "1 answer does not hold up" in succeeds(*SOLVE, "--reuse", "old.csv").err
    assert pq.read_table(OUT)["length"].to_pylist() == [3]
