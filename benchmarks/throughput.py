"""Whole commands on millions of small boards, each beside its yardstick."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from common import (
    JUST_PYARROW,
    MINMOVES,
    Measured,
    by,
    generate,
    measure,
    options_of,
    print_table,
    quickest,
    scratch_folder,
    solve_command,
)
from minmoves.generating.sampling import all_boards
from minmoves_solvers.codec.group import Group
from minmoves_solvers.puzzles.registry import PUZZLES

MILLION = 1_000_000


def write_4x4(path: str, puzzle: str, count: int) -> None:
    """Random boards, with repeats since there are only 65,536, in one huge row group."""
    every = Group.of(PUZZLES[puzzle], all_boards(2, (4, 4), 0, 1 << 16)).as_table()
    boards = every.take(np.random.default_rng(1).integers(0, len(every), count))
    pq.write_table(pa.table(boards), path, row_group_size=count)


def beside(name: str, run: Measured, yardstick: str, seconds: float) -> list[object]:
    return [name, run.seconds, run.peak_mb, yardstick, seconds, run.seconds / seconds]


def rows(baseline: Path | None) -> Iterator[list[object]]:
    write_4x4("small.parquet", "fridge", MILLION)
    write_4x4("fridge 4x4.parquet", "fridge", 10 * MILLION)
    write_4x4("flip 4x4.parquet", "flip", 10 * MILLION)
    generate("lights-out 5x5.parquet", "lights-out", "5x5", 10 * MILLION)
    for name in ("fridge 4x4", "flip 4x4", "lights-out 5x5"):
        (run,) = quickest(3, solve_command(f"{name}.parquet"))
        floor = min(
            float(measure(sys.executable, "-c", JUST_PYARROW, f"{name}.parquet", "out.parquet").out)
            for _ in range(3)
        )
        yield beside(f"solve, 10M {name}", run, "pyarrow reading and writing", floor)

    page = (*MINMOVES, "report", "out.parquet", "-o", "report.html", "--overwrite")
    report, stats = quickest(3, page, (*MINMOVES, "stats", "out.parquet"))
    size = Path("report.html").stat().st_size / MILLION
    yield beside(f"report, 10M 5x5, in {size:.2f} MB", report, "stats", stats.seconds)

    small, large = quickest(2, solve_command("small.parquet"), solve_command("fridge 4x4.parquet"))
    yield beside("solve, 1M fridge 4x4", small, "the same on 10M", large.seconds)

    generate("boards.parquet", "lights-out", "5x5", MILLION, "--solvable")
    for name in ("boards.csv", "boards.lines"):
        measure(*MINMOVES, "convert", "boards.parquet", "-o", name)
    commands = {
        "solve, 1M from CSV": solve_command("boards.csv"),
        "solve, 1M from lines": solve_command("boards.lines", "--puzzle", "lights-out"),
        "verify, 1M 5x5": (*MINMOVES, "verify", "out.parquet"),
        "stats, 1M 5x5": (*MINMOVES, "stats", "out.parquet"),
    }
    base, *runs = quickest(3, solve_command("boards.parquet"), *commands.values())
    for name, run in zip(commands, runs, strict=True):
        yield beside(name, run, "solve from Parquet", base.seconds)

    for name, command in commands.items() if baseline else ():
        ours, theirs = quickest(3, command, by(baseline, command))
        yield beside(name, ours, "the baseline", theirs.seconds)

    generate("flood.parquet", "flood", "8x8", MILLION)
    for name, boards in (("1M flood 8x8", "flood.parquet"), ("10M 5x5", "lights-out 5x5.parquet")):
        checks = [(*MINMOVES, command, "out.parquet") for command in ("verify", "stats")]
        base, *runs = quickest(2, solve_command(boards), *checks)
        for check, run in zip(checks, runs, strict=True):
            yield beside(f"{check[-2]}, {name}", run, "its solve", base.seconds)


if __name__ == "__main__":
    options = options_of(__doc__).parse_args()
    with scratch_folder():
        print_table(
            ["Command", "Seconds", "Peak (MB)", "Yardstick", "Its seconds", "Ratio"],
            rows(options.baseline),
        )
