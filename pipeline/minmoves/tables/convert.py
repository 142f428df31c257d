"""Rewriting boards in another format."""

from collections.abc import Sequence

from minmoves.settings.job import Reading
from minmoves.storage.listing import open_sources
from minmoves.storage.output import claim_output
from minmoves.tables.boards import planned_boards
from minmoves.tables.writing import board_writer


def convert(
    inputs: Sequence[str], path: str, reading: Reading, to: str | None, *, overwrite: bool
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
        write(plan.blocks() if plan.rows else (), plan.schema, file)
        return plan.rows
