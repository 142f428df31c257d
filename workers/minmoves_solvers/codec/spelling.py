"""Writing cells as text that means the same under a row's own `symbols` and `palette`."""

import pyarrow as pa

from minmoves_solvers.codec.columns import distinct_text
from minmoves_solvers.codec.group import Group
from minmoves_solvers.codec.palettes import words_in


def spelled(group: Group, table: pa.RecordBatch) -> pa.Array:
    """Spell the boards as their rows of the table would. Every value must have a symbol."""
    texts, usual = group.texts(), group.puzzle.alphabets[0]
    symbols, palettes = (_of_each_row(group, table, name) for name in ("symbols", "palette"))
    if not any(symbols) and not any(palettes):
        return texts
    boards = []
    for text, own, palette in zip(texts.to_pylist(), symbols, palettes, strict=True):
        board = text.translate(dict(zip(map(ord, usual), own, strict=False)))
        words = words_in(palette)
        # With a palette such as 10,11,20, a row of symbols could be taken for one word.
        if {word.lower() for word in words} & set(board.lower().split("/")):
            word_of = dict(zip(usual, words, strict=False))
            rows = (" ".join(word_of.get(cell, cell) for cell in row) for row in text.split("/"))
            board = "/".join(rows)
        boards.append(board)
    return pa.array(boards, pa.string())


def _of_each_row(group: Group, table: pa.RecordBatch, name: str) -> list[str]:
    if name not in table.schema.names:
        return [""] * len(group.cells)
    texts, text_of = distinct_text(table[name].take(group.positions))
    return [texts[at] for at in text_of]
