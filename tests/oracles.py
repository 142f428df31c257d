"""The puzzles written as plainly as possible, sharing nothing with the product."""

import heapq
from collections import deque


def neighbours(row, col, rows, cols):
    around = ((row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1))
    return [(r, c) for r, c in around if 0 <= r < rows and 0 <= c < cols]


def flooded_area(board, start):
    area, waiting = {start}, [start]
    while waiting:
        for r, c in neighbours(*waiting.pop(), len(board), len(board[0])):
            if (r, c) not in area and board[r][c] == board[start[0]][start[1]]:
                area.add((r, c))
                waiting.append((r, c))
    return area


def flood(board, start, colour):
    changed = [list(row) for row in board]
    for r, c in flooded_area(board, start):
        changed[r][c] = colour
    return tuple(map(tuple, changed))


def colours_of(board):
    return {cell for row in board for cell in row}


def fewest_floods(board, start=(0, 0)):
    """Breadth-first search over whole boards."""
    layer, seen, moves = {tuple(map(tuple, board))}, set(), 0
    while all(len(colours_of(state)) > 1 for state in layer):
        seen |= layer
        layer = {flood(s, start, colour) for s in layer for colour in colours_of(s)} - seen
        moves += 1
    return moves


def fewest_floods_by_a_star(board, start=(0, 0)):
    """Reaches 10x10. A state is the flooded cells, as the bits of a number.

    After d moves nothing beyond d rings of areas is flooded, and each colour there needs a move.
    """
    rows, cols = len(board), len(board[0])
    cells = [(r, c) for r in range(rows) for c in range(cols)]

    def bits(some):
        return sum(1 << r * cols + c for r, c in set(some))

    areas = {frozenset(flooded_area(board, cell)) for cell in cells}
    rims = {
        bits(area): bits(n for at in area for n in neighbours(*at, rows, cols)) for area in areas
    }
    colours = [bits(at for at in cells if board[at[0]][at[1]] == c) for c in colours_of(board)]

    def ring(flooded):
        return sum(area for area, rim in rims.items() if rim & flooded and not area & flooded)

    def at_least(flooded):
        best = moves = 0
        while left := sum(1 for colour in colours if colour & ~flooded):
            best, moves, flooded = max(best, moves + left), moves + 1, flooded | ring(flooded)
        return best

    first = bits(flooded_area(board, start))
    waiting, fewest = [(at_least(first), 0, first)], {first: 0}
    while True:
        _, negated, flooded = heapq.heappop(waiting)
        if flooded.bit_count() == len(cells):
            return -negated
        around, moves = ring(flooded), 1 - negated
        for child in (flooded | around & colour for colour in colours):
            if moves < fewest.get(child, moves + 1):
                fewest[child] = moves
                heapq.heappush(waiting, (moves + at_least(child), -moves, child))


def fewest_moves(puzzle, board):
    if puzzle == "flood":
        return fewest_floods_by_a_star(board)
    presses = best_presses(puzzle, board)
    return None if presses is None else len(presses)


def toggled_by(puzzle, cell, rows, cols):
    row, col = divmod(cell, cols)
    if puzzle == "fridge":
        return {(row, c) for c in range(cols)} | {(r, col) for r in range(rows)}
    return {(row, col), *neighbours(row, col, rows, cols)}


def wins(puzzle, board, moves, start=(0, 0)):
    board = [list(row) for row in board]
    for move in moves:
        if puzzle == "flood":
            board = flood(board, start, move)
        else:
            assert 0 <= move < len(board) * len(board[0])
            for r, c in toggled_by(puzzle, move, len(board), len(board[0])):
                board[r][c] ^= 1
    left = colours_of(board)
    return len(left) == 1 if puzzle in ("flood", "flip") else left == {0}


def press_masks(puzzle, rows, cols):
    """Boards as numbers here have their first cell as the highest bit."""
    last = rows * cols - 1
    return [
        sum(1 << last - (r * cols + c) for r, c in toggled_by(puzzle, cell, rows, cols))
        for cell in range(rows * cols)
    ]


def goals_of(puzzle, rows, cols):
    return [0, (1 << rows * cols) - 1] if puzzle == "flip" else [0]


def fewest_presses_of_all(puzzle, rows, cols):
    """Breadth-first search back from the goals, over every solvable board."""
    masks = press_masks(puzzle, rows, cols)
    distance = dict.fromkeys(goals_of(puzzle, rows, cols), 0)
    waiting = deque(distance)
    while waiting:
        board = waiting.popleft()
        for mask in masks:
            if board ^ mask not in distance:
                distance[board ^ mask] = distance[board] + 1
                waiting.append(board ^ mask)
    return distance


def best_presses(puzzle, board):
    """Gaussian elimination, then every solution: the fewest presses, then the smallest as text."""
    rows, cols = len(board), len(board[0])
    cells, basis, quiet = rows * cols, {}, []

    def reduced(effect, presses):
        while effect.bit_length() in basis:
            other_effect, other_presses = basis[effect.bit_length()]
            effect, presses = effect ^ other_effect, presses ^ other_presses
        return effect, presses

    for cell, mask in enumerate(press_masks(puzzle, rows, cols)):
        effect, presses = reduced(mask, 1 << cells - 1 - cell)
        if effect:
            basis[effect.bit_length()] = effect, presses
        else:
            quiet.append(presses)
    lights = int("".join(str(cell) for row in board for cell in row), 2)
    attempts = [reduced(lights ^ goal, 0) for goal in goals_of(puzzle, rows, cols)]
    solutions = [presses for left, presses in attempts if left == 0]
    for presses in quiet:
        solutions += [solution ^ presses for solution in solutions]
    if not solutions:
        return None
    best = min(solutions, key=lambda presses: (presses.bit_count(), presses))
    return [cell for cell, bit in enumerate(f"{best:0{cells}b}") if bit == "1"]


def fewest_fridge_presses(board):
    """For a solvable odd x odd board: every choice of columns, then the rows by their parity."""
    cols, fewest = len(board[0]), len(board) * len(board[0])
    words = [int("".join(map(str, row)), 2) for row in board]
    for columns in range(1 << cols - 1):
        even, odd = (0, fewest) if columns.bit_count() % 2 == 0 else (fewest, 0)
        for word in words:
            kept = (word ^ columns).bit_count()
            even, odd = min(even + kept, odd + cols - kept), min(odd + kept, even + cols - kept)
        fewest = min(fewest, even)
    return fewest


def parse(text):
    symbols = {"w": 0, "b": 1, "-": 0, "+": 1}
    is_named = set(text) <= set("wb/") or set(text) <= set("-+/")
    rows = text.removesuffix("/").split("/")
    return [[symbols[cell] if is_named else int(cell, 36) for cell in row] for row in rows]
