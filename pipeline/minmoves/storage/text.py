"""Bytes as text, whatever saved them. Every text reader starts here."""

import codecs
import logging
import math
import re
from collections.abc import Iterator

from minmoves.storage.sources import PARQUET_MAGIC, Source

log = logging.getLogger(__name__)

MAX_LINE = 1 << 20  # characters
_READ_BYTES = 1 << 20
_LEAST_RUN = 1 << 17  # characters
_SAMPLE_BYTES = 4096
_WIDE, _NARROW = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"], ["utf_8", "cp1252"]
_NOT_PLAIN = re.compile(rb"[^\x01-\x7f]+[\x01-\x7f]?")
_NOT_TEXT = {
    b"PK\x03\x04": "this is a ZIP archive or a workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "this is a workbook; save the sheet as CSV",
    b"\x1f\x8b": "this is compressed; give it the suffix .gz",
    b"ARROW1": "this is an Arrow file; save it as Parquet",
    PARQUET_MAGIC: "this is a Parquet file, not text",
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


def short_text(source: Source) -> str:
    """Read a whole file that has no reason to be long, such as a job file."""
    text = ""
    for _, chunk in plain_chunks(source, encoding=None):
        if len(text := text + chunk) > MAX_LINE:
            raise source.error("this is too long to be a job file")
    return text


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
        lines, is_first = 0, True
        # Text reads the same in any encoding up to its first byte that is not plain ASCII.
        while data and not encoding and data.isascii() and b"\0" not in data:
            yield data.decode()
            data, lines, is_first = file.read(_READ_BYTES), lines + data.count(b"\n"), False
        data += file.read(_SAMPLE_BYTES)
        name = _encoding_of(data, encoding, is_first=is_first)
        if name == "cp1252" and not encoding:
            message = "%s is not UTF-8, so it is read as Windows-1252; --encoding names another"
            log.warning(message, source.name)
        decoder = codecs.getincrementaldecoder(name)()
        while True:
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeError as error:
                line = lines + data[: getattr(error, "start", 0)].count(b"\n") + 1
                cause = f"this is not {name} text; --encoding names another"
                raise source.error(cause, line) from None
            yield text.removeprefix("\ufeff") if is_first else text
            if not data:
                return
            data, lines, is_first = file.read(_READ_BYTES), lines + text.count("\n"), False


def _encoding_of(data: bytes, named: str | None, *, is_first: bool) -> str:
    """A mark, or the zero bytes of wide text, outweigh the name that was given."""
    odd = _NOT_PLAIN.search(data)
    if odd is None:
        return named or "utf-8"
    from charset_normalizer import from_bytes  # slow to import, and seldom needed

    is_wide = is_first and (b"\0" in data[:4] or data.startswith((b"\xff\xfe", b"\xfe\xff")))
    sample = data[:_SAMPLE_BYTES] if is_wide else odd[0]
    fitting = from_bytes(sample, cp_isolation=_WIDE if is_wide else _NARROW, threshold=math.inf)
    if (best := fitting.best()) is not None and (is_wide or data.startswith(codecs.BOM_UTF8)):
        return codecs.lookup(best.encoding).name
    # On a few characters its ranking is a toss-up, but valid UTF-8 is never an accident.
    is_utf_8 = not fitting or any("utf_8" in each.could_be_from_charset for each in fitting)
    return named or ("utf-8" if is_utf_8 else "cp1252")
