"""Swapping many files for others, in a way that can be cut short and then finished.

The new files wait in a work folder until all are whole. Then one record is written that lists
every step, and from that moment the change is certain: whoever finds the record repeats the steps.

1. Withdraw the records that vouch for the old files, so that no reader trusts what follows.
2. Remove the old files that no new one replaces.
3. Move the new files into place.
4. Write the record that vouches for them.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import PurePosixPath
from typing import Any

from minmoves.errors import RunError
from minmoves.storage.operations import move, remove, sync, write_whole
from minmoves.storage.places import Place, for_each
from minmoves.storage.work_files import read_record, remove_files


@dataclass(frozen=True)
class Change:
    """All names are relative to the output's folder."""

    command: str  # lets the command that began the change recognise it
    withdrawn: list[str]
    removed: list[str]
    moved: dict[str, str]  # each new file's name, and where it waits
    written: dict[str, str]  # the new records, with their text
    report: dict[str, Any] = field(default_factory=dict)  # what that command has to tell the user
    is_alone: bool = True  # whether nobody else writes in the folder, so that empty ones may go

    @classmethod
    def read(cls, record: Place) -> "Change":
        try:
            change = cls(**(read_record(record) or {}))
            names = [*change.withdrawn, *change.removed, *change.moved, *change.written]
            paths = map(PurePosixPath, [*names, *change.moved.values()])
            if not any(path.is_absolute() or ".." in path.parts for path in paths):
                return change
        except (TypeError, AttributeError):
            pass
        raise RunError(f"{record} is damaged; remove it, and run again with --overwrite")

    def commit(self, folder: Place, record: Place) -> None:
        write_whole(record, json.dumps(asdict(self)).encode(), record.parent)
        sync(record.parent)
        self.apply(folder, record.parent)

    def apply(self, folder: Place, drafts: Place) -> None:
        """Take whichever steps are still to be taken."""
        is_waiting = for_each(folder, lambda name: (folder / name).exists(), self.moved.values())
        waiting = [name for name, is_so in zip(self.moved, is_waiting, strict=True) if is_so]
        if not waiting and self.written and all(self._is_written(folder, n) for n in self.written):
            return
        for name in self.withdrawn:
            remove(folder / name)
        if self.withdrawn:
            sync(folder)
        # Once a file has moved this step is over. To repeat it could remove a new file, on a disk
        # where its name and an old one differ only in letter case.
        if all(is_waiting) and self.is_alone:
            remove_files(folder, self.removed)
        elif all(is_waiting):
            for_each(folder, remove, [folder / name for name in self.removed])
        for_each(folder, lambda name: move(folder / self.moved[name], folder / name), waiting)
        for parent in sorted({name.rpartition("/")[0] for name in self.moved}):
            sync(folder / parent)
        for name, text in self.written.items():
            write_whole(folder / name, text.encode(), drafts)
            sync((folder / name).parent)

    def _is_written(self, folder: Place, name: str) -> bool:
        return (folder / name).exists() and (folder / name).read_bytes() == self.written[
            name
        ].encode()
