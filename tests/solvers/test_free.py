"""`flood:free`, against a brute force over colourings and against its second proof."""

import json

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minmoves
from minmoves_solvers.puzzles.free.search import solver
from support import PEOPLE, TESTS, answers, as_texts, cli, random_cells, refusal, solve, solved_file
from variant_oracles import free_labels

CASES = [json.loads(line) for line in (TESTS / "cases" / "free.jsonl").read_text().splitlines()]
STENCILS = {"plus": "010/101/010", "hex": "011/101/110", "triangle": "triangle"}
BEAMS = pytest.mark.parametrize("widest", [solver.WIDEST_BEAM, 0], ids=["beams", "no beams"])


def with_holes(cells, seed, one_in):
    is_hole = random_cells(seed + 1, *cells.shape, one_in) == 0
    return np.where(is_hole, -1, cells.astype(int))


@BEAMS
@pytest.mark.slow
def test_the_known_cases(widest, monkeypatch):
    """Those of 14x14 and more take seconds, and are left to the benchmark."""
    monkeypatch.setattr(solver, "WIDEST_BEAM", widest)
    table = solve(pa.Table.from_pylist([case for case in CASES if len(case["board"]) < 200]))
    assert table["length"].to_pylist() == table["want"].to_pylist()
    assert table["lower_bound"] == table["length"]
    assert minmoves.verify(table)["failures"] == []


@BEAMS
@settings(max_examples=150)
@given(
    st.integers(0, 10**6),
    st.sampled_from([(2, 4, 3), (1, 8, 3), (2, 3, 4), (3, 3, 3), (1, 6, 4), (3, 4, 2)]),
    st.sampled_from(list(STENCILS)),
    st.booleans(),
    st.sampled_from([None, None, 0, 7]),
    st.sampled_from([4, 200]),
)
def test_small_boards_match_brute_force(widest, seed, shape, near, wraps, goal, one_hole_in):
    wraps &= near != "triangle" or shape[:2] == (2, 4)
    (board,) = with_holes(random_cells(seed, 1, *shape), seed, one_hole_in).tolist()
    name = (
        f"flood:free,near={near},holes=#" + ",wrap" * wraps + f",goal={goal}" * (goal is not None)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solver, "WIDEST_BEAM", widest)
        table = solve([board], name, labels="best_moves")
    (row,) = table.to_pylist()
    length, _, best_moves = free_labels(board, STENCILS[near], wraps, goal)
    assert (row["status"], row["length"], row["best_moves"]) == ("optimal", length, best_moves)
    assert row["moves"][:1] <= best_moves[-1:]
    assert minmoves.verify(table, minimal=True, engine="inline")["failures"] == []
    assert len(minmoves.verify(padded(table), minimal=True)["failures"]) == (length > 0)


def padded(table):
    """Playing the last move again changes nothing."""
    rows = table.drop_columns({"best_moves"} & set(table.column_names)).to_pylist()
    for row in rows:
        row["moves"] += row["moves"][-1:]
        row["length"] = row["lower_bound"] = len(row["moves"])
    return pa.Table.from_pylist(rows)


@BEAMS
@pytest.mark.parametrize("options", ["", ",goal=1", ",near=triangle"])
@pytest.mark.slow
def test_the_second_proof_agrees_on_larger_boards(widest, options, monkeypatch):
    """Strips need moves at several cells most often, and holes make islands."""
    monkeypatch.setattr(solver, "WIDEST_BEAM", widest)
    for count, *shape in [(60, 1, 16, 5), (60, 2, 10, 5), (20, 3, 8, 4), (10, 5, 5, 5)]:
        boards = with_holes(random_cells(count, count, *shape), count, 14)
        table = solve(boards, f"flood:free,holes=#{options}")
        assert minmoves.verify(table, minimal=True, engine="inline")["failures"] == []
    assert len(minmoves.verify(padded(table), minimal=True)["failures"]) == len(table)


def test_we_write_the_lowest_cell_of_each_area():
    for board in random_cells(1, 20, 4, 7, 4).tolist():
        for move in minmoves.solve_board(board, "flood:free").moves:
            marked = np.array(minmoves.play(board, [move // 36 * 36 + 35], "flood:free"))
            assert np.flatnonzero(marked == 35)[0] == move // 36
            board = minmoves.play(board, [move], "flood:free")


@pytest.mark.slow
def test_boards_of_very_many_regions():
    row, col = np.indices((30, 30))
    assert minmoves.solve_board((row + col) % 2, "flood:free").length == 30
    (board,) = random_cells(1, 1, 30, 30, 36)
    table = solve([board], "flood:free", node_limit=1, memory_limit=1000)
    assert table["status"].to_pylist() == ["bounded"]
    assert minmoves.verify(table)["failures"] == []


def test_beyond_900_cells_a_row_is_invalid():
    (row,) = solve(np.zeros((1, 17, 53), int), "flood:free").to_pylist()
    assert (row["status"], "at most 900 cells" in row["message"]) == ("invalid", True)


@pytest.mark.parametrize("name", ["flood:free", "flood:free,holes=#"])
def test_both_bounds_improve_as_the_limit_grows(name):
    boards = random_cells(2, 6, 10, 11, 6).astype(int)
    boards[:, :, 8] = -1 if "holes" in name else 0
    tables = [solve(boards, name, node_limit=limit) for limit in (1, 3000, 0)]
    uppers, lowers = ([t[n].to_numpy() for t in tables] for n in ("length", "lower_bound"))
    assert (np.diff(uppers, axis=0) <= 0).all()
    assert (np.diff(lowers, axis=0) >= 0).all()
    assert lowers[0].sum() < lowers[1].sum() < lowers[2].sum() == uppers[2].sum() < uppers[0].sum()
    assert not any(minmoves.verify(table)["failures"] for table in tables)


@pytest.mark.parametrize("limit", ["time", "memory"])
def test_each_limit_leaves_a_bounded_row_that_wins(limit):
    table = solve(
        random_cells(3, 1, 16, 16, 7),
        "flood:free",
        **{f"{limit}_limit": 0.05 if limit == "time" else 1000},
    )
    assert table["status"].to_pylist() == ["bounded"]
    assert limit in table["message"][0].as_py()
    assert minmoves.verify(table)["failures"] == []


def test_a_row_depends_on_its_board_alone():
    boards = random_cells(4, 30, 7, 7, 5)
    assert answers(solve(boards[::-1], "flood:free")[::-1]) == answers(solve(boards, "flood:free"))
    assert answers(solve(boards, "flood:free", start="center")) == answers(
        solve(boards, "flood:free")
    )


def test_solutions_are_not_counted_and_that_is_no_failure():
    run = cli(
        "solve", "-", "--puzzle", "flood:free", "--with", "solutions", "-o", "-", stdin=b"01/12\n"
    )
    assert run.code == 0
    assert "are not counted" in run.out
    assert "--unique" in refusal(
        "generate", "flood:free", "--size", "2x2", "--all", "--unique", "-o", "a.csv"
    )


@pytest.mark.parametrize(
    ("answer", "options", "grade"),
    [
        ("[(0, 0, 1), (0, 2, 1)]", {}, "optimal"),
        ("(0,0,G) (0,2,g)", {}, "optimal"),
        ([[1, 1, 1], [1, 3, 1]], {"base": 1}, "optimal"),
        ('[[0, 0, "G"], [0, 2, "G"]]', {}, "optimal"),
        ([1, 73], {"base": 1}, "optimal"),
        ("[1, 73, 1]", {}, "longer"),
        ("(0, 0, 1)", {}, "not_solved"),
        ("(0, 3, 1)", {}, "malformed"),
        ("(0, 0, 36)", {}, "malformed"),
        ("(0, 0, X)", {}, "malformed"),
        ("So:\nAnswer: [[0,0,1],[0,2,1],[0,1,1]]", {"extract": True}, "longer"),
        ("```\n(0, 0, G)\n(0, 2, G)\n```", {"extract": True}, "optimal"),
    ],
)
def test_grade_reads_triples(answer, options, grade):
    results = solve(["RGB/"], "flood:free", symbols="RGB")
    assert minmoves.grade(results, [answer], **options).table["grade"].to_pylist() == [grade]


def test_play_reads_triples_and_any_cell_of_an_area():
    for moves in ([(0, 1, "B")], [[0, 0, 2]], [36 + 2]):
        assert minmoves.play("RRG/BGG", moves, "flood:free", symbols="RGB") == "BBG/BGG"
    with pytest.raises(minmoves.InputError, match="move 1"):
        minmoves.play("0#1/", [(0, 1, 0)], "flood:free,holes=#")


def test_a_foreign_solution_may_name_any_cell_of_its_first_area():
    table = solve(["110/000"], "flood:free", labels="best_moves")
    foreign = table.set_column(table.column_names.index("moves"), "moves", pa.array([[36]]))
    assert minmoves.verify(foreign)["failures"] == []


def test_triangles_wrap_only_with_even_sides():
    table = solve(as_texts(random_cells(1, 1, 3, 4, 2)), "flood:near=triangle,wrap")
    assert "both sides are even" in table["message"][0].as_py()


def test_all_cells_may_end_equal():
    table = solved_file(PEOPLE / "all-equal.jsonl", "--puzzle", "buttons:states=3,goal=any")
    assert table["length"].to_pylist() == [1, 2, 4]


def test_the_board_may_lie_in_a_nested_object():
    flags = ("--puzzle", "flood:free,holes=#,goal=1", "--board-column")
    table = solved_file(PEOPLE / "nested-levels.json", *flags, "level.tiles")
    assert (table["length"][0].as_py(), table["level"][0]["target"].as_py()) == (2, 1)
    assert minmoves.verify("solved.parquet", minimal=True)["failures"] == []
    said = refusal("solve", PEOPLE / "nested-levels.json", "-o", "a.csv", *flags, "level.cells")
    assert "has no field 'cells'; its fields are 'tiles', 'target'" in said
    mixed = b'{"a": {"b": "01/10"}}\n{"a": {"b": [[0, 1]]}}\n{"a": null}\n'
    assert solved_file("-", *flags, "a.b", stdin=mixed)["length"].to_pylist() == [2, 1, None]
    both = {"a.b": ["01/"], "a": [{"b": "012/"}]}
    assert solve(both, "flood", board_column="a.b")["length"].to_pylist() == [1]
