"""The reference form of results, whose bytes depend on the rows alone."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from minmoves.formats.batches import without_rows
from minmoves_solvers.codec.columns import plain_type
from minmoves_solvers.codec.pieces import RUN_FIGURES

_REFERENCE_ROWS = 1 << 14


def reference_schema(schema: pa.Schema) -> pa.Schema:
    """Leave out the figures of a run, and spell out dictionaries, whose order is an accident."""
    return pa.schema(
        field.with_type(plain_type(field.type)) if pa.types.is_dictionary(field.type) else field
        for field in schema
        if field.name not in RUN_FIGURES
    )


def in_form(block: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Give a block of results the columns of a schema, which may be a reference's."""
    return block if block.schema == schema else block.select(schema.names).cast(schema)


def evenly_cut(blocks: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Cut the rows afresh, so that the bytes do not depend on how they happened to be stored."""
    held = without_rows(schema)
    for block in blocks:
        held = pa.concat_batches([held, in_form(block, schema)])
        while len(held) >= _REFERENCE_ROWS:
            yield pa.concat_batches([held.slice(0, _REFERENCE_ROWS)])
            held = held.slice(_REFERENCE_ROWS)
    if len(held):
        yield pa.concat_batches([held])
