"""One result told as frames, for `show` to draw in the terminal or as a picture."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.errors import InputError, UsageError
from minmoves.proofs import checked_invariants, faults_in, reasons_unsolvable
from minmoves.result_table import read_results
from minmoves_solvers.boards import Group, decode

# Okabe and Ito's colour-blind-safe set, then evenly spread hues.
_PALETTE = [
    (86, 180, 233),
    (230, 159, 0),
    (0, 158, 115),
    (240, 228, 66),
    (0, 114, 178),
    (213, 94, 0),
    (204, 121, 167),
]
_PALETTE += [(60 + 97 * n % 180, 60 + 53 * n % 170, 60 + (40 + 131 * n) % 190) for n in range(29)]
_OFF_AND_ON = [(52, 58, 70), (250, 204, 80)]

Colour = tuple[int, int, int]


class Frame(NamedTuple):
    caption: str
    cells: NDArray[np.uint8]
    marked: NDArray[np.bool_]


@dataclass(frozen=True)
class Story:
    headline: str
    frames: list[Frame]
    note: str  # what the marks mean
    symbols: str
    colours: list[Colour]
    is_proven: bool

    def ink_on(self, value: int) -> Colour:
        red, green, blue = self.colours[value]
        return (0, 0, 0) if 3 * red + 6 * green + blue > 1150 else (255, 255, 255)


def result_row(path: Path, row: int) -> pa.RecordBatch:
    total = 0
    for first, results in read_results(path):
        total = first + len(results)
        if first <= row < total:
            return results.slice(row - first, 1)
    raise UsageError(f"{path} has {total:,} rows, counted from 0, so there is no row {row}")


def tell(result: pa.RecordBatch, where: str) -> Story:
    """Only what the rules confirm is shown."""
    decoded = decode(result)
    if decoded.problems:
        raise InputError(f"{where} is not a board: {decoded.problems[0]}")
    if faults := faults_in(result, decoded):
        raise InputError(f"{where} does not hold up: {faults[0]}")
    group = decoded.groups[0]
    status = result["status"][0].as_py()
    moves = result["moves"][0].as_py()
    puzzle, (rows, cols) = group.puzzle, group.shape
    own_symbols = result["symbols"][0].as_py() if "symbols" in result.schema.names else None
    symbols = str(own_symbols or "").strip()
    symbols += puzzle.alphabets[0][len(symbols) :]
    if status == "unsolvable":
        reason = checked_invariants(puzzle, rows, cols)[reasons_unsolvable(group)[0]].astype(bool)
        verdict, frames = "unsolvable", [Frame("the reason", group.cells[0], reason)]
        note = (
            "Every press toggles an even number of the marked cells. On a won board, an even "
            f"number of them show {symbols[1]}; here that number is {group.cells[0][reason].sum()}."
        )
    else:
        frames = _steps(group, moves or [], symbols)
        note = (
            "The start cell is marked."
            if puzzle.floods
            else "Each marked cell is the one just pressed, as row,column from 0."
        )
        verdict = f"{len(moves or ())} move{'s' * (len(moves or ()) != 1)}"
        if status == "optimal":
            verdict += ", proven fewest"
        elif status == "bounded":
            verdict += (
                f", and at least {result['lower_bound'][0]} are needed; {result['message'][0]}"
            )
        else:
            verdict = f"{status}; {result['message'][0]}"
    colours = _PALETTE if puzzle.floods else _OFF_AND_ON
    return Story(
        f"{puzzle.name} {rows}x{cols}: {verdict}",
        frames,
        note,
        symbols,
        colours,
        status in ("optimal", "unsolvable"),
    )


def _steps(group: Group, moves: list[int], symbols: str) -> list[Frame]:
    def only(cell: int) -> NDArray[np.bool_]:
        return np.asarray(np.arange(cells.size).reshape(group.shape) == cell)

    cells, floods, start = group.cells, group.puzzle.floods, int(group.starts[0])
    frames = [Frame("start", cells[0], only(start if floods else -1))]
    for number, move in enumerate(moves, 1):
        cells = group.puzzle.after(cells, group.starts, np.arange(2), np.array([move]))
        action = (
            f"play {symbols[move]}"
            if floods
            else "press {},{}".format(*divmod(move, group.shape[1]))
        )
        frames.append(Frame(f"{number}. {action}", cells[0], only(start if floods else move)))
    return frames
