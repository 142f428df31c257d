"""`verify --minimal` must confirm what is shortest, and nothing else."""

import gzip
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minmoves
from minmoves_solvers.core.batch import Positions
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.puzzles.registry import PUZZLES
from minmoves_solvers.puzzles.searches import certificate_for
from support import ROOT, cli, pressed, random_cells, solve, succeeds, write


def padded(table, padding):
    rows = table.to_pylist()
    for row in rows:
        row["moves"] = padding(row["moves"])
        row["length"] = row["lower_bound"] = len(row["moves"])
    return pa.Table.from_pylist(rows, table.schema)


@pytest.mark.slow
def test_the_sample_is_confirmed():
    said = succeeds("verify", ROOT / "data/sample-answers.parquet", "--minimal").err
    assert "finds no shorter solution for 1,000 rows" in said


@pytest.mark.parametrize("puzzle", ["flood", "flip", "lights-out", "fridge"])
def test_every_padded_row_is_named(puzzle):
    is_flood = puzzle == "flood"
    options = {"size": (10, 10)} if is_flood else {"size": (5, 5), "solvable": True}
    table = minmoves.solve(minmoves.generate(puzzle, count=12, seed=1, **options))
    longer = padded(table, lambda m: [*m, (m[-1] + 1) % 6] if is_flood else sorted([*m, 0, 0]))
    failures = minmoves.verify(longer, minimal=True)["failures"]
    assert len(failures) == 12
    assert all(f"row {row}" in failure for row, failure in enumerate(failures))


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (5, 3), (3, 4), (4, 5), (1, 6), (7, 7)])
def test_the_refrigerators_checker_agrees_with_the_search(shape):
    cells = random_cells(1, 60, *shape, 2)
    cells = np.concatenate([cells, pressed("fridge", cells)])
    expected = solve(cells, "fridge")["length"].fill_null(-1).to_pylist()
    assert PUZZLES["fridge"].checked_lengths(cells, 0, 1 << 20)[0].tolist() == expected


@settings(max_examples=300)
@given(st.integers(0, 20), st.data())
def test_no_altered_certificate_proves_what_is_false(seed, data):
    flood, cells = PUZZLES["flood"], random_cells(seed, 1, 7, 7, 5)
    position, length = Positions(cells, np.zeros(1, np.int64)), solve(cells, "flood")["length"][0]
    honest = certificate_for(flood, position, length.as_py(), Limits())

    def fault(certificate, claim):
        return flood.faults_in_proofs(position, np.array([claim]), [certificate], Limits())[0]

    assert fault(honest, length.as_py()) is None
    codes = np.frombuffer(honest, "<u4", offset=8).tolist()
    for _ in range(data.draw(st.integers(0, 4))):
        at = data.draw(st.integers(0, len(codes)))
        codes[at : at + data.draw(st.integers(0, 5))] = data.draw(st.lists(st.integers(0, 3)))
    assert fault(honest[:8] + np.array(codes, "<u4").tobytes(), length.as_py() + 1)


def test_kept_certificates_are_checked_and_not_made_again():
    command = ["verify", write("r.parquet", solve(random_cells(1, 3, 12, 12, 6), "flood"))]
    command += ["--minimal", "--certificates", "proofs"]
    succeeds(*command)
    succeeds(*command)
    Path("proofs/1.gz").write_bytes(gzip.compress(b"MMFLOOD1"))
    Path("proofs/2.gz").write_bytes(b"damaged")
    run = cli(*command)
    assert run.code == 1
    assert [f"row {row}" in run.out + run.err for row in range(3)] == [False, True, True]


def test_what_is_unproven_or_beyond_the_limits_is_never_passed():
    boards = random_cells(1, 2, 19, 19, 7)
    bounded, exact = solve(boards, "flood", node_limit=1), solve(boards, "flood")
    assert len(minmoves.verify(bounded, minimal=True)["failures"]) == 2
    assert len(minmoves.verify(exact, minimal=True, node_limit=1)["failures"]) == 2
    assert len(minmoves.verify(bounded, minimal=True, sample=1)["failures"]) == 1
