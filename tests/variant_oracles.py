"""Brute force over any rules: breadth-first search on whole boards. A hole is -1."""

from collections import Counter
from itertools import product

import numpy as np


def reached(stencil, wraps, board, cell):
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
