"""Other rules, and the labels of every game, against brute force."""

import json

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import minmoves
from support import TESTS, pressed, random_cells, refusal, solve, solved_file, succeeds
from variant_oracles import fewest_presses_of_every_board, flood_labels, press_labels, reached

RULES = TESTS / "cases" / "rules.jsonl"
LABELS = ["best_moves", "solutions"]
NEAR = {"plus": "010/111/010", "square": "111/111/111", "hex": "011/111/110"}


def text_of(board):
    rows = ["".join("#" if value < 0 else str(value) for value in row) for row in board]
    return "/".join(rows) + "/" * (len(rows) == 1)


def labels_of(columns):
    """Once both checkers have confirmed the answer."""
    table = minmoves.solve(columns, labels=LABELS)
    assert minmoves.verify(table, minimal=True)["failures"] == []
    (row,) = table.to_pylist()
    assert row["status"] in ("optimal", "unsolvable")
    return row["length"], row["solutions"], row["best_moves"]


def grids(rows, cols, values):
    line = st.lists(st.sampled_from(values), min_size=cols, max_size=cols)
    return st.lists(line, min_size=rows, max_size=rows)


def test_the_games_with_known_answers():
    rows = solved_file(RULES, "--with", "best_moves,solutions").to_pylist()
    assert len(rows) == len(RULES.read_text().splitlines())
    for row in rows:
        wanted = (row["want"], row["want_solutions"], row["want_best_moves"])
        assert (row["length"], row["solutions"], row["best_moves"]) == wanted, row["puzzle"]


@pytest.mark.slow
def test_every_command_takes_them():
    succeeds("solve", RULES, "-o", "out.parquet")
    succeeds("verify", "out.parquet", "--minimal")
    assert json.loads(succeeds("grade", "out.parquet", "out.parquet", "--json").out)["score"] == 1
    assert "wrap" in succeeds("stats", "out.parquet").out
    assert "72 reused" in succeeds("solve", RULES, "-o", "b.parquet", "--reuse", "out.parquet").err
    for row in range(0, 72, 4):
        succeeds("show", "out.parquet", "--row", row, "-o", f"{row}.png")
    succeeds("steps", "out.parquet", "-o", "steps.parquet")
    succeeds("solve", "steps.parquet", "-o", "again.parquet")
    succeeds("verify", "again.parquet", "--against", "steps.parquet")


@settings(max_examples=150)
@given(st.data(), st.sampled_from([2, 2, 3, 4, 6]), st.booleans(), st.booleans())
def test_press_games_match_brute_force(data, states, wraps, is_flip):
    shapes = [(1, 4), (2, 2), (4, 1)] + [(2, 3)] * (states < 6) + [(3, 3), (2, 5)] * (states == 2)
    rows, cols = data.draw(st.sampled_from(shapes))
    stencil = text_of(data.draw(grids(3, 3, [1, 0])))
    board = data.draw(grids(rows, cols, [*range(states), -1]))
    cells = [value for row in board for value in row]
    assume("1" in stencil and max(cells) >= 0)
    name = f"{'flip' if is_flip else 'lights-out'}:press={stencil},states={states},holes=#"
    goals = [[value] * len(cells) for value in range(states)]
    if not is_flip:
        goal = data.draw(grids(rows, cols, range(states)))
        name, goals = f"{name},goal={text_of(goal)}", [[value for row in goal for value in row]]
    goals = [[-1 if c < 0 else g for c, g in zip(cells, goal, strict=True)] for goal in goals]
    effects = {at: reached(stencil, wraps, board, at) for at, c in enumerate(cells) if c >= 0}
    found = labels_of({"puzzle": [name + ",wrap" * wraps], "board": [text_of(board)]})
    assert found == press_labels(cells, effects, states, goals)


@settings(max_examples=60)
@given(st.data(), st.sampled_from([2, 3, 4, 6]))
def test_buttons_match_brute_force(data, states):
    (cells,) = data.draw(grids(1, 3, range(states)))
    wiring = data.draw(st.lists(st.sets(st.integers(0, 2)), min_size=1, max_size=5))
    columns = {"board": [[cells]], "buttons": [list(map(sorted, wiring))]}
    found = labels_of(columns | {"puzzle": [f"buttons:states={states}"]})
    assert found == press_labels(cells, dict(enumerate(wiring)), states, [[0, 0, 0]])


@pytest.mark.parametrize(
    ("states", "cells", "buttons"),
    [(2, 16, 30), (2, 20, 37), (2, 21, 42), (2, 14, 50), (3, 13, 26), (4, 9, 17), (6, 7, 15)],
)
@pytest.mark.slow
def test_games_with_very_many_solutions(states, cells, buttons):
    """The transform and the information sets, which small games never reach."""
    wiring = [np.flatnonzero(row).tolist() for row in random_cells(1, 1, buttons, cells, 2)[0]]
    boards = random_cells(2, 300, 1, cells, states)
    numbers = boards[:, 0] @ states ** np.arange(cells)[::-1]
    fewest = fewest_presses_of_every_board(wiring, cells, states)[numbers]
    columns = {"board": boards, "buttons": [wiring] * len(boards)}
    exact = solve(columns, f"buttons:states={states}")
    assert exact["length"].to_pylist() == exact["lower_bound"].to_pylist() == fewest.tolist()
    limited = solve(columns, f"buttons:states={states}", node_limit=300)
    assert np.all(limited["lower_bound"].to_numpy() <= fewest)


@settings(max_examples=150)
@given(st.data(), st.sampled_from(list(NEAR)), st.booleans(), st.sampled_from([None, None, 0, 4]))
def test_floods_match_brute_force(data, near, wraps, goal):
    shape = data.draw(st.sampled_from([(3, 4), (1, 6), (2, 5), (4, 4)]))
    board = data.draw(grids(*shape, [0, 1, 2, 3, 0, 1, 2, -1]))
    assume(board[0][0] >= 0)
    name = f"flood:near={near},holes=#" + ",wrap" * wraps + f",goal={goal}" * (goal is not None)
    found = labels_of({"puzzle": [name], "board": [text_of(board)]})
    assert found == flood_labels(board, NEAR[near], wraps, goal)


@pytest.mark.parametrize("side", [4, 5, 9, 19, 30])
def test_the_general_solver_gives_the_fast_path_its_lengths(side):
    boards = pressed("lights-out", random_cells(side, 8, side, side, 2))
    beside_holes = [text_of([[*row, -1] for row in board]) for board in boards.tolist()]
    general = solve(beside_holes, "lights-out:holes=#")
    assert set(general["status"].to_pylist()) == {"optimal"}
    assert general["length"] == solve(boards, "lights-out")["length"]


@pytest.mark.parametrize("side", [12, 24, 30])
@pytest.mark.slow
def test_large_tori_are_proven(side):
    boards = minmoves.generate("lights-out:wrap", size=(side, side), count=1, seed=1, solvable=True)
    table = minmoves.solve(boards)
    assert table["status"].to_pylist() == ["optimal"]
    assert minmoves.verify(table, minimal=side == 12)["failures"] == []


@pytest.mark.slow
def test_a_limit_leaves_true_bounds():
    boards = minmoves.generate("lights-out:wrap", size=(24, 24), count=1, seed=1, solvable=True)
    exact, limited = minmoves.solve(boards), minmoves.solve(boards, node_limit=1)
    assert "bounded" in limited["status"].to_pylist()
    assert np.all(limited["lower_bound"].to_numpy() <= exact["length"].to_numpy())
    assert np.all(limited["length"].to_numpy() >= exact["length"].to_numpy())


@pytest.mark.parametrize(
    ("name", "hint"), [("lights-out:warp", "wrap"), ("flip:press=sqare", "square")]
)
def test_a_misspelling_is_refused_with_the_right_one(name, hint):
    assert hint in refusal("solve", "-", "--puzzle", name, "-o", "out.csv", stdin=b"01/10\n")
