"""Rewriting boards in another format."""

from collections.abc import Sequence

from minmoves.errors import InputError
from minmoves.settings.job import Reading
from minmoves.storage.listing import open_sources
from minmoves.storage.output import claim_output
from minmoves.tables.boards import has_results, planned_boards
from minmoves.tables.plan import numbered
from minmoves.tables.reference import evenly_cut, reference_schema
from minmoves.tables.writing import board_writer


def convert(
    inputs: Sequence[str],
    path: str,
    reading: Reading,
    to: str | None,
    *,
    overwrite: bool,
    is_reference: bool = False,
) -> int:
    """Write the inputs as one table in another format, and count its rows."""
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
            schema = reference_schema(schema)
            blocks = numbered(evenly_cut((block for _, block in blocks), schema), 0)
        write(blocks, schema, file)
        return plan.rows
