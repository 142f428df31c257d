"""Hard random Flood-It boards on one core: proofs, the gap under a time limit, and two threads."""

from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pyarrow.compute as pc
import pyarrow.parquet as pq

import minmoves
from common import (
    FLOOD_INLINE,
    by,
    generate,
    options_of,
    print_table,
    scratch_folder,
    solve_command,
    solver_seconds,
)
from minmoves_solvers.puzzles.flood.search import layered

BOARDS = 20
# The side, the colours, and whether a baseline without nogoods finishes them in good time.
SIZES = [
    (30, 6, True),
    (22, 8, True),
    (20, 10, True),
    (28, 8, True),
    (40, 6, True),
    (32, 8, False),
    (46, 6, False),
    (50, 6, False),
    (56, 6, False),
]


def command(side: int, colours: int, count: int, *flags: object) -> tuple[object, ...]:
    path = f"{side}-{colours}-{count}.parquet"
    generate(path, "flood", f"{side}x{side}", count, "--colors", colours, "--overwrite")
    return solve_command(path, *FLOOD_INLINE, *flags)


def proofs(baseline: Path | None) -> Iterator[list[object]]:
    for side, colours, is_compared in SIZES:
        solve = command(side, colours, BOARDS, "--threads", 1)
        theirs = solver_seconds(by(baseline, solve)) if baseline and is_compared else None
        ours = solver_seconds(solve)
        table = pq.read_table("out.parquet").to_pydict()
        figures = [table["status"].count("optimal"), ours, max(table["solve_ns"]) / 1e9]
        yield [f"{side}x{side}, {colours} colours", *figures, theirs, theirs and theirs / ours]


def gap(baseline: Path | None) -> Iterator[list[object]]:
    solve = command(64, 6, BOARDS, "--time-limit", 10)
    commands = {"minmoves": (*solve, "--threads", 1)} | (
        {"Baseline": by(baseline, solve)} if baseline else {}
    )
    for name, each in commands.items():
        solver_seconds(each)
        table = pq.read_table("out.parquet")
        means = [pc.mean(table[column]).as_py() for column in ("length", "lower_bound")]
        yield [name, *means, means[0] - means[1], pc.max(table["solve_ns"]).as_py() / 1e9]


def largest(_baseline: Path | None) -> Iterator[list[object]]:
    solver_seconds(command(64, 6, 4, "--time-limit", 300, "--threads", 1))
    for row in pq.read_table("out.parquet").to_pylist():
        yield [row["status"], row["length"], row["lower_bound"], row["solve_ns"] / 1e9]


def threads(_baseline: Path | None) -> Iterator[list[object]]:
    solve = command(50, 6, 2)
    for _ in range(3):
        times = []
        for count in (1, 2):
            solver_seconds((*solve, "--threads", count))
            times.append(pc.max(pq.read_table("out.parquet")["solve_ns"]).as_py() / 1e9)
        yield [*times, times[0] / times[1]]


def merging(_baseline: Path | None) -> Iterator[list[object]]:
    """The layered search as it is, and then handing every board to the nogoods at once."""
    for side, colours in ((18, 6), (22, 6), (26, 6), (22, 8)):
        boards = minmoves.generate("flood", size=(side, side), colors=colours, count=BOARDS, seed=1)
        times = []
        for schedule in (layered.SCHEDULE, layered.Schedule(most_nodes=0)):
            with mock.patch.object(layered, "SCHEDULE", schedule):
                runs = [minmoves.solve(boards, engine="inline", threads=1) for _ in range(3)]
            times.append(min(pc.sum(run["solve_ns"]).as_py() for run in runs) / 1e9)
        yield [f"{side}x{side}, {colours} colours", *times, times[1] / times[0]]


TABLES = {
    "proofs": (
        proofs,
        [
            f"{BOARDS} boards",
            "Proven",
            "Solver (s)",
            "Slowest (s)",
            "Baseline (s)",
            "Speed-up",
        ],
    ),
    "gap": (gap, ["64x64, 6 colours, 10 s", "Mean length", "Mean bound", "Gap", "Slowest (s)"]),
    "largest": (largest, ["64x64, 6 colours, 300 s", "Length", "Bound", "Solver (s)"]),
    "threads": (threads, ["One thread (s)", "Two (s)", "Ratio"]),
    "merging": (merging, [f"{BOARDS} boards", "Solver (s)", "Without merging (s)", "Speed-up"]),
}

if __name__ == "__main__":
    parser = options_of(__doc__)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    options = parser.parse_args()
    with scratch_folder():
        for name in options.only:
            rows, header = TABLES[name]
            print_table(header, rows(options.baseline))
