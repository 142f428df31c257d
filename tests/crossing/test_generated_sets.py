"""`generate`'s options, for any game, against brute force over all boards of a tiny shape."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minmoves
from crossing.games import HOLE, boards_of, games
from crossing.spellings import Spelling

PLAIN = Spelling("text", "", ())


def table_of(game, boards):
    wiring = {"buttons": [list(map(list, game.buttons))] * len(boards)} if game.buttons else {}
    texts = [PLAIN.text(game, board) for board in boards]
    row, col = divmod(game.start, game.shape[1])
    settings = {"puzzle": game.name, "start_row": row, "start_col": col}
    return (
        {name: [value] * len(boards) for name, value in settings.items()}
        | {"board": texts}
        | wiring
    )


def rules_of(game, board, order):
    """What the moves do and what wins, with the cells numbered in this order."""
    place = {cell: at for at, cell in enumerate(order)}
    if game.is_flood:
        solid = [0] * len(board)
        touching = [{place[at] for at in game.reach(solid, cell) - {cell}} for cell in order]
        return None if game.is_free else place[game.start], touching
    presses = {
        frozenset(place[at] for at in cells) for cells in game.effects(board).values() if cells
    }
    return presses, {tuple(won[cell] for cell in order) for won in game.won_boards(board)}


def turns(shape):
    grid = np.arange(shape[0] * shape[1]).reshape(shape)
    return [np.rot90(side, times) for side in (grid, grid.T) for times in range(4)]


def twins(other, board, game):
    """The boards of `game` that this board of `other` becomes when it is turned or recoloured."""
    renamings = [tuple(range(game.values))]
    if game.is_flood:
        kept = [goal for goal in game.goal if goal < game.values]
        renamings = [p for p in permutations(range(game.values)) if all(p[g] == g for g in kept)]
    elif game.ends_on_any_value:
        renamings = [np.roll(range(game.values), shift).tolist() for shift in range(game.values)]
    found = set()
    for turn in turns(other.shape):
        order = turn.ravel().tolist()
        turned = [board[cell] for cell in order]
        if turn.shape == game.shape and rules_of(other, board, order) == rules_of(
            game, turned, sorted(order)
        ):
            found |= {tuple(HOLE if v == HOLE else names[v] for v in turned) for names in renamings}
    return found


@st.composite
def others_like(draw, game, layout):
    """A board to exclude: of this game, but perhaps turned, and with another symbol for holes."""
    turn = draw(st.sampled_from(turns(game.shape)))
    if game.buttons or len(game.goal) > 1:
        turn = turns(game.shape)[0]
    order, values = turn.ravel().tolist(), draw(boards_of(replace(game, options=game.options[:0])))
    board = tuple(HOLE if layout[cell] == HOLE else values[cell] for cell in order)
    options = tuple((name, "@" if name == "holes" else value) for name, value in game.options)
    return replace(game, shape=turn.shape, options=options, start=order.index(0)), board


@pytest.mark.slow
@given(games(has_any_start=False), st.data())
def test_a_set_is_what_brute_force_finds(game, data):
    layout = data.draw(boards_of(game))
    wanted = data.draw(st.sets(st.sampled_from(["solvable", "unique", "up_to_symmetry", "split"])))
    lengths = data.draw(st.sampled_from([None, None, range(1, 3), range(2, 5)]))
    excluded = data.draw(st.lists(others_like(game, layout), max_size=2))
    every = set(product(*([HOLE] if v == HOLE else range(game.values) for v in layout)))
    banned = {twin for other, board in excluded for twin in twins(other, board, game)}
    fitting = {
        board
        for board in every - banned
        if "solvable" not in wanted or game.labels(board)[0] is not None
        if "unique" not in wanted or game.labels(board)[1] == 1
        if lengths is None or game.labels(board)[0] in lengths
    }
    options = dict.fromkeys(wanted, True) | {"length": lengths, "engine": "inline"}
    options |= {"split": "a=0.5,b=0.5"} if "split" in wanted else {}
    options |= {"colors": game.values} if game.is_flood else {}
    options |= {"like": table_of(game, [layout])}
    options |= {"exclude": [table_of(other, [board]) for other, board in excluded]}
    if not fitting:  # That includes `unique` where solutions are not counted.
        with pytest.raises(minmoves.UsageError):
            minmoves.generate(game.name, all=True, **options)
        return

    def family(board):
        return frozenset(twins(game, board, game) & every)

    key = family if "up_to_symmetry" in wanted else tuple
    distinct = set(map(key, fitting))
    for size in ({"all": True}, {"count": len(distinct), "seed": data.draw(st.integers(0, 9))}):
        rows = minmoves.generate(game.name, **size, **options).to_pylist()
        boards = [PLAIN.read(game, row["board"]) for row in rows]
        assert set(boards) <= fitting, "a board that does not fit"
        assert (len(boards), set(map(key, boards))) == (len(distinct), distinct), "wrong classes"
        splits = {
            (family(board), row.get("split")) for board, row in zip(boards, rows, strict=True)
        }
        assert len(splits) == len(set(map(family, boards))), "twins in two splits"
