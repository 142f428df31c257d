import json

import pyarrow as pa
import pyarrow.parquet as pq

import minmoves
from minmoves.solving import old_answers
from support import as_texts, cli, random_cells, solve, succeeds, write

HARD = as_texts(random_cells(1, 6, 22, 22, 9))


def solved(name, boards, **limits):
    return write(name, solve(boards, "flood", **limits))


def reusing(boards, *old, **limits):
    path = write("b.parquet", {"board": boards})
    options = {"puzzle": "flood", "engine": "inline", "overwrite": True}
    summary = minmoves.solve_file(path, "out.parquet", reuse=list(old), **options, **limits)
    return summary, pq.read_table("out.parquet").to_pydict()


def padded(boards, extra):
    table = solve(boards, "flood")
    rows = table.to_pylist()
    for row in rows:
        row["moves"] += row["moves"][-1:] * extra
        row["length"] = row["lower_bound"] = len(row["moves"])
    return write("padded.parquet", pa.Table.from_pylist(rows, table.schema))


def test_a_list_that_is_too_long_does_not_live_on():
    old, path = padded(["012/112/221"], 1), write("b.lines", "012/112/221")
    said = succeeds("solve", path, "--puzzle", "flood", "-o", "out.parquet", "--reuse", old).err
    assert "1 of the old answers are wrong: a shorter solution exists" in said
    assert pq.read_table("out.parquet")["length"].to_pylist() == [3]


def test_a_disproved_bound_does_not_return_under_a_limit():
    best = solve(HARD[:1], "flood")["length"][0].as_py()
    _, found = reusing(HARD[:1], padded(HARD[:1], 5), node_limit=1)
    assert found["lower_bound"][0] <= best <= found["length"][0] < best + 5


def test_several_files_are_all_used_and_trust_is_counted():
    easy, hard = solved("easy.parquet", ["012/112/221"]), solved("hard.parquet", HARD[:1])
    path = write("b.lines", f"012/112/221\n{HARD[0]}")
    flags = ("--puzzle", "flood", "-o", "out.parquet", "--reuse", easy, "--reuse", hard)
    said = cli("solve", path, *flags).err
    assert "2 reused" in said
    assert "the earlier proofs of 1 hard board" in said
    assert json.loads(pq.read_schema("out.parquet").metadata[b"minmoves"])["solver_revision"] == 1


def test_a_run_gives_no_worse_than_it_was_handed():
    old = pq.read_table(solved("old.parquet", HARD, node_limit=200_000)).to_pydict()
    alone = solve(HARD, "flood", node_limit=1).to_pydict()
    _, found = reusing(HARD, "old.parquet", node_limit=1)
    assert "bounded" in old["status"]
    assert sum(alone["length"]) > sum(old["length"])
    assert (found["length"], found["lower_bound"]) == (old["length"], old["lower_bound"])
    succeeds("verify", "out.parquet")


def test_the_proofs_of_an_unsound_revision_are_void(monkeypatch):
    old = pq.read_table(solved("old.parquet", HARD[:1]))
    monkeypatch.setattr(old_answers, "OLDEST_SOUND_REVISION", 2)
    summary, found = reusing(HARD[:1], "old.parquet", node_limit=1)
    assert (summary.reused, summary.trusted, found["status"]) == (0, 0, ["bounded"])
    assert found["lower_bound"] < found["length"] == old["length"].to_pylist()
