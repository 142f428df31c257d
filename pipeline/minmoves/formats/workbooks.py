"""Excel workbooks. Each sheet goes through the CSV reader, so that both are read alike."""

import csv
import io
import logging
import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from minmoves.errors import MinmovesError, RunError
from minmoves.formats import delimited
from minmoves.formats.column_names import loosely
from minmoves.formats.format import Format, NoHeaderError
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source

log = logging.getLogger(__name__)

_FORMULA = re.compile(rb"[<:]f[ >/]")  # its tag in the XML
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}[0-9]{1,7}:[A-Z]{1,3}[0-9]{1,7})"')
_MOST_BYTES = 256 << 20  # unzipped
_MOST_CELLS = 20_000_000  # a sheet; the empty ones before a far cell take no room in the file


def read(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    sheets = dict(_sheets(source, reading))
    kept = [n for n, text in sheets.items() if delimited.find_header(text, reading.board_column)]
    if not kept:
        cause = f"no sheet has a header that names the column {reading.board_column!r}"
        raise NoHeaderError(f"{source.name}: {cause}")
    for title, text in sheets.items():
        if title not in kept:
            if text.strip(",\r\n"):
                log.warning("%s: the sheet %r has no boards, and is skipped", source.name, title)
            continue
        with tempfile.TemporaryFile() as copy:
            copy.write(text.encode())
            copy.flush()
            sheet = replace(source, name=f"{source.name}, sheet {title!r}", copy=copy)
            yield from delimited.read(sheet, Reading(board_column=reading.board_column))


def _sheets(source: Source, reading: Reading) -> Iterator[tuple[str, str]]:
    whole = source.whole(_MOST_BYTES)
    _refuse_other_archives(source, whole)
    try:
        import openpyxl
    except ImportError:
        raise RunError('workbooks need openpyxl: in a clone, run pip install ".[xlsx]"') from None
    content = io.BytesIO(whole)
    try:
        archive = zipfile.ZipFile(content)
        if sum(part.file_size for part in archive.infolist()) > _MOST_BYTES:
            raise source.error(f"unzipped, it is over {_MOST_BYTES >> 20} MB; save it as CSV")
        has_formulas = any(_FORMULA.search(archive.read(name)) for name in archive.namelist())
        with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            texts = [
                (sheet.title, _as_csv(source, sheet, archive.read(sheet._worksheet_path), reading))
                for sheet in book.worksheets
            ]
            for sheet, (title, text) in zip(book.worksheets, texts, strict=True):
                has_boards = delimited.find_header(text, reading.board_column)
                if has_boards and sheet.sheet_state != "visible":
                    log.warning("%s: the sheet %r is hidden, but is read", source.name, title)
                if has_boards and has_formulas:
                    written = openpyxl.load_workbook(content, read_only=True)[title]
                    _require_saved_values(source, sheet, written)
    except MinmovesError:
        raise
    except Exception as error:  # openpyxl has no exception of its own for a damaged file
        raise source.error(f"it cannot be read as a workbook ({error})") from None
    yield from texts


def _refuse_other_archives(source: Source, content: bytes) -> None:
    """A zip archive begins with the name of its first file."""
    if content[30 : 30 + int.from_bytes(content[26:28], "little")].endswith(b".npy"):
        raise source.error("it is a NumPy .npz archive; save the boards alone, with numpy.save")


def _require_saved_values(source: Source, values: Any, written: Any) -> None:
    """A program that writes formulas seldom works them out, and they would read as empty."""
    written.reset_dimensions()
    for saved_row, written_row in zip(values.iter_rows(), written.iter_rows(), strict=False):
        for saved, cell in zip(saved_row, written_row, strict=False):
            if cell.data_type == "f" and saved.value is None and saved.data_type == "n":
                raise source.error(
                    f"in the sheet {values.title!r}, the formula in {cell.coordinate} has no saved "
                    "value; open the workbook in a spreadsheet and save it"
                )


def _as_csv(source: Source, sheet: Any, xml: bytes, reading: Reading) -> str:
    column = reading.board_column
    sheet.reset_dimensions()  # some writers state too few rows
    rows, widest, boards_at, header_row = [], 0, None, 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        values = list(row)
        while values and values[-1] is None:
            values.pop()
        texts = ("" if value is None else str(value) for value in values)
        rows.append([text.replace("_x000D_", "\r") for text in texts])  # Excel stores it so.
        board: Any = (
            values[boards_at] if boards_at is not None and boards_at < len(values) else None
        )
        if not isinstance(board, str | None) and reading.refuses_numbers:
            cause = f"the board {board} is not text, so the spreadsheet may have changed it"
            raise source.error(f"in the sheet {sheet.title!r}, {cause}; format it as text", number)
        if loosely(column) in (names := list(map(loosely, rows[-1]))):
            boards_at, header_row = names.index(loosely(column)), header_row or number
        if (widest := max(widest, len(row))) * number > _MOST_CELLS:
            raise source.error(f"the sheet {sheet.title!r} spans over {_MOST_CELLS:,} cells")
    text, width = io.StringIO(), max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    _fill_merged_cells(rows, xml, header_row)
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _fill_merged_cells(rows: list[list[str]], xml: bytes, header_row: int) -> None:
    """A merged cell's value holds for each of its rows that has anything else in it."""
    from openpyxl.utils import range_boundaries

    filled_to: dict[int, int] = {}  # By column. Overlapping ranges must not cost more.
    ranges = (range_boundaries(name.decode()) for name in _MERGED.findall(xml))
    is_used = list(map(any, rows))
    for column, top, _, bottom in sorted(ranges):
        if max(header_row, filled_to.get(column, 0)) < top <= len(rows) and column <= len(rows[0]):
            filled_to[column] = bottom
            for row in range(top, min(bottom, len(rows))):
                rows[row][column - 1] = rows[top - 1][column - 1] if is_used[row] else ""


FAMILY = (Format("xlsx", "An Excel workbook", "", read, magic=b"PK\x03\x04", suffixes=(".xlsx",)),)
