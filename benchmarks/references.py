"""Reusing, updating and comparing results, and the choice of engine on a busy machine."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from common import (
    MINMOVES,
    generate,
    measure,
    options_of,
    print_table,
    quickest,
    scratch_folder,
    solve_command,
)
from minmoves_solvers.core.machine import usable_cores

Rows = Iterator[list[object]]
READ_BOTH = "import sys, pyarrow.parquet as pq; [pq.read_table(path) for path in sys.argv[1:]]"


def reusing() -> Rows:
    generate("boards.parquet", "lights-out", "5x5", 1_000_000, "--solvable")
    boards = pq.read_table("boards.parquet")
    pq.write_table(boards.take(np.random.default_rng(1).permutation(len(boards))), "moved.parquet")
    measure(*MINMOVES, "solve", "boards.parquet", "-o", "old.parquet")
    moved = solve_command("moved.parquet")
    plain, reuse = quickest(3, moved, (*moved, "--reuse", "old.parquet"))
    updates = []
    for _ in range(3):
        shutil.copy("old.parquet", "out.parquet")
        updates.append(
            measure(*MINMOVES, "solve", "moved.parquet", "-o", "out.parquet", "--update")
        )
    for name, run in {"`--reuse`": reuse, "`--update`": min(updates)}.items():
        yield [f"{name}, 1M 5x5 all moved", run.seconds, run.peak_mb, run.seconds / plain.seconds]


def adding() -> Rows:
    Path("in").mkdir()
    generate("probe.parquet", "flood", "14x14", 20_000)
    probe = json.loads(measure(*solve_command("probe.parquet", "--json")).out)
    rows = int(60 * usable_cores() * 20_000 / probe["solver_seconds"])
    generate("all.parquet", "flood", "14x14", rows + rows // 100)
    boards = pq.read_table("all.parquet")
    pq.write_table(boards[:rows], "in/a.parquet")
    first = measure(*MINMOVES, "solve", "in", "-o", "set/", "--json")
    engine = json.loads(first.out)["engine"]
    yield [
        f"{rows:,} 14x14 to a dataset; `auto` chose {engine}",
        first.seconds,
        first.peak_mb,
        None,
    ]
    pq.write_table(boards[rows:], "in/b.parquet")
    more = measure(*MINMOVES, "solve", "in", "-o", "set/", "--update")
    yield ["`--update` with 1% more", more.seconds, more.peak_mb, more.seconds / first.seconds]


def comparing() -> Rows:
    generate("many.parquet", "lights-out", "5x5", 10_000_000)
    measure(*MINMOVES, "solve", "many.parquet", "-o", "a.parquet")
    table = pq.read_table("a.parquet")
    lengths = table["length"].fill_null(0).to_numpy().copy()
    lengths[::100_000] += 20
    lengths = np.ma.masked_equal(lengths, 0)
    changed = table.set_column(table.column_names.index("length"), "length", [lengths])
    order = np.random.default_rng(1).permutation(len(table))
    for name, old, new in [
        ("by id", table, changed),
        ("by board", table.drop_columns("id"), changed.drop_columns("id")),
        ("by id, shuffled", table, changed.take(order)),
    ]:
        pq.write_table(old, "a.parquet")
        pq.write_table(new, "b.parquet")
        files = ("a.parquet", "b.parquet")
        runs = [
            (
                measure(*MINMOVES, "diff", *files, codes=(1,)),
                measure(sys.executable, "-c", READ_BOTH, *files),
            )
            for _ in range(2)
        ]
        ours, floor = (min(column) for column in zip(*runs, strict=True))
        yield [
            f"`diff` of 10M rows {name}",
            ours.seconds,
            ours.peak_mb,
            ours.seconds / floor.seconds,
        ]


def while_busy() -> Rows:
    generate("few.parquet", "flood", "12x12", 5000)
    with ExitStack() as stack:
        for _ in range(2 * usable_cores()):
            spinner = stack.enter_context(
                subprocess.Popen([sys.executable, "-c", "while True: pass"])
            )
            stack.callback(spinner.kill)
        runs = [measure(*solve_command("few.parquet", "--json")) for _ in range(10)]
    inline = sum(json.loads(run.out)["engine"] == "inline" for run in runs)
    yield [f"5,000 12x12 on a busy machine: {inline} of 10 inline", max(runs).seconds, None, None]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (reusing, adding, comparing, while_busy)}
    parser = options_of(__doc__)
    parser.add_argument("only", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    chosen = parser.parse_args().only or parts
    with scratch_folder():
        rows = (row for name in chosen for row in parts[name]())
        print_table(["Command", "Seconds", "Peak MB", "Ratio"], rows)
