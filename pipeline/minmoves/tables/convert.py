"""Rewriting boards in another format."""

from collections.abc import Sequence
from pathlib import Path

from minmoves.settings.job import Reading
from minmoves.storage.output import claim_output
from minmoves.storage.sources import open_sources
from minmoves.tables.boards import read_boards
from minmoves.tables.spool import spooled
from minmoves.tables.writing import board_writer


def convert(
    inputs: Sequence[Path], path: Path, reading: Reading, to: str | None, *, overwrite: bool
) -> int:
    """Returns the number of rows."""
    where = str(inputs[0]) if len(inputs) == 1 else "the input"
    write = board_writer(path, to, where)
    with (
        claim_output(path, inputs, overwrite=overwrite) as output,
        open_sources(inputs) as sources,
        spooled(read_boards(sources, reading), reading, output.folder) as spool,
        output.writing() as file,
    ):
        write(spool.blocks(), spool.schema, file)
        return spool.rows
