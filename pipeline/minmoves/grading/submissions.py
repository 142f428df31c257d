"""Reading the answers that someone else gave, however they wrote their moves."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.errors import InputError
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import conformed, merged_schema, with_column
from minmoves.formats.column_names import find_column, no_column
from minmoves.formats.registry import FORMATS, detect_format, read_table
from minmoves.grading.bare_answers import answers_in_text, without_count
from minmoves.grading.extraction import CLAIMS, Vocabulary, answer_in
from minmoves.settings.commands import Grading
from minmoves.settings.job import Reading
from minmoves.storage.listing import open_sources
from minmoves.storage.sources import Input, Source
from minmoves.tables.results import PUNCTUATION, holds_number_lists, parse_moves
from minmoves_solvers.codec.columns import is_among, to_mask
from minmoves_solvers.core.wording import without_secrets

log = logging.getLogger(__name__)

_NUMBER = r"""\s*["']?-?[0-9]+(?:\.0)?["']?\s*"""
_PAIR = rf"[\[(]{_NUMBER}[,;\s]{_NUMBER}[\])]"
_PAIRS = rf"^[\[({{]?\s*(?:{_PAIR}[\s,;]*)+[\])}}]?$"
_FLAT_PAIR = rf"^\[{_NUMBER}[,;\s]{_NUMBER}\]$"
_TUPLE_BUT_NO_PAIR = rf"^\({_NUMBER},(?:{_NUMBER}(?:,{_NUMBER})+)?\s*\)$"
_QUOTED_PAIR = r"""["']\s*[\[(]?\s*([0-9]+)[,;\s]+([0-9]+)\s*[\])]?\s*["']"""
_BARE_SUFFIXES = ("", ".txt", ".out", ".ans", ".lines")


class Submitted(NamedTuple):
    name: str
    table: pa.RecordBatch  # as it was written
    answers: pa.RecordBatch


class _AnswerReading(Reading):
    refuses_numbers = False  # one move is a number


def read_answers(
    name: Input, grading: Grading, vocabulary: Vocabulary, board_counts: Sequence[int]
) -> Submitted:
    column = grading.answer_column
    with open_sources([name]) as sources:
        tables = [(s, batch) for s in sources for batch in _table_in(s, column, board_counts)]
    for source, batch in tables:
        if find_column(batch.schema.names, column) is None:
            cause = no_column(batch.schema.names, column)
            raise source.error(f"{cause}; name it with --answer-column")
    answers = pa.concat_batches([answers_in(batch, grading, vocabulary) for _, batch in tables])
    if grading.moves is None:
        answers = _with_pairs_settled(answers, str(name))
    return Submitted(
        without_secrets(str(name)), in_one_table([batch for _, batch in tables]), answers
    )


def in_one_table(batches: Sequence[pa.RecordBatch]) -> pa.RecordBatch:
    schema = reduce(merged_schema, (batch.schema for batch in batches), pa.schema([]))
    return pa.concat_batches([conformed(batch, schema) for batch in batches])


def _table_in(source: Source, column: str, board_counts: Sequence[int]) -> Iterator[pa.RecordBatch]:
    reading = _AnswerReading(board_column=column)
    is_table = source.suffix not in _BARE_SUFFIXES
    with suppress(InputError):
        known = FORMATS[detect_format(source, reading)]
        is_table |= bool(known.write_table or known.magic)
    if is_table:
        yield from read_table(source, reading)
    else:
        yield pa.record_batch(
            {column: pa.array(answers_in_text(source, board_counts), pa.string())}
        )


def _with_pairs_settled(answers: pa.RecordBatch, name: str) -> pa.RecordBatch:
    """`(1, 2)` and `[1, 2]` could be one press or two. The file's other answers say which."""
    is_paired, is_flat = (to_mask(answers[column].is_valid()) for column in ("pairs", "moves"))
    has_lists_of_pairs = (is_paired & ~is_flat).any()
    if to_mask(answers["is_tuple"]).any() and is_paired.any() and not has_lists_of_pairs:
        log.warning("%s holds tuples, so (1, 2) is read as two moves; --moves says otherwise", name)
        return with_column(answers, "pairs", pa.nulls(len(answers), answers["pairs"].type))
    lengths = pc.list_value_length(answers["moves"]).fill_null(0).to_numpy()
    is_doubtful = (lengths == 2) & ~is_paired
    if not (has_lists_of_pairs and is_doubtful.any()):
        return answers
    if (~is_paired & ~is_doubtful & (lengths > 0)).any():
        cause = "mixes pairs with lists of cells, so [1, 2] is read as two cells"
        log.warning("%s %s; --moves says otherwise", name, cause)
        return answers
    pairs = pc.if_else(pa.array(is_doubtful), answers["moves"], answers["pairs"])
    return with_column(answers, "pairs", pairs)


def answers_in(batch: pa.RecordBatch, grading: Grading, vocabulary: Vocabulary) -> pa.RecordBatch:
    """Give the column `is_claim` (null for no answer), and each reading of the moves.

    Those are `moves`, `pairs` (rows and columns in turn), `spelling` and `text`.
    """
    written = batch[find_column(batch.schema.names, grading.answer_column)]
    is_absent, takes_grids = np.zeros(len(batch), bool), grading.moves == "grid"
    if not holds_number_lists(written):
        written = as_text(written)
        if grading.extract:
            replies = [(reply or "").strip() for reply in written.to_pylist()]
            found = (answer_in(reply, vocabulary, takes_grids=takes_grids) for reply in replies)
            written, is_absent = (
                pa.array(found, pa.string()),
                np.array([not r for r in replies], bool),
            )
        written = written if takes_grids else _without_wrapping(written)
        is_word = is_among(pc.utf8_lower(pc.utf8_trim(written, " \t\r\n.")), *CLAIMS)
        written = pc.if_else(pa.array(is_word), None, written)
    moves, is_malformed = parse_moves(written)
    readings = {
        "is_tuple": pa.repeat(False, len(batch)),
        "pairs": pa.nulls(len(batch), moves.type),
        "spelling": pa.nulls(len(batch), pa.string()),
    }
    if not holds_number_lists(written):
        readings = _other_readings(written, is_malformed, to_mask(moves.is_valid()))
    is_claim = pa.array(to_mask(moves.is_null()) & ~is_malformed, mask=is_absent)
    is_text_needed = takes_grids or vocabulary.words or vocabulary.has_triples
    text = as_text(written if is_text_needed else pa.nulls(len(batch)))
    return pa.record_batch({"is_claim": is_claim, "moves": moves, "text": text} | readings)


def _without_wrapping(written: pa.Array) -> pa.Array:
    """Drop a count above the moves, and the quotes around each pair of a list of texts."""
    if to_mask(pc.match_substring_regex(written, r"^\s*[0-9]+[ \t]*[\r\n]")).any():
        written = pa.array(
            (text and without_count(text) for text in written.to_pylist()), pa.string()
        )
    return pc.replace_substring_regex(written, _QUOTED_PAIR, r"(\1,\2)")


def _other_readings(
    written: pa.Array, is_malformed: NDArray[np.bool_], is_numbers: NDArray[np.bool_]
) -> dict[str, pa.Array]:
    text = pc.utf8_trim_whitespace(written)
    text = pc.replace_substring_regex(text, r"^([0-9]+)\.0$", r"\1")  # pandas' whole numbers
    bare = pc.replace_substring_regex(text, rf"[{PUNCTUATION}\s]+", " ")
    is_one_word = to_mask(pc.invert(pc.match_substring(bare, " ")))
    is_spaced = is_malformed & to_mask(pc.match_substring_regex(bare, r"^ ?(\S( |$))+$"))
    is_spelled = (is_one_word & (is_malformed | is_numbers)) | is_spaced
    is_paired = pc.and_not(*(pc.match_substring_regex(text, p) for p in (_PAIRS, _FLAT_PAIR)))
    numbers = pc.replace_substring_regex(pc.if_else(is_paired, bare, None), "[{}]", "")
    return {
        "is_tuple": pc.match_substring_regex(text, _TUPLE_BUT_NO_PAIR),
        "pairs": parse_moves(numbers)[0],
        "spelling": pc.if_else(pa.array(is_spelled), pc.replace_substring(bare, " ", ""), None),
    }
