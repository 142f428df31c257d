"""The first run's compilation, and the start-up time once compiled."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from common import (
    MINMOVES,
    by,
    generate,
    measure,
    options_of,
    print_table,
    quickest,
    scratch_folder,
    solve_command,
)


def rows(baseline: Path | None) -> Iterator[list[object]]:
    for size in ("8x8", "14x14"):
        generate(f"{size}.lines", "flood", size, 1)
    for size in ("14x14", "8x8"):
        os.environ["MINMOVES_CACHE_DIR"] = str(Path(f"cache-{size}").resolve())
        solve = solve_command(f"{size}.lines", "--puzzle", "flood")
        ours, theirs = measure(*solve).seconds, baseline and measure(*by(baseline, solve)).seconds
        yield [
            f"First run, one {size} board",
            ours,
            "the baseline",
            theirs,
            theirs and ours / theirs,
        ]
    imports = "import numba, pyarrow.parquet"
    yardsticks = {f"`{imports}`": (sys.executable, "-c", imports)}
    yardsticks |= {"the baseline": by(baseline, solve)} if baseline else {}
    later, helping, *floors = quickest(9, solve, (*MINMOVES, "--help"), *yardsticks.values())
    for name, floor in zip(yardsticks, floors, strict=True):
        ratio = later.seconds / floor.seconds
        yield ["Later runs, one 8x8 board", later.seconds, name, floor.seconds, ratio]
    floor = floors[0].seconds
    yield ["`--help`", helping.seconds, f"`{imports}`", floor, helping.seconds / floor]


if __name__ == "__main__":
    options = options_of(__doc__).parse_args()
    with scratch_folder():
        header = ["Command", "Seconds", "Yardstick", "Its seconds", "Ratio"]
        print_table(header, rows(options.baseline))
