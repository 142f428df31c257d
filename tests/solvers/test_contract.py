"""What must hold for every puzzle in the table, and so for any that is added."""

import numpy as np
import pytest

import minmoves
import oracles
from minmoves.checking.replay import checked_invariants
from minmoves_solvers.puzzles.registry import PUZZLES
from support import answers, pressed, random_cells, solve

# The rules of `buttons` come with each row: see test_contract_of_variants.py.
WHOLE = {name: puzzle for name, puzzle in PUZZLES.items() if name != "buttons"}
pytestmark = pytest.mark.parametrize("puzzle", WHOLE.values(), ids=WHOLE)
SHAPES = [(1, 1), (1, 5), (4, 4), (5, 5), (3, 6), (9, 9), (11, 11)]


def test_its_example_is_solved(puzzle):
    answer = minmoves.solve_board(puzzle.example, puzzle.name)
    assert answer.length > 0
    assert oracles.wins(puzzle.name, oracles.parse(puzzle.example), answer.moves)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_answer_wins_and_every_refusal_has_a_reason(puzzle, shape):
    boards = random_cells(1, 60, *shape, 4 if puzzle.has_start else 2)
    invariants = checked_invariants(puzzle, *shape)
    for board, row in zip(boards, solve(boards, puzzle.name).to_pylist(), strict=True):
        has_reason = any((board & cells).sum() % 2 for cells in invariants)
        assert row["status"] == ("unsolvable" if has_reason else "optimal")
        assert has_reason or oracles.wins(puzzle.name, board.tolist(), row["moves"])


@pytest.mark.parametrize("shape", [(1, 5), (4, 4), (5, 5), (3, 6), (5, 7), (5, 13)])
def test_every_answer_is_the_shortest(puzzle, shape):
    boards = random_cells(3, 12, *shape, 4 if puzzle.has_start else 2)
    if not puzzle.has_start:
        boards = pressed(puzzle.name, boards)
    expected = [oracles.fewest_moves(puzzle.name, board) for board in boards.tolist()]
    assert solve(boards, puzzle.name)["length"].to_pylist() == expected


@pytest.mark.parametrize("shape", SHAPES)
def test_no_press_changes_an_invariant(puzzle, shape):
    invariants = puzzle.invariants(*shape)
    assert np.array_equal(invariants, checked_invariants(puzzle, *shape))
    for cells in invariants:
        for press in range(cells.size):
            assert sum(cells[at] for at in oracles.toggled_by(puzzle.name, press, *shape)) % 2 == 0


def test_an_answer_does_not_depend_on_its_neighbours(puzzle):
    boards = [
        board
        for shape in SHAPES
        for board in random_cells(2, 30, *shape, 5 if puzzle.has_start else 2)
    ]
    forwards, backwards = (answers(solve(order, puzzle.name)) for order in (boards, boards[::-1]))
    assert forwards == {name: values[::-1] for name, values in backwards.items()}
