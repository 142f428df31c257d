"""Reading the answers that someone else gave, however they wrote their moves."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves.formats.catalog import read_table
from minmoves.formats.sources import Source, open_sources
from minmoves.formats.tables import as_text, find_column, no_column
from minmoves.job import Reading
from minmoves.result_table import NULL_WORDS, parse_moves
from minmoves_solvers.columns import is_among, is_list, lists_of, offsets_of, plain, to_mask


def read_answers(path: Path) -> pa.RecordBatch:
    """The columns `id` (as text), `moves`, `is_malformed`, and `colours` for Flood-It."""
    with open_sources([path]) as sources:
        batches = [
            _answers_in(batch, source)
            for source in sources
            for batch in read_table(source, Reading(board_column="moves"))
        ]
    return pa.concat_batches(batches)


def _answers_in(batch: pa.RecordBatch, source: Source) -> pa.RecordBatch:
    names = batch.schema.names
    moves_column, id_column = find_column(names, "moves"), find_column(names, "id")
    if moves_column is None:
        raise source.error(no_column(names, "moves"))
    moves, is_malformed = parse_moves(batch[moves_column])
    columns = {
        "id": as_text(batch[id_column] if id_column else pa.nulls(len(batch))),
        "moves": moves,
        "is_malformed": is_malformed,
        "colours": _packed_colours(plain(batch[moves_column])),
    }
    return pa.record_batch(columns)


def _packed_colours(column: pa.Array) -> pa.Array:
    """Flood-It moves written as the board's own symbols, such as `12a2`; null for the others."""
    if is_list(column.type) or pa.types.is_floating(column.type):
        return pa.nulls(len(column), pa.list_(pa.int16()))
    text = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(column)))
    is_packed = to_mask(pc.match_substring_regex(text, r"^[0-9a-z]+$"))
    is_packed &= ~is_among(text, *NULL_WORDS)
    packed = pc.if_else(pa.array(is_packed), text, "")
    lengths = pc.binary_length(packed).to_numpy()
    codes = np.frombuffer("".join(packed.to_pylist()).encode(), np.uint8).astype(np.int16)
    colours = np.where(codes >= ord("a"), codes - ord("a") + 10, codes - ord("0"))
    return lists_of(offsets_of(lengths), colours, is_null=~is_packed)
