"""Boards alone, as text: `lines` has one a line, `grids` a row a line."""

import math
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves.formats.batches import record_batches, without_rows
from minmoves.formats.format import Format
from minmoves.formats.sample import Sample, has_comments, is_comment
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source
from minmoves.storage.text import MAX_LINE, numbered_lines, plain_chunks
from minmoves_solvers.codec.columns import group_positions, to_mask
from minmoves_solvers.codec.group import Group, rows_joined

COLOURS = string.digits + string.ascii_lowercase
# Printable ASCII without separators, brackets, or the decimal marks of a mangled number.
_FLAT = r"^[!-+\-0-Z^-{}~]+$"
_BARRED = re.compile(r"[^|\s](?:\|[^|\s])+")
_SYMBOL_OF_NUMBER = {str(number): symbol for number, symbol in enumerate(COLOURS)}
_SCHEMA = pa.schema({"board": pa.string()})


def read_lines(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    Sample(source, reading).refuse_markup()
    yield without_rows(_SCHEMA)
    for _, text in plain_chunks(source, reading.encoding):
        lines = pc.split_pattern(pa.array([text.replace("\ufeff", "")]), "\n").flatten()
        lines = pc.utf8_trim_whitespace(lines)
        wanted = pc.not_equal(lines, "")
        if has_comments(reading) and "#" in text:
            wanted = pc.and_not(wanted, pc.match_substring_regex(lines, r"^#(\s|$)"))
        yield pa.record_batch([_with_separators(lines.filter(wanted), reading)], schema=_SCHEMA)


def _with_separators(lines: pa.Array, reading: Reading) -> pa.Array:
    """Put / between the rows of flat boards, so that no spreadsheet takes them for numbers."""
    is_flat = to_mask(pc.match_substring_regex(lines, _FLAT))
    lengths = np.where(is_flat, pc.binary_length(lines).to_numpy(), 0)
    parts, groups = [], group_positions(lengths)
    for positions in groups:
        part, length = lines.take(positions), int(lengths[positions[0]])
        rows, cols = reading.size or (math.isqrt(length),) * 2
        if length and rows * cols == length:
            cells = np.frombuffer(part.buffers()[2], np.uint8, len(part) * length)
            part = rows_joined(cells.reshape(-1, rows, cols))
        parts.append(part)
    return pa.concat_arrays(parts).take(np.argsort(np.concatenate(groups))) if parts else lines


def paragraphs(source: Source, reading: Reading) -> Iterator[list[str]]:
    """Runs of lines between blank ones."""
    rows: list[str] = []
    size = 0
    for number, line in numbered_lines(source, reading.encoding):
        if line and not is_comment(line, reading):
            rows.append(line)
            size += len(line)
            if size > MAX_LINE:
                raise source.error("no blank line ends this grid; is it one board a line?", number)
        elif rows and not line:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def read_grids(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    def board(rows: list[str]) -> dict[str, str]:
        cells = [row_cells(row, reading) for row in rows]
        if len(rows) > 1 and all("/" in row or "|" in row for row in map("".join, cells)):
            cause = f"rows such as {rows[0][:40]!r} are whole boards; say --format lines"
            raise source.error(cause)
        return {"board": grid_text(cells, reading)}

    Sample(source, reading).refuse_markup()
    return record_batches(map(board, paragraphs(source, reading)), _SCHEMA)


def joined(rows: list[str]) -> str:
    """Board text. A single row needs a closing separator, or it would be taken for a square."""
    return "/".join(rows) + "/" * (len(rows) == 1)


def in_rows(cells: str, cols: int) -> str:
    return joined([cells[first : first + cols] for first in range(0, len(cells), cols)])


def colour_symbol(number: str) -> str | None:
    """The symbol of a colour that is written as a number."""
    return _SYMBOL_OF_NUMBER.get(number)


def row_cells(row: str, reading: Reading, width: int = 0) -> Sequence[str]:
    """Split a row into cells, packed or set apart. `12` is one cell only if the width is 1."""
    row = row.removesuffix("/").removesuffix("|")
    if _BARRED.fullmatch(row):
        return row.split("|")
    for mark in ",;":
        if mark in row and mark not in (reading.symbols or ""):
            cells = [cell.strip() for cell in row.rstrip(f"{mark} \t").split(mark)]
            if all(0 < len(cell) <= 2 for cell in cells):
                row = " ".join(cells)
    cells = row.split()
    return cells if len(cells) > 1 or (width == 1 and colour_symbol(row)) else row


def grid_text(rows: list[Sequence[str]], reading: Reading) -> str:
    words = {word.lower() for word in reading.palette or ()}
    if words and any(cell.lower() in words for cells in rows for cell in cells):
        return joined([" ".join(cells) for cells in rows])
    return joined([_packed(cells, is_numeric=not reading.symbols) for cells in rows])


def _packed(cells: Sequence[str], *, is_numeric: bool) -> str:
    """A row that makes no sense keeps its spaces, to become `invalid`."""
    if isinstance(cells, str):
        return cells
    symbols = [cell if len(cell) == 1 else is_numeric and colour_symbol(cell) for cell in cells]
    return "".join(map(str, symbols)) if all(symbols) else " ".join(cells)


def texts_in_order(groups: list[Group]) -> list[str]:
    by_position: dict[int, str] = {}
    for group in groups:
        by_position.update(zip(group.positions.tolist(), group.texts().to_pylist(), strict=True))
    return [by_position[position] for position in sorted(by_position)]


def write_lines(boards: Iterable[str], file: IO[bytes]) -> None:
    file.writelines(f"{board}\n".encode() for board in boards)


def write_grids(boards: Iterable[str], file: IO[bytes]) -> None:
    for index, board in enumerate(boards):
        rows = board.removesuffix("/").replace("/", "\n")
        file.write(("\n" * (index > 0) + rows + "\n").encode())


FAMILY = (
    Format(
        "lines",
        "A board a line",
        "012/112/221\n0120",
        read_lines,
        write_boards=write_lines,
        suffixes=(".lines",),
    ),
    Format(
        "grids",
        "A row a line, a blank line between boards",
        "012\n112",
        read_grids,
        write_boards=write_grids,
        suffixes=(".grids",),
    ),
)
