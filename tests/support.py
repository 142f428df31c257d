"""Small helpers that many tests share."""

import io
import logging
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import minmoves
from minmoves import cli as command_line
from minmoves_solvers.codec.columns import offsets_of
from minmoves_solvers.puzzles.registry import PUZZLES

TESTS = Path(__file__).parent
ROOT = TESTS.parent
PEOPLE = TESTS / "cases" / "people"
FLOOD_SETS = ROOT.parent / "shared" / "boards" / "flood"
needs_public_sets = pytest.mark.skipif(not FLOOD_SETS.is_dir(), reason="no public board sets")
ANSWER_COLUMNS = ["status", "length", "lower_bound", "moves", "nodes"]


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def cli(*arguments, stdin=b""):
    """Run the command in this process. Nothing may start Ray here: see `processes`."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    logger, handler = logging.getLogger("minmoves"), logging.StreamHandler(err)
    logger.addHandler(handler)
    with (
        mock.patch.object(sys, "argv", ["minmoves", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        mock.patch("minmoves.cli.session.begin"),
        mock.patch("minmoves_solvers.core.machine.usable_cores", return_value=1),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ending,
    ):
        command_line.main()
    logger.removeHandler(handler)
    return Outcome(
        ending.value.code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()
    )


def succeeds(*arguments, stdin=b""):
    outcome = cli(*arguments, stdin=stdin)
    assert outcome.code == 0, outcome.err
    return outcome


def refusal(*arguments, stdin=b""):
    outcome = cli(*arguments, stdin=stdin)
    assert (outcome.code, outcome.out) == (2, ""), outcome.err
    return outcome.err


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict | pa.Table):
        pq.write_table(pa.table(content), path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def solved_file(*arguments, stdin=b""):
    outcome = cli("solve", *arguments, "-o", "solved.parquet", "--overwrite", stdin=stdin)
    assert outcome.code in (0, 1), outcome.err
    return pq.read_table("solved.parquet")


def solve(boards, puzzle=None, **options):
    return minmoves.solve(boards, puzzle, engine="inline", **options)


def answers(table):
    return table.select(ANSWER_COLUMNS).to_pydict()


def random_cells(seed, count, rows, cols, colours):
    """From the one NumPy generator whose stream is frozen."""
    return np.random.RandomState(seed).randint(0, colours, (count, rows, cols)).astype(np.uint8)


def pressed(puzzle, grids):
    """The boards that these press grids solve."""
    flat = np.asarray(grids).reshape(len(grids), -1)
    blank, starts = np.zeros(np.shape(grids), np.uint8), np.zeros(len(grids), np.int16)
    return PUZZLES[puzzle].after(blank, starts, offsets_of(flat.sum(axis=1)), np.nonzero(flat)[1])


def as_texts(cells):
    alphabet = PUZZLES["flood"].alphabets[0]
    return [
        "".join("".join(alphabet[c] for c in row) + "/" for row in board)
        for board in cells.tolist()
    ]


def journals(folder="_out.parquet.unfinished"):
    with suppress(FileNotFoundError):  # a live run removes them
        return [path for path in Path(folder).glob("[0-9]*/*") if path.stat().st_size]
    return []
