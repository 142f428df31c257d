"""Reading the answers that someone else gave, however they wrote their moves."""

import logging
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from minmoves.errors import UsageError
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import with_column
from minmoves.formats.column_names import find_column, no_column
from minmoves.formats.registry import read_table
from minmoves.settings.job import Reading
from minmoves.storage.listing import open_sources
from minmoves.storage.sources import Source
from minmoves.tables.results import PUNCTUATION, holds_number_lists, parse_moves
from minmoves_solvers.codec.columns import to_mask

log = logging.getLogger(__name__)

_NUMBER = r"""\s*["']?-?[0-9]+(?:\.0)?["']?\s*"""
_PAIR = rf"[\[(]{_NUMBER}[,;\s]{_NUMBER}[\])]"
_PAIRS = rf"^[\[({{]?\s*(?:{_PAIR}[\s,;]*)+[\])}}]?$"
_FLAT_PAIR = rf"^\[{_NUMBER}[,;\s]{_NUMBER}\]$"
_TUPLE_BUT_NO_PAIR = rf"^\({_NUMBER},(?:{_NUMBER}(?:,{_NUMBER})+)?\s*\)$"


STYLES = ("cell", "row-col", "grid")


@dataclass(frozen=True)
class Convention:
    style: str | None = None  # None to go by the brackets
    base: int = 0

    def __post_init__(self) -> None:
        if self.style not in (None, *STYLES):
            raise UsageError(f"--moves must be cell, row-col or grid, not {self.style!r}")


def read_answers(path: str, convention: Convention) -> pa.RecordBatch:
    """The columns `id` (as text), `is_claim` (of being unsolvable), and each reading of the moves.

    Those are `moves`, `pairs` (rows and columns in turn), `spelling` and, for press grids, `text`.
    """
    with open_sources([path]) as sources:
        batches = [
            _answers_in(batch, source, convention)
            for source in sources
            for batch in read_table(source, Reading(board_column="moves"))
        ]
    answers = pa.concat_batches(batches)
    is_paired, is_flat = (to_mask(answers[name].is_valid()) for name in ("pairs", "moves"))
    has_tuples = to_mask(answers["is_tuple"]).any() and not (is_paired & ~is_flat).any()
    if convention.style is None and has_tuples and is_paired.any():
        log.warning("%s holds tuples, so (1, 2) is read as two moves; --moves says otherwise", path)
        return with_column(answers, "pairs", pa.nulls(len(answers), answers["pairs"].type))
    return answers


def _answers_in(batch: pa.RecordBatch, source: Source, convention: Convention) -> pa.RecordBatch:
    names = batch.schema.names
    moves_column, id_column = find_column(names, "moves"), find_column(names, "id")
    if moves_column is None:
        raise source.error(no_column(names, "moves"))
    written, spelling = batch[moves_column], pa.nulls(len(batch), pa.string())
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
            "is_claim": to_mask(moves.is_null()) & ~is_malformed,
            "is_tuple": is_tuple,
            "moves": moves,
            "pairs": pairs,
            "spelling": spelling,
            "text": as_text(written if convention.style == "grid" else pa.nulls(len(batch))),
        }
    )
