"""Claiming a dataset or a share of one, making room for its parts, and changing over to them.

A new dataset's parts are written where they will stay, and only the manifest is left for the end.
Parts that replace finished ones wait in the work folder until all are whole.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from minmoves.errors import RunError, UsageError, explaining
from minmoves.formats.registry import format_of_output
from minmoves.settings.job import Job
from minmoves.solving import ownership
from minmoves.solving.description import older_of, stored_description
from minmoves.solving.destinations import IntoADataset
from minmoves.solving.receipts import Receipt
from minmoves.storage import operations, work_files
from minmoves.storage.changeover import Change
from minmoves.storage.datasets import MANIFEST, WORK, Contents, index_of
from minmoves.storage.locks import sole_writer
from minmoves.storage.overlap import refuse_overlap
from minmoves.storage.places import Place, files_under, place_of
from minmoves.storage.state import Action, Flags, State, decide, read_state
from minmoves.storage.work_files import NEXT, change_record, lock_name

_MOST_PARTS = 10**8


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


@dataclass
class DatasetOutput:
    place: Place
    flags: Flags
    shares: int
    action: Action = Action.CARRY_ON
    is_begun: bool = False  # whether it may hold what this very command wrote
    finished_change: Change | None = None  # one that a stopped run had begun
    _contested: set[int] = field(default_factory=set)

    @property
    def records(self) -> Place:
        return self.place / WORK

    @property
    def work(self) -> Place:
        """A replacement keeps apart from the records of the old dataset's shares."""
        return self.records / NEXT if self.action is Action.REPLACE else self.records

    @property
    def ignores_case(self) -> bool:
        return isinstance(self.place, Path) and (self.place / WORK.upper()).exists()

    def indices(self, count: int) -> range:
        """Give this run's share of so many parts."""
        return range(self.flags.share or 0, count, self.shares)

    def decide(self) -> None:
        self.action = decide(read_state(self.place, self.records, self.flags.share), self.flags)

    def make_room(self, count: int, column: str | None, published: set[str] | None) -> None:
        """Refuse if a stranger is in the way, and discard what --restart or a lost record leaves.

        `published` names the finished files of this share, if it has any.
        """
        contents, every_own = Contents.of(self.place), self.indices(_MOST_PARTS)
        obstacles = ownership.in_the_way(contents, self.indices(count), column)
        discarded: set[str] = set()
        if self.action is Action.REPLACE:
            obstacles -= ownership.files_of_dataset(self.place, contents)
        elif published is not None:
            obstacles -= published
        else:
            receipts = ownership.receipts_in(self.work, contents, every_own)
            files = [
                file for each in receipts.values() if not each.is_staged for file in each.files
            ]
            # Format 2 wrote a part before its receipt, so it may have left one under any name.
            suspects = contents.sizes if older_of(stored_description(self.work)) else obstacles
            unrecorded = {
                n for n in suspects if (index := index_of(n)) in every_own and index not in receipts
            }
            discarded = ownership.marked_among(self.place, unrecorded)
            obstacles -= discarded | {file.name for file in files}
            if self.flags.restart:
                discarded |= {file.name for file in files} & contents.sizes.keys()
            unwritten = (file for file in files if contents.sizes.get(file.name) != file.size)
            self._contested = {index_of(file.name) or 0 for file in unwritten if file.size}
        ownership.refuse_strangers(self.place, obstacles)
        if self.flags.share is None:
            work_files.remove_files(self.place, sorted(discarded))
        else:  # another share may be about to write in a folder that this leaves empty
            for name in sorted(discarded):
                operations.remove(self.place / name)
        if self.flags.restart:
            work_files.clear_parts(self.work, every_own.__contains__)

    def finish_share(
        self,
        command: str,
        receipts: Sequence[Receipt],
        destination: IntoADataset,
        record: tuple[str, str],
        report: dict[str, Any],
        published: set[str] | None = None,
    ) -> None:
        """Change over to these parts, and write the manifest or the share's record."""
        contents, is_alone = Contents.of(self.place), self.flags.share is None
        self._require_intact(receipts, destination, contents)
        old = published or set()
        if self.action is Action.REPLACE:
            self.refuse_other_writers()
            old = ownership.files_of_dataset(self.place, contents)
        work = WORK if self.work == self.records else f"{WORK}/{NEXT}"
        moved = {
            file.name: f"{work}/{receipt.staged_name(file)}"
            for receipt in receipts
            for file in receipt.files
            if receipt.is_staged
        }
        ownership.refuse_strangers(self.place, (moved.keys() & contents.sizes.keys()) - old)
        new = {file.name for receipt in receipts for file in receipt.files}
        removed = sorted((old - new) & contents.sizes.keys())
        withdrawn = list(dict.fromkeys([MANIFEST, record[0]])) if moved or removed else []
        change = Change(command, withdrawn, removed, moved, dict([record]), report, is_alone)
        change.commit(self.place, self.records / change_record(self.flags.share))

    def clear_up(self, share: int | None) -> None:
        """Remove what a change-over leaves. Its record goes last, so that this too is repeated."""
        if share is None:
            self.discard_replacement()
            work_files.clear_run(self.records, kept=[lock_name(None)])
        else:
            work_files.clear_parts(self.records, self.indices(_MOST_PARTS).__contains__)
            work_files.clear_share(self.records, share)
        operations.remove(self.records / change_record(share))

    def discard_replacement(self) -> None:
        work_files.clear_run(self.records / NEXT)
        operations.remove_if_empty(self.records / NEXT)

    def finish_change(self) -> None:
        """Finish the change-over that a stopped run began, and decide afresh."""
        for share in dict.fromkeys([None, self.flags.share]):
            if (record := self.records / change_record(share)).exists():
                self.finished_change = Change.read(record)
                self.finished_change.apply(self.place, self.records)
                if share is None:
                    self.clear_up(None)
                    return

    def refuse_other_writers(self) -> None:
        """A share keeps out a run without --part, and such a run keeps out every share."""
        if isinstance(self.records, Path):
            is_alone, own = self.flags.share is None, lock_name(self.flags.share)
            for lock in self.records.glob("lock-*" if is_alone else lock_name(None)):
                if lock.name != own:
                    with sole_writer(lock, self.place):
                        pass

    def _require_intact(
        self, receipts: Sequence[Receipt], destination: IntoADataset, contents: Contents
    ) -> None:
        """Parts that a run before this one was just writing may have been written by it since."""
        work = {name.removeprefix(f"{NEXT}/") for name in contents.work}
        for receipt in receipts:
            is_intact = all(
                receipt.staged_name(file) in work
                if receipt.is_staged
                else contents.sizes.get(file.name) == file.size
                for file in receipt.files
            )
            if not is_intact or (
                receipt.index in self._contested and destination.stored(receipt) is None
            ):
                raise RunError(
                    f"{self.place}: part {receipt.index} has changed since it was written; "
                    "run the same command again"
                )

    def tidy(self, *, was_there: bool) -> None:
        names = files_under(self.records)
        if all(name.startswith("lock-") or operations.DRAFT in name for name in names):
            work_files.clear_run(self.records / NEXT)
            work_files.clear_run(self.records)
        elif lock_name(None) in names:
            operations.remove(self.records / lock_name(None))
        for folder in (self.records / NEXT, self.records, *[self.place] * (not was_there)):
            operations.remove_if_empty(folder)


@contextmanager
def claim_dataset(job: Job, output: str) -> Iterator[DatasetOutput]:
    """Within the block, the system's errors are reported as failures to write it."""
    place, (share, shares) = place_of(output), job.part or (None, 1)
    dataset = DatasetOutput(place, Flags(job.overwrite, job.restart, share, job.update), shares)
    with explaining(RunError, f"cannot write {place}"), ExitStack() as stack:
        found = read_state(place, dataset.records, share)
        dataset.is_begun = found.state in (State.UNFINISHED, State.CHANGING_OVER) or (
            share is not None and found.state in (State.SOME_SHARES, State.ALL_SHARES)
        )
        refuse_overlap(place, [*job.input, *job.reuse], is_begun=dataset.is_begun)
        decide(found, dataset.flags)
        was_there = place.exists()
        operations.make_folder(dataset.records)
        lock = dataset.records / lock_name(share)
        stack.enter_context(sole_writer(lock, output))
        if share is None:
            stack.callback(operations.clean_up, place, lambda: dataset.tidy(was_there=was_there))
        dataset.refuse_other_writers()
        dataset.decide()  # again, now that nobody else can change it
        if dataset.action is Action.FINISH_CHANGE:
            dataset.finish_change()
        yield dataset
