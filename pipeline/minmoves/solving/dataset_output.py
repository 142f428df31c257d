"""Claiming a dataset or a share of one, and publishing its manifest once all are finished."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from minmoves.errors import RunError, UsageError, explaining
from minmoves.formats import partitioned
from minmoves.formats.registry import format_of_output
from minmoves.settings.job import Job
from minmoves.solving.work_folder import DESCRIPTION, Receipt, discard_parts
from minmoves.storage.datasets import MANIFEST, PART_NAME, WORK, Manifest, PartFile
from minmoves.storage.locks import sole_writer
from minmoves.storage.output import refuse_overlap, sync_folder
from minmoves.storage.places import Place, files_under, place_of, remove_tree, write_whole
from minmoves.tables.tally import Tally


def asks_for_a_dataset(job: Job, output: str) -> bool:
    place = place_of(output)
    has_slash = output.partition("?")[0].endswith("/") or output.endswith("/")
    if format_of_output(output) and not has_slash:
        is_dataset = False
    else:
        with explaining(RunError, f"cannot write {place}"):
            is_dataset = (
                has_slash or job.dataset or (place / MANIFEST).exists() or (place / WORK).exists()
            )
    if not is_dataset and (job.dataset or job.part or job.partition_by):
        raise UsageError(f"{output} is a file, but these options need a dataset: -o FOLDER/")
    return is_dataset


@dataclass(frozen=True)
class DatasetOutput:
    place: Place
    share: int
    shares: int
    is_shared: bool

    @property
    def work(self) -> Place:
        return self.place / WORK

    def is_ours(self, index: int) -> bool:
        return index % self.shares == self.share

    def finished_share(self, share: int) -> dict[str, Any] | None:
        try:
            return dict(json.loads((self.work / f"share-{share}.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def discard(self) -> None:
        """Our share. The manifest goes first, so that no reader takes what is left for whole."""
        (self.place / MANIFEST).unlink(missing_ok=True)
        (self.work / f"share-{self.share}.json").unlink(missing_ok=True)
        discard_parts(self.work, self.is_ours)
        self._remove_parts(kept=set())

    def finish_share(self, receipts: Iterable[Receipt], tally: Tally, wall_seconds: float) -> None:
        parts = {receipt.index: receipt.files for receipt in receipts}
        # A part that was solved again may no longer have rows in every folder that it had.
        self._remove_parts(kept={file.name for files in parts.values() for file in files})
        record = {"parts": parts, "tally": tally.as_json(), "wall_seconds": wall_seconds}
        write_whole(self.work / f"share-{self.share}.json", json.dumps(record).encode(), self.work)
        if self.is_shared:
            discard_parts(self.work, self.is_ours)

    def publish_if_whole(
        self,
        schema: pa.Schema,
        partition_by: str | None,
        facts: Callable[[Tally, float], dict[str, Any]],
    ) -> bool:
        present = set(files_under(self.work))
        if any(f"share-{share}.json" not in present for share in range(self.shares)):
            return False
        parts: dict[int, list[PartFile]] = {}
        tally, wall_seconds = Tally(), 0.0
        for record in map(self.finished_share, range(self.shares)):
            if record is None:
                return False
            parts |= {int(n): [PartFile(*f) for f in files] for n, files in record["parts"].items()}
            tally.add_json(record["tally"])
            wall_seconds = max(wall_seconds, record["wall_seconds"])
        in_turn = [parts[index] for index in range(len(parts))]
        if len({file.value for files in in_turn for file in files}) > partitioned.MOST_VALUES:
            raise partitioned.too_many_values(str(partition_by))
        manifest = Manifest(schema, partition_by, in_turn, facts(tally, wall_seconds))
        write_whole(self.place / MANIFEST, manifest.as_bytes(), self.work)
        if isinstance(self.place, Path):
            sync_folder(self.place)
        if not self.is_shared:  # shares stay on record, so that one can be solved again
            remove_tree(self.work)
        return True

    def _remove_parts(self, kept: set[str]) -> None:
        for name in set(files_under(self.place, lambda name: name == WORK)) - kept:
            if (part := PART_NAME.fullmatch(name)) and self.is_ours(int(part[1])):
                (self.place / name).unlink(missing_ok=True)
                if isinstance(self.place, Path) and "/" in name and not self.is_shared:
                    with suppress(OSError):
                        (self.place / name).parent.rmdir()


@contextmanager
def claim_dataset(job: Job, output: str) -> Iterator[DatasetOutput]:
    """Within the block, the system's errors are reported as failures to write it."""
    place = place_of(output)
    dataset = DatasetOutput(place, *(job.part or (0, 1)), is_shared=job.part is not None)
    with explaining(RunError, f"cannot write {place}"):
        refuse_overlap(place, [*job.input, *job.reuse])
        if place.is_file():
            raise UsageError(f"{place} is a file, not a folder")
        names = files_under(place, lambda name: name.startswith((".", "_")))
        data = [name for name in names if not Path(name).name.startswith((".", "_"))]
        if foreign := [name for name in data if not PART_NAME.fullmatch(name)]:
            raise UsageError(
                f"{place} holds {foreign[0]}, which is no part of a dataset; choose another"
            )
        is_begun = (dataset.work / DESCRIPTION).exists()
        if (
            data
            and not is_begun
            and (job.part or not job.overwrite)
            and not (dataset.work / "share-0.json").exists()
        ):
            remedy = "remove it first" if job.part else "--overwrite replaces it"
            raise UsageError(f"{place} exists; {remedy}")
        was_there = place.exists()
        if isinstance(dataset.work, Path):
            dataset.work.mkdir(parents=True, exist_ok=True)
        with sole_writer(dataset.work / f"lock-{dataset.share}", output):
            try:
                yield dataset
            finally:
                if not dataset.is_shared:
                    _tidy(dataset, was_there=was_there)


def _tidy(dataset: DatasetOutput, *, was_there: bool) -> None:
    with suppress(OSError):
        if all(name.startswith(("lock-", "draft-")) for name in files_under(dataset.work)):
            remove_tree(dataset.work)
            if isinstance(dataset.place, Path) and not was_there:
                dataset.place.rmdir()
