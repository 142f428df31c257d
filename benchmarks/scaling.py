"""Runs from a file to a dataset: what they cost the driver, how they scale, and their memory."""

import argparse
import os
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

import minmoves
from common import (
    JUST_PYARROW,
    MINMOVES,
    generate,
    measure,
    options_of,
    print_table,
    quickest,
    scratch_folder,
)
from minmoves.execution.choice import open_engine
from minmoves.execution.ray_session import private_instance
from minmoves.execution.scheduler import Scheduler, Usage
from minmoves.formats.batches import BLOCK_ROWS
from minmoves.settings.job import Job, Reading, Running
from minmoves.solving.description import describe
from minmoves.solving.destinations import TowardsAFile
from minmoves.solving.parts import PartRun
from minmoves.solving.work_folder import open_work_folder
from minmoves.tables.plan import Part, PartReader, Plan
from sleeping import SleepingTask

MILLION, ROUNDS, MANY_WORKERS = 1_000_000, 5, 64
HERE = Path(__file__).resolve().parent
# Ray's start costs the driver far more than the rows do, so it is left out.
DRIVER_SECONDS = """
import shutil, sys, time, minmoves
from minmoves.execution.ray_session import private_instance
with private_instance(2):
    for boards in sys.argv[2:]:
        shutil.rmtree(sys.argv[1], ignore_errors=True)
        began = time.process_time()
        minmoves.solve_file(boards, sys.argv[1], workers=2, overwrite=True)
print(time.process_time() - began)
"""
Figures = Iterator[tuple[str, object]]


def boards(puzzle: str, size: str, millions: int) -> str:
    path = f"{puzzle}-{millions}.parquet"
    if not Path(path).exists():
        generate(path, puzzle, size, millions * MILLION)
    return path


def driver(options: argparse.Namespace) -> Figures:
    def microseconds_a_row(python: object, output: str) -> float:
        inputs = (boards("flood", "8x8", millions) for millions in (1, 5))
        return float(measure(python, "-c", DRIVER_SECONDS, output, *inputs).out) / 5

    pythons = [
        sys.executable,
        *([options.baseline.with_name("python")] if options.baseline else []),
    ]
    runs = [[microseconds_a_row(python, "out/") for python in pythons] for _ in range(ROUNDS)]
    names = ("The driver's processor time a row, 8x8 (us)", "The baseline's (us)")
    for name, own in zip(names, zip(*runs, strict=True), strict=False):
        yield name, f"{median(own):.3g} ({min(own):.3g} to {max(own):.3g})"
    yield "To a file (us)", microseconds_a_row(sys.executable, "out.parquet")


def beside_the_baseline(options: argparse.Namespace) -> Figures:
    """Solving to a new dataset, and `verify` on it."""
    if not options.baseline:
        return
    path, programs = boards("lights-out", "5x5", 10), (MINMOVES, (options.baseline,))
    runs = []
    for _ in range(ROUNDS):
        for program in programs:
            shutil.rmtree("new", ignore_errors=True)
            commands = (("solve", path, "-o", "new/"), ("verify", "new"))
            runs.append([measure(*program, *command).seconds for command in commands])
    for at, name in enumerate(("Solving 10M 5x5 to a new dataset", "`verify` on it")):
        ours, theirs = (median(run[at] for run in runs[first::2]) for first in (0, 1))
        yield f"{name} (s)", f"{ours:.2f}, which is {ours / theirs:.2f} times the baseline's"


def small_floods(options: argparse.Namespace) -> Figures:
    if options.baseline:
        solve = ("solve", boards("flood", "8x8", 2), "--workers", 1, "--overwrite", "-o")
        runs = quickest(3, (*MINMOVES, *solve, "ours/"), (options.baseline, *solve, "theirs/"))
        ours, theirs = (run.seconds for run in runs)
        yield (
            "2M 8x8 to a dataset, one worker (s)",
            f"{ours:.2f}, a speed-up of {theirs / ours:.2f}",
        )


def speed_up(_options: argparse.Namespace) -> Figures:
    inputs = {
        "2M 8x8 Flood-It": boards("flood", "8x8", 2),
        "10M 5x5": boards("lights-out", "5x5", 10),
    }

    def seconds(path: str, workers: int) -> float:
        options = {"engine": "ray", "workers": workers, "overwrite": True}
        return minmoves.solve_file(path, "out/", **options).wall_seconds

    def warm_runs(workers: int) -> list[float]:
        with private_instance(workers):
            for warming in (boards("flood", "8x8", 1), boards("lights-out", "5x5", 1)):
                seconds(warming, workers)
            return [seconds(path, workers) for path in inputs.values()]

    pairs = [(warm_runs(1), warm_runs(2)) for _ in range(ROUNDS)]
    for at, name in enumerate(inputs):
        ratios = [one[at] / two[at] for one, two in pairs]
        yield f"One worker, {name} (s)", median(one[at] for one, _ in pairs)
        yield (
            "The speed-up of two workers",
            f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        )
    runs = (measure(sys.executable, "-c", JUST_PYARROW, inputs["10M 5x5"], "out") for _ in range(3))
    floor = median(float(run.out) for run in runs)
    yield (
        "One worker's time on 10M 5x5, relative to pyarrow",
        median(one[1] for one, _ in pairs) / floor,
    )


def many_workers(_options: argparse.Namespace) -> Figures:
    def run(count: int) -> tuple[Usage, float]:
        parts = [Part(index, index * BLOCK_ROWS, BLOCK_ROWS, ()) for index in range(count)]
        reader = PartReader(Reading(), print, pa.schema([]))
        with (
            open_work_folder(Path.cwd(), describe(Job(), {}), 1) as folder,
            open_engine(Running(engine="ray")) as engine,
        ):
            destination = TowardsAFile(folder.place, pa.schema([]), {})
            task = SleepingTask(reader, folder, None, destination, False, True)
            began = time.process_time()
            scheduler = Scheduler(engine, Running())
            PartRun(Plan(reader, parts, None, ""), parts, task, scheduler, []).run(lambda *_: None)
            return scheduler.usage, (time.process_time() - began) / count

    os.environ["PYTHONPATH"] = str(HERE)  # for the workers to find the sleeping task
    with private_instance(MANY_WORKERS):
        run(60 * MANY_WORKERS)  # until every worker has started
        usage, seconds_a_part = run(60 * MANY_WORKERS)
    yield (
        f"{MANY_WORKERS} sleeping workers are busy",
        f"{usage.busy_seconds / usage.offered_seconds:.1%}",
    )
    yield "The driver's processor time a part, each a task (ms)", seconds_a_part * 1e3


def memory(_options: argparse.Namespace) -> Figures:
    small = pq.read_table(boards("lights-out", "5x5", 10))
    for tens in (1, 10):
        with pq.ParquetWriter("large.parquet", small.schema) as writer:
            for _ in range(tens):
                writer.write_table(small)
        command = ("solve", "large.parquet", "-o", "out/", "--overwrite", "--workers", "2", "-q")
        began, process, peaks = time.perf_counter(), psutil.Popen([*MINMOVES, *command]), Counter()
        while process.poll() is None:
            with suppress(psutil.Error, IndexError):
                for each in (process, *process.children(recursive=True)):
                    is_worker = each.cmdline()[0].startswith("ray::")
                    role = (
                        "driver" if each is process else "worker" if is_worker else "Ray's others"
                    )
                    peaks[role] = max(peaks[role], each.memory_info().rss // MILLION)
            time.sleep(0.2)
        assert process.returncode == 0
        yield f"{10 * tens}M 5x5, the whole command (s)", time.perf_counter() - began
        yield (
            "Its largest processes (MB)",
            ", ".join(f"{role} {peaks[role]}" for role in sorted(peaks)),
        )


PARTS = {
    part.__name__: part
    for part in (driver, beside_the_baseline, small_floods, speed_up, many_workers, memory)
}

if __name__ == "__main__":
    parser = options_of(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    with scratch_folder():
        print_table(
            ["Figure", "Value"], (row for name in arguments.only for row in PARTS[name](arguments))
        )
