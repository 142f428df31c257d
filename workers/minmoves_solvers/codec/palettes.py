"""Boards whose cells are words, such as `teal pink/pink gold`, respelled in symbols."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pyarrow as pa

from minmoves_solvers.codec.columns import distinct_text
from minmoves_solvers.puzzles.registry import find_puzzle

_WORDS = re.compile(r"""[\[\]"',;\s]+""")
_ROWS = re.compile(r"\]\s*,?\s*\[|[/|\r\n]+")


def words_in(palette: str) -> list[str]:
    """As a column holds them: `red,green`, or a list that was saved as text."""
    words = (word.strip(""" []"'""") for word in palette.split(","))
    return [word for word in words if word]


def palette_of(result: pa.RecordBatch) -> list[str]:
    """Give the palette of a table's first row."""
    return (
        words_in(distinct_text(result["palette"])[0][0]) if "palette" in result.schema.names else []
    )


def outside_palette(word: str, palette: Iterable[str]) -> str:
    return f"the word {word[:40]!r} is not in the palette ({', '.join(palette)[:200]})"


def with_words_as_symbols(table: pa.RecordBatch) -> tuple[pa.RecordBatch, dict[int, str]]:
    """Also, by position, why a board of words is not one. Any other board stays as it is."""
    if "palette" not in table.schema.names or table["palette"].null_count == len(table):
        return table, {}
    palettes, palette_at = distinct_text(table["palette"])
    values = [
        {word.lower(): value for value, word in enumerate(words_in(text))} for text in palettes
    ]
    texts, problems = [], {}
    for at, row in enumerate(
        table.select(
            [n for n in ("board", "puzzle", "symbols") if n in table.schema.names]
        ).to_pylist()
    ):
        board, known, puzzle = row["board"], values[palette_at[at]], find_puzzle(str(row["puzzle"]))
        text = board.decode(errors="replace") if isinstance(board, bytes) else board
        text = (
            text
            if isinstance(text, str | None)
            else json.dumps(text, ensure_ascii=False, default=float)
        )
        rows = _cells_in(board, text or "")
        if puzzle is None or not any(cell.lower() in known for cells in rows for cell in cells):
            texts.append(_as_it_was(board, text))
            continue
        symbols = str(row.get("symbols") or "").strip() or puzzle.alphabets[0]
        spelling = {word: symbols[value] for word, value in known.items() if value < len(symbols)}
        spelling |= {puzzle.holes.lower(): puzzle.holes} if puzzle.holes else {}
        odd = next((cell for cells in rows for cell in cells if cell.lower() not in spelling), None)
        if odd is not None:
            problems[at] = outside_palette(odd, known)
        is_flat = len(rows) == 1 and not re.search(r"[/|]|\[\s*\[", text or "")
        spelled = ("".join(spelling.get(cell.lower(), "?") for cell in cells) for cells in rows)
        texts.append("/".join(spelled) + "/" * (not is_flat))
    return table.set_column(
        table.schema.get_field_index("board"), "board", pa.array(texts, pa.string())
    ), problems


def _cells_in(board: Any, text: str) -> list[list[str]]:
    if text.lstrip().startswith("[") and isinstance(board, str):
        with suppress(ValueError, RecursionError):
            board = json.loads(text)
    if isinstance(board, list) and all(isinstance(row, list) for row in board):
        return [[str(cell).strip() for cell in row] for row in board]  # a word may have a space
    if isinstance(board, list) and any(" " in str(row).strip() for row in board):
        text = "/".join(map(str, board))
    return [cells for row in _ROWS.split(text) if (cells := list(filter(None, _WORDS.split(row))))]


def _as_it_was(board: Any, text: str | None) -> str | None:
    """Write the values as text that reads the same."""
    if not isinstance(board, list):
        return text
    if any(
        isinstance(cell, str) for row in board for cell in (row if isinstance(row, list) else [row])
    ):
        return "".join(
            f"{' '.join(map(str, row)) if isinstance(row, list) else row}/" for row in board
        )
    return re.sub(r"\.0\b", "", str(text)).replace("true", "1").replace("false", "0")
