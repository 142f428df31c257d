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
    try:
        import openpyxl
    except ImportError:
        raise RunError('workbooks need openpyxl: in a clone, run pip install ".[xlsx]"') from None
    content = io.BytesIO(source.whole(_MOST_BYTES))
    try:
        archive = zipfile.ZipFile(content)
        if sum(part.file_size for part in archive.infolist()) > _MOST_BYTES:
            raise source.error(f"unzipped, it is over {_MOST_BYTES >> 20} MB; save it as CSV")
        has_formulas = any(_FORMULA.search(archive.read(name)) for name in archive.namelist())
        with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            texts = [(sheet.title, _as_csv(source, sheet, reading)) for sheet in book.worksheets]
            for sheet, (title, text) in zip(book.worksheets, texts, strict=True):
                if has_formulas and delimited.find_header(text, reading.board_column):
                    written = openpyxl.load_workbook(content, read_only=True)[title]
                    _require_saved_values(source, sheet, written)
    except MinmovesError:
        raise
    except Exception as error:  # openpyxl has no exception of its own for a damaged file
        raise source.error(f"it cannot be read as a workbook ({error})") from None
    yield from texts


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


def _as_csv(source: Source, sheet: Any, reading: Reading) -> str:
    column = reading.board_column
    sheet.reset_dimensions()  # some writers state too few rows
    rows, widest, boards_at = [], 0, None
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        values = list(row)
        while values and values[-1] is None:
            values.pop()
        rows.append(["" if value is None else str(value) for value in values])
        board: Any = (
            values[boards_at] if boards_at is not None and boards_at < len(values) else None
        )
        if not isinstance(board, str | None) and reading.refuses_numbers:
            cause = f"the board {board} is not text, so the spreadsheet may have changed it"
            raise source.error(f"in the sheet {sheet.title!r}, {cause}; format it as text", number)
        if loosely(column) in (names := list(map(loosely, rows[-1]))):
            boards_at = names.index(loosely(column))
        if (widest := max(widest, len(row))) * number > _MOST_CELLS:
            raise source.error(f"the sheet {sheet.title!r} spans over {_MOST_CELLS:,} cells")
    text, width = io.StringIO(), max(map(len, rows), default=0)
    csv.writer(text).writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


FAMILY = (Format("xlsx", "An Excel workbook", "", read, magic=b"PK\x03\x04", suffixes=(".xlsx",)),)
