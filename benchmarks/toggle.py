"""The toggle solvers by shape, beside a compiled Gray-code scan; and every 5x5 board."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from common import (
    MINMOVES,
    by,
    generate,
    measure,
    options_of,
    print_table,
    scratch_folder,
    solve_command,
    solver_seconds,
)
from minmoves.generating.sampling import random_boards
from minmoves_solvers.core.batch import OPTIMAL, Boards, Results
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.puzzles.plus.search import solver as plus
from minmoves_solvers.puzzles.registry import PUZZLES
from minmoves_solvers.puzzles.searches import search_of

FACTS = Path(__file__).resolve().parents[1] / "tests" / "toggle_facts.json"
LIGHTS_OUT = [
    (4, 100_000),
    (5, 100_000),
    (9, 10_000),
    (19, 1000),
    (30, 50),
    (39, 100),
    (61, 20),
    (63, 1000),
]
FRIDGE = [(4, 100_000), (5, 100_000), (64, 1000), (15, 1000), (27, 50), (35, 10), (41, 3)]
COMPARED = [("lights-out", 5, 1_000_000), ("lights-out", 39, 200), ("fridge", 27, 50)]
SCANNED = (19, 30)


def solved(name: str, side: int, count: int, solve: Callable[..., None] | None = None) -> Results:
    """Uniformly random solvable boards, under the default time limit."""
    solvable = PUZZLES[name].solvable_boards(side, side)
    cells = solvable.completed(random_boards(1, 2, (1, len(solvable.free_cells)), 0, count))
    boards = Boards.of(cells, np.zeros(len(cells), np.int16))
    answers = Results.allocate(len(cells), side * side)
    (solve or partial(search_of(PUZZLES[name]).solve, PUZZLES[name]))(
        boards, Meter.start(Limits(seconds=60)), answers
    )
    return answers


def speed_rows() -> Iterator[list[object]]:
    for name, shapes in (("lights-out", LIGHTS_OUT), ("fridge", FRIDGE)):
        for side, count in shapes:
            answers, scan = solved(name, side, count), None
            times = answers.solve_ns.array / 1e3
            if name == "lights-out" and side in SCANNED:
                scanned = solved(name, side, count, partial(plus.scan, goals=1))
                assert np.array_equal(scanned.length.array, answers.length.array)
                scan = float(scanned.solve_ns.array.mean() / 1e3)
            proven = int((answers.outcome.array == OPTIMAL).sum())
            yield [
                f"{name} {side}x{side}",
                len(times),
                proven,
                float(times.mean()),
                scan,
                scan and scan / times.mean(),
            ]


def histogram_rows() -> Iterator[list[object]]:
    facts = json.loads(FACTS.read_text())["boards_by_fewest_moves"]
    for name in ("lights-out", "flip", "fridge"):
        measure(
            *MINMOVES,
            "generate",
            name,
            "--size",
            "5x5",
            "--all",
            "-o",
            "all.parquet",
            "--overwrite",
        )
        run = measure(*solve_command("all.parquet"))
        (found,) = json.loads(measure(*MINMOVES, "stats", "out.parquet", "--json").out)["groups"]
        histogram = {
            "unsolvable": found["counts"]["unsolvable"],
            "solved_in": list(found["optimal_lengths"].values()),
        }
        assert histogram == facts[f"{name} 5x5"], histogram
        yield [f"{name} 5x5", found["boards"], run.seconds, "as published"]


def baseline_rows(baseline: Path) -> Iterator[list[object]]:
    for name, side, count in COMPARED:
        generate(f"{name}{side}.parquet", name, f"{side}x{side}", count, "--solvable")
        command = solve_command(f"{name}{side}.parquet", "--engine", "inline")
        rounds = [[solver_seconds(c) for c in (command, by(baseline, command))] for _ in range(3)]
        ours, theirs = map(min, zip(*rounds, strict=True))
        yield [f"{name} {side}x{side}", ours, theirs, ours / theirs]


if __name__ == "__main__":
    if baseline := options_of(__doc__).parse_args().baseline:
        with scratch_folder():
            print_table(["Shape", "Solver (s)", "Baseline (s)", "Ratio"], baseline_rows(baseline))
    print_table(
        ["Shape", "Boards", "Proven", "Mean (us)", "Gray-code scan (us)", "Speed-up"],
        speed_rows(),
    )
    with scratch_folder():
        print_table(
            ["Every board of", "Boards", "Whole command (s)", "Histogram"], histogram_rows()
        )
