"""What someone else's moves mean on a board: colours, cells, pairs, triples or a press grid."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.checking.triples import ILLEGAL, colour_names, move_of, triples_in
from minmoves.formats.as_text import as_text
from minmoves.grading.extraction import SEPARATORS
from minmoves.settings.commands import Convention
from minmoves_solvers.codec.columns import (
    distinct_text,
    lists_of,
    offsets_of,
    to_mask,
    unpack_lists,
)
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.codec.notation import symbol_values
from minmoves_solvers.codec.palettes import words_in
from minmoves_solvers.puzzles.options import HOLE
from minmoves_solvers.puzzles.puzzle import MoveKind


def moves_played(
    answers: pa.RecordBatch, group: Group, results: pa.RecordBatch, convention: Convention
) -> pa.Array:
    if group.puzzle.move_kind is MoveKind.COLOUR:
        spelled = _colours_spelled(answers, group, results)
        if "palette" not in results.schema.names:
            return spelled
        return pc.coalesce(_colours_named(answers, group.rows_of(results["palette"])), spelled)
    if group.puzzle.move_kind is MoveKind.AREA:
        return pc.coalesce(_triples(answers, group, results, convention.base), answers["moves"])
    if group.puzzle.move_kind is MoveKind.BUTTON:
        convention = replace(convention, moves="cell")
    if convention.moves == "grid":
        return _cells_of_grids(answers["text"], group)
    return _cells_pressed(answers, group.shape, convention)


def _triples(answers: pa.RecordBatch, group: Group, results: pa.RecordBatch, base: int) -> pa.Array:
    symbols, palettes = (
        as_text(group.rows_of(results[name])).fill_null("").to_pylist()
        if name in results.schema.names
        else [""] * len(answers)
        for name in ("symbols", "palette")
    )
    names = {
        pair: colour_names(group.puzzle, pair[0], words_in(pair[1]))
        for pair in set(zip(symbols, palettes, strict=True))
    }
    found = map(triples_in, answers["text"].fill_null("").to_pylist())
    moves = [
        None
        if triples is None
        else [move_of(each, group.puzzle, group.shape, names[pair], base) for each in triples]
        for triples, pair in zip(found, zip(symbols, palettes, strict=True), strict=True)
    ]
    return pa.array(moves, answers["moves"].type)


def _colours_named(answers: pa.RecordBatch, palettes: pa.Array) -> pa.Array:
    texts, palette_of = distinct_text(palettes)
    values = [{word: at for at, word in enumerate(words_in(text.lower()))} for text in texts]

    def named(text: str, known: dict[str, int]) -> list[int] | None:
        for words in (list(filter(None, SEPARATORS.split(text))), words_in(text)):
            if words and known.keys() >= set(words):
                return [known[word] for word in words]
        return None

    rows = zip(answers["text"].fill_null("").to_pylist(), palette_of, strict=True)
    return pa.array([named(text.lower(), values[at]) for text, at in rows], answers["moves"].type)


def _colours_spelled(answers: pa.RecordBatch, group: Group, results: pa.RecordBatch) -> pa.Array:
    """Read answers such as `RGB` or `12a` by the symbols of each Flood-It board."""
    if answers["spelling"].null_count == len(answers):
        return answers["moves"]
    has_symbols = "symbols" in results.schema.names
    own_symbols = group.rows_of(results["symbols"]) if has_symbols else pa.repeat("", len(answers))
    alphabets, alphabet_of = distinct_text(own_symbols)
    values = [symbol_values(group.puzzle, alphabet) for alphabet in alphabets]
    spelled = [
        [values[alphabet][symbol] for symbol in text]
        if text and values[alphabet].keys() >= set(text)
        else None
        for text, alphabet in zip(answers["spelling"].to_pylist(), alphabet_of, strict=True)
    ]
    return pc.coalesce(pa.array(spelled, answers["moves"].type), answers["moves"])


def _cells_pressed(
    answers: pa.RecordBatch, shape: tuple[int, int], convention: Convention
) -> pa.Array:
    """Null where an answer cannot be read in this way."""
    if convention.moves == "row-col":
        return _cells_of_pairs(pc.coalesce(answers["pairs"], answers["moves"]), shape, convention)
    cells = answers["moves"]
    if convention.base or convention.moves == "column-major":
        offsets, numbers = _unpacked(cells)
        numbers, (rows, cols) = numbers - convention.base, shape
        if convention.moves == "column-major":
            is_inside = (numbers >= 0) & (numbers < rows * cols)
            numbers = np.where(is_inside, numbers % rows * cols + numbers // rows, ILLEGAL)
        cells = lists_of(offsets, numbers.astype(np.int16), to_mask(cells.is_null()))
    if convention.moves is not None or answers["pairs"].null_count == len(answers):
        return cells
    return pc.coalesce(_cells_of_pairs(answers["pairs"], shape, convention), cells)


def _unpacked(lists: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    offsets, items = unpack_lists(lists)
    return offsets, items.to_numpy().astype(np.int64)


def _cells_of_pairs(lists: pa.Array, shape: tuple[int, int], convention: Convention) -> pa.Array:
    is_even = pc.list_value_length(lists).fill_null(1).to_numpy() % 2 == 0
    offsets, numbers = _unpacked(pc.if_else(pa.array(is_even), lists, None))
    pairs = numbers.reshape(-1, 2) - convention.base
    is_inside = ((pairs >= 0) & (pairs < shape)).all(axis=1)
    cells = np.where(is_inside, pairs[:, 0] * shape[1] + pairs[:, 1], ILLEGAL)
    return lists_of(offsets // 2, cells.astype(np.int16), ~is_even)


def _cells_of_grids(texts: pa.Array, group: Group) -> pa.Array:
    """A press grid is written as a Lights Out board is, with how often each cell is pressed."""
    puzzle, (rows, cols) = group.puzzle, group.shape
    name = f"lights-out:states={puzzle.states}" + (f",holes={puzzle.holes}" if puzzle.holes else "")
    fixed = {"puzzle": name, "rows": rows, "cols": cols}
    columns = {column: pa.repeat(value, len(texts)) for column, value in fixed.items()}
    presses, is_grid = np.zeros((len(texts), rows * cols), np.int64), np.zeros(len(texts), bool)
    for grids in decode(pa.record_batch({"board": texts} | columns)).groups:
        flat = grids.cells.reshape(len(grids.cells), -1)
        presses[grids.positions], is_grid[grids.positions] = np.where(flat == HOLE, 0, flat), True
    cells = np.repeat(presses.nonzero()[1], presses[presses > 0]).astype(np.int16)
    return lists_of(offsets_of(presses.sum(axis=1)), cells, ~is_grid)
