"""What a second proof and the labels cost beside the plain solve."""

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
    with scratch_folder():
        print_table(
            ["pc19 with", "Left null", "Seconds", "Relative to the solve"], labels(options.sets)
        )
        print_table(["Set", "solve (s)", "verify --minimal (s)", "Ratio"], proofs(options.sets))


if __name__ == "__main__":
    main()
