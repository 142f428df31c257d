"""One result told as frames, for `show` to draw in the terminal or as a picture."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.errors import InputError
from minmoves.proofs import checked_invariants, faults_in, reasons_unsolvable
from minmoves_solvers.boards import decode
from minmoves_solvers.group import Group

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
_WHITE_AND_BLACK = [(226, 229, 234), (36, 40, 48)]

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


def tell(result: pa.RecordBatch, where: str) -> Story:
    """Only what the rules confirm is shown."""
    decoded = decode(result)
    if decoded.problems:
        raise InputError(f"{where} is not a board: {decoded.problems[0]}")
    if faults := faults_in(result, decoded):
        raise InputError(f"{where} does not hold up: {faults[0]}")
    (group,), status = decoded.groups, result["status"][0].as_py()
    puzzle, (rows, cols) = group.puzzle, group.shape
    own_symbols = result["symbols"][0].as_py() if "symbols" in result.schema.names else None
    symbols = str(own_symbols or "").strip()
    symbols += puzzle.alphabets[0][len(symbols) :]
    if status == "unsolvable":
        frames, note = _reason(group, symbols)
    else:
        frames, note = _steps(group, result["moves"][0].as_py() or [], symbols)
    return Story(
        headline=f"{puzzle.name} {rows}x{cols}: {_verdict(result, status)}",
        frames=frames,
        note=note,
        symbols=symbols,
        colours=_PALETTE if puzzle.floods else _two_colours(symbols),
        is_proven=status in ("optimal", "unsolvable"),
    )


def _two_colours(symbols: str) -> list[Colour]:
    return {"wb": _WHITE_AND_BLACK, "bw": _WHITE_AND_BLACK[::-1]}.get(symbols.lower(), _OFF_AND_ON)


def _verdict(result: pa.RecordBatch, status: str) -> str:
    length, lower, message = (result[name][0] for name in ("length", "lower_bound", "message"))
    moves = f"{length} move{'s' * (length.as_py() != 1)}"
    return {
        "optimal": f"{moves}, proven fewest",
        "bounded": f"{moves}, and at least {lower} are needed; {message}",
        "unsolvable": status,
    }.get(status, f"{status}; {message}")


def _reason(group: Group, symbols: str) -> tuple[list[Frame], str]:
    invariants, cells = checked_invariants(group.puzzle, *group.shape), group.cells[0]
    marked = invariants[reasons_unsolvable(group)[0]].astype(bool)
    note = (
        "Every press toggles an even number of the marked cells. On a won board, an even "
        f"number of them show {symbols[1]}; here that number is {cells[marked].sum()}."
    )
    return [Frame("the reason", cells, marked)], note


def _steps(group: Group, moves: list[int], symbols: str) -> tuple[list[Frame], str]:
    def only(cell: int) -> NDArray[np.bool_]:
        return np.asarray(np.arange(cells.size).reshape(group.shape) == cell)

    cells, floods, start = group.cells, group.puzzle.floods, int(group.starts[0])
    frames = [Frame("start", cells[0], only(start if floods else -1))]
    for number, move in enumerate(moves, 1):
        cells = group.puzzle.after(cells, group.starts, np.arange(2), np.array([move]))
        row, col = divmod(move, group.shape[1])
        action = f"play {symbols[move]}" if floods else f"press {row},{col}"
        frames.append(Frame(f"{number}. {action}", cells[0], only(start if floods else move)))
    if floods:
        return frames, "The start cell is marked."
    return frames, "Each marked cell is the one just pressed, as row,column from 0."
