"""Finding the parts of a dataset that an update need neither solve nor write again."""

from functools import partial

from minmoves.execution.engine import Engine
from minmoves.execution.mapping import Call, ordered_map
from minmoves.records import Progress
from minmoves.solving.destinations import IntoADataset
from minmoves.solving.receipts import Receipt, checksum_of, receipts_of
from minmoves.solving.retry import Retry
from minmoves.solving.stored_output import StoredOutput
from minmoves.tables.plan import Part, PartReader, Plan
from minmoves_solvers import OLDEST_SOUND_REVISION


def unchanged_parts(
    stored: StoredOutput, plan: Plan, destination: IntoADataset, engine: Engine, progress: Progress
) -> dict[int, Receipt]:
    """Give the receipts of the parts that are whole, and were made from this very input."""
    manifest = stored.manifest
    if (
        manifest is None
        or stored.solver_revision < OLDEST_SOUND_REVISION
        or (manifest.schema, manifest.partition_by)
        != (destination.schema, destination.partition_by)
    ):
        return {}
    pairs = [
        (part, receipt)
        for part, receipt in zip(plan.parts, receipts_of(manifest), strict=False)
        if receipt.input_checksum and part.rows == sum(file.rows for file in receipt.files)
    ]
    calls = (
        Call(
            partial(_is_unchanged, plan.reader, plan.packed(part), destination, receipt), part.rows
        )
        for part, receipt in pairs
    )
    rows = sum(part.rows for part, _ in pairs)
    verdicts = ordered_map(engine, calls, rows, lambda done: progress("Comparing", done, rows))
    return {r.index: r for (_, r), is_same in zip(pairs, verdicts, strict=True) if is_same}


def is_proven(receipt: Receipt) -> bool:
    """Say whether no row of a part would be tried again."""
    return not Retry(failed_rows=True, open_rows=True).concerns(receipt.tally)


def _is_unchanged(
    reader: PartReader, part: Part, destination: IntoADataset, receipt: Receipt
) -> bool:
    is_same_input = checksum_of(reader, part) == receipt.input_checksum
    return is_same_input and destination.stored(receipt) is not None
