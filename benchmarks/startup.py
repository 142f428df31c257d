"""The first run's compilation, and the start-up time once compiled."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from common import (
    MINMOVES,
    existing_path,
    generate,
    measure,
    print_table,
    quickest,
    scratch_folder,
    solve_command,
)


def rows(prototype: Path | None) -> Iterator[list[object]]:
    for size in ("8x8", "14x14"):
        generate(f"{size}.lines", "flood", size, 1)
    Path("flat.txt").write_text(Path("14x14.lines").read_text().replace("/", ""))
    os.environ["NUMBA_CACHE_DIR"] = str(Path("prototype-cache").resolve())
    theirs = measure(sys.executable, prototype, "flat.txt").seconds if prototype else None
    for size in ("14x14", "8x8"):
        os.environ["MINMOVES_CACHE_DIR"] = str(Path(f"cache-{size}").resolve())
        solve = solve_command(f"{size}.lines", "--puzzle", "flood")
        ours = measure(*solve).seconds
        yield [
            f"First run, one {size} board",
            ours,
            "the prototype's first run",
            theirs,
            theirs and ours / theirs,
        ]
    imports = "import numba, pyarrow.parquet"
    floor, *runs = quickest(9, (sys.executable, "-c", imports), solve, (*MINMOVES, "--help"))
    for name, run in zip(("Later runs, one 8x8 board", "`--help`"), runs, strict=True):
        yield [name, run.seconds, f"`{imports}`", floor.seconds, run.seconds / floor.seconds]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prototype", type=existing_path, metavar="SCRIPT")
    script = parser.parse_args().prototype
    with scratch_folder():
        print_table(["Command", "Seconds", "Yardstick", "Its seconds", "Ratio"], rows(script))
