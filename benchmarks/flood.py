"""Flood-It on one core: minmoves beside ColorFill 1.3.3 and the prototype, in solver time.

Either peer may be left out. `--sets` is the folder of public board sets; see docs/performance.md.
"""

import argparse
import json
import math
import os
import re
import sys
from pathlib import Path
from statistics import geometric_mean

import pyarrow.parquet as pq

from common import (
    FLOOD_INLINE,
    existing_path,
    generate,
    measure,
    print_table,
    scratch_folder,
    solve_command,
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
JAVA = ("java", "-Xms6G", "-Xmx6G", "-XX:+UseParallelGC", "-jar")
CENTRED = "floodtest"


def flat_boards(path: Path) -> list[str]:
    text = path.read_text().strip()
    return (
        ["".join(grid.split()) for grid in text.split("\n\n")] if "\n\n" in text else text.split()
    )


def ours(boards: Path | str, *flags: object) -> tuple[float, float, list[int]]:
    """Solver seconds, the process's peak memory, and the proven lengths."""
    run = measure(*solve_command(boards, *FLOOD_INLINE, *flags))
    table = pq.read_table("out.parquet").to_pydict()
    return sum(table["solve_ns"]) / 1e9, run.peak_mb, table["length"]


def prototype_seconds(script: Path | None, boards: str, total: int, *flags: str) -> float | None:
    if script is None:
        return None
    report = json.loads(measure(sys.executable, script, boards, *flags).out)
    assert report["total"] == total
    return float(report["cpu_seconds"])


def colorfill_seconds(jar: Path | None, boards: str) -> float | None:
    if jar is None:
        return None
    last_line = (
        measure(*JAVA, jar, "-benchmark", boards, "AStarPuchertStrategy")
        .out.strip()
        .splitlines()[-1]
    )
    return int(re.search(r"total=(\d+)", last_line)[1]) / 1000


def compared(
    name: str, count: int, mine: float, memory: float, *theirs: float | None
) -> list[object]:
    return [name, count, mine, *theirs, *(seconds and seconds / mine for seconds in theirs), memory]


def rows(options: argparse.Namespace) -> list[list[object]]:
    table = []
    for name in options.only:
        count, is_centred = SETS[name], name == CENTRED
        Path(f"{name}.txt").write_text(
            "\n".join(flat_boards(options.sets / f"{name}.txt")[:count]) + "\n"
        )
        seconds, memory, lengths = ours(
            f"{name}.txt", "--format", "lines", *["--start", "center"] * is_centred
        )
        assert (
            lengths
            == list(map(int, (options.sets / f"{name}.lengths").read_text().split()))[:count]
        )
        prototype = prototype_seconds(
            options.prototype, f"{name}.txt", sum(lengths), *["--center"] * is_centred
        )
        table.append(
            compared(
                name,
                count,
                seconds,
                memory,
                colorfill_seconds(options.colorfill, f"{name}.txt"),
                prototype,
            )
        )
    means = [
        geometric_mean(row[place] for row in table) if table[0][place] else None for place in (5, 6)
    ]
    table.append(["geometric mean", None, None, None, None, *means, None])

    generate("8x8.lines", "flood", "8x8", 20_000)
    Path("8x8.txt").write_text(Path("8x8.lines").read_text().replace("/", ""))
    seconds, memory, lengths = ours("8x8.lines")
    table.append(
        compared(
            "random 8x8, 6 colours",
            len(lengths),
            seconds,
            memory,
            None,
            prototype_seconds(options.prototype, "8x8.txt", sum(lengths)),
        )
    )

    seconds, memory, lengths = ours(options.sets / "99problems", "--memory-limit", "1GB")
    boards = pq.read_table("out.parquet")["board"].to_pylist()
    assert all(math.isqrt(len(board.replace("/", ""))) == board.count("/") + 1 for board in boards)
    Path("99.txt").write_text("\n".join(boards).replace("/", ""))
    table.append(
        compared(
            "99problems, in 1 GB",
            len(lengths),
            seconds,
            memory,
            None,
            prototype_seconds(options.prototype, "99.txt", sum(lengths)),
        )
    )
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=existing_path, required=True)
    parser.add_argument("--colorfill", type=existing_path, metavar="JAR")
    parser.add_argument("--prototype", type=existing_path, metavar="SCRIPT")
    parser.add_argument("--only", nargs="+", choices=SETS, default=list(SETS))
    arguments = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with scratch_folder():
        os.environ["NUMBA_CACHE_DIR"] = str(Path("prototype-cache").resolve())
        header = [
            "Set",
            "Boards",
            "minmoves (s)",
            "ColorFill (s)",
            "Prototype (s)",
            "Times ColorFill",
            "Times prototype",
            "Peak (MB)",
        ]
        print_table(header, rows(arguments))
