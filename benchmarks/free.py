"""Flood-It from any cell, on one core: random boards, or else the named files of levels."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import minmoves
from common import existing_path, options_of, print_table

BOARDS = 20
SIZES = [(8, 10, 4), (12, 12, 6), (20, 20, 4), (14, 14, 6)]


def figures(results: pa.Table) -> list[object]:
    seconds, proven = pc.divide(results["solve_ns"], 1e9), pc.equal(results["status"], "optimal")
    times = (pc.sum(seconds), pc.approximate_median(seconds), pc.max(seconds))
    return [len(results), *(each.as_py() for each in (pc.sum(proven), *times))]


def random_boards() -> Iterator[list[object]]:
    for rows, cols, colours in SIZES:
        boards = minmoves.generate(
            "flood:free", size=(rows, cols), colors=colours, count=BOARDS, seed=1
        )
        yield [
            f"{rows}x{cols}, {colours} colours",
            *figures(minmoves.solve(boards, engine="inline")),
        ]


def levels(paths: list[object]) -> Iterator[list[object]]:
    for path in paths:
        results = minmoves.solve(pq.read_table(path), engine="inline")
        proven = results.filter(pc.equal(results["status"], "optimal"))
        confirmed = minmoves.verify(proven, minimal=True, engine="inline")["confirmed"]
        beaten = pc.sum(pc.less(results["length"], results["par"])).as_py()
        yield [path, *figures(results), confirmed, beaten]


if __name__ == "__main__":
    parser = options_of(__doc__)
    parser.add_argument("levels", nargs="*", type=existing_path, help="Parquet: puzzle, board, par")
    header, paths = (
        ["Set", "Boards", "Proven", "Solver (s)", "Median", "Slowest"],
        parser.parse_args().levels,
    )
    if paths:
        print_table([*header, "Confirmed", "Pars beaten"], levels(paths))
    else:
        print_table(header, random_boards())
