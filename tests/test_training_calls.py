"""The short ways for one board must give what the commands give."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minmoves
from crossing.games import boards_of, games
from crossing.spellings import Spelling
from support import random_cells, solve, write

PLAIN = Spelling("text", "", ())
CASES = games().flatmap(lambda game: st.tuples(st.just(game), boards_of(game)))
MOVES = st.lists(st.integers(0, 5) | st.sampled_from([-1, 36, 37, 73, 99999]), max_size=4)
WORDS = ["I give up.", "unsolvable", "Impossible", "no solution", "", "a b", "null", "12", "1 xy"]
ANSWERS = st.one_of(
    MOVES,
    st.builds(str.format, st.sampled_from(["{}", "So:\nAnswer: {}", "<answer>{}</answer>"]), MOVES),
    st.builds(str.join, st.sampled_from(["", " ", ","]), MOVES.map(lambda m: map(str, m))),
    st.sampled_from([*WORDS, None, "(0, 1)", [[0, 1]], [[0, 1, 1]], [1.0], 3]),
)


def options_of(game):
    wiring = {"buttons": game.buttons} if game.buttons else {}
    return wiring | ({"start": divmod(game.start, game.shape[1])} if game.start else {})


@settings(max_examples=250)
@given(CASES, ANSWERS, st.booleans())
def test_grade_answer_is_grade(case, answer, extract):
    game, board = case
    text, options = (
        PLAIN.text(game, board).removesuffix("/" * (game.shape[0] > 1)),
        options_of(game),
    )
    graded = minmoves.grade(solve([text], game.name, **options), [answer], extract=extract)
    (expected,) = graded.table.drop_columns(["id", "moves"]).to_pylist()
    quick = minmoves.grade_answer(text, answer, game.name, extract=extract, **options)
    assert vars(quick) == expected | {"distance_left": quick.distance_left}
    # A node limit that is never hit leaves only the long way.
    options["node_limit"] = 10**9
    assert minmoves.grade_answer(text, answer, game.name, extract=extract, **options) == quick
    if quick.grade in ("malformed", "missing"):
        assert quick.distance_left is None
    elif isinstance(answer, list) and all(type(move) is int for move in answer):
        end = game.after(board, answer)
        if not game.is_free or max(end) < 3:  # The oracle is slow with more colours.
            assert quick.distance_left == game.labels(end)[0]


@given(CASES, st.lists(st.integers(0, 3), max_size=3), st.booleans())
def test_play_and_labels_are_the_same_either_way(case, moves, as_text):
    game, board = case
    written = PLAIN.text(game, board).rstrip("/") if as_text else game.rows(board)
    options, size = options_of(game) | {"puzzle": game.name}, {"size": game.shape}
    if as_text and game.shape[0] == 1:
        options |= size

    def outcome(call, *arguments, **keywords):
        try:
            return call(written, *arguments, **keywords)
        except minmoves.InputError as error:
            return str(error)

    assert outcome(minmoves.play, moves, **options) == outcome(
        minmoves.play, moves, **options | size
    )
    labels = ["best_moves", "solutions"][: 1 + len(moves) % 2]
    quick, slow = (minmoves.solve_board(written, labels=labels, **options | s) for s in ({}, size))
    for name in ("status", "moves", "message", "best_moves", "solutions"):
        assert getattr(quick, name) == getattr(slow, name)


@pytest.mark.parametrize(
    "answer",
    [object(), b"\xff", "\ud800", {"a": {1}}, [[]], [None], [2**70], [1, "x"], float("nan")],
)
def test_a_bad_answer_never_raises(answer):
    grade = minmoves.grade_answer("012/112/221", answer, "flood")
    assert grade.grade in ("malformed", "missing", "not_solved")
    assert grade.optimal_length == 3


def test_a_bad_board_does_raise():
    with pytest.raises(minmoves.InputError, match="row"):
        minmoves.grade_answer("01/1", [1], "flood")


def test_an_unproven_board_has_no_optimum_and_no_distance():
    board = random_cells(1, 1, 24, 24, 8)[0]
    grade = minmoves.grade_answer(board, [1, 2], "flood", node_limit=1)
    assert (grade.grade, grade.optimal_length, grade.distance_left) == ("not_solved", None, None)


@pytest.mark.parametrize("name", ["flood", "flood:free,near=hex", "lights-out:states=3", "fridge"])
def test_play_batch_is_play_for_each_board(name):
    boards = random_cells(1, 300, 2, 2, 2 + ("states" in name)).astype(np.int64)
    moves, kept = random_cells(2, 1, 1, 300, 4).ravel(), boards.copy()
    played, is_won = minmoves.play_batch(boards, moves, name)
    assert np.array_equal(boards, kept)
    assert played.tolist() == [
        minmoves.play(b, [m], name) for b, m in zip(boards, moves, strict=True)
    ]
    assert is_won.tolist() == [length == 0 for length in solve(played, name)["length"].to_pylist()]
    assert 0 < is_won.sum() < len(boards)


def test_play_batch_keeps_each_boards_holes_and_takes_triples():
    boards = [[[0, -1, 0]], [[0, 0, 1]], [[-1, 0, 1]]]
    moves = [(0, 2, 1), (0, 1, 1), (0, 2, 0)]
    played, is_won = minmoves.play_batch(boards, moves, puzzle="flood:free,holes=#")
    assert played.tolist() == [[[0, -1, 1]], [[1, 1, 1]], [[-1, 0, 0]]]
    assert is_won.tolist() == [False, True, True]
    assert minmoves.play_batch(np.zeros((0, 2, 2), int), [], "flood")[0].shape == (0, 2, 2)


@pytest.mark.parametrize(
    ("boards", "moves", "said"),
    [
        ([[0, 1]], [1], "the shape"),
        ([[[0, 1]]], [1, 2], "1 whole number"),
        ([[[0, 1]]], [0.5], "1 whole number"),
        ([[[0, 1]], [[0, 256]]], [1, 1], "row 1 .from 0. is not a board"),
        ([[[0, 1]], [[0, -1]]], [1, 1], "row 1 .from 0. is not a board"),
        ([[[0, 1]], [[0, 1]]], [1, 65537], "65537 is not allowed on board 1"),
        ([[[0, 1]]], [(0, 0, 1)], "not allowed on board 0"),
    ],
)
def test_play_batch_names_what_is_wrong(boards, moves, said):
    with pytest.raises(minmoves.InputError, match=said):
        minmoves.play_batch(boards, moves, "flood")


def test_to_numpy():
    table = {
        "board": ["0#/21", "RG/GR"],
        "symbols": [None, "GR"],
        "puzzle": ["flood:holes=#", "flip"],
    }
    for source in (table, write("boards.parquet", table)):
        array = minmoves.to_numpy(source)
        assert (array.dtype, array.tolist()) == (np.int8, [[[0, -1], [2, 1]], [[1, 0], [0, 1]]])
    with pytest.raises(minmoves.InputError, match=r"row 1 .from 0. is 1x2, but row 0 is 2x2"):
        minmoves.to_numpy(["01/10", "01/"], "flood")
