"""Rewriting boards in another format."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from minmoves.errors import InputError
from minmoves.formats.batches import without_rows
from minmoves.settings.job import Reading
from minmoves.storage.listing import open_sources
from minmoves.storage.output import claim_output
from minmoves.tables.boards import has_results, planned_boards
from minmoves.tables.plan import numbered
from minmoves.tables.writing import board_writer
from minmoves_solvers.codec.columns import plain_type
from minmoves_solvers.codec.pieces import RUN_FIGURES

_REFERENCE_ROWS = 1 << 14


def convert(
    inputs: Sequence[str],
    path: str,
    reading: Reading,
    to: str | None,
    *,
    overwrite: bool,
    is_reference: bool = False,
) -> int:
    """Returns the number of rows."""
    where = str(inputs[0]) if len(inputs) == 1 else "the input"
    write = board_writer(path, to, where)
    with (
        claim_output(path, inputs, overwrite=overwrite) as output,
        open_sources(inputs) as sources,
        planned_boards(sources, reading, output.folder) as plan,
        output.writing() as file,
    ):
        blocks, schema = plan.blocks() if plan.rows else iter(()), plan.schema
        if is_reference:
            if not has_results(schema.names):
                raise InputError(f"{where} is not a result file, which --reference needs")
            kept = [field for field in schema if field.name not in RUN_FIGURES]
            coded = (
                f.with_type(plain_type(f.type)) if pa.types.is_dictionary(f.type) else f
                for f in kept
            )
            schema = pa.schema(coded)
            blocks = numbered(_evenly_cut((block for _, block in blocks), schema), 0)
        write(blocks, schema, file)
        return plan.rows


def _evenly_cut(blocks: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """So that the bytes do not depend on how the rows happened to be stored."""
    held = without_rows(schema)
    for block in blocks:
        held = pa.concat_batches([held, block.select(schema.names).cast(schema)])
        while len(held) >= _REFERENCE_ROWS:
            yield pa.concat_batches([held.slice(0, _REFERENCE_ROWS)])
            held = held.slice(_REFERENCE_ROWS)
    if len(held):
        yield pa.concat_batches([held])
