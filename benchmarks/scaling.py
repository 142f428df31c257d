"""Two Ray workers against one, the cost of recording, and what a task and a row cost the driver."""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq

import minmoves
from common import (
    existing_path,
    generate,
    print_table,
    scratch_folder,
)
from minmoves.execution import scheduler
from minmoves.execution.ray_session import private_instance
from minmoves.solving.journal import Journal

ROUNDS = 15


@contextmanager
def stopwatch_on_the_journal() -> Iterator[list[float]]:
    laps: list[float] = []

    def timed(method: Callable[..., None]) -> Callable[..., None]:
        def call(*arguments: object) -> None:
            began = time.perf_counter()
            method(*arguments)
            laps.append(time.perf_counter() - began)

        return call

    with mock.patch.multiple(
        Journal, add=timed(Journal.add), sync_if_due=timed(Journal.sync_if_due)
    ):
        yield laps


def solve(boards: str) -> tuple[float, float, float]:
    """The wall time, the driver's processor time, and the time spent on recording."""
    with stopwatch_on_the_journal() as laps:
        began = time.process_time()
        summary = minmoves.solve_file(
            boards, "out.parquet", puzzle="flood", engine="ray", overwrite=True
        )
        assert summary.all_proven
        return summary.wall_seconds, time.process_time() - began, sum(laps)


def warm_run(workers: int) -> tuple[float, float, float]:
    """Start-up aside: Ray is up, and its workers have loaded their kernels."""
    with private_instance(workers):
        solve("mixed.parquet")
        return solve("mixed.parquet")


def driver_costs() -> tuple[float, float]:
    """Processor seconds for a task of one row, and for each row of large tasks."""
    with private_instance(1):
        solve("one-each.parquet")
        with mock.patch.multiple(scheduler, _FIRST_SHARD_ROWS=1, _MOST_GROWTH=0):
            per_task = solve("one-each.parquet")[1] / 2000
        return per_task, solve("many.parquet")[1] / 1_000_000


def make_boards(sets: Path) -> None:
    for name, count in (("easy", 20_000), ("one-each", 2000), ("many", 1_000_000)):
        generate(f"{name}.parquet", "flood", "8x8", count)
    easy = pq.read_table("easy.parquet")["board"].to_pylist()
    hard = (sets / "b24c6.txt").read_text().split()[:100]
    pq.write_table(pa.table({"board": easy + hard}), "mixed.parquet")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=existing_path, required=True)
    folder = parser.parse_args().sets
    with scratch_folder():
        make_boards(folder)
        pairs = [(warm_run(1), warm_run(2)) for _ in range(ROUNDS)]
        speed_ups = [one[0] / two[0] for one, two in pairs]
        recording = median(two[2] / two[0] for _, two in pairs)
        task, row = driver_costs()
        figures = {
            "One worker (s)": median(one[0] for one, _ in pairs),
            "Two workers (s)": median(two[0] for _, two in pairs),
            "Speed-up": f"{median(speed_ups):.2f} ({min(speed_ups):.2f} to {max(speed_ups):.2f})",
            "Recording, of the two workers' time": f"{recording:.1%}",
            "The driver's cost of a task (ms)": task * 1e3,
            "The driver's cost of a row, reading and writing included (us)": row * 1e6,
        }
        print_table(["Figure", "Value"], figures.items())
