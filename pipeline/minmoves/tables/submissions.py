"""Reading the answers that someone else gave, however they wrote their moves."""

import logging
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves.errors import InputError, UsageError
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import conformed, merged_schema, with_column
from minmoves.formats.column_names import find_column, no_column
from minmoves.formats.registry import FORMATS, detect_format, read_table
from minmoves.settings.job import Reading
from minmoves.storage.listing import open_sources
from minmoves.storage.sources import Source
from minmoves.storage.text import numbered_lines
from minmoves.tables.extraction import CLAIMS, answer_in
from minmoves.tables.results import PUNCTUATION, holds_number_lists, parse_moves
from minmoves_solvers.codec.columns import is_among, to_mask

log = logging.getLogger(__name__)

_NUMBER = r"""\s*["']?-?[0-9]+(?:\.0)?["']?\s*"""
_PAIR = rf"[\[(]{_NUMBER}[,;\s]{_NUMBER}[\])]"
_PAIRS = rf"^[\[({{]?\s*(?:{_PAIR}[\s,;]*)+[\])}}]?$"
_FLAT_PAIR = rf"^\[{_NUMBER}[,;\s]{_NUMBER}\]$"
_TUPLE_BUT_NO_PAIR = rf"^\({_NUMBER},(?:{_NUMBER}(?:,{_NUMBER})+)?\s*\)$"


_BARE_SUFFIXES = ("", ".txt", ".out", ".ans", ".lines")
STYLES = ("cell", "row-col", "grid")


@dataclass(frozen=True)
class Convention:
    style: str | None = None  # None to go by the brackets
    base: int = 0
    column: str = "moves"
    extracts: bool = False

    def __post_init__(self) -> None:
        if self.style not in (None, *STYLES):
            raise UsageError(f"--moves must be cell, row-col or grid, not {self.style!r}")
        if self.base not in (0, 1):
            raise UsageError(f"--base must be 0 or 1, not {self.base!r}")

    def flags_beside(self, given: "Convention") -> str:
        """What to type differently, to get from that one to this."""
        changes = {
            "--extract": self.extracts != given.extracts,
            f"--moves {self.style}" if self.style else "no --moves": self.style != given.style,
            f"--base {self.base}": self.base != given.base,
        }
        return " and ".join(flag for flag, differs in changes.items() if differs)


class Submitted(NamedTuple):
    name: str
    table: pa.RecordBatch  # as it was written
    answers: pa.RecordBatch


class _AnswerReading(Reading):
    refuses_numbers = False  # one move is a number


def read_answers(path: str, convention: Convention, words: Set[str], boards: int) -> Submitted:
    """`words` are the names of colours."""
    with open_sources([path]) as sources:
        tables = [(s, batch) for s in sources for batch in _table_in(s, convention.column, boards)]
    for source, batch in tables:
        if find_column(batch.schema.names, convention.column) is None:
            cause = no_column(batch.schema.names, convention.column)
            raise source.error(f"{cause}; name it with --answer-column")
    answers = pa.concat_batches([answers_in(batch, convention, words) for _, batch in tables])
    table = joined([batch for _, batch in tables])
    return Submitted(path, table, _with_tuples_settled(answers, convention, path))


def joined(batches: Sequence[pa.RecordBatch]) -> pa.RecordBatch:
    schema = reduce(merged_schema, (batch.schema for batch in batches), pa.schema([]))
    return pa.concat_batches([conformed(batch, schema) for batch in batches])


def _table_in(source: Source, column: str, boards: int) -> Iterator[pa.RecordBatch]:
    reading = _AnswerReading(board_column=column)
    is_table = source.suffix not in _BARE_SUFFIXES
    with suppress(InputError):
        known = FORMATS[detect_format(source, reading)]
        is_table |= bool(known.write_table or known.magic)
    if is_table:
        yield from read_table(source, reading)
    else:
        lines = [line for _, line in numbered_lines(source, None)]
        if len(lines) == boards:  # an empty line is then the answer to a board that is already won
            lines = [line or "[]" for line in lines]
        elif not (lines := list(filter(None, lines))):
            raise source.error("the file is empty")
        yield pa.record_batch({column: pa.array(lines, pa.string())})


def _with_tuples_settled(
    answers: pa.RecordBatch, convention: Convention, path: str
) -> pa.RecordBatch:
    is_paired, is_flat = (to_mask(answers[name].is_valid()) for name in ("pairs", "moves"))
    has_tuples = to_mask(answers["is_tuple"]).any() and not (is_paired & ~is_flat).any()
    if convention.style is None and has_tuples and is_paired.any():
        log.warning("%s holds tuples, so (1, 2) is read as two moves; --moves says otherwise", path)
        return with_column(answers, "pairs", pa.nulls(len(answers), answers["pairs"].type))
    return answers


def answers_in(batch: pa.RecordBatch, convention: Convention, words: Set[str]) -> pa.RecordBatch:
    """The columns `id` (as text), `is_claim` (null for no answer), and each reading of the moves.

    Those are `moves`, `pairs` (rows and columns in turn), `spelling` and `text`.
    """
    names = batch.schema.names
    written, id_column = batch[find_column(names, convention.column)], find_column(names, "id")
    spelling, is_absent = pa.nulls(len(batch), pa.string()), np.zeros(len(batch), bool)
    if not holds_number_lists(written):
        written = as_text(written)
        if convention.extracts:
            replies = [(reply or "").strip() for reply in written.to_pylist()]
            written = pa.array([answer_in(reply, words) for reply in replies], pa.string())
            is_absent = np.array([not reply for reply in replies], bool)
        is_word = is_among(pc.utf8_lower(pc.utf8_trim(written, " \t\r\n.")), *CLAIMS)
        written = pc.if_else(pa.array(is_word), None, written)
    moves, is_malformed = parse_moves(written)
    pairs, is_tuple = pa.nulls(len(batch), moves.type), pa.repeat(False, len(batch))
    if not holds_number_lists(written):
        text = pc.utf8_trim_whitespace(as_text(written))
        text = pc.replace_substring_regex(text, r"^([0-9]+)\.0$", r"\1")  # pandas' whole numbers
        bare = pc.replace_substring_regex(text, rf"[{PUNCTUATION}\s]+", " ")
        is_one_word = to_mask(pc.invert(pc.match_substring(bare, " ")))
        is_spaced = is_malformed & to_mask(pc.match_substring_regex(bare, r"^ ?(\S( |$))+$"))
        is_spelled = (is_one_word & (is_malformed | to_mask(moves.is_valid()))) | is_spaced
        spelling = pc.if_else(pa.array(is_spelled), pc.replace_substring(bare, " ", ""), None)
        is_tuple = pc.match_substring_regex(text, _TUPLE_BUT_NO_PAIR)
        is_paired = pc.and_not(*(pc.match_substring_regex(text, p) for p in (_PAIRS, _FLAT_PAIR)))
        numbers = pc.replace_substring_regex(pc.if_else(is_paired, bare, None), "[{}]", "")
        pairs = parse_moves(numbers)[0]
    return pa.record_batch(
        {
            "id": as_text(batch[id_column] if id_column else pa.nulls(len(batch))),
            "is_claim": pa.array(to_mask(moves.is_null()) & ~is_malformed, mask=is_absent),
            "is_tuple": is_tuple,
            "moves": moves,
            "pairs": pairs,
            "spelling": spelling,
            "text": as_text(
                written if convention.style == "grid" or words else pa.nulls(len(batch))
            ),
        }
    )
