"""`diff`, against a plain pairing of lists."""

import json
from collections import defaultdict, deque

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minmoves
from support import cli, refusal, solve, write

BOARDS = ["01/10", "00/01", "01/22", "no board"]
ROWS = st.lists(st.tuples(st.sampled_from(BOARDS), st.sampled_from([1, 2, None])), max_size=7)


def table_of(rows, **columns):
    boards, lengths = (
        pa.array([r[0] for r in rows], "string"),
        pa.array([r[1] for r in rows], "int64"),
    )
    puzzles = pa.array(["flood"] * len(rows), "string")
    return pa.table({"puzzle": puzzles, "board": boards, "length": lengths} | columns)


def plainly(old, new, old_keys, new_keys):
    waiting, found = defaultdict(deque), []
    for row, key in enumerate(old_keys):
        waiting[key].append(row)
    for row, key in enumerate(new_keys):
        partner = waiting[key].popleft() if waiting[key] else None
        if partner is None or old[partner] != new[row]:
            found.append(("added" if partner is None else "changed", partner, row))
    removed = sorted(row for rows in waiting.values() for row in rows)
    return found + [("removed", row, None) for row in removed]


def listed(table):
    return [(row["change"], row["old_row"], row["new_row"]) for row in table.to_pylist()]


@given(ROWS, ROWS)
def test_repeated_boards_pair_in_order(old, new):
    expected = plainly(old, new, *([board for board, _ in rows] for rows in (old, new)))
    assert listed(minmoves.diff(table_of(old), table_of(new))) == expected


@given(ROWS, ROWS, st.permutations(range(8)), st.sampled_from([1, 10**15]), st.booleans())
def test_keys_pair_as_text(old, new, order, step, is_text):
    old_keys, new_keys = ([n * step for n in own] for own in (range(len(old)), order[: len(new)]))
    theirs = pa.array(new_keys, "int64").cast("string" if is_text else "int64")
    found = minmoves.diff(table_of(old, id=pa.array(old_keys, "int64")), table_of(new, id=theirs))
    assert listed(found) == plainly(old, new, old_keys, new_keys)


def test_spelling_and_moves_make_no_difference():
    old = solve({"board": ["01/10", "012/112/221"]}, "flood")
    new = solve({"board": [[[0, 1, 2], [1, 1, 2], [2, 2, 1]], [[0, 1], [1, 0]]]}, "flood")
    assert len(minmoves.diff(old, new.drop_columns("moves"))) == 0
    assert len(minmoves.diff(old, {"Board": ["0110", "0 1 2/1 1 2/2 2 1"], "LENGTH": [2, 3]})) == 0
    elsewhere = solve({"board": ["01/10", "012/112/221"]}, "flood", start=(1, 1))
    assert len(minmoves.diff(old, elsewhere)) == 4


def test_another_solvers_lengths_are_compared():
    old = write("old.parquet", solve({"id": [7, 8, 9], "board": ["01/10"] * 3}, "flood"))
    new = write("new.csv", "ID;Length\n9;2.0\n8;3\n10;1\n")
    outcome = cli("diff", old, new, "-o", "changes.parquet")
    assert (outcome.code, outcome.out.splitlines()) == (
        1,
        [
            "changed id 8: optimal, 2 moves -> 3 moves",
            "added id 10: 1 move",
            "removed id 7: optimal, 2 moves",
        ],
    )
    assert pq.read_table("changes.parquet") == minmoves.diff(old, new)
    counts = json.loads(cli("diff", old, new, "--json").out)
    assert [counts[name] for name in ("same", "changed", "added", "removed")] == [1, 1, 1, 1]
    assert cli("diff", old, old).code == 0


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("id,length\n1,2\n2,2\n1,2\n", [], "rows 0 and 2 (from 0) both have the id 1"),
        ("id,length\nb,2\nb,2\n", [], "rows 0 and 1 (from 0) both have the id 'b'"),
        ("id,length\n1,2\n,2\n", [], "row 1 (from 0) has no id"),
        ("id,length\n1,two\n", [], "row 0 (from 0) has the length 'two'"),
        ("id,par\n1,2\n", [], "no board, status or length"),
        ("name,length\n1,2\n", [], "no boards, and no id"),
        ("id,length\n1,2\n", ["--key", "board"], "board"),
    ],
)
def test_refusals_name_the_file_and_the_cause(text, flags, cause):
    old = write("old.parquet", solve({"id": [1], "board": ["01/10"]}, "flood"))
    said = refusal("diff", old, write("new.csv", text), *flags)
    assert "new.csv" in said
    assert cause in said


def test_tables_beyond_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr("minmoves.reporting.diff_tables.usable_memory", lambda: 60)
    old = write("old.parquet", table_of([("01/10", 2)] * 9))
    assert "a sixth of this machine's memory" in refusal("diff", old, old)
