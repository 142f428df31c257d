"""Any game that the registry allows, on a tiny board, with its rules written plainly."""

from dataclasses import dataclass
from functools import cache

from hypothesis import strategies as st

from minmoves_solvers.puzzles.registry import PUZZLES
from variant_oracles import flood_labels, free_labels, press_labels, reached

HOLE = -1
STENCILS = {
    "plus": "010/111/010",
    "x": "101/010/101",
    "square": "111/111/111",
    "hex": "011/111/110",
    "110/010/000": "110/010/000",
}
# A new option fails here until it has values, and `Game` knows what they mean.
OPTION_VALUES = {
    "press": list(STENCILS),
    "free": [""],
    "near": ["plus", "square", "hex", "triangle"],
    "wrap": [""],
    "states": ["2", "3"],
    "goal": ["0", "1", "2", "b", "any", "a whole board"],
    "holes": ["#", "_"],
}
SHAPES = [(2, 3), (3, 2), (2, 2), (1, 4), (3, 1)]


@dataclass(frozen=True)
class Game:
    """A board is a flat tuple of values."""

    base: str
    options: tuple
    shape: tuple
    buttons: tuple = ()
    start: int = 0

    def option(self, name, default=None):
        return dict(self.options).get(name, default)

    @property
    def name(self):
        spelled = ",".join(f"{name}={value}".removesuffix("=") for name, value in self.options)
        return f"{self.base}:{spelled}".removesuffix(":")

    @property
    def is_flood(self):
        return self.base == "flood"

    @property
    def is_free(self):
        return self.option("free") is not None

    @property
    def values(self):
        return 3 if self.is_flood else int(self.option("states", 2))

    @property
    def goal(self):
        """The values of the goal, which are one or a whole board's."""
        return [
            int(symbol, 36)
            for symbol in self.option("goal", "").replace("any", "").replace("/", "")
        ]

    @property
    def stencil(self):
        name = self.option("near") or self.option("press", "plus")
        return STENCILS.get(name, name)

    @property
    def ends_on_any_value(self):
        return self.base == "flip" or self.option("goal") == "any"

    def rows(self, board):
        cols = self.shape[1]
        return [list(board[first : first + cols]) for first in range(0, len(board), cols)]

    def reach(self, board, cell):
        """The cells that a press there changes, or that touch it."""
        if self.base == "fridge":
            row, col = divmod(cell, self.shape[1])
            lines = (
                at
                for at in range(len(board))
                if row == at // self.shape[1] or col == at % self.shape[1]
            )
            return {at for at in lines if board[at] != HOLE}
        return reached(self.stencil, self.option("wrap") is not None, self.rows(board), cell)

    def effects(self, board):
        if self.base == "buttons":
            return dict(enumerate(map(set, self.buttons)))
        return {cell: self.reach(board, cell) for cell in range(len(board)) if board[cell] != HOLE}

    def won_boards(self, board):
        ends = (
            [[value] for value in range(self.values)]
            if self.ends_on_any_value
            else [self.goal or [0]]
        )
        return [
            [HOLE if own == HOLE else end[at % len(end)] for at, own in enumerate(board)]
            for end in ends
        ]

    def after(self, board, moves):
        cells = list(board)
        for move in moves:
            if self.is_flood:
                first, colour = divmod(move, 36) if self.is_free else (self.start, move)
                area = [first]
                for cell in area:
                    alike = (at for at in self.reach(board, cell) if cells[at] == cells[first])
                    area += [at for at in alike if at not in area]
                cells = [colour if at in area else value for at, value in enumerate(cells)]
            else:
                for at in self.effects(board)[move]:
                    cells[at] = (cells[at] + 1) % self.values
        return tuple(cells)

    def is_won(self, board):
        if not self.is_flood:
            return list(board) in self.won_boards(board)
        return set(board) - {HOLE} == set(self.goal or [max(board)])

    def labels(self, board):
        """The fewest moves or None, the number of solutions, and the best first moves."""
        return _labels(self, tuple(board))


@cache
def _labels(game, board):
    if not game.is_flood:
        return press_labels(board, game.effects(board), game.values, game.won_boards(board))
    rules = (game.stencil, game.option("wrap") is not None, next(iter(game.goal), None))
    if game.is_free:
        return free_labels(game.rows(board), *rules)
    return flood_labels(game.rows(board), *rules, game.start)


@st.composite
def games(draw, *, has_any_start=True):
    base = draw(st.sampled_from([*PUZZLES, "flood", "flood"]))
    rows, cols = shape = draw(st.sampled_from(SHAPES))
    names = [name for name in PUZZLES[base].options if draw(st.booleans())]
    options = {name: draw(st.sampled_from(OPTION_VALUES[name])) for name in names}
    goal, states = options.pop("goal", None), int(options.get("states", 2))
    if options.get("near") == "triangle" and shape != (2, 2):
        options.pop("wrap", None)  # Triangles wrap only if both sides are even.
    if goal == "any" and base != "flip":
        options["goal"] = goal
    elif goal == "a whole board" and base not in ("flood", "flip"):
        row = st.text("012"[:states], min_size=cols, max_size=cols)
        options["goal"] = "/".join(draw(st.lists(row, min_size=rows, max_size=rows)))
    elif goal and len(goal) == 1 and base != "flip" and (base == "flood" or int(goal, 36) < states):
        options["goal"] = goal
    cells = st.integers(0, rows * cols - 1)
    wiring = st.lists(st.lists(cells, min_size=1, unique=True).map(tuple), min_size=1, max_size=4)
    buttons = tuple(draw(wiring)) if base == "buttons" else ()
    start = draw(st.just(0) | cells) if base == "flood" and has_any_start else 0
    return Game(base, tuple(options.items()), shape, buttons, start)


@st.composite
def boards_of(draw, game):
    size = game.shape[0] * game.shape[1]
    board = draw(st.lists(st.integers(0, game.values - 1), min_size=size, max_size=size))
    if game.option("holes"):
        for cell in draw(st.sets(st.integers(0, size - 1), max_size=2)) - {game.start}:
            board[cell] = HOLE
    return tuple(board)
