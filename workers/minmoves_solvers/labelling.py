"""The columns that `--with` adds to a piece."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves_solvers.codec.columns import is_among, to_mask
from minmoves_solvers.codec.group import Group
from minmoves_solvers.codec.pieces import LABEL_SCHEMA, UNCOUNTED, UNLABELLED
from minmoves_solvers.core.batch import Labels, Positions
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.puzzles.searches import labeller_of


def with_labels(
    piece: pa.RecordBatch, group: Group, wanted: Sequence[str], limits: Limits
) -> pa.RecordBatch:
    """The piece has a row for each of the group's boards."""
    lengths = piece["length"].fill_null(-1).to_numpy()
    is_optimal, is_unsolvable = (
        is_among(piece["status"], status) for status in ("optimal", "unsolvable")
    )
    labels = [
        Labels([], 1) if proven else Labels(None, 0 if lost else None)
        for proven, lost in zip(is_optimal, is_unsolvable, strict=True)
    ]
    if len(searched := np.flatnonzero(is_optimal & (lengths > 0))):
        positions = Positions(group.cells[searched], group.starts[searched])
        found = labeller_of(group.puzzle)(
            group.puzzle, positions, lengths[searched], wanted, limits
        )
        for at, own in zip(searched, found, strict=True):
            labels[at] = own
    is_struck, messages = np.zeros(len(piece), bool), piece["message"]
    for name in wanted:
        if name == "solutions" and not group.puzzle.counts_solutions:
            piece = piece.append_column(name, pa.nulls(len(piece), pa.int64()))
            messages = pc.if_else(pa.array(is_optimal), UNCOUNTED, messages)
            continue
        column = pa.array([getattr(own, name) for own in labels], LABEL_SCHEMA.field(name).type)
        is_struck |= is_optimal & to_mask(column.is_null())
        piece = piece.append_column(name, column)
    messages = pc.if_else(pa.array(is_struck), UNLABELLED, messages)
    return piece.set_column(piece.schema.get_field_index("message"), "message", messages)
