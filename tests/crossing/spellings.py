"""The ways in which boards are spelled, and the files that they are saved in."""

import string
from dataclasses import dataclass

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.feather
from hypothesis import strategies as st

from crossing.games import HOLE
from minmoves.formats.registry import FORMATS
from support import write

USUAL = string.digits + string.ascii_lowercase
STYLES = ["text", "spaced", "flat", "lists", "listed text", "tensor", "turned tensor", "words"]


@dataclass(frozen=True)
class Spelling:
    style: str
    symbols: str  # or empty
    palette: tuple

    @property
    def is_text(self):
        return "tensor" not in self.style and self.style != "lists"

    def text(self, game, board):
        gap = " " if self.style in ("spaced", "words") else ""
        names = self.palette or self.symbols or USUAL
        hole = game.option("holes")
        rows = (gap.join(hole if v == HOLE else names[v] for v in row) for row in game.rows(board))
        return "".join(rows) if self.style == "flat" else "/".join(rows) + "/"

    def column(self, game, boards):
        if self.style in ("text", "spaced", "flat", "words"):
            return pa.array([self.text(game, board) for board in boards])
        # In a list, a number means what it means as a symbol.
        number = (lambda v: int(self.symbols[v])) if self.symbols.isdigit() else int
        grids = [game.rows([v if v == HOLE else number(v) for v in board]) for board in boards]
        if "tensor" not in self.style:
            return pa.array(grids if self.style == "lists" else list(map(str, grids)))
        cells, is_turned = np.array(grids, np.int8), self.style == "turned tensor"
        cells = cells.transpose(0, 2, 1) if is_turned else cells
        kind = pa.fixed_shape_tensor(
            pa.int8(), cells.shape[1:], permutation=[1, 0] if is_turned else None
        )
        flat = pa.FixedSizeListArray.from_arrays(cells.ravel(), cells[0].size)
        return pa.ExtensionArray.from_storage(kind, flat)

    def read(self, game, text):
        """A board that minmoves wrote as text, read as the manual says."""
        words = text.replace("/", " ").split()
        if set(words) & set(self.palette):
            return tuple(
                HOLE if w == game.option("holes") else self.palette.index(w) for w in words
            )
        known = {s: v for v, s in enumerate(self.symbols or USUAL)} | {game.option("holes"): HOLE}
        known |= {} if self.symbols or game.is_flood else {"w": 0, "b": 1, "-": 0, "+": 1}
        return tuple(known[symbol] for symbol in "".join(words))


@st.composite
def spellings(draw, game):
    style = draw(st.sampled_from(STYLES))
    if style == "words":
        words = draw(st.sampled_from([("red", "teal", "gold"), ("10", "01", "11")]))
        return Spelling(style, "", words[: game.values])
    symbols = draw(st.sampled_from(["", "", "RGB", "123", "10", ".xo"]))
    return Spelling(style, symbols[: game.values] if len(symbols) >= game.values else "", ())


def _save_arrow(table, path):
    pyarrow.feather.write_feather(table, path)


def _save_workbook(table, path):
    book = openpyxl.Workbook()
    for row in [table.column_names, *(row.values() for row in table.to_pylist())]:
        book.active.append([v if isinstance(v, int) else str(v) for v in row])
    book.save(path)


SAVERS = {"arrow": _save_arrow, "xlsx": _save_workbook}
WRITTEN = [name for name, known in FORMATS.items() if known.write_table]
TABLE_FORMATS = [*WRITTEN, *SAVERS]


def saved(table, format_name, stem):
    path = f"{stem}{FORMATS[format_name].suffixes[0]}"
    if format_name in SAVERS:
        SAVERS[format_name](table, path)
    elif format_name == "parquet":
        write(path, table)
    else:
        with open(path, "wb") as file:  # noqa: PTH123
            FORMATS[format_name].write_table(table.to_batches(), table.schema, file)
    return path
