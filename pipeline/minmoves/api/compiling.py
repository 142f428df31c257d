"""Having every kernel compiled, by using it."""

import numpy as np

from minmoves.proving.minimality import check_rows
from minmoves.solving.assembly import beside_input, in_order
from minmoves_solvers.codec.group import Group
from minmoves_solvers.codec.pieces import LABEL_SCHEMA
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.puzzles.registry import PUZZLES, find_puzzle
from minmoves_solvers.puzzles.searches import compile_rare_kernels, search_of
from minmoves_solvers.shard import Shard


def compile_everything() -> None:
    # Buttons are no game until they are wired; any variant reaches the same kernels.
    names = ["lights-out:wrap" if name == "buttons" else name for name in PUZZLES]
    names.append("flood:free")
    labels, rows = tuple(LABEL_SCHEMA.names), np.arange(2)
    for puzzle in filter(None, map(find_puzzle, names)):
        compile_rare_kernels(puzzle)
        for shape in search_of(puzzle).SHAPES_TO_COMPILE:
            cells = np.zeros((2, *shape), np.uint8)
            cells[1, :, ::2] = 1  # a won board would need neither labels nor a certificate
            boards = Group.of(puzzle, cells).as_table()
            piece = Shard("", boards, rows, Limits(), labels=labels)().piece
            carried = {name: name for name in boards.schema.names}
            check_rows(beside_input(boards, carried, in_order([piece], 0, 2)), rows, Limits(), None)
