"""Reading the answers that someone else gave, however they wrote their moves."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from minmoves.formats.catalog import read_table
from minmoves.formats.sources import Source, open_sources
from minmoves.formats.tables import as_text, find_column, no_column
from minmoves.job import Reading
from minmoves.result_table import PUNCTUATION, holds_number_lists, parse_moves
from minmoves_solvers.columns import distinct_text, to_mask
from minmoves_solvers.group import Group
from minmoves_solvers.notation import symbol_values


def read_answers(path: Path) -> pa.RecordBatch:
    """The columns `id` (as text), `moves`, `is_malformed`, and `spelling` for `colours_played`."""
    with open_sources([path]) as sources:
        batches = [
            _answers_in(batch, source)
            for source in sources
            for batch in read_table(source, Reading(board_column="moves"))
        ]
    return pa.concat_batches(batches)


def colours_played(answers: pa.RecordBatch, group: Group, results: pa.RecordBatch) -> pa.Array:
    """The answers to a group of Flood-It boards, reading `RGB` or `12a` by each board's symbols."""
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


def _answers_in(batch: pa.RecordBatch, source: Source) -> pa.RecordBatch:
    names = batch.schema.names
    moves_column, id_column = find_column(names, "moves"), find_column(names, "id")
    if moves_column is None:
        raise source.error(no_column(names, "moves"))
    written, spelling = batch[moves_column], pa.nulls(len(batch), pa.string())
    moves, is_malformed = parse_moves(written)
    if not holds_number_lists(written):
        text = pc.utf8_trim_whitespace(as_text(written))
        text = pc.replace_substring_regex(text, r"^([0-9]+)\.0$", r"\1")  # pandas' whole numbers
        bare = pc.replace_substring_regex(text, rf"[{PUNCTUATION}\s]+", " ")
        is_one_word = to_mask(pc.invert(pc.match_substring(bare, " ")))
        is_spaced = is_malformed & to_mask(pc.match_substring_regex(bare, r"^ ?(\S( |$))+$"))
        is_spelled = (is_one_word & (is_malformed | to_mask(moves.is_valid()))) | is_spaced
        spelling = pc.if_else(pa.array(is_spelled), pc.replace_substring(bare, " ", ""), None)
    ids = as_text(batch[id_column] if id_column else pa.nulls(len(batch)))
    columns = {"id": ids, "moves": moves, "is_malformed": is_malformed, "spelling": spelling}
    return pa.record_batch(columns)
