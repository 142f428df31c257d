"""The seam between puzzles and everything else, and the table of puzzles."""

import string
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.batch import Answers, Boards, Cells
from minmoves_solvers.flood import rules as flood_rules
from minmoves_solvers.flood import solver as flood
from minmoves_solvers.meter import Meter
from minmoves_solvers.native.span import Ints, view
from minmoves_solvers.toggle import fridge, plus, plus_shape
from minmoves_solvers.toggle import rules as toggle_rules


@dataclass(frozen=True)
class Puzzle:
    name: str
    rule: str
    example: str
    alphabets: tuple[str, ...]  # the symbols for 0, 1, 2, ...; we write the first
    # A move is then a colour, and a board has a start cell. Otherwise a move is a cell.
    floods: bool
    solve: Callable[[Boards, Meter, Answers], None]
    # Makes moves[offsets[i] : offsets[i + 1]] on board i, in place. Shares no code with `solve`.
    play: Callable[[Boards, Ints, Ints], None]
    is_won: Callable[[Cells], NDArray[np.bool_]]
    # For a shape, sets of cells such that a board is unsolvable exactly if it is odd on one.
    invariants: Callable[[int, int], Cells] = lambda rows, cols: np.zeros((0, rows, cols), np.uint8)
    # Whether a shape's boards cost too little for the memo to be worth asking.
    is_always_quick: Callable[[int, int], bool] = lambda _rows, _cols: False
    # Whether swapping the cell values for others leaves the answer's length as it is.
    ignores_colour_names: bool = False

    def move_count(self, rows: int, cols: int) -> int:
        """Legal moves are the numbers below this."""
        return len(self.alphabets[0]) if self.floods else rows * cols

    def after(
        self,
        cells: Cells,
        starts: NDArray[np.int16],
        offsets: NDArray[np.integer],
        moves: NDArray[np.integer],
    ) -> Cells:
        """The boards after their moves, which must be legal."""
        played = cells.copy()
        boards = Boards.of(played, starts)
        self.play(boards, view(offsets.astype(np.int64)), view(moves.astype(np.int16)))
        return played


_ALL = (
    Puzzle(
        "flood",
        rule="Flood-It: recolour the start cell's area until the board is one colour",
        example="012/112/221",
        alphabets=(string.digits + string.ascii_lowercase,),
        floods=True,
        solve=flood.solve,
        play=flood_rules.play,
        is_won=flood_rules.is_won,
        ignores_colour_names=True,
    ),
    Puzzle(
        "flip",
        rule="Flip Game: toggle a cell and its four neighbours until all are alike",
        example="bwwb/bbwb/bwwb/bwww",
        alphabets=("wb", "01"),
        floods=False,
        solve=partial(plus.solve, goals=2),
        play=toggle_rules.press_plus,
        is_won=toggle_rules.all_alike,
        invariants=plus_shape.invariants,
        is_always_quick=plus.is_always_quick,
        ignores_colour_names=True,
    ),
    Puzzle(
        "lights-out",
        rule="Lights Out: toggle a cell and its four neighbours until all are 0",
        example="010/111/011",
        alphabets=("01",),
        floods=False,
        solve=partial(plus.solve, goals=1),
        play=toggle_rules.press_plus,
        is_won=toggle_rules.all_zero,
        invariants=plus_shape.invariants,
        is_always_quick=plus.is_always_quick,
    ),
    Puzzle(
        "fridge",
        rule="The refrigerator: toggle a cell's row and column until all are open",
        example="-+--/----/----/-+--",
        alphabets=("-+", "01"),
        floods=False,
        solve=fridge.solve,
        play=toggle_rules.press_cross,
        is_won=toggle_rules.all_zero,
        invariants=fridge.invariants,
        is_always_quick=fridge.is_always_quick,
    ),
)
PUZZLES = {puzzle.name: puzzle for puzzle in _ALL}


def find_puzzle(name: str) -> Puzzle | None:
    """A puzzle by its name as people type it: `Lights Out` and `lights_out` will do."""
    return PUZZLES.get("-".join(name.lower().replace("_", " ").split()))
