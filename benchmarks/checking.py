"""What a second proof and the labels cost beside the plain solve, and one call of `solve_board`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from common import (
    FLOOD_INLINE,
    MINMOVES,
    generate,
    measure,
    options_of,
    print_table,
    scratch_folder,
    solve_command,
)

ONE_BOARD = """
import time, minmoves, numpy as np
boards = np.random.default_rng(1).integers(0, 6, (500, 6, 6))
texts = ["/".join("".join(map(str, row)) for row in board) for board in boards]
minmoves.solve_board(texts[0], "flood")
began = time.perf_counter()
for text in texts:
    minmoves.solve_board(text, "flood")
print((time.perf_counter() - began) / len(texts) * 1e6)
"""


def proofs(sets: Path) -> Iterator[list[object]]:
    generate("30x30.parquet", "flood", "30x30", 20)
    for boards in (*sorted(sets.glob("*.txt")), sets / "99problems", Path("30x30.parquet")):
        start = ("--start", "center") * (boards.stem == "floodtest")
        solved = measure(*solve_command(boards, *FLOOD_INLINE, *start)).seconds
        proven = measure(*MINMOVES, "verify", "out.parquet", "--minimal", "--engine", "inline")
        yield [boards.stem, solved, proven.seconds, proven.seconds / solved]


def labels(sets: Path) -> Iterator[list[object]]:
    plain = measure(*solve_command(sets / "pc19.txt", *FLOOD_INLINE)).seconds
    for label in ("best_moves", "solutions"):
        command = solve_command(sets / "pc19.txt", *FLOOD_INLINE, "--with", label)
        seconds = measure(*command, codes=(0, 1)).seconds
        yield [label, pq.read_table("out.parquet")[label].null_count, seconds, seconds / plain]


def main() -> None:
    options = options_of(__doc__, needs_sets=True).parse_args()
    pythons = {"minmoves": sys.executable}
    if options.baseline:
        pythons["Baseline"] = str(options.baseline.with_name("python"))
    with scratch_folder():
        print_table(
            ["solve_board, 6x6", "A call (us)"],
            ([name, float(measure(at, "-c", ONE_BOARD).out)] for name, at in pythons.items()),
        )
        print_table(
            ["pc19 with", "Left null", "Seconds", "Relative to the solve"], labels(options.sets)
        )
        print_table(["Set", "solve (s)", "verify --minimal (s)", "Ratio"], proofs(options.sets))


if __name__ == "__main__":
    main()
