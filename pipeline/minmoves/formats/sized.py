"""Grids under a header: `sized` has a size above each, `sized-start` a size and a start cell."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from minmoves.errors import InputError
from minmoves.formats.batches import record_batches
from minmoves.formats.board_text import grid_text, row_cells
from minmoves.formats.format import Format
from minmoves.formats.sample import SAMPLED_LINES, is_comment
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source
from minmoves.storage.text import is_whole_number, numbered_lines
from minmoves_solvers import MAX_SIDE
from minmoves_solvers.core.wording import counted
from minmoves_solvers.puzzles.registry import find_puzzle

Lines = Iterator[tuple[int, str]]

_NUMBERS = re.compile(r"([0-9]{1,9})(?:\s*[\s,;]\s*([0-9]{1,9}))?[\s,;]*")
_WITH_COLOURS = re.compile(r"([0-9]{1,9}[\s,;]+[0-9]{1,9})[\s,;]+([0-9]{1,2})[\s,;]*")
_SAMPLED_BOARDS = SAMPLED_LINES // MAX_SIDE
_SCHEMA = pa.schema({"board": pa.string()})
_START_SCHEMA = pa.schema(
    {"puzzle": pa.string(), "board": pa.string(), "start_row": pa.int64(), "start_col": pa.int64()}
)


def read(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    return record_batches(boards(source, reading), _SCHEMA)


def read_with_start(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    return record_batches(board_with_start(source, reading), _START_SCHEMA)


def size_in(line: str) -> tuple[int, int] | None:
    """`N` or `rows cols`."""
    match = _NUMBERS.fullmatch(line)
    return (int(match[1]), int(match[2] or match[1])) if match else None


def boards(source: Source, reading: Reading) -> Iterator[dict[str, Any]]:
    """The first line is the number of boards if the file makes sense only in that way."""

    def without_count() -> Iterator[dict[str, Any]]:
        return _boards(source, reading, content(source, reading))

    first = next(content(source, reading), (1, ""))[1]
    if not is_whole_number(first) or _boards_before_a_fault(without_count()) is None:
        return without_count()
    has_any = _boards_before_a_fault(_counted_boards(source, reading)) != 0
    return _counted_boards(source, reading) if has_any else without_count()


def _boards_before_a_fault(found: Iterator[dict[str, Any]]) -> int | None:
    """Give None if the first boards have no fault."""
    count = 0
    try:
        for _ in islice(found, _SAMPLED_BOARDS):
            count += 1
    except InputError:
        return count
    return None


def _counted_boards(source: Source, reading: Reading) -> Iterator[dict[str, Any]]:
    lines, found = content(source, reading), 0
    number, stated = next(lines)
    for board in _boards(source, reading, lines):
        found += 1
        yield board
    if found != int(stated):
        raise source.error(
            f"this says {counted(int(stated), 'board')}, but {found:,} follow", number
        )


def _boards(source: Source, reading: Reading, lines: Lines) -> Iterator[dict[str, Any]]:
    for number, line in lines:
        with_colours = _WITH_COLOURS.fullmatch(line)
        size = _size(source, number, with_colours[1] if with_colours else line)
        board = _grid(source, reading, lines, size, number)
        if with_colours and (found := _colours_in(board, reading)) > int(with_colours[2]):
            cause = f"this says {counted(int(with_colours[2]), 'colour')}, but the grid has {found}"
            raise source.error(cause, number)
        yield {"board": board}


def _colours_in(board: str, reading: Reading) -> int:
    puzzle = find_puzzle(reading.puzzle or "")
    cells = board.replace("/", " ").split() if " " in board else board
    return len(set(cells) - {"/", puzzle and puzzle.holes})


def board_with_start(source: Source, reading: Reading) -> Iterator[dict[str, Any]]:
    lines = content(source, reading)
    size = _size(source, *next(lines, (1, "")))
    number, line = next(lines, (2, ""))
    start = _NUMBERS.fullmatch(line)
    if start is None or start[2] is None:
        raise source.error(f"expected the start's row and column, but found {line[:40]!r}", number)
    board = _grid(source, reading, lines, size, number)
    for number, line in lines:
        raise source.error(f"{line[:40]!r} follows the grid", number)
    yield dict(zip(_START_SCHEMA.names, ("flood", board, *map(int, start.groups())), strict=True))


def content(source: Source, reading: Reading) -> Lines:
    lines = numbered_lines(source, reading.encoding)
    return ((number, line) for number, line in lines if line and not is_comment(line, reading))


def _size(source: Source, number: int, line: str) -> tuple[int, int]:
    size = size_in(line)
    if size is None:
        raise source.error(
            f"expected a size, N or rows cols [colours], but found {line[:40]!r}", number
        )
    if min(size) < 1 or max(size) > MAX_SIDE:
        raise source.error(f"the size is {line}; sides go from 1 to {MAX_SIDE}", number)
    return size


def _grid(source: Source, reading: Reading, lines: Lines, size: tuple[int, int], above: int) -> str:
    (height, width), rows = size, []
    for number, line in lines:
        cells = row_cells(line, reading, width)
        if len(cells) != width:
            cause = f"this row has {counted(len(cells), 'cell')}, but the size is {height}x{width}"
            raise source.error(cause, number)
        rows.append(cells)
        if len(rows) == height:
            return grid_text(rows, reading)
    cause = f"the file ends after {len(rows)} of the {counted(height, 'row')} below this"
    raise source.error(cause, above)


FAMILY = (
    Format("sized", "Grids, each under a line with its size", "2 3\n012\n112", read),
    Format(
        "sized-start",
        "A Flood-It grid under its size and start cell",
        "2 3\n1 1\n012\n112",
        read_with_start,
    ),
)
