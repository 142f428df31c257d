"""Reading the answers that someone else gave, however they wrote their moves."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves.formats.catalog import read_table
from minmoves.formats.sources import open_sources
from minmoves.formats.tables import as_text, find_column, list_names
from minmoves.job import Reading
from minmoves.result_table import parse_moves
from minmoves_solvers.columns import is_list, offsets_of, plain, to_mask


def read_answers(path: Path) -> pa.RecordBatch:
    """The columns `id` (as text), `moves`, `is_malformed`, and `colours` for Flood-It."""
    batches = []
    with open_sources([path]) as sources:
        for source in sources:
            for batch in read_table(source, Reading(board_column="moves")):
                names = batch.schema.names
                moves_column, id_column = find_column(names, "moves"), find_column(names, "id")
                if moves_column is None:
                    raise source.error(
                        f"there is no column 'moves'; the columns are {list_names(names)}"
                    )
                moves, is_malformed = parse_moves(batch[moves_column])
                columns = {
                    "id": as_text(batch[id_column] if id_column else pa.nulls(len(batch))),
                    "moves": moves,
                    "is_malformed": is_malformed,
                    "colours": _packed_colours(plain(batch[moves_column])),
                }
                batches.append(pa.record_batch(columns))
    return pa.concat_batches(batches)


def _packed_colours(column: pa.Array) -> pa.Array:
    """Flood-It moves written as the board's own symbols, such as `12a2`; null for the others."""
    if is_list(column.type) or pa.types.is_floating(column.type):
        return pa.nulls(len(column), pa.list_(pa.int16()))
    text = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(column)))
    is_packed = to_mask(pc.match_substring_regex(text, r"^[0-9a-z]+$"))
    is_packed &= ~to_mask(pc.is_in(text, pa.array(["null", "none", "nan"])))
    packed = pc.if_else(pa.array(is_packed), text, "")
    lengths = pc.binary_length(packed).to_numpy()
    codes = np.frombuffer("".join(packed.to_pylist()).encode(), np.uint8).astype(np.int16)
    colours = np.where(codes >= ord("a"), codes - ord("a") + 10, codes - ord("0"))
    return pa.ListArray.from_arrays(
        offsets_of(lengths).astype(np.int32), colours, mask=pa.array(~is_packed)
    )
