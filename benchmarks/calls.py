"""What one call from a training loop costs, on 6x6 Flood-It, beside `solve_board`."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import minmoves
from common import options_of, print_table

BOARDS, BATCH, ROUNDS = 300, 100_000, 7
PLAY_ELSEWHERE = """
import timeit, minmoves
call = lambda: minmoves.play("012345/123450/234501/345012/450123/501234", [1, 2], "flood")
print(min(timeit.repeat(call, number=100, repeat=7)) / 100)
"""


def seconds_each(calls: dict[str, tuple[Callable[[], object], int]]) -> dict[str, float]:
    """The calls take turns, so that a noisy spell falls on all alike."""
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(ROUNDS):
        for name, (call, count) in calls.items():
            began = time.perf_counter()
            call()
            best[name] = min(best[name], (time.perf_counter() - began) / count)
    return best


def rows(baseline: Path | None) -> list[list[object]]:
    cells = np.random.default_rng(1).integers(0, 6, (BATCH, 6, 6))
    texts = ["/".join("".join(map(str, row)) for row in board) for board in cells[:BOARDS]]
    games = [(text, minmoves.solve_board(text, "flood").moves) for text in texts]

    def each(call: Callable[[str, list[int]], object]) -> tuple[Callable[[], object], int]:
        return lambda: [call(*game) for game in games], BOARDS

    grade = minmoves.grade_answer
    best = seconds_each(
        {
            "solve_board": each(lambda board, _: minmoves.solve_board(board, "flood")),
            "with best_moves": each(
                lambda board, _: minmoves.solve_board(board, "flood", labels="best_moves")
            ),
            "play": each(lambda board, moves: minmoves.play(board, moves, "flood")),
            "grade_answer, a win": each(lambda board, moves: grade(board, moves, "flood")),
            "a text that stops short": each(
                lambda board, moves: grade(board, str(moves[:3]), "flood")
            ),
            "a reply, with extract": each(
                lambda board, moves: grade(board, f"Hmm.\nAnswer: {moves}", "flood", extract=True)
            ),
            "an answer that is none": each(lambda board, _: grade(board, "I give up.", "flood")),
            "play_batch, a board": (
                lambda: minmoves.play_batch(cells, cells[:, 0, 1], "flood"),
                BATCH,
            ),
        }
    )
    if baseline:
        command = [baseline.with_name("python"), "-c", PLAY_ELSEWHERE]
        best["the baseline's play"] = float(subprocess.check_output(command))
    return [[name, 1e6 * each, each / best["solve_board"]] for name, each in best.items()]


if __name__ == "__main__":
    print_table(["Call", "us", "Relative time"], rows(options_of(__doc__).parse_args().baseline))
