"""A private Ray instance, for real."""

import ipaddress
import json
import os
import re
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest

import oracles
from minmoves_solvers.core.machine import usable_cores
from processes import MINMOVES, finished, started
from support import (
    FLOOD_SETS,
    TESTS,
    answers,
    as_texts,
    journals,
    needs_public_sets,
    random_cells,
    solve,
    succeeds,
    write,
)

pytestmark = pytest.mark.slow

SOLVE = (*MINMOVES, "solve", "boards.parquet", "-o", "out.parquet")
ON_RAY = (*SOLVE, "--workers", 2)
ENDLESS = as_texts(random_cells(1, 3, 40, 40, 12))


def has_pieces():
    return bool(journals())


def is_loopback(host):
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_two_workers_share_the_work_quietly_and_leave_nothing(expected, workload):
    write("pipeline.py", "raise SystemExit('the users own module')")
    write("workers.py", "raise SystemExit('the users own module')")
    with started(*ON_RAY) as run:
        assert run.finish() == 0, run.err
        assert run.leftovers() == []
    table = pq.read_table("out.parquet")
    assert answers(table) == expected
    assert table.select(workload[0].column_names) == workload[0]
    assert len(table["worker"].unique()) == 2
    assert run.out == ""
    said = re.sub(
        r"(?m)^(Solving|Writing|Compiling): [\d,]+/1,000.*\n", "", run.err
    )  # one every 10 s
    assert re.fullmatch(r"Starting Ray with 2 workers.\nWrote 1,000 rows.*\n(  .*\n){3}", said)


def sockets_of(run):
    """Each TCP or UDP socket's own and remote host, as the run's network namespace lists them."""
    found = set()
    for process in run.family():
        with suppress(OSError):
            own = {str(path.readlink()) for path in Path(f"/proc/{process.pid}/fd").iterdir()}
            for table in ("tcp", "tcp6", "udp", "udp6"):
                for line in Path(f"/proc/{process.pid}/net/{table}").read_text().splitlines()[1:]:
                    _, local, remote, state, *_, inode = line.split()[:10]
                    if f"socket:[{inode}]" in own and state != "07":  # 07 is not in use
                        found.add(("listens" if state == "0A" else "connects", host_of(local)))
                        found |= set() if state == "0A" else {("connects", host_of(remote))}
    return found


def host_of(entry):
    packed = bytes.fromhex(entry.partition(":")[0])
    return b"".join(packed[word : word + 4][::-1] for word in range(0, len(packed), 4))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_local_run_listens_and_connects_on_loopback_only(expected):
    """strace, if there is one, also shows attempts that are too brief to be caught or that fail."""
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-o", "trace", "-e", "trace=connect,sendto"]
    seen = set()
    with started(*(trace if shutil.which("strace") else []), *ON_RAY) as run:
        while run.process.poll() is None:
            seen |= sockets_of(run)
            time.sleep(0.2)
        assert run.finish() == 0, run.err
    assert {kind for kind, _ in seen} == {"listens", "connects"}
    if shutil.which("strace"):
        attempts = re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', Path("trace").read_text())
        assert attempts
        seen |= {("connects", host) for host in attempts}
    assert [
        (kind, ipaddress.ip_address(host)) for kind, host in seen if not is_loopback(host)
    ] == []


@pytest.mark.parametrize(
    ("number", "engine", "to_group"),
    [
        (signal.SIGINT, "ray", True),
        (signal.SIGTERM, "ray", True),
        (signal.SIGINT, "inline", False),
        (signal.SIGTERM, "inline", False),
    ],
)
def test_a_signal_ends_a_long_search_at_once_and_leaves_nothing(number, engine, to_group):
    write("boards.parquet", {"puzzle": ["flood"] * 4, "board": ["01/10", *ENDLESS]})
    with started(*SOLVE, "--engine", engine) as run:
        run.until(has_pieces)
        time.sleep(1.5)
        (os.killpg if to_group else os.kill)(run.process.pid, number)
        assert run.finish(seconds=5) == 128 + number
        assert run.leftovers() == []
    assert run.err.endswith("Interrupted. The same command carries on from here.\n")
    assert "Traceback" not in run.err
    assert has_pieces()
    assert not Path("out.parquet").exists()


def test_a_signal_while_ray_starts_leaves_nothing(expected):
    with started(*ON_RAY) as run:
        run.until(lambda: len(run.family()) > 1 and "Starting Ray" in run.err)
        run.process.terminate()
        assert run.finish(seconds=15) == 143
        assert run.leftovers() == []


def test_a_killed_driver_and_then_a_killed_worker_cost_only_the_work_in_flight(expected):
    with started(*ON_RAY) as first:
        first.until(has_pieces)
        first.process.kill()
        psutil.wait_procs(first.busy_workers(), timeout=10)
        # Ray's two idle agents outlive a SIGKILL by a minute.
        helpers = psutil.wait_procs(first.family(), timeout=3)[1]
        for process in helpers:
            with suppress(psutil.NoSuchProcess):  # it may have died since, or be a zombie
                assert "Agent" in ("".join(process.cmdline()) or "Agent")
                process.kill()
        with started(*SOLVE, "--workers", 1, temporary=first.temporary) as second:
            second.until(second.busy_workers)[0].kill()
            assert second.finish() == 0, second.err
            assert second.leftovers() == []  # nor what the first could not remove
    assert "Resuming: kept" in second.err
    assert "a worker was lost" in second.err
    assert second.out == ""
    assert answers(pq.read_table("out.parquet")) == expected


def test_a_poison_board_fails_alone(workload):
    table = workload[0].slice(0, 12)
    write("boards.parquet", table)
    environment = {
        "PYTHONPATH": str(TESTS / "faults"),
        "POISON": table["board"][5].as_py(),
    }
    finished(*ON_RAY, environment=environment, code=1)
    results = pq.read_table("out.parquet")
    assert results["status"][5].as_py() == "failed"
    assert "worker died on each of 3 tries" in results["message"][5].as_py()
    others = [row for row in range(12) if row != 5]
    assert answers(results.take(others)) == answers(solve(table.take(others)))


def test_a_board_that_crashes_its_second_proof_is_named_and_the_rest_are_proven():
    results = solve(as_texts(random_cells(4, 7, 6, 6, 4)), "flood")
    write("out.parquet", results)
    environment = {"PYTHONPATH": str(TESTS / "faults"), "POISON": results["board"][1].as_py()}
    command = ("verify", "out.parquet", "--minimal", "--engine", "ray", "--workers", 2, "--json")
    outcome = finished(*MINMOVES, *command, environment=environment, code=1)
    assert "row 1: not checked, as its worker died on each of 3 tries" in outcome.err + outcome.out
    assert json.loads(outcome.out)["confirmed"] == 6


@pytest.mark.skipif(usable_cores() < 2, reason="Ray would gain nothing")
def test_auto_moves_to_ray_only_for_a_long_job():
    write("boards.parquet", {"puzzle": ["flood"], "board": ["01/10"]})
    assert "without Ray" in finished(*SOLVE).err
    write(
        "boards.parquet",
        {"puzzle": ["flood"] * 900, "board": as_texts(random_cells(2, 900, 28, 28, 6))},
    )
    with started(*SOLVE, "--overwrite") as run:
        assert run.until(run.busy_workers)


@needs_public_sets
def test_public_sets_on_two_workers_have_their_published_lengths():
    sets = [FLOOD_SETS / name for name in ("pc19", "b14c8")]
    succeeds(
        "convert",
        *(path.with_suffix(".txt") for path in sets),
        "--puzzle",
        "flood",
        "--size",
        "14x14",
        "-o",
        "boards.parquet",
    )
    finished(*ON_RAY)
    table = pq.read_table("out.parquet")
    published = [
        int(length) for path in sets for length in path.with_suffix(".lengths").read_text().split()
    ]
    assert table["length"].to_pylist() == published
    assert (sum(published[:1000]), sum(published[1000:])) == (20_086, 24_582)
    for row in table.to_pylist():
        assert oracles.wins("flood", oracles.parse(row["board"]), row["moves"])
    assert answers(solve(pq.read_table("boards.parquet"))) == answers(table)


def test_python_callers_keep_their_own_ray_and_their_environment(expected):
    run = finished(sys.executable, TESTS / "execution" / "own_ray.py")
    assert (run.out, run.err) == ("", "")
    for name in ("private", "own"):
        assert answers(pq.read_table(f"{name}.parquet")) == {k: v[:50] for k, v in expected.items()}


def test_a_dead_raylet_ends_the_run_and_fails_no_board(expected):
    with started(*ON_RAY) as run:
        run.until(has_pieces)
        next(process for process in run.family() if process.name() == "raylet").kill()
        assert run.finish(seconds=60) == 2, run.err
    assert "the same command carries on" in run.err
    assert "resumed" in finished(*ON_RAY).err
    assert answers(pq.read_table("out.parquet")) == expected


@pytest.mark.parametrize("flags", [[], ["--threads", 2]])
def test_a_last_board_gets_the_idle_core(flags):
    def threads_at_work():
        with suppress(psutil.Error):
            spent = [t.user_time for worker in run.busy_workers() for t in worker.threads()]
            return sum(seconds > 2 for seconds in spent) == 2

    write("boards.parquet", {"puzzle": ["flood"], "board": ENDLESS[:1]})
    with started(*ON_RAY, *flags) as run:
        assert run.until(threads_at_work, seconds=50)


def test_a_private_ray_inherits_nothing_from_a_cluster():
    write("boards.parquet", {"puzzle": ["flood"], "board": ["01/10"]})
    job = '{"runtime_env": {"working_dir": "gcs://_ray_pkg_0.zip"}, "metadata": {}}'
    inherited = {"RAY_REDIS_ADDRESS": "127.0.0.1:1", "RAY_JOB_CONFIG_JSON_ENV_VAR": job}
    assert "1 optimal" in finished(*ON_RAY, environment=inherited).err


@pytest.mark.parametrize("script", ["dead_raylet.py", "two_threads.py"])
def test_ray_neither_ends_the_driver_nor_starts_itself(script):
    assert finished(sys.executable, TESTS / "execution" / script).out == "done\n"
