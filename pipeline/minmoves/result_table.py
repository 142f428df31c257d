"""Reading result files back, from any table format and after any tool has had them."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.board_table import checked
from minmoves.errors import InputError, UsageError
from minmoves.formats.catalog import read_table
from minmoves.formats.sources import Source, open_sources
from minmoves.formats.tables import as_text, find_column, list_names, with_column
from minmoves.job import Reading
from minmoves.proofs import faults_in
from minmoves_solvers.boards import decode
from minmoves_solvers.columns import (
    MISSING,
    NOT_WHOLE,
    is_among,
    is_list,
    is_number,
    lists_of,
    plain,
    plain_type,
    to_mask,
    unpack_lists,
    whole_numbers,
)
from minmoves_solvers.results import RESULT_SCHEMA, STATUSES

log = logging.getLogger(__name__)

SYMBOLS_WERE_IGNORED = (
    "some answers hold only if their symbols are ignored, as minmoves 0.1 wrongly did for boards "
    "given as lists; solve this file again"
)
PUNCTUATION = r"""\[\](),;"'"""  # of a list of moves, as a class of characters
_NUMBER = r"""["']?-?[0-9]+(?:\.0)?["']?"""
_NUMBER_LIST = rf"^[\[(]?\s*(?:{_NUMBER}(?:\s*[,;\s]\s*{_NUMBER})*(?:\s*,)?)?\s*[\])]?$"
_LARGEST_MOVE = np.iinfo(np.int16).max


def read_results(path: Path) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Batches with the result columns in their proper types, each with its first row's number."""
    with open_sources([path]) as sources:
        yield from results_in(sources, str(path))


def results_in(sources: Sequence[Source], where: str) -> Iterator[tuple[int, pa.RecordBatch]]:
    first = 0
    for source in sources:
        for batch in read_table(source, Reading()):
            names = batch.schema.names
            needed = ("board", "puzzle", *RESULT_SCHEMA.names)
            lacking = [name for name in needed if find_column(names, name) is None]
            if lacking and len(batch) == 0 and names == ["board"]:
                continue  # JSON Lines without rows cannot name their columns
            if lacking:
                raise source.error(f"this is not a result file; it lacks {list_names(lacking)}")
            results = with_typed_results(
                checked(batch, Reading(), source.name, first), where, first
            )
            if solved_without_symbols(results):
                log.warning("%s: %s", where, SYMBOLS_WERE_IGNORED)
            yield first, results
            first += len(batch)


def solved_without_symbols(results: pa.RecordBatch) -> list[int]:
    """The positions of listed boards whose answers hold only if their symbols are ignored."""
    if "symbols" not in results.schema.names:
        return []
    is_listed = pc.match_substring_regex(as_text(results["board"]), r"^\s*\[[\[\s]*[0-9tf]")
    positions = np.flatnonzero(to_mask(is_listed) & to_mask(results["symbols"].is_valid()))
    if len(positions) == 0:
        return []
    listed = results.take(positions)
    now, before = (faults_in(listed, decode(b)) for b in (listed, listed.drop_columns("symbols")))
    has_answer = ~is_among(listed["status"], "invalid")
    return [int(positions[at]) for at in sorted(now.keys() - before.keys()) if has_answer[at]]


def result_row(path: Path, row: int) -> pa.RecordBatch:
    total = 0
    for first, results in read_results(path):
        total = first + len(results)
        if first <= row < total:
            return results.slice(row - first, 1)
    raise UsageError(f"{path} has {total:,} rows, counted from 0, so there is no row {row}")


def with_typed_results(batch: pa.RecordBatch, where: str, first_row: int) -> pa.RecordBatch:
    for name, kind in zip(RESULT_SCHEMA.names, RESULT_SCHEMA.types, strict=True):
        column = batch[name]
        if column.type == kind and name != "status":
            continue
        typed, is_wrong = _typed(column, name, kind)
        if is_wrong.any():
            row = int(np.argmax(is_wrong))
            raise InputError(
                f"{where}: row {first_row + row} (from 0) has the {name} "
                f"{column[row].as_py()!r:.60}, which makes no sense"
            )
        batch = with_column(batch, name, typed)
    return batch


def holds_number_lists(column: pa.Array) -> bool:
    """Other lists are read as their JSON text, as they are when they share a column with text."""
    kind = plain_type(column.type)
    return is_list(kind) and is_number(kind.value_type)


def parse_moves(column: pa.Array) -> tuple[pa.Array, NDArray[np.bool_]]:
    """Lists of numbers, from lists or from text such as `[1, 2]` or `1 2`; and which rows are not.

    An item that could be no move at all becomes -1. Blank text is null.
    """
    column, is_malformed = plain(column), np.zeros(len(column), bool)
    if not holds_number_lists(column):
        text = pc.utf8_trim_whitespace(as_text(column))
        is_blank = is_among(pc.utf8_lower(text), "", "null", "none", "nan")
        is_malformed = to_mask(pc.invert(pc.match_substring_regex(text, _NUMBER_LIST))) & ~is_blank
        bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, f"[{PUNCTUATION}]", " "))
        is_null = is_blank | is_malformed | to_mask(text.is_null())
        words = pc.utf8_split_whitespace(pc.if_else(pc.equal(bare, ""), None, bare))
    else:
        words, is_null = column, to_mask(column.is_null())
    offsets, items = unpack_lists(words)
    numbers = whole_numbers(items)
    moves = np.where((numbers < 0) | (numbers > _LARGEST_MOVE), -1, numbers).astype(np.int16)
    return lists_of(offsets, moves, is_null), is_malformed


def _typed(column: pa.Array, name: str, kind: pa.DataType) -> tuple[pa.Array, NDArray[np.bool_]]:
    if name == "moves":
        return parse_moves(column)
    if pa.types.is_integer(kind):
        numbers = whole_numbers(column)
        is_wrong = (numbers == NOT_WHOLE) | (numbers >= 1 << (kind.bit_width - 1))
        return pa.array(numbers, mask=numbers == MISSING).cast(kind, safe=False), is_wrong
    text = as_text(column)
    if name == "cached":
        words = pc.utf8_lower(text).fill_null("false")
        is_true, is_false = is_among(words, "true", "1"), is_among(words, "false", "0")
        return pa.array(is_true), ~(is_true | is_false)
    if name == "status":
        return text, ~is_among(text, *STATUSES)
    return text, np.zeros(len(column), bool)
