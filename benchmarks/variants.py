"""The general solver: beside the plain puzzle, on large tori, and beside CP-SAT if installed."""

import importlib.util
import time
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

import minmoves
from common import generate, print_table, quickest, scratch_folder, solve_command

GAMES = ("lights-out", "lights-out:wrap", "lights-out:states=3")
PLUS = ((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0))


def millions() -> Iterator[list[object]]:
    for at, game in enumerate(GAMES):
        generate(
            f"{at}.parquet", game, "5x5", 1_000_000 if "wrap" not in game else 1 << 17, "--solvable"
        )
    # A 5x5 torus has only 2^17 solvable boards, so they are repeated.
    torus = pq.read_table("1.parquet")
    pq.write_table(torus.take(np.arange(1_000_000) % len(torus)), "1.parquet")
    runs = quickest(2, *(solve_command(f"{at}.parquet", "--engine", "inline") for at in range(3)))
    for game, run in zip(GAMES, runs, strict=True):
        yield [game, run.seconds, run.seconds / runs[0].seconds]


def tori() -> Iterator[list[object]]:
    for sides in (range(1, 24), [24], range(25, 30), [30], [31]):
        rows = [
            row
            for side in sides
            for row in minmoves.solve(
                minmoves.generate(GAMES[1], size=(side, side), count=2, seed=1, solvable=True),
                engine="inline",
            ).to_pylist()
        ]
        yield [
            "-".join(map(str, sorted({sides[0], sides[-1]}))),
            f"{sum(row['status'] == 'optimal' for row in rows)} of {len(rows)}",
            max(row["solve_ns"] for row in rows) / 1e9,
            max(row["length"] - row["lower_bound"] for row in rows),
        ]


def cp_sat_length(board: str, states: int, wraps: bool) -> int:
    cp_model = importlib.import_module("ortools.sat.python.cp_model")
    lines, model, solver = board.split("/"), cp_model.CpModel(), cp_model.CpSolver()
    side = len(lines)
    presses = {cell: model.new_int_var(0, states - 1, "") for cell in np.ndindex(side, side)}
    for row, col in presses:
        near = [(row + down, col + right) for down, right in PLUS]
        near = [(r % side, c % side) for r, c in near] if wraps else near
        total = int(lines[row][col]) + sum(presses[cell] for cell in near if cell in presses)
        model.add(total == states * model.new_int_var(0, 5, ""))
    model.minimize(sum(presses.values()))
    solver.parameters.num_workers = 1
    solver.solve(model)
    return round(solver.objective_value)


def peer() -> Iterator[list[object]]:
    for game, side, states, tried in (
        (GAMES[1], 5, 2, 20),
        (GAMES[2], 5, 3, 20),
        (GAMES[1], 9, 2, 3),
    ):
        boards = minmoves.generate(game, size=(side, side), count=20_000, seed=1, solvable=True)
        table = minmoves.solve(boards, engine="inline")
        ours, began = pc.mean(table["solve_ns"]).as_py() / 1e3, time.perf_counter()
        for row in table.slice(0, tried).to_pylist():
            if cp_sat_length(row["board"], states, "wrap" in game) != row["length"]:
                raise SystemExit(f"the lengths differ on {row['board']}")
        theirs = (time.perf_counter() - began) / tried * 1e6
        yield [f"{game} {side}x{side}", ours, theirs, theirs / ours]


def main() -> None:
    with scratch_folder():
        print_table(["1M solvable 5x5", "Whole command (s)", "Relative to plain"], millions())
    if importlib.util.find_spec("ortools"):
        print_table(["Game", "minmoves (us)", "CP-SAT (us)", "Ratio"], peer())
    print_table(["Tori of side", "Proven", "Slowest (s)", "Widest gap"], tori())


if __name__ == "__main__":
    main()
