"""One result told as frames, for `show` to draw in the terminal or as a picture."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.checking.replay import (
    checked_invariants,
    faults_in,
    reasons_unsolvable,
    weighted_sums,
)
from minmoves.errors import InputError
from minmoves.reporting import looks
from minmoves.reporting.looks import Rgb
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import Positions
from minmoves_solvers.core.wording import counted
from minmoves_solvers.puzzles.options import HOLE

PAPER = (255, 255, 255)


class Frame(NamedTuple):
    caption: str
    cells: NDArray[np.uint8]
    marked: NDArray[np.bool_]


@dataclass(frozen=True)
class Storyboard:
    headline: str
    frames: list[Frame]
    note: str  # what the marks mean
    symbols: str
    colours: list[Rgb]
    legend: dict[int, str]  # each value that is shown, with its word if it has one
    tiling: looks.Tiling
    is_proven: bool

    def ink_on(self, value: int) -> Rgb:
        red, green, blue = self.colours[value]
        return (0, 0, 0) if 3 * red + 6 * green + blue > 1150 else (255, 255, 255)


def tell(result: pa.RecordBatch, where: str, *, with_solution: bool = True) -> Storyboard:
    """Only what the rules confirm is shown."""
    decoded = decode(result)
    if decoded.problems:
        raise InputError(f"{where} is not a board: {decoded.problems[0]}")
    if faults := faults_in(result, decoded):
        raise InputError(f"{where} does not hold up: {faults[0]}")
    (group,), status = decoded.groups, result["status"][0].as_py()
    puzzle, (rows, cols) = group.puzzle, group.shape
    symbols, colours, words = looks.look_of(puzzle, result)
    symbols = symbols.ljust(HOLE) + (puzzle.holes or " ")
    if not with_solution:
        frames, note = _steps(group, [], symbols)[0], "The start cell is marked." * puzzle.has_start
    elif status == "unsolvable":
        frames, note = reason_unsolvable(group, symbols)
    else:
        frames, note = _steps(group, result["moves"][0].as_py() or [], symbols)
    shown = np.unique([frame.cells for frame in frames]).tolist()
    return Storyboard(
        legend={
            value: words[value] if value < len(words) else "" for value in shown if value != HOLE
        },
        tiling=looks.tiling_of(puzzle),
        headline=f"{puzzle.name} {rows}x{cols}: {verdict_of(result, status)}",
        frames=frames,
        note=note,
        symbols=symbols,
        colours=colours + [PAPER] * (HOLE + 1 - len(colours)),
        is_proven=status in ("optimal", "unsolvable"),
    )


def verdict_of(result: pa.RecordBatch, status: str) -> str:
    length, lower, message = (result[name][0] for name in ("length", "lower_bound", "message"))
    moves = counted(length.as_py() or 0, "move")
    return {
        "optimal": f"{moves}, proven fewest",
        "bounded": f"{moves}, and it needs at least {lower}; {message}",
        "unsolvable": status,
    }.get(status, f"{status}; {message}")


def reason_unsolvable(group: Group, symbols: str) -> tuple[list[Frame], str]:
    if (cut_off := group.puzzle.is_cut_off(Positions(group.cells, group.starts))) is not None:
        note = "Holes cut" if group.puzzle.holes else "The board's shape cuts"
        note += " the marked cells off from the start."
        return [Frame("the reason", group.cells[0], cut_off[0] != 0)], note
    invariants, cells = checked_invariants(group.puzzle, *group.shape), group.cells[0]
    weights, states = invariants[reasons_unsolvable(group)[0]], group.puzzle.states
    marked, won = weights.astype(bool), group.puzzle.won_boards(*group.shape)[0]
    if states == 2:
        note = (
            "Every press toggles an even number of the marked cells. On a won board, an "
            f"{'odd' if won[marked].sum() % 2 else 'even'} number of them show {symbols[1]}; here "
            f"that number is {cells[marked].sum()}."
        )
    else:
        sums = weighted_sums(np.stack([won, cells]), weights[None], states)[:, 0]
        note = (
            f"Weigh the marked cells, row by row, by {', '.join(map(str, weights[marked]))}. No "
            f"press changes their sum modulo {states}. On a won board it is {sums[0]}; here it "
            f"is {sums[1]}."
        )
    return [Frame("the reason", cells, marked)], note


def _steps(group: Group, moves: list[int], symbols: str) -> tuple[list[Frame], str]:
    def only(cell: int | None) -> NDArray[np.bool_]:
        return np.asarray(np.arange(cells.size).reshape(group.shape) == cell)

    cells, puzzle, start = group.cells, group.puzzle, int(group.starts[0])
    frames = [Frame("start", cells[0], only(looks.marked_cell(puzzle, None, start)))]
    for number, move in enumerate(moves, 1):
        cells = puzzle.after(cells, group.starts, np.arange(2), np.array([move]))
        caption = f"{number}. {looks.describe_move(puzzle, move, group.shape[1], symbols)}"
        frames.append(Frame(caption, cells[0], only(looks.marked_cell(puzzle, move, start))))
    return frames, looks.MARKS_MEAN[puzzle.move_kind]
