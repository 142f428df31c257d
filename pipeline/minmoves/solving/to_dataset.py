"""Solving into a dataset, whole or a share of it: the workers write its parts themselves."""

import io
import json
import logging
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from minmoves.errors import UsageError
from minmoves.formats import partitioned
from minmoves.formats.registry import table_writer
from minmoves.solving.dataset_output import DatasetOutput, claim_dataset
from minmoves.solving.description import Description, limits_checksum
from minmoves.solving.destinations import IntoADataset
from minmoves.solving.kept_parts import is_proven, unchanged_parts
from minmoves.solving.receipts import Receipt, manifest_of, receipts_of
from minmoves.solving.run import Run
from minmoves.solving.shares import ShareRecord, Shares
from minmoves.solving.stored_output import StoredOutput
from minmoves.solving.work_folder import matching_description, open_work_folder
from minmoves.storage import operations
from minmoves.storage.changeover import Change
from minmoves.storage.datasets import MANIFEST, Manifest
from minmoves.storage.listing import open_sources
from minmoves.storage.state import Action
from minmoves.tables.boards import planned_boards
from minmoves.tables.plan import Plan
from minmoves.tables.reference import reference_schema
from minmoves.tables.tally import Tally

log = logging.getLogger(__name__)

_PARTS_A_SHARE = 4  # at least, so that hard boards which stand together are spread
_EMPTY_PARTITION = (
    "%r is empty in some rows, so pandas reads this dataset only with "
    "partitioning=pyarrow.dataset.partitioning(flavor='hive')"
)


def solve_to_dataset(run: Run, name: str) -> None:
    job, enter = run.job, run.stack.enter_context
    dataset = enter(claim_dataset(job, name))
    scratch = Path(enter(tempfile.TemporaryDirectory(prefix="minmoves.")))
    if job.update and (dataset.place / MANIFEST).exists():
        run.open_stored(name, scratch)
        job = run.job
    elif job.update and dataset.action is Action.REPLACE and not job.overwrite:
        raise UsageError(f"{dataset.place} has lost its {MANIFEST}; --overwrite replaces it")
    sources = enter(open_sources(job.input, dataset.place if dataset.is_begun else None))
    spool_folder = dataset.records if isinstance(dataset.records, Path) else scratch
    least_parts = _PARTS_A_SHARE * dataset.shares if job.part else 1
    plan = enter(planned_boards(sources, job, spool_folder, least_parts))
    schema, carried = run.result_columns(plan)
    schema = reference_schema(schema) if job.reference else schema
    column = partitioned.check_column(schema, job.partition_by) if job.partition_by else None
    table_writer(name, "parquet")([], schema, io.BytesIO())
    description = run.describe(
        plan, partition_by=column, shares=job.part and dataset.shares, reference=job.reference
    )
    place = dataset.place.absolute()
    destination = IntoADataset(place, schema, carried, place, column, run.solver_revision)
    destination = replace(destination, ignores_case=dataset.ignores_case)
    steps = _DatasetRun(run, dataset, plan, description, destination, scratch)
    steps.solve_share() if job.part else steps.solve_whole()


@dataclass
class _DatasetRun:
    run: Run
    dataset: DatasetOutput
    plan: Plan
    description: Description
    destination: IntoADataset
    scratch: Path

    def __post_init__(self) -> None:
        self.command = self.run.command(self.plan, self.description)

    def solve_whole(self) -> None:
        run, dataset = self.run, self.dataset
        if self._is_done_already():
            return
        receipts = self._solve(published=None)
        if run.stored and self._changes_no_row(run.stored, receipts):
            run.conclude([])
            dataset.discard_replacement()
            return
        facts = run.facts(run.tally, run.seconds)
        manifest = manifest_of(
            self.destination.schema, self.destination.partition_by, receipts, facts
        )
        record = (MANIFEST, manifest.as_text())
        dataset.finish_share(self.command, receipts, self.destination, record, run.tally.as_json())
        dataset.clear_up(None)

    def solve_share(self) -> None:
        run, dataset, share = self.run, self.dataset, self.dataset.flags.share or 0
        is_done = self._is_done_already()
        matching_description(dataset.work, self.description)
        shares = Shares(dataset, self.plan, self.destination, self.description)
        old = shares.records().get(share)
        if not is_done:
            published = shares.published_receipts(old)
            receipts = self._solve(published)
            limits = limits_checksum(self.description)
            if old and receipts == published:
                run.take_as_done(old.tally)
            is_same = old and old.input and limits_checksum(old.description) == limits
            if not (is_same and receipts == published):
                tally, seconds = run.tally.as_json(), run.seconds + (old.wall_seconds if old else 0)
                new = ShareRecord(self.description, self.plan.fingerprint, receipts, tally, seconds)
                record, names = (shares.own_record_name, new.as_text()), _names_in(published)
                dataset.finish_share(self.command, receipts, self.destination, record, tally, names)
        if not shares.publish_if_whole(run.facts):
            log.info("This share is finished. The last one to finish completes the dataset.")
        dataset.clear_up(share)

    def _changes_no_row(self, stored: StoredOutput, receipts: list[Receipt]) -> bool:
        """Parts may be new though no row is, as when the input is cut into other files."""
        plan, destination = self.plan, self.destination
        new = next((each.index for each in receipts if each.is_staged), len(receipts))

        def blocks() -> Iterator[pa.RecordBatch]:
            for part, receipt in zip(plan.parts[new:], receipts[new:], strict=True):
                results = destination.results_in(part, destination.stored(receipt) or {})
                yield from destination.beside(plan.reader.blocks(plan.packed(part)), results)

        first = sum(part.rows for part in plan.parts[:new])
        return stored.has_rows(
            destination.schema, plan.rows, blocks(), first, destination.partition_by
        )

    def _is_done_already(self) -> bool:
        """If a stopped run's change-over was finished just now, it may have been this command's."""
        dataset, change = self.dataset, self.dataset.finished_change
        if change is None:
            return False
        if change.command == self.command and self._is_intact(change):
            self.run.take_as_done(change.report)
            return True
        if dataset.flags.share is not None:
            dataset.clear_up(dataset.flags.share)
        dataset.decide()
        return False

    def _is_intact(self, change: Change) -> bool:
        """Its parts may have been damaged since the run was stopped."""
        if self.dataset.flags.share is None:
            receipts = receipts_of(Manifest.of(self.dataset.place))
        else:
            (record,) = map(json.loads, change.written.values())
            receipts = list(filter(None, map(Receipt.of, record["receipts"])))
        return all(self.destination.stored(receipt) is not None for receipt in receipts)

    def _solve(self, published: list[Receipt] | None) -> list[Receipt]:
        run, dataset, plan = self.run, self.dataset, self.plan
        operations.make_folder(dataset.work)
        engine = run.prepare(plan, self.description, dataset.work)
        unchanged = {}
        if run.stored:
            unchanged = unchanged_parts(run.stored, plan, self.destination, engine, run.progress)
        kept = {index: receipt for index, receipt in unchanged.items() if is_proven(receipt)}
        parts = [
            plan.parts[index] for index in dataset.indices(len(plan.parts)) if index not in kept
        ]
        run.find_old_answers(plan, parts, self.scratch, [plan.parts[index] for index in kept])
        for receipt in kept.values():
            run.count(Tally.without_times(receipt.tally))
        if kept:
            self.description = self.description | {"kept": run.tally.counts}
        run.take_over(dataset.work)
        dataset.make_room(len(plan.parts), self.destination.partition_by, _names_in(published))
        opening = open_work_folder(dataset.work, self.description, run.solver_revision)
        folder = run.stack.enter_context(opening)
        run.solver_revision, self.description = folder.solver_revision, folder.description
        self.destination = replace(
            self.destination,
            work=folder.place,
            solver_revision=folder.solver_revision,
            replaces_parts=dataset.action is Action.REPLACE or published is not None,
        )
        receipts = run.solve(plan, parts, folder, self.destination, published=published or ())
        # A part that was tried again to no avail has the very bytes that are there.
        receipts = [
            old if (old := unchanged.get(new.index)) and old.files == new.files else new
            for new in receipts
        ]
        receipts = sorted([*receipts, *kept.values()], key=lambda receipt: receipt.index)
        column = self.destination.partition_by
        if column and any(file.value is None for each in receipts for file in each.files):
            log.warning(_EMPTY_PARTITION, column)
        return receipts


def _names_in(receipts: list[Receipt] | None) -> set[str] | None:
    return None if receipts is None else {file.name for each in receipts for file in each.files}
