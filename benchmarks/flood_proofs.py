"""Every public Flood-It set as published, and answers under a time limit."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from common import (
    FLOOD_INLINE,
    MINMOVES,
    existing_path,
    generate,
    measure,
    print_table,
    scratch_folder,
    solve_command,
)


def solved(boards: Path | str, *flags: object) -> tuple[dict[str, list], float]:
    """The result's columns and the peak memory. Every move list is replayed by `verify`."""
    start = ["--start", "center"] if Path(boards).stem == "floodtest" else []
    flags = (*start, "--threads", 1, *flags)
    run = measure(*solve_command(boards, *FLOOD_INLINE, *flags), codes=(0, 1))
    measure(*MINMOVES, "verify", "out.parquet")
    return pq.read_table("out.parquet").to_pydict(), run.peak_mb


def row(
    name: str, table: dict[str, list], memory: float, published: list[int] | None
) -> list[object]:
    matches = published and sum(a == b for a, b in zip(table["length"], published, strict=True))
    times = table["solve_ns"]
    return [
        name,
        len(times),
        table["status"].count("optimal"),
        matches,
        sum(table["length"]),
        sum(times) / 1e9,
        max(times) / 1e9,
        memory,
    ]


def rows(sets: Path) -> Iterator[list[object]]:
    def published(name: str) -> list[int]:
        path = next(path for path in sets.glob(f"{name}.*") if path.suffix != ".txt")
        return list(map(int, path.read_text().split()))

    for path in sorted(sets.glob("*.txt")):
        yield row(path.stem, *solved(path), published(path.stem))
    table, memory = solved(sets / "99problems", "--memory-limit", "1GB")
    yield row("99problems", table, memory, table["known_length"])
    yield row(
        "floodtest, 0.01 s a board",
        *solved(sets / "floodtest.txt", "--time-limit", 0.01),
        published("floodtest"),
    )
    for size, colours, count, limit in [("64x64", 36, 5, 0.001)]:
        generate(f"{size}.parquet", "flood", size, count, "--colors", colours)
        yield row(
            f"random {size}, {colours} colours, {limit} s",
            *solved(f"{size}.parquet", "--time-limit", limit),
            None,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=existing_path, required=True)
    folder = parser.parse_args().sets
    with scratch_folder():
        header = [
            "Set",
            "Boards",
            "Proven",
            "As published",
            "Total moves",
            "Solver (s)",
            "Slowest (s)",
            "Peak (MB)",
        ]
        print_table(header, rows(folder))
