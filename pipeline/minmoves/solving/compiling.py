"""Having every kernel compiled, by using it."""

import numpy as np

from minmoves.checking.replay import faults_in
from minmoves.solving.assembly import in_order
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.puzzles.registry import PUZZLES, find_puzzle
from minmoves_solvers.puzzles.searches import search_of
from minmoves_solvers.shard import Shard


def compile_everything() -> None:
    # Buttons are no game until they are wired; any variant reaches the same kernels.
    names = ["lights-out:wrap" if name == "buttons" else name for name in PUZZLES]
    for puzzle in filter(None, map(find_puzzle, names)):
        for shape in search_of(puzzle).SHAPES_TO_COMPILE:
            boards = Group.of(puzzle, np.zeros((1, *shape), np.uint8)).as_table()
            piece = Shard("", boards, np.arange(1), Limits())().piece
            faults_in(in_order([piece], 0, 1), decode(boards))
