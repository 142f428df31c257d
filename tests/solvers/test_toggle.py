import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minmoves
import oracles
from minmoves.generating.sampling import all_boards
from minmoves_solvers.puzzles.plus.algebra import plus_shape
from minmoves_solvers.puzzles.plus.search import solver as plus
from support import TESTS, answers, pressed, random_cells, solve

FACTS = json.loads((TESTS / "toggle_facts.json").read_text())
SIDES = range(1, 65)
PLUS_PUZZLES = ["lights-out", "flip"]


def shapes_of_nullity(low, high):
    return [(r, c) for r in SIDES for c in SIDES if low <= len(plus_shape(r, c).pivots) <= high]


def solvable(puzzle, seed, count, rows, cols):
    return pressed(puzzle, random_cells(seed, count, rows, cols, 2))


@pytest.mark.parametrize("puzzle", ["flip", "lights-out", "fridge"])
def test_every_4x4_board_matches_breadth_first_search(puzzle):
    distance, masks = oracles.fewest_presses_of_all(puzzle, 4, 4), oracles.press_masks(puzzle, 4, 4)
    found = answers(solve(all_boards(2, (4, 4), 0, 1 << 16), puzzle))
    assert found["length"] == [distance.get(board) for board in range(1 << 16)]
    assert found["status"] == [
        "optimal" if board in distance else "unsolvable" for board in range(1 << 16)
    ]
    for board, length in distance.items():
        moves, end = found["moves"][board], board
        for move in moves:
            end ^= masks[move]
        assert (distance[end], len(moves), moves) == (0, length, sorted(moves))


@pytest.mark.parametrize("name", [n for n in FACTS["boards_by_fewest_moves"] if "5x5" not in n])
def test_published_histograms(name):
    puzzle, size = name.split()
    rows, cols = map(int, size.split("x"))
    counts = Counter(
        solve(all_boards(2, (rows, cols), 0, 1 << rows * cols), puzzle)["length"].to_pylist()
    )
    fact = FACTS["boards_by_fewest_moves"][name]
    assert counts == Counter({None: fact["unsolvable"]} | dict(enumerate(fact["solved_in"])))


def test_all_on_boards_match_oeis_a075464():
    boards = [np.ones((side, side), int) for side in range(1, 55)]
    expected = FACTS["lights_out_all_on_fewest_moves_n_1_to_54"]
    assert solve(boards, "lights-out")["length"].to_pylist() == expected


def test_nullities_match_oeis_a159257():
    nullities = [len(plus_shape(side, side).pivots) for side in SIDES]
    assert nullities == FACTS["plus_press_nullity_n_1_to_64"]


@given(st.sampled_from(PLUS_PUZZLES), st.integers(1, 17), st.integers(1, 17), st.integers(0, 999))
def test_plus_boards_match_elimination_with_the_tie_break(puzzle, rows, cols, seed):
    boards = np.concatenate(
        [solvable(puzzle, seed, 2, rows, cols), random_cells(seed, 1, rows, cols, 2)]
    )
    assert solve(boards, puzzle)["moves"].to_pylist() == [
        oracles.best_presses(puzzle, b) for b in boards.tolist()
    ]


@pytest.mark.parametrize("puzzle", PLUS_PUZZLES)
@pytest.mark.parametrize("shape", [(1, 64), (64, 1), (2, 63), (64, 64), (19, 19), (9, 64)])
def test_edge_shapes_win(puzzle, shape):
    board = solvable(puzzle, 1, 1, *shape)[0].tolist()
    answer = minmoves.solve_board(board, puzzle)
    assert answer.status == "optimal"
    assert oracles.wins(puzzle, board, answer.moves)


def patterns(rows, cols):
    row, col = np.indices((rows, cols))
    noise = random_cells(rows, 1, rows, cols, 2)[0]
    mirror_row, mirror_col = np.minimum(row, rows - 1 - row), np.minimum(col, cols - 1 - col)
    stripes = [row % 2, col % 2, 1 - row % 2, 1 - col % 2, row % 3 == 0, col % 4 < 2]
    mirrors = [noise[mirror_row, col], noise[row, mirror_col], noise[mirror_row, mirror_col]]
    return np.array([*stripes, (row + col) % 2, (row + col + 1) % 2, *mirrors])


def by_full_scan(boards, puzzle):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plus, "_JOIN_FROM_NULLITY", 99)
        return solve(boards, puzzle)["moves"]


@pytest.mark.parametrize("puzzle", PLUS_PUZZLES)
@pytest.mark.slow
def test_the_join_agrees_with_a_full_scan_on_every_shape_it_takes_up_to_nullity_16(puzzle):
    for seed, shape in enumerate(shapes_of_nullity(10, 16)):
        boards = np.concatenate(
            [solvable(puzzle, seed, 3, *shape), pressed(puzzle, patterns(*shape)[:7])]
        )
        assert solve(boards, puzzle)["moves"] == by_full_scan(boards, puzzle), shape


def test_the_scan_agrees_with_elimination_on_a_sample_of_the_other_singular_shapes():
    for seed, shape in enumerate(shapes_of_nullity(1, 9)[::40]):
        board = solvable("flip", seed, 1, *shape)[0].tolist()
        assert minmoves.solve_board(board, "flip").moves == oracles.best_presses("flip", board)


@pytest.mark.slow
def test_the_join_agrees_with_a_full_scan_up_to_nullity_24():
    for seed, shape in enumerate([*shapes_of_nullity(17, 23)[::3], (62, 62)]):
        boards = pressed("lights-out", [random_cells(seed, 1, *shape, 2)[0], patterns(*shape)[0]])
        assert solve(boards, "lights-out")["moves"] == by_full_scan(boards, "lights-out"), shape


def test_larger_nullities_give_one_length_however_turned():
    for seed, shape in enumerate(shapes_of_nullity(25, 64)):
        board = solvable("lights-out", seed, 1, *shape)[0]
        found = answers(solve([board, board.T, board[::-1], np.rot90(board)], "lights-out"))
        assert (set(found["status"]), len(set(found["length"]))) == ({"optimal"}, 1), shape


@pytest.mark.parametrize("puzzle", PLUS_PUZZLES)
@pytest.mark.parametrize("shape", [(39, 39), (47, 63), (61, 61)])
def test_patterned_press_sets_finish(puzzle, shape):
    grids = patterns(*shape)
    boards = pressed(puzzle, grids)
    for grid, board, row in zip(grids, boards, solve(boards, puzzle).to_pylist(), strict=True):
        assert row["status"] == "optimal"
        assert row["length"] <= grid.sum()
        assert oracles.wins(puzzle, board.tolist(), row["moves"])


@given(st.integers(1, 7), st.integers(1, 7), st.integers(0, 999))
def test_small_refrigerators_match_elimination(rows, cols, seed):
    boards = np.concatenate(
        [solvable("fridge", seed, 2, rows, cols), random_cells(seed, 1, rows, cols, 2)]
    )
    for board, row in zip(boards.tolist(), solve(boards, "fridge").to_pylist(), strict=True):
        best = oracles.best_presses("fridge", board)
        assert row["length"] == (None if best is None else len(best))
        assert best is None or oracles.wins("fridge", board, row["moves"])


@pytest.mark.parametrize("shape", [(11, 11), (13, 13), (15, 13), (63, 11), (63, 9)])
def test_odd_refrigerators_match_a_plain_scan(shape):
    boards = solvable("fridge", 7, 8, *shape)
    expected = [oracles.fewest_fridge_presses(board) for board in boards.tolist()]
    for turned in (boards, boards.transpose(0, 2, 1)):
        found = answers(solve(turned, "fridge"))
        assert (found["length"], set(found["status"])) == (expected, {"optimal"})
        assert oracles.wins("fridge", turned[0].tolist(), found["moves"][0])


@pytest.mark.parametrize("shape", [(27, 27), (64, 64), (64, 63), (63, 64), (1, 64), (25, 63)])
def test_large_refrigerators_are_proven_alike_with_their_lines_shuffled(shape):
    board = solvable("fridge", 8, 1, *shape)[0]
    found = answers(solve([board, np.roll(board[::-1], 5, axis=1).T], "fridge"))
    assert (found["status"], found["length"][0]) == (["optimal"] * 2, found["length"][1])
    assert oracles.wins("fridge", board.tolist(), found["moves"][0])


@pytest.mark.parametrize(
    ("puzzle", "side", "limit"),
    [
        ("fridge", 31, {"node_limit": 3000}),
        ("fridge", 31, {"time_limit": 1e-6}),
        ("lights-out", 61, {"node_limit": 1000}),
        ("flip", 61, {"node_limit": 1000}),
        ("flip", 61, {"time_limit": 1e-6}),
        ("lights-out", 61, {"memory_limit": "1MB"}),
    ],
)
def test_limits_leave_a_winning_set_and_a_true_bound(puzzle, side, limit):
    board = solvable(puzzle, 9, 1, side, side)[0]
    answer = minmoves.solve_board(board, puzzle, **limit)
    exact = minmoves.solve_board(board, puzzle)
    assert (answer.status, exact.status) == ("bounded", "optimal")
    assert answer.lower_bound <= exact.length <= answer.length
    assert oracles.wins(puzzle, board.tolist(), answer.moves)


def test_the_largest_odd_refrigerator_narrows_as_the_limit_grows():
    board = solvable("fridge", 10, 1, 63, 63)[0]
    brief, long = (minmoves.solve_board(board, "fridge", node_limit=n) for n in (1000, 5_000_000))
    assert brief.lower_bound < long.lower_bound < long.length < brief.length
