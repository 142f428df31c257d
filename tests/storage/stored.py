"""Tiny inputs, and what an output holds, for the tests of what is stored."""

import csv
import io
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from support import as_texts, cli, random_cells, solve

BOARDS = as_texts(random_cells(5, 16, 12, 12, 6))  # a node limit of 1 leaves most of these open


@cache
def fewest_moves():
    return solve(BOARDS, "flood")["length"].to_pylist()


def write_input(path, ids, kind=None):
    """Without compression, the footer stays the same when rows change places."""
    table = pa.table(
        {
            "id": pa.array(ids, kind or pa.int64()),
            "k": ["abc"[number % 3] for number in ids],
            "puzzle": ["flood"] * len(ids),
            "board": [BOARDS[number] for number in ids],
        }
    )
    pq.write_table(table, path, compression="none")


def ids_in(output):
    """The rows that our own reader finds, each checked, or None if it refuses."""
    read = cli("convert", output, "-o", "-")
    if read.code:
        assert (read.code, read.out) == (2, ""), read.err
        return None
    rows = list(csv.DictReader(io.StringIO(read.out)))
    for row in rows:
        number = int(row["id"])
        assert (row["board"], row["k"]) == (BOARDS[number], "abc"[number % 3])
        assert int(row["lower_bound"]) <= fewest_moves()[number] <= int(row["length"])
        assert row["status"] == "bounded" or int(row["length"]) == fewest_moves()[number]
    return [int(row["id"]) for row in rows]


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}
