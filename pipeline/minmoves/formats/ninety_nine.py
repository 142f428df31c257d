"""Philipp von Manteuffel's 99problems: `rows cols colours`, the cells, then the optimum."""

from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from minmoves.formats.board_text import COLOURS, colour_symbol, in_rows
from minmoves.formats.sources import Source
from minmoves.formats.text import is_whole_number, numbered_lines
from minmoves.job import Reading
from minmoves_solvers import MAX_SIDE

_SCHEMA = pa.schema(
    {"id": pa.string(), "puzzle": pa.string(), "board": pa.string(), "known_length": pa.int64()}
)


def read(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    numbers = _numbers(source, reading)
    header = list(islice(numbers, 3))
    if len(header) < 3:
        raise source.error("the file must begin with rows, columns and colours")
    (line, rows), (_, cols), (_, colours) = header
    if not (1 <= rows <= MAX_SIDE and 1 <= cols <= MAX_SIDE):
        raise source.error(f"the board is {rows}x{cols}; sides go from 1 to {MAX_SIDE}", line)
    cells = ""
    for line, colour in islice(numbers, rows * cols):
        symbol = colour_symbol(str(colour))
        if symbol is None or colour > colours:
            raise source.error(f"colour {colour} is over {min(colours, len(COLOURS) - 1)}", line)
        cells += symbol
    rest = list(islice(numbers, 2))
    if not rest:
        raise source.error(
            f"the file is cut short: it needs {rows * cols} cells and the optimum, but has "
            f"{len(cells)} numbers after the header"
        )
    if len(rest) > 1:
        raise source.error(f"more follows the {rows * cols} cells and the optimum", rest[1][0])
    values = (source.path.name, "flood", in_rows(cells, cols), rest[0][1] or None)
    yield pa.record_batch([[value] for value in values], schema=_SCHEMA)


def fits(lines: list[str]) -> bool:
    """Whether these lines hold exactly what their first three numbers announce."""
    words = [word for line in lines for word in line.partition("#")[0].split()]
    if len(words) < 5 or not all(map(is_whole_number, words)):
        return False
    widths = {len(line.split()) for line in lines if not line.startswith("#")}
    return len(words) == int(words[0]) * int(words[1]) + 4 and len(widths) > 1


def _numbers(source: Source, reading: Reading) -> Iterator[tuple[int, int]]:
    for number, line in numbered_lines(source, reading.encoding):
        for word in line.partition("#")[0].split():
            if not is_whole_number(word):
                raise source.error(f"{word[:40]!r} is not a whole number", number)
            yield number, int(word)
