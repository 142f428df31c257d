"""Brute force over any rules: breadth-first search on whole boards. A hole is -1."""

from collections import Counter
from itertools import product

import numpy as np


def reached(stencil, wraps, board, cell):
    if stencil == "triangle":
        stencil = "010/101/000" if sum(divmod(cell, len(board[0]))) % 2 else "000/101/010"
    rows, cols, lines = len(board), len(board[0]), stencil.split("/")
    found = set()
    for down, right in product(range(len(lines)), range(len(lines[0]))):
        row = cell // cols + down - len(lines) // 2
        col = cell % cols + right - len(lines[0]) // 2
        if wraps:
            row, col = row % rows, col % cols
        is_on = 0 <= row < rows and 0 <= col < cols
        if lines[down][right] == "1" and is_on and board[row][col] >= 0:
            found.add(row * cols + col)
    return found


def press_labels(cells, effects, states, goals):
    """The length, the number of solutions and the best moves. `effects` is by move."""
    winners = []
    for times in product(range(states), repeat=len(effects)):
        after = list(cells)
        for changed, repeats in zip(effects.values(), times, strict=True):
            for cell in changed:
                after[cell] = (after[cell] + repeats) % states
        if after in goals:
            winners.append(times)
    if not winners:
        return None, 0, None
    length = min(map(sum, winners))
    best = [times for times in winners if sum(times) == length]
    return length, len(best), [m for at, m in enumerate(effects) if any(t[at] for t in best)]


def fewest_presses_of_every_board(wiring, cells, states):
    """By the board's number in base `states`; 200 for none. It takes in one button at a time."""
    fewest = np.full(states**cells, 200, np.uint8)
    fewest[0] = 0
    for changed in wiring:
        after = np.zeros(1, np.int32)  # by board: the board after one press
        for cell in reversed(range(cells)):
            digits = (np.arange(states, dtype=np.int32) + (cell in changed)) % states
            after = np.add.outer(digits * len(after), after).ravel()
        for _ in range(states - 1):
            fewest = np.minimum(fewest, fewest[after] + 1)
    return fewest


def flood_labels(board, stencil, wraps, goal, start=0):
    cells = tuple(value for row in board for value in row)
    touching = [reached(stencil, wraps, board, cell) for cell in range(len(cells))]

    def area(is_inside):
        found = [start]
        for cell in found:
            found += [at for at in touching[cell] if at not in found and is_inside(at)]
        return found

    def played(state, colour):
        own = area(lambda at: state[at] == state[start])
        return tuple(colour if at in own else value for at, value in enumerate(state))

    def is_won(state):
        return set(state) - {-1} == {state[start] if goal is None else goal}

    if len(area(lambda at: True)) < sum(value >= 0 for value in cells):
        return None, 0, None
    colours, ways = {*cells, goal} - {-1, None}, Counter({(cells, None): 1})
    length = 0
    while True:
        if won := {key: number for key, number in ways.items() if is_won(key[0])}:
            return length, sum(won.values()), sorted({first for _, first in won} - {None})
        following = Counter()
        for (state, first), number in ways.items():
            for colour in colours - {state[start]}:
                following[played(state, colour), colour if first is None else first] += number
        ways, length = following, length + 1


def free_labels(board, stencil, wraps, goal):
    """Any area may take any colour, even one that the board lacks. Solutions are not counted."""
    cells = tuple(value for row in board for value in row)
    touching = [reached(stencil, wraps, board, cell) for cell in range(len(cells))]
    colours = {*cells, goal, 35} - {-1, None} if len(cells) <= 6 else {*cells, goal} - {-1, None}

    def moves_from(state):
        seen = set()
        for first in range(len(state)):
            if state[first] >= 0 and first not in seen:
                area = [first]
                for cell in area:
                    area += [
                        a for a in touching[cell] if a not in area and state[a] == state[first]
                    ]
                seen.update(area)
                for colour in colours - {state[first]}:
                    after = tuple(colour if at in area else own for at, own in enumerate(state))
                    yield first * 36 + colour, after

    def is_won(state):
        values = set(state) - {-1}
        return len(values) <= 1 and (goal is None or values <= {goal})

    layer, seen, length = {cells: set()}, {cells}, 0  # Each state has the moves that lead to it.
    while not any(map(is_won, layer)):
        following = {}
        for state, firsts in layer.items():
            for move, after in moves_from(state):
                if after not in seen:
                    following.setdefault(after, set()).update(firsts or {move})
        layer, seen, length = following, seen | set(following), length + 1
    return length, None, sorted({move for state in filter(is_won, layer) for move in layer[state]})
