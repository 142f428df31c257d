"""Prints the kernels that real work needs and that `compile` did not load."""

import sys
from unittest import mock

import numpy as np

import minmoves
from minmoves.api.compiling import compile_everything
from minmoves_solvers.native import cache

compile_everything()
with mock.patch.object(cache, "load_or_build", wraps=cache.load_or_build) as load:
    for path in sys.argv[1:]:
        minmoves.solve_file(
            path, "out.parquet", labels="best_moves", engine="inline", overwrite=True
        )
        minmoves.verify("out.parquet", minimal=True, engine="inline")
        minmoves.steps("out.parquet")
    for puzzle, side in (("fridge", 11), ("flip", 9), ("flip", 19), ("lights-out:wrap", 12)):
        minmoves.solve_board(np.zeros((side, side), int), puzzle)
    minmoves.solve(np.random.RandomState(1).randint(0, 7, (6, 26, 26)), "flood", engine="inline")
    minmoves.solve(["012/120/201"], "flood", labels="solutions")
print(sorted(call.args[0] for call in load.call_args_list))
