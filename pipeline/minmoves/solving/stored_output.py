"""The finished output that `--update` and `--check` start from."""

import logging
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.errors import UsageError
from minmoves.formats.as_text import as_text
from minmoves.formats.column_names import find_column, list_names
from minmoves.formats.parquet import solver_revision
from minmoves.formats.registry import format_of_output, read_table, table_writer
from minmoves.settings.job import Job, Reading
from minmoves.storage.datasets import MANIFEST, Manifest
from minmoves.storage.listing import open_sources
from minmoves.storage.places import place_of
from minmoves.storage.sources import Source
from minmoves.tables.boards import has_results
from minmoves.tables.plan import Plan, numbered
from minmoves.tables.results import own_labels, planned_sources, with_typed_results
from minmoves_solvers.codec.columns import to_mask
from minmoves_solvers.codec.pieces import LABEL_SCHEMA, RUN_FIGURES

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredOutput:
    name: str
    plan: Plan
    manifest: Manifest | None  # A file has none.
    solver_revision: int

    @property
    def columns(self) -> list[str]:
        return list(self.plan.schema.names)

    @property
    def is_vouched(self) -> bool:
        """Say whether checksums show that it is as we wrote it. Reading it checks them."""
        files = self.manifest.files.values() if self.manifest else ()
        return bool(files) and all(file.checksum is not None for file in files)

    def with_its_form(self, job: Job) -> Job:
        """Give the job this output's labels, partitioning and figures, or refuse to change them."""
        if job.overwrite or not has_results(self.columns):  # Empty JSON Lines name no columns.
            return job
        is_reference = not RUN_FIGURES.keys() & set(self.columns)
        column = self.manifest.partition_by if self.manifest else None
        if job.reference and not is_reference:
            raise UsageError(f"{self.name} is not a reference; add --overwrite to make it one")
        if job.partition_by and not (column and find_column([column], job.partition_by)):
            now = f"partitioned by {column!r}" if column else "not partitioned"
            raise UsageError(f"{self.name} is {now}; add --overwrite to change that")
        labels = [n for n in LABEL_SCHEMA.names if n in (*job.labels, *own_labels(self.columns))]
        return replace(job, reference=is_reference, partition_by=column, labels=labels)

    def has_form(self, schema: pa.Schema, partition_by: str | None = None) -> bool:
        """Say whether it has these columns in this order, and this partitioning."""
        if not has_results(self.columns):
            return True
        own_partition = self.manifest.partition_by if self.manifest else None
        return bool(self.columns == schema.names and own_partition == partition_by)

    def has_rows(
        self,
        schema: pa.Schema,
        rows: int,
        blocks: Iterable[pa.RecordBatch],
        first: int = 0,
        partition_by: str | None = None,
    ) -> bool:
        """Say whether it is this table already. The blocks begin at row `first`."""
        if self.plan.rows and (lost := [n for n in self.columns if n not in schema.names]):
            log.warning("%s will no longer have the columns %s", self.name, list_names(lost))
        is_alike = rows == self.plan.rows and self.has_form(schema, partition_by)
        return is_alike and not any(self.differences(blocks, first))

    def differences(self, blocks: Iterable[pa.RecordBatch], first: int = 0) -> Iterator[str]:
        """Describe each row that differs from these, in their columns, from row `first` on."""
        parts = (part for part in self.plan.parts if part.first + part.rows > first)
        stored = (
            block[max(0, first - at) :]
            for part in parts
            for at, block in numbered(self.plan.reader.blocks(self.plan.packed(part)), part.first)
        )
        row = first
        for old, new in _in_step(stored, self._as_stored(blocks)):
            if has_results(new.schema.names):
                old, new = (with_typed_results(each, self.name, row) for each in (old, new))
            changes = {name: _differs(old[name], new[name]) for name in new.schema.names}
            for at in np.flatnonzero(np.any(list(changes.values()), axis=0)).tolist():
                name = next(name for name, is_changed in changes.items() if is_changed[at])
                was, now = (as_text(each[name][at : at + 1])[0].as_py() for each in (old, new))
                yield f"row {row + at}: its {name} is {was!r:.60}, but the input has {now!r:.60}"
            row += len(new)

    def _as_stored(self, blocks: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Write each block in this output's format and read it back, as formats change values."""
        format_name = "parquet" if self.manifest else str(format_of_output(self.name))
        write = table_writer(self.name, format_name)
        for block in filter(len, blocks):
            with tempfile.TemporaryFile() as file:
                write([block], block.schema, file)
                file.flush()
                source = Source(self.name, Path(), copy=file)
                batches = list(read_table(source, Reading(format=format_name)))
            yield from batches


@contextmanager
def open_stored_output(name: str, scratch: Path | None) -> Iterator[StoredOutput]:
    """An output that is no result file is refused."""
    place = place_of(name)
    manifest = Manifest.of(place) if place.is_dir() and (place / MANIFEST).exists() else None
    with open_sources([name]) as sources, planned_sources(sources, scratch) as plan:
        revision = manifest.facts.get("solver_revision", 1) if manifest else _oldest(sources)
        yield StoredOutput(name if manifest is None else str(place), plan, manifest, revision)


def _oldest(sources: Sequence[Source]) -> int:
    return min(map(solver_revision, sources))


def _in_step(
    ours: Iterable[pa.RecordBatch], theirs: Iterable[pa.RecordBatch]
) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
    """Yield stretches of equal length from two tables, until either ends."""
    coming = (block for block in ours if len(block))
    held = next(coming, None)
    for block in theirs:
        while len(block) and held is not None:
            count = min(len(block), len(held))
            yield held[:count], block[:count]
            block, held = block[count:], held[count:] or next(coming, None)


def _differs(old: pa.Array, new: pa.Array) -> NDArray[np.bool_]:
    if old.equals(new):
        return np.zeros(len(old), bool)
    old, new = as_text(old), as_text(new)  # Text has no NaN, and no difference of type alone.
    return to_mask(pc.coalesce(pc.not_equal(old, new), pc.xor(old.is_null(), new.is_null())))
