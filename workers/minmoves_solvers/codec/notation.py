"""Board text and lists of numbers, scanned into cells by one compiled loop."""

import re
import string
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves_solvers.codec.columns import (
    NOT_WHOLE,
    is_list,
    is_text,
    offsets_of,
    to_mask,
    unpack_lists,
    whole_numbers,
)
from minmoves_solvers.native.jit import entry, inline
from minmoves_solvers.native.span import Ints, ints, skip, view
from minmoves_solvers.puzzles.options import ANY, HOLE
from minmoves_solvers.puzzles.puzzle import Puzzle
from minmoves_solvers.puzzles.registry import find_puzzle

MAX_BOARD_BYTES = 32_768  # 64x64 cells, with room for any spacing and brackets
SEPARATORS = "/|"

# What a byte can mean besides a cell's value.
_SPACE, _NEWLINE, _RETURN, _SEPARATOR, _UNKNOWN = range(251, 256)
_FIRST_SPECIAL_BIT = 128  # each of those has it, and no value does
_STAND_INS = [chr(code) for code in range(1, 128) if not chr(code).isspace()]
_LISTED_HOLE = 125  # in place of -1
_NUMBER = r"(?:[0-9]{1,2}|-1)"
_NUMBERS = rf"\[\s*{_NUMBER}(?:[\s,]+{_NUMBER})*\s*\]"
BRACKETED = rf"^\s*(?:{_NUMBERS}|\[\s*{_NUMBERS}(?:[\s,]*{_NUMBERS})*\s*\])\s*$"


class Fault(IntEnum):
    NONE = 0
    TOO_LONG = 1
    SYMBOL = 2
    RAGGED = 3
    SPACING = 4


_NONE, _TOO_LONG, _SYMBOL, _RAGGED, _SPACING = map(int, Fault)
FLAT, FLAT_OR_ONE_ROW = 0, -1  # in place of a number of rows


class Scan(NamedTuple):
    cells: Ints
    first_cell: Ints
    cell_count: Ints
    rows: Ints  # after a fault: those read before it
    fault: Ints


def symbols_problem(puzzle: Puzzle, symbols: str) -> str | None:
    """Say why these characters cannot stand for the puzzle's cell values, if they cannot."""
    most = len(puzzle.alphabets[0])
    if puzzle.holes and puzzle.holes in symbols:
        return f"the symbols {symbols[:40]!r} include {puzzle.holes}, which stands for a hole"
    if len(symbols) > most or (0 < len(symbols) < most and not puzzle.usual_colours):
        allowed = f"at most {most}" if puzzle.usual_colours else most
        return f"{puzzle.name} takes {allowed} symbols, but {symbols[:40]!r} has {len(symbols)}"
    if len(set(symbols)) < len(symbols):
        return f"the symbols {symbols!r} repeat a character"
    if any(symbol.isspace() or symbol in SEPARATORS for symbol in symbols):
        return f"the symbols {symbols!r} include a space, / or |, which separate cells and rows"
    if symbols and puzzle.named_colour is not None and puzzle.named_colour >= len(symbols):
        goal = puzzle.alphabets[0][puzzle.named_colour]
        meant = symbol_values(puzzle, symbols).get(goal)
        hint = (
            ""
            if meant is None
            else f"; for {symbols[meant]}, write goal={puzzle.alphabets[0][meant]}"
        )
        return (
            f"goal={goal} is the value {puzzle.named_colour}, which {symbols!r} cannot spell{hint}"
        )
    return None


def goal_warning(name: str, symbols: str) -> str | None:
    """A goal is a value whatever the symbols, so warn if it looks like another value's symbol."""
    puzzle, goal = find_puzzle(name), re.search(r"(?i)\bgoal\s*=\s*([^,]+)", name)
    if not (puzzle and goal and symbols) or symbols_problem(puzzle, symbols):
        return None
    if goal[1].strip().lower() == ANY:
        return None
    usual, own = symbol_values(puzzle, ""), symbol_values(puzzle, symbols)
    for written in goal[1]:
        if (value := usual.get(written)) is not None and own.get(written, value) != value:
            return (
                f"the goal {written} is the value {value}, which the symbols spell {symbols[value]}"
            )
    return None


@lru_cache(maxsize=256)
def symbol_values(puzzle: Puzzle, symbols: str) -> dict[str, int]:
    """Give each character's cell value. Case matters only if the symbols tell cells apart by it."""
    alphabets = (symbols,) if symbols else puzzle.alphabets
    exact = {symbol: value for alphabet in alphabets for value, symbol in enumerate(alphabet)}
    lenient = {symbol.swapcase(): value for symbol, value in exact.items() if symbol.isascii()}
    if "-" in exact:
        lenient["\N{MINUS SIGN}"] = exact["-"]  # as copied from a typeset statement
    return lenient | exact | ({puzzle.holes: HOLE} if puzzle.holes else {})


def number_values(puzzle: Puzzle, symbols: str) -> dict[int, int]:
    """Give the cell value of each number in a list.

    A digit among the symbols must mean in a list what it means in text. Where that moves no digit,
    as with RGB, the numbers are the values that the symbols stand for.
    """
    digits = {int(symbol): value for value, symbol in enumerate(symbols) if symbol in string.digits}
    if any(digit != value for digit, value in digits.items()):
        return digits
    return {value: value for value in range(len(symbols or puzzle.alphabets[0]))}


def without_giants(boards: pa.Array) -> pa.Array:
    """Swap each oversized board for one just too long, so that it is never copied or decoded."""
    if boards.nbytes <= MAX_BOARD_BYTES or pa.types.is_null(boards.type):
        return boards
    is_giant = _sizes(boards) > MAX_BOARD_BYTES
    if not is_giant.any():
        return boards
    stand_in = pa.array(["0" * (MAX_BOARD_BYTES + 1)])
    if is_list(boards.type):
        stand_in = pa.LargeListArray.from_arrays(
            [0, MAX_BOARD_BYTES + 1], pa.nulls(MAX_BOARD_BYTES + 1, boards.type.value_type)
        )
    kept = pa.concat_arrays([stand_in.cast(boards.type), boards.filter(pa.array(~is_giant))])
    return kept.take(np.where(is_giant, 0, np.cumsum(~is_giant)))


def _sizes(values: pa.Array) -> NDArray[np.int64]:
    """Bytes of text, or items of lists."""
    if is_text(values.type):
        return np.asarray(pc.binary_length(values).fill_null(0), np.int64)
    offsets, items = unpack_lists(values)
    if is_list(items.type) or is_text(items.type):
        offsets = offsets_of(_sizes(items))[offsets]
    return np.diff(offsets)


def scan_boards(boards: pa.Array, puzzle: Puzzle, symbols: str) -> Scan:
    """Scan a column of a plain type. A null board has no cells."""
    if is_list(boards.type) and is_text(_innermost(boards.type)):
        boards = _joined(boards)
    if is_list(boards.type):
        return _scan(*_lists_as_bytes(boards), _number_meanings(puzzle, symbols))
    text, meanings = _as_ascii(boards.cast(pa.large_binary()), symbol_values(puzzle, symbols))
    if text.null_count:
        text = text.fill_null(b"")
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int64)[text.offset : text.offset + len(text) + 1]
    return _scan(starts, np.frombuffer(data or b"", np.uint8), meanings)


def scan_bracketed(boards: pa.Array, puzzle: Puzzle, symbols: str) -> Scan:
    """Scan lists that were saved as text and match BRACKETED, such as `[[0, 1], [1, 0]]`."""
    text = boards.cast(pa.large_string())
    text = pc.replace_substring_regex(text, r"\][\s,]*[\[\]]", f" {_SEPARATOR} ")
    text = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, r"[\[\],]", " "))
    text = pc.replace_substring(text, "-1", str(_LISTED_HOLE))
    offsets, numbers = unpack_lists(pc.utf8_split_whitespace(text))
    return _scan(offsets, numbers.cast(pa.uint8()).to_numpy(), _number_meanings(puzzle, symbols))


def _innermost(kind: pa.DataType) -> pa.DataType:
    return _innermost(kind.value_type) if is_list(kind) else kind


def _joined(boards: pa.Array) -> pa.Array:
    """Join a list of rows of text, or of rows of one-character cells, into one text."""
    offsets, rows = unpack_lists(boards)
    if is_list(rows.type):
        cell_offsets, cells = unpack_lists(rows)
        rows = _join(cell_offsets, cells, " ")
    return _join(offsets, _join(np.arange(len(rows) + 1), rows, "", closing="/"), "")


def _join(offsets: NDArray[np.int64], parts: pa.Array, gap: str, closing: str = "") -> pa.Array:
    kind = pa.large_binary()
    lists = pa.LargeListArray.from_arrays(offsets, parts.cast(kind).fill_null(b"?"))
    joined = pc.binary_join(lists, pa.scalar(gap, kind))
    return pc.binary_join_element_wise(joined, pa.scalar(closing, kind), pa.scalar("", kind))


def _lists_as_bytes(boards: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    offsets, items = unpack_lists(boards)
    row_offsets, numbers = unpack_lists(items) if is_list(items.type) else (None, items)
    values = whole_numbers(numbers)
    data = np.where((values >= 0) & (values < _LISTED_HOLE), values, _UNKNOWN)
    if (values == NOT_WHOLE).any():
        data[to_mask(pc.equal(numbers.cast(pa.float64(), safe=False), -1))] = _LISTED_HOLE
    if row_offsets is None:
        return offsets, data.astype(np.uint8)
    with_separators = np.insert(data.astype(np.uint8), row_offsets[1:], _SEPARATOR)
    return offsets_of(np.diff(row_offsets) + 1)[offsets], with_separators


def _number_meanings(puzzle: Puzzle, symbols: str) -> NDArray[np.uint8]:
    values, meanings = number_values(puzzle, symbols), np.full(256, _UNKNOWN, np.uint8)
    meanings[list(values)] = list(values.values())
    meanings[_SEPARATOR], meanings[_LISTED_HOLE] = _SEPARATOR, HOLE if puzzle.holes else _UNKNOWN
    return meanings


def _as_ascii(text: pa.Array, values: dict[str, int]) -> tuple[pa.Array, NDArray[np.uint8]]:
    """Text with one byte a symbol, and what each byte means."""
    meanings = np.full(256, _UNKNOWN, np.uint8)
    meanings[list(b" \t\n\r/|")] = _SPACE, _SPACE, _NEWLINE, _RETURN, _SEPARATOR, _SEPARATOR
    is_ascii = np.frombuffer(text.buffers()[2] or b"", np.uint8).max(initial=0) < 128
    if not is_ascii:
        text = pc.replace_substring(text, "\N{NO-BREAK SPACE}", " ")
    stand_ins = (char for char in _STAND_INS if char not in values and char not in SEPARATORS)
    for symbol, value in values.items():
        if symbol.isascii():
            meanings[ord(symbol)] = value
        elif not is_ascii:
            stand_in = next(stand_ins)
            # A stand-in that was there already must stay unknown.
            text = pc.replace_substring(text, stand_in, "\0")
            text = pc.replace_substring(text, symbol, stand_in)
            meanings[ord(stand_in)] = value
    return text, meanings


def _scan(offsets: NDArray[np.int64], data: NDArray[np.uint8], meanings: NDArray[np.uint8]) -> Scan:
    count, room = len(offsets) - 1, int(np.minimum(np.diff(offsets), MAX_BOARD_BYTES).sum())
    small = (ints(count, np.int32) for _ in range(3))
    scan = Scan(ints(room, np.uint8), ints(count), *small)
    _scan_all(view(offsets), view(data), view(meanings), scan)
    return scan


@entry
def _scan_all(offsets: Ints, data: Ints, meanings: Ints, scan: Scan) -> None:
    first, rows, cols = 0, 0, 0
    for index in range(scan.fault.size):
        size = offsets[index + 1] - offsets[index]
        text, room = skip(data, offsets[index]), skip(scan.cells, first)
        if (
            rows > 1
            and size == rows * (cols + 1) - 1
            and _is_plain(text, rows, cols, meanings, room)
        ):
            fault, cells = _NONE, rows * cols
        elif size > MAX_BOARD_BYTES:
            fault, rows, cells = _TOO_LONG, 0, 0
        else:
            fault, rows, cells = _scan_one(
                data, offsets[index], offsets[index + 1], meanings, scan.cells, first
            )
            cols = cells // rows if rows > 1 else 0
        scan.fault[index], scan.rows[index] = fault, rows
        scan.first_cell[index], scan.cell_count[index] = first, cells
        first += cells


@inline
def _is_plain(text: Ints, rows: int, cols: int, meanings: Ints, cells: Ints) -> bool:
    """The quick way, for a board that is shaped like the one before and has only its separators."""
    highest, is_separated = 0, True
    for row in range(rows):
        for col in range(cols):
            cells[row * cols + col] = meaning = meanings[text[row * (cols + 1) + col]]
            highest |= meaning
        if row:
            is_separated &= meanings[text[row * (cols + 1) - 1]] == _SEPARATOR
    return is_separated and highest < _FIRST_SPECIAL_BIT


@inline
def _scan_one(
    data: Ints, begin: int, end: int, meanings: Ints, cells: Ints, first: int
) -> tuple[int, int, int]:
    """Returns the fault, the rows and the cells."""
    count, rows, cols, row_start, previous = 0, 0, 0, 0, _NEWLINE
    touching, spaced, separated, last_newline = False, False, False, -1
    for position in range(begin, end + 1):
        meaning = meanings[data[position]] if position < end else _RETURN
        if meaning < _SPACE:
            cells[first + count] = meaning
            touching |= previous < _SPACE
            spaced |= (previous == _SPACE) & (count > row_start)
            count += 1
        elif meaning == _UNKNOWN:
            return _SYMBOL, rows, count
        elif meaning != _SPACE:
            width = count - row_start
            if width and position == end and rows == 0:
                break
            if (width or meaning == _SEPARATOR) and (width == 0 or (rows and width != cols)):
                return _RAGGED, rows, count
            if width:
                rows, cols, row_start = rows + 1, width, count
            elif meaning == _NEWLINE and count == last_newline and count:
                cols = -1  # a blank line: no further row may follow
            separated |= meaning == _SEPARATOR
            last_newline = count if meaning == _NEWLINE else last_newline
        previous = meaning
    if rows == 1 and not separated:
        rows = FLAT_OR_ONE_ROW
    return _SPACING if touching and spaced else _NONE, rows, count
