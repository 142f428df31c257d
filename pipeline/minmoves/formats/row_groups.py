"""Parquet's row groups in batches of bounded size, however large they are once decoded.

The stored size says little: a dictionary holds a giant value once, however many rows have it.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from minmoves.formats.batches import BLOCK_BYTES, BLOCK_ROWS, bytes_to_decode, coded_texts
from minmoves_solvers.codec.columns import group_positions, is_text, plain, plain_type

_ITEM_BYTES = 8
_LONGEST_ORDINARY = 1024  # bytes of text; a batch of these is still of a bearable size


def bounded_batches(
    file: pq.ParquetFile, reopen: Callable[..., pq.ParquetFile], groups: range
) -> Iterator[pa.RecordBatch]:
    schema = file.schema_arrow
    names = {field.name for field in schema if is_text(plain_type(field.type))}
    leaves = enumerate(file.schema)
    texts = [at for at, leaf in leaves if leaf.path == leaf.name and leaf.name in names]
    for index in groups:
        group = file.metadata.row_group(index)
        rows = rows_a_batch(group)
        if coded := [at for at in texts if _can_stay_coded(group.column(at))]:
            undecoded = reopen(read_dictionary=coded)
            wanted = [file.schema.column(at).name for at in coded]
            # One row brings each column's whole dictionary with it.
            first = next(undecoded.iter_batches(1, [index], wanted, use_threads=False), None)
            is_long = first is not None and _longest_entry(first) > _LONGEST_ORDINARY
            del first
            if is_long:
                for batch in undecoded.iter_batches(rows, [index], use_threads=False):
                    yield from _decoded_in_parts(batch, schema)
                continue
        yield from file.iter_batches(rows, [index], use_threads=False)


def rows_a_batch(group: pq.RowGroupMetaData) -> int:
    items = sum(group.column(at).num_values for at in range(group.num_columns))
    size = max(group.total_byte_size, items * _ITEM_BYTES, 1)
    return int(max(1, min(BLOCK_ROWS, BLOCK_BYTES * group.num_rows // size)))


def _can_stay_coded(chunk: pq.ColumnChunkMetaData) -> bool:
    kinds = " ".join(chunk.encodings)
    could_be_long = chunk.total_uncompressed_size > _LONGEST_ORDINARY
    return could_be_long and "DICTIONARY" in kinds and "DELTA" not in kinds  # Arrow decodes those


def _longest_entry(batch: pa.RecordBatch) -> int:
    lengths = (pc.max(pc.binary_length(column.dictionary)) for column in coded_texts(batch))
    return max((length.as_py() or 0 for length in lengths), default=0)


def _decoded_in_parts(batch: pa.RecordBatch, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for positions in group_positions(np.cumsum(bytes_to_decode(batch)) // BLOCK_BYTES):
        part = batch.slice(positions[0], len(positions))
        columns = [
            column if column.type == kind else plain(column).cast(kind)
            for column, kind in zip(part.columns, schema.types, strict=True)
        ]
        yield pa.record_batch(columns, schema=schema)
