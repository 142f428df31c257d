"""Game IDs from Simon Tatham's Flood (`WxH:cells,limit`) and Flip (`WxH:matrix,grid`)."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.formats.batches import record_batches
from minmoves.formats.board_text import in_rows
from minmoves.formats.format import Format
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source
from minmoves.storage.text import numbered_lines
from minmoves_solvers import MAX_SIDE
from minmoves_solvers.codec.decoding import WIRING_COLUMN

LOOKS_LIKE = re.compile(r"[0-9]+x[0-9]+[a-z0-9]*[:#]")
_GAME_ID = re.compile(r"([0-9]{1,9})x([0-9]{1,9})(?:[a-z][a-z0-9]*)?:([0-9A-Za-z]+),([0-9A-Fa-f]+)")
_SCHEMA = pa.schema({"puzzle": pa.string(), "board": pa.string(), "move_limit": pa.int64()})


_WIRING = pa.field(WIRING_COLUMN, pa.list_(pa.list_(pa.int16())))


def read(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    def games() -> Iterator[dict[str, Any]]:
        for number, line in numbered_lines(source, reading.encoding):
            try:
                if line and not line.startswith("#"):
                    yield _game(line, reading.puzzle)
            except ValueError as error:
                raise source.error(str(error), number) from None

    for batch in record_batches(games(), _SCHEMA.append(_WIRING)):
        yield (
            batch.drop_columns(_WIRING.name)
            if batch[_WIRING.name].null_count == len(batch)
            else batch
        )


def _game(text: str, puzzle: str | None) -> dict[str, Any]:
    match = _GAME_ID.fullmatch("".join(text.split()))
    if match is None:
        kind = "a random seed, which only the game can expand" if "#" in text else "not a game ID"
        raise ValueError(f"{text[:40]!r} is {kind}; an ID is WxH:cells,limit or WxH:matrix,grid")
    cols, rows, body, tail = int(match[1]), int(match[2]), match[3], match[4]
    if not (1 <= rows <= MAX_SIDE and 1 <= cols <= MAX_SIDE):
        raise ValueError(f"the board is {cols} wide and {rows} high; sides go from 1 to {MAX_SIDE}")
    cells = rows * cols
    is_flip = (len(body), len(tail)) == (-(-cells * cells // 4), -(-cells // 4))
    is_flood = len(body) == cells and tail.isdigit() and len(tail) < 10
    is_plus = is_flip and body.lower() == _plus_matrix(rows, cols)
    # On a tiny board both can fit, and only the plus press tells them apart.
    if is_plus and not (is_flood and puzzle == "flood"):
        return {"puzzle": "lights-out", "board": in_rows(_bits(tail)[:cells], cols)}
    if is_flood and not (is_flip and puzzle == "buttons"):
        return {"puzzle": "flood", "board": in_rows(body.lower(), cols), "move_limit": int(tail)}
    if is_flip:
        matrix = np.frombuffer(_bits(body).encode(), np.uint8)[: cells * cells].reshape(
            cells, cells
        )
        buttons = [np.flatnonzero(row == ord("1")).tolist() for row in matrix]
        return {
            "puzzle": "buttons",
            "board": in_rows(_bits(tail)[:cells], cols),
            WIRING_COLUMN: buttons,
        }
    raise ValueError(f"the ID's length fits neither a {cols}x{rows} Flood nor Flip game")


def _bits(digits: str) -> str:
    if not set(digits) <= set(string.hexdigits):
        raise ValueError("a Flip game's matrix must be hexadecimal")
    return f"{int(digits, 16):0{4 * len(digits)}b}"


@lru_cache(maxsize=8)
def _plus_matrix(rows: int, cols: int) -> str:
    row, col = (axis.ravel().astype(np.int8) for axis in np.indices((rows, cols)))
    toggles = np.abs(row[:, None] - row) + np.abs(col[:, None] - col) <= 1
    return np.packbits(toggles).tobytes().hex()[: -(-toggles.size // 4)]


FAMILY = (
    Format(
        "tatham",
        "Game IDs of Simon Tatham's Flood and Flip",
        "3x2:012112,4",
        read,
        claims=lambda sample: any(map(LOOKS_LIKE.match, sample.lines)),
    ),
)
