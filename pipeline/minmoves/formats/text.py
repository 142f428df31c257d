"""Bytes as text, whatever saved them. Every text reader starts here."""

import codecs
import logging
from collections.abc import Iterator

from minmoves.formats.sources import Source

log = logging.getLogger(__name__)

MAX_LINE = 1 << 20  # characters
_READ_BYTES = 1 << 20
_LEAST_RUN = 1 << 17  # characters
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "this is a ZIP archive or a workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "this is a workbook; save the sheet as CSV",
    b"\x1f\x8b": "this is compressed; give it the suffix .gz",
    b"ARROW1": "this is an Arrow file; save it as Parquet",
    b"PAR1": "this is a Parquet file, not text",
}
_END_OF_FILE_MARK = "\x1a"  # left by old DOS tools


def raw_chunks(source: Source, encoding: str | None) -> Iterator[tuple[int, str]]:
    """Runs of whole lines with their own line ends, each with its first line's number."""
    line, pending = 1, ""
    for text in _decoded(source, encoding):
        pending += text
        if "\0" in text:
            place = line + count_lines(pending[: pending.index("\0")])
            raise source.error("there is a NUL byte, so this is not a text file", place)
        # A closing CR may be the first half of a line end.
        cut = pending.rfind("\n") + 1 or pending.rstrip("\r").rfind("\r") + 1
        first_end = min(pending.find(end) % (len(pending) + 1) for end in "\r\n")
        if max(first_end, len(pending) - cut) > MAX_LINE:
            place = line if first_end > MAX_LINE else line + count_lines(pending[:cut])
            raise source.error(f"the line is over {MAX_LINE:,} characters long", place)
        # A short file comes whole, so that whoever samples the first run sees its last line too.
        if cut and len(pending) >= _LEAST_RUN:
            yield line, pending[:cut]
            line, pending = line + count_lines(pending[:cut]), pending[cut:]
    if pending := pending.rstrip(_END_OF_FILE_MARK):
        yield line, pending


def plain_chunks(source: Source, encoding: str | None) -> Iterator[tuple[int, str]]:
    for line, text in raw_chunks(source, encoding):
        yield line, with_plain_line_ends(text)


def numbered_lines(source: Source, encoding: str | None) -> Iterator[tuple[int, str]]:
    """Every line, trimmed."""
    for first, text in plain_chunks(source, encoding):
        for number, line in enumerate(text.removesuffix("\n").split("\n"), first):
            # Files that were joined end to end have a mark at each seam.
            yield number, line.lstrip("\ufeff").strip()


def with_plain_line_ends(text: str) -> str:
    if "\r" not in text:
        return text
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def is_whole_number(word: str) -> bool:
    """Plain digits that fit 64 bits; `int` would take much else."""
    return word.isascii() and word.isdigit() and len(word) <= 18


def count_lines(text: str) -> int:
    return with_plain_line_ends(text).count("\n")


def _decoded(source: Source, encoding: str | None) -> Iterator[str]:
    with source.open() as file:
        data = file.read(_READ_BYTES)
        for magic, cause in _NOT_TEXT.items():
            if data.startswith(magic) and b"\0" in data:
                raise source.error(cause)
        known = _marked_encoding(data) or encoding
        decoder, lines, is_first = codecs.getincrementaldecoder(known or "utf-8")(), 0, True
        while True:
            held = decoder.getstate()[0]
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                start = getattr(error, "start", 0)
                if known or not (held + data)[:start].isascii():
                    line = lines + (held + data)[:start].count(b"\n") + 1
                    cause = f"this is not {known or 'utf-8'} text"
                    raise source.error(f"{cause}; --encoding names another", line) from None
                _warn_of_code_page(source.name)
                known, data = "cp1252", held + data
                decoder = codecs.getincrementaldecoder(known)()
                continue
            yield text.removeprefix("\ufeff") if is_first else text
            if not data:
                return
            known = known or (None if text.isascii() else "utf-8")
            data, lines, is_first = file.read(_READ_BYTES), lines + text.count("\n"), False


def _marked_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    # UTF-16 without a mark shows in the zero half of each plain character.
    even, odd = start[:512:2], start[1:512:2]
    for encoding, low, high in (("utf-16-le", even, odd), ("utf-16-be", odd, even)):
        if high.count(0) > 0.8 * len(high) and 0 not in low:
            return encoding
    return None


def _warn_of_code_page(name: str) -> None:
    log.warning("%s is not UTF-8, so it is read as Windows-1252; --encoding names another", name)
