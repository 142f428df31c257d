"""Each Flood-It search by itself, against the oracles and against the others."""

from functools import cache

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import minmoves
import oracles
from solvers.flood_searches import SEARCHES, using
from support import answers, as_texts, random_cells, solve
from variant_oracles import flood_labels

STENCILS = {"plus": "010/101/010", "hex": "011/101/110", "square": "111/101/111"}
ONE_OF_EACH = ["usual", "levels", "layers", "nogoods"]


@st.composite
def small_games(draw):
    rows = draw(st.integers(1, 6))
    cols = draw(st.integers(1, 20 // rows))
    palette = draw(st.lists(st.integers(0, 35), min_size=1, max_size=6, unique=True))
    cells = random_cells(draw(st.integers(0, 10**6)), 1, rows, cols, len(palette))[0]
    start = draw(st.integers(0, rows - 1)), draw(st.integers(0, cols - 1))
    return np.array(palette)[cells].tolist(), start


@pytest.mark.parametrize("search", ONE_OF_EACH)
@settings(max_examples=250)
@given(game=small_games())
def test_small_boards_match_breadth_first_search(search, game):
    board, start = game
    with using(search):
        answer = minmoves.solve_board(board, "flood", start=start)
    assert answer.status == "optimal"
    assert answer.length == answer.lower_bound == len(answer.moves)
    assert answer.length == oracles.fewest_floods(board, start)
    assert oracles.wins("flood", board, answer.moves, start)


def variant_name(near, wraps, goal):
    return f"flood:near={near},holes=#" + ",wrap" * wraps + f",goal={goal}" * (goal is not None)


def with_holes(cells, seed):
    is_hole = random_cells(seed + 1, *cells.shape, 12) == 0
    is_hole[:, 0, 0] = False
    return np.where(is_hole, -1, cells.astype(int))


def texts_of(cells):
    return [text.replace("z", "#") for text in as_texts(cells)]  # The last symbol stands for -1.


@settings(max_examples=100)
@given(
    st.integers(0, 10**6),
    st.sampled_from(list(STENCILS)),
    st.booleans(),
    st.sampled_from([None, 0, 7]),
)
def test_variants_match_brute_force(seed, near, wraps, goal):
    cells = with_holes(random_cells(seed, 1, 3, 7, 4), seed)
    length, _, _ = flood_labels(cells[0].tolist(), STENCILS[near], wraps, goal)
    assume(length is not None)
    for search in ONE_OF_EACH:
        with using(search):
            table = solve(texts_of(cells), variant_name(near, wraps, goal))
        assert table["length"].to_pylist() == table["lower_bound"].to_pylist() == [length]


@pytest.mark.parametrize(
    ("rows", "cols", "colours"),
    [(8, 8, 6), (8, 8, 8), (4, 16, 5), (6, 7, 3), (1, 64, 4), (64, 1, 4)],
)
def test_words_levels_and_layers_agree(rows, cols, colours):
    boards, found = random_cells(1, 1500, rows, cols, colours), []
    for search in ("usual", "levels", "layers"):
        with using(search):
            found.append(solve(boards, "flood", start="center")["length"])
    assert found[0] == found[1] == found[2]


@cache
def larger_games():
    """Boards with their lengths by the plain oracle: wide enough for beams and passes."""
    shapes = [(10, 10, 4, 30), (10, 10, 5, 12), (10, 10, 6, 3), (8, 9, 6, 20), (5, 14, 9, 12)]
    boards = [b for *shape, n in shapes for b in random_cells(n, n, *shape).tolist()]
    return boards, [oracles.fewest_floods_by_a_star(board) for board in boards]


@settings(max_examples=60)
@given(game=small_games())
def test_the_two_oracles_agree(game):
    assert oracles.fewest_floods_by_a_star(*game) == oracles.fewest_floods(*game)


@cache
def unmerged_lengths(name, shape):
    boards = random_cells(7, *shape)
    boards = texts_of(with_holes(boards, 7) if "holes" in name else boards)
    with using("layers, unmerged"):
        return boards, solve(boards, name)["length"]


@pytest.mark.parametrize("search", [name for name in SEARCHES if name != "layers, unmerged"])
def test_no_search_changes_a_length(search):
    """Against the search with the fewest cuts, on more and larger boards than the oracle takes."""
    plain = [(400, 9, 9, 5), (60, 13, 14, 6), (100, 8, 9, 12), (8, 17, 17, 6), (8, 22, 22, 4)]
    sets = [("flood", shape) for shape in plain] + [
        (variant_name(*options), (40, 11, 12, 6))
        for options in [("plus", False, 2), ("hex", True, None), ("square", False, 9)]
    ]
    for name, shape in sets:
        boards, exact = unmerged_lengths(name, shape)
        with using(search):
            # A broken search may go round in circles.
            table = solve(boards, name, node_limit=10**7)
        assert table["length"] == table["lower_bound"] == exact
        assert minmoves.verify(table)["failures"] == []


LIMITED = [
    ("levels, handing over", 1),
    ("layers, weak", 1),
    ("layers, weak", 300),
    ("layers, climbing", 600),
    ("nogoods, climbing", 3000),
    ("nogoods, two searchers", 3000),
]


@pytest.mark.parametrize(("search", "node_limit"), [*((name, 0) for name in SEARCHES), *LIMITED])
@pytest.mark.slow
def test_larger_boards_match_the_oracle_or_enclose_it(search, node_limit):
    boards, lengths = larger_games()
    with using(search):
        rows = solve(boards, "flood", node_limit=node_limit).to_pylist()
    assert ("bounded" in {row["status"] for row in rows}) == (node_limit > 0)
    for board, length, row in zip(boards, lengths, rows, strict=True):
        assert row["lower_bound"] <= length <= row["length"]
        assert row["status"] == "bounded" or row["lower_bound"] == row["length"]
        assert oracles.wins("flood", board, row["moves"])


@pytest.mark.parametrize(
    ("search", "name"),
    [("nogoods", "flood"), ("nogoods, two searchers", "flood"), ("nogoods", "flood:goal=3,wrap")],
)
def test_the_checker_accepts_certificates_made_of_nogoods(search, name):
    """A nogood that is unsound but happens to give the right length fails here."""
    for shape in [(40, 9, 9, 5), (15, 13, 14, 6), (15, 8, 9, 12)]:
        table = solve(as_texts(random_cells(9, *shape)), name)
        with using(search):
            assert minmoves.verify(table, minimal=True, engine="inline")["failures"] == []


@pytest.mark.parametrize("search", ["levels", "levels, handing over", "nogoods"])
def test_labels_do_not_depend_on_the_search(search):
    boards, labels = random_cells(10, 4, 9, 9, 5), ["best_moves", "solutions"]
    with using("layers"):
        expected = solve(boards, "flood", labels=labels).select(labels)
    with using(search):
        assert solve(boards, "flood", labels=labels).select(labels) == expected


@pytest.mark.parametrize("shape", [(8, 8, 6), (5, 6, 7), (12, 12, 6)])
def test_a_row_does_not_depend_on_its_companions_or_on_limits_that_it_stays_within(shape):
    boards = random_cells(11, 300, *shape)
    together = solve(boards, "flood")
    assert answers(solve(boards[::-1], "flood")[::-1]) == answers(together)
    for row in range(0, 300, 15):
        nodes = together["nodes"][row].as_py()
        alone = solve(boards[row : row + 1], "flood", node_limit=nodes + 1, time_limit=50)
        assert answers(alone) == answers(together[row : row + 1])


def test_boards_in_lanes_share_their_time_by_their_nodes():
    table = solve(random_cells(12, 20, 8, 8, 6), "flood").sort_by("nodes")
    times = table["solve_ns"].to_pylist()
    assert 0 < times[0] < times[-1]


@pytest.mark.parametrize("search", ["nogoods, two searchers", "nogoods, widening beams"])
def test_threads_do_not_change_what_nogoods_find(search):
    boards = random_cells(13, 6, 18, 18, 7)
    with using(search):
        found = [answers(solve(boards, "flood", threads=threads)) for threads in (1, 2, 5)]
    assert found[0] == found[1] == found[2]


@pytest.mark.slow
def test_a_full_store_of_nogoods_ends_the_search_with_true_bounds():
    boards = random_cells(14, 1, 36, 36, 6)
    (exact,) = solve(boards, "flood").to_pylist()
    with using("nogoods"):
        (row,) = solve(boards, "flood", memory_limit=8_000_000).to_pylist()
    assert (row["status"], "memory" in row["message"]) == ("bounded", True)
    assert row["nodes"] > 100_000, "the beams ran out of room before the nogoods"
    assert row["lower_bound"] <= exact["length"] <= row["length"]
    assert answers(solve(boards, "flood", memory_limit=600_000_000)) == {
        column: [exact[column]] for column in answers(solve(["0/1"], "flood"))
    }


@pytest.mark.parametrize(
    ("rows", "cols", "colours", "length", "most_nodes"),
    [(6, 64, 6, 58, 100_000), (8, 40, 8, 42, 400_000)],
)
def test_long_stripes_are_not_merged_in_vain(rows, cols, colours, length, most_nodes):
    row, col = np.indices((rows, cols))
    answer = minmoves.solve_board((2 * row + col) % colours, "flood", start="center")
    assert (answer.status, answer.length) == ("optimal", length)
    assert answer.nodes < most_nodes
