"""A small result file of all four puzzles."""

import pyarrow as pa

from support import ROOT, write

REFERENCE = ROOT / "data" / "sample-answers.parquet"
BOARDS = {
    "id": ["a", "b", "c", "d"],
    "puzzle": ["flood", "lights-out", "fridge", "flip"],
    "board": ["01/20", "010/111/010", "+--/---/---", "bwwb/bbwb/bwwb/bwww"],
}


def tampered(results, row, **changes):
    rows = results.to_pylist()
    rows[row] |= changes
    return write("tampered.parquet", pa.Table.from_pylist(rows, results.schema))
