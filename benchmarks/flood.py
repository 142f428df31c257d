"""Flood-It on one core: minmoves beside ColorFill 1.3.3 and a baseline, in solver time.

Either peer may be left out. `--sets` is the folder of public board sets; see docs/performance.md.
"""

import argparse
import os
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import pyarrow.parquet as pq

from common import (
    FLOOD_INLINE,
    by,
    existing_path,
    generate,
    measure,
    options_of,
    print_table,
    scratch_folder,
    solve_command,
    solver_seconds,
)

# The boards timed of each set.
SETS = {
    "pc19": 1000,
    "b10c15": 1000,
    "b24c4": 1000,
    "b12c12": 100,
    "b14c8": 100,
    "b18c6": 100,
    "floodtest": 100,
}
RANDOM = [("6x7", 5, 50_000), ("8x8", 6, 50_000), ("10x10", 6, 5000)]
STRIPES = [(6, 64, 6), (8, 40, 8), (12, 40, 8)]  # They run diagonally, and mislead merging.
JAVA = ("java", "-Xms6G", "-Xmx6G", "-XX:+UseParallelGC", "-jar")
CENTRED = "floodtest"
ROUNDS = 5


def flat_boards(path: Path) -> list[str]:
    text = path.read_text().strip()
    return (
        ["".join(grid.split()) for grid in text.split("\n\n")] if "\n\n" in text else text.split()
    )


def colorfill_seconds(jar: Path, boards: str) -> float:
    report = measure(*JAVA, jar, "-benchmark", boards, "AStarPuchertStrategy").out
    return int(re.findall(r"total=(\d+)", report)[-1]) / 1000


def compared(
    options: argparse.Namespace, name: str, boards: Path | str, *flags: object
) -> list[object]:
    """Leaves our results in out.parquet."""
    command = solve_command(boards, *FLOOD_INLINE, *flags)
    commands = [by(options.baseline, command), command] if options.baseline else [command]
    rounds = [list(map(solver_seconds, commands)) for _ in range(ROUNDS)]
    *baseline, ours = map(min, zip(*rounds, strict=True))
    peer = (
        colorfill_seconds(options.colorfill, boards) if options.colorfill and name in SETS else None
    )
    theirs = [peer, *(baseline or [None])]
    count = pq.read_metadata("out.parquet").num_rows
    return [name, count, ours, *theirs, *(seconds and seconds / ours for seconds in theirs)]


def rows(options: argparse.Namespace) -> Iterator[list[object]]:
    table = []
    for name in options.only:
        boards = flat_boards(options.sets / f"{name}.txt")[: SETS[name]]
        Path(f"{name}.txt").write_text("\n".join(boards) + "\n")
        flags = ["--format", "lines", *["--start", "center"] * (name == CENTRED)]
        table.append(compared(options, name, f"{name}.txt", *flags))
        published = (options.sets / f"{name}.lengths").read_text().split()[: SETS[name]]
        assert pq.read_table("out.parquet")["length"].to_pylist() == list(map(int, published))
        yield table[-1]
    means = [table[0][at] and geometric_mean(row[at] for row in table) for at in (5, 6)]
    yield ["geometric mean", None, None, None, None, *means]
    for name, count in (("b10c35", 1000), ("b24c6", 200)):  # beyond ColorFill
        Path("more.lines").write_text("\n".join(flat_boards(options.sets / f"{name}.txt")[:count]))
        yield compared(options, name, "more.lines")
    for size, colours, count in RANDOM:
        generate(f"{size}.lines", "flood", size, count, "--colors", colours)
        yield compared(options, f"random {size}, {colours} colours", f"{size}.lines")
    for height, width, colours in STRIPES:
        lines = ("".join(str((2 * r + c) % colours) for c in range(width)) for r in range(height))
        Path("stripes.csv").write_text(f"board\n{'/'.join(lines)}\n")
        name = f"stripes {height}x{width}, {colours} colours"
        yield compared(options, name, "stripes.csv", "--start", "center")
    yield compared(
        options, "99problems, in 1 GB", options.sets / "99problems", "--memory-limit", "1GB"
    )


if __name__ == "__main__":
    parser = options_of(__doc__, needs_sets=True)
    parser.add_argument("--colorfill", type=existing_path, metavar="JAR")
    parser.add_argument("--only", nargs="+", choices=SETS, default=list(SETS))
    arguments = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with scratch_folder():
        peers = ["ColorFill (s)", "Baseline (s)", "Speed-up on ColorFill", "On the baseline"]
        print_table(["Set", "Boards", "minmoves (s)", *peers], rows(arguments))
