"""What must hold for every game that options or a wiring can make, against plain rules."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import minmoves
from crossing.games import HOLE, boards_of, games
from minmoves.checking.replay import checked_invariants
from minmoves.settings.job import Reading
from minmoves.solving.in_memory import as_blocks
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.puzzles import options

CASES = games(has_any_start=False).flatmap(lambda game: st.tuples(st.just(game), boards_of(game)))


def text_of(game, board):
    symbols = dict(enumerate("012")) | {HOLE: game.option("holes")}
    return "".join("".join(symbols[value] for value in row) + "/" for row in game.rows(board))


def group_of(game, board):
    reading = Reading(puzzle=game.name)
    (block,) = as_blocks([text_of(game, board)], reading, game.buttons or None)
    (group,) = decode(block).groups
    return group


def values_of(cells):
    return tuple(HOLE if value == options.HOLE else value for value in cells.ravel().tolist())


@given(CASES)
def test_every_answer_wins_and_is_the_shortest(case):
    game, board = case
    answer = minmoves.solve_board(text_of(game, board), game.name, buttons=game.buttons or None)
    assert answer.length == game.labels(board)[0]
    if answer.length is None:
        assert answer.status == "unsolvable"
    else:
        assert game.is_won(game.after(board, answer.moves))
        assert answer.length <= group_of(game, board).puzzle.longest_solution(*game.shape)


@given(CASES, st.data())
def test_playing_follows_the_rules(case, data):
    game, board = case
    group = group_of(game, board)
    legal = np.flatnonzero(group.puzzle.is_move(*game.shape)).tolist()
    if not game.is_flood:
        assert legal == list(game.effects(board))
    moves = data.draw(st.lists(st.sampled_from(legal), max_size=4))
    ends = group.puzzle.after(group.cells, group.starts, np.array([0, len(moves)]), np.array(moves))
    assert values_of(ends) == game.after(board, moves)
    assert group.puzzle.is_won(ends)[0] == game.is_won(game.after(board, moves))


@given(CASES)
def test_no_symmetry_changes_a_length(case):
    game, board = case
    for order in group_of(game, board).puzzle.symmetries(*game.shape):
        assert game.labels([board[at] for at in order])[0] == game.labels(board)[0]


@given(CASES.filter(lambda case: not case[0].is_flood))
def test_no_press_changes_an_invariant(case):
    game, board = case
    puzzle = group_of(game, board).puzzle
    invariants = puzzle.invariants(*game.shape)
    assert np.array_equal(invariants, checked_invariants(puzzle, *game.shape))
    for weights in invariants.reshape(len(invariants), len(board)).tolist():
        for cells in game.effects(board).values():
            assert sum(weights[at] for at in cells) % game.values == 0
