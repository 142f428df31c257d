"""Philipp von Manteuffel's 99problems: `rows cols colours`, the cells, then the optimum."""

from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow as pa

from minmoves.errors import InputError
from minmoves.formats.board_text import COLOURS, colour_symbol, in_rows
from minmoves.formats.format import Format
from minmoves.formats.sample import Sample
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source
from minmoves.storage.text import is_whole_number, numbered_lines
from minmoves_solvers import MAX_SIDE
from minmoves_solvers.core.wording import counted

_SCHEMA = pa.schema(
    {"id": pa.string(), "puzzle": pa.string(), "board": pa.string(), "known_length": pa.int64()}
)


def read(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    return _read(source, numbered_lines(source, reading.encoding))


def _fits(sample: Sample) -> bool:
    """Say whether its lines hold exactly what their header announces."""
    try:
        is_whole = any(_read(sample.source, sample.numbered))
        return is_whole and len({len(line.split()) for line in sample.lines}) > 1
    except InputError:
        return False


def _read(source: Source, lines: Iterable[tuple[int, str]]) -> Iterator[pa.RecordBatch]:
    numbers = _numbers(source, lines)
    header = list(islice(numbers, 3))
    if len(header) < 3:
        raise source.error("the file must begin with rows, columns and colours")
    (first_line, rows), (_, cols), (last_line, colours) = header
    line = first_line
    if not (1 <= rows <= MAX_SIDE and 1 <= cols <= MAX_SIDE):
        raise source.error(f"the board is {rows}x{cols}; sides go from 1 to {MAX_SIDE}", line)
    cells = ""
    for line, colour in islice(numbers, rows * cols):
        if line == last_line != first_line:
            raise source.error("the first line must have rows, columns and colours", first_line)
        symbol = colour_symbol(str(colour))
        if symbol is None or colour > colours:
            raise source.error(f"colour {colour} is over {min(colours, len(COLOURS) - 1)}", line)
        cells += symbol
    rest = list(islice(numbers, 2))
    if not rest:
        raise source.error(
            f"the file is cut short: it needs {counted(rows * cols, 'cell')} and the optimum, "
            f"but has {counted(len(cells), 'number')} after the header"
        )
    if len(rest) > 1:
        cause = f"more follows the {counted(rows * cols, 'cell')} and the optimum"
        raise source.error(cause, rest[1][0])
    values = (source.path.name, "flood", in_rows(cells, cols), rest[0][1] or None)
    yield pa.record_batch([[value] for value in values], schema=_SCHEMA)


def _numbers(source: Source, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, int]]:
    for number, line in lines:
        for word in line.partition("#")[0].split():
            if not is_whole_number(word):
                raise source.error(f"{word[:40]!r} is not a whole number", number)
            yield number, int(word)


FAMILY = (
    Format("99problems", "A Flood-It board a file", "2 2 10\n1 10 10 2\n0", read, claims=_fits),
)
