"""An output file that appears whole or not at all, and has one writer at a time."""

import filecmp
import hashlib
import operator
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import starmap, zip_longest
from pathlib import Path
from typing import IO

from minmoves.errors import RunError, UsageError, explaining
from minmoves.settings.job import PathName
from minmoves.storage import operations
from minmoves.storage.locks import sole_writer
from minmoves.storage.overlap import refuse_overlap
from minmoves.storage.places import STANDARD_STREAM, Place, Url, chunks_of, files_under, place_of
from minmoves.storage.sources import UNFINISHED_SUFFIX
from minmoves.storage.state import (
    Action,
    Flags,
    Found,
    State,
    decide,
    publisher_of,
    read_state,
    stamp_of_output,
)
from minmoves.storage.work_files import PUBLISHED, remove_files

LOCK = "lock"
_LONGEST_NAME = 240  # bytes; the work folder's name is longer than the file's
_ANY_COMMAND = "-"


@dataclass(frozen=True)
class Output:
    path: Place
    folder: Path  # ours alone, for whatever is unfinished
    overwrite: bool
    old_folder: Path | None = None  # the same, as the first release named it
    is_begun: bool = False  # whether a run that was stopped has just put the file in place

    @contextmanager
    def writing(self, command: str | None = None) -> Iterator[IO[bytes]]:
        """Open a file that becomes the output if the block ends well.

        A command whose bytes differ from run to run identifies itself, so that it can carry on if
        it is stopped after publishing. Any other is recognised by writing the same bytes again.
        """
        with operations.drafting(self.folder) as (draft, file):
            yield file
            file.flush()
            if self.path == STANDARD_STREAM:
                file.seek(0)
                shutil.copyfileobj(file, sys.stdout.buffer)
                sys.stdout.buffer.flush()
                return
            os.fsync(file.fileno())
            if not (self.is_begun and self._has_the_bytes_of(draft)):
                self.refuse_to_replace(command)
                self._publish(draft, command or _ANY_COMMAND)

    def refuse_to_replace(self, command: str | None) -> None:
        if self.path == STANDARD_STREAM:
            return
        found = _state_of(self.path, self.folder, self.old_folder)
        if found.state is State.CHANGING_OVER:
            # Earlier releases named no command.
            publisher = publisher_of(self.path, self.folder) or ""
            if command and publisher in (command, ""):
                return
            found = Found(self.path, State.FINISHED)
        decide(found, Flags(self.overwrite))

    def _has_the_bytes_of(self, draft: Path) -> bool:
        if isinstance(self.path, Url):
            return all(starmap(operator.eq, zip_longest(chunks_of(self.path), chunks_of(draft))))
        return filecmp.cmp(draft, self.path, shallow=False)

    def _publish(self, draft: Path, command: str) -> None:
        def record(stamp: str) -> None:
            text = f"{stamp}\n{command}".encode()
            operations.write_whole(self.folder / PUBLISHED, text, self.folder, sync=False)

        if isinstance(self.path, Url):
            record(stamp_of_output(self.path, draft))
            operations.upload_file(self.path, draft)
        else:
            record(stamp_of_output(draft))
            operations.move(draft, self.path)
            operations.sync(self.path.parent)


def work_folder_of(file: Place) -> Path:
    """Say where the unfinished run of an output file is kept."""
    if isinstance(file, Url):
        key = hashlib.sha256(f"{os.getuid()} {file}".encode()).hexdigest()[:16]
        return Path(tempfile.gettempdir(), f"minmoves-{key}{UNFINISHED_SUFFIX}")
    name = os.fsencode(file.name)
    short = file.name if len(name) <= _LONGEST_NAME else hashlib.sha256(name).hexdigest()
    # Readers of a whole folder of results pass over a name that begins like this.
    return file.with_name(f"_{short}{UNFINISHED_SUFFIX}")


@contextmanager
def claim_output(
    name: PathName, inputs: Sequence[PathName] = (), *, overwrite: bool
) -> Iterator[Output]:
    """Within the block, the system's errors are reported as failures to write this output."""
    path, old_folder = place_of(name), None
    shown = "standard output" if path == STANDARD_STREAM else path
    with explaining(RunError, f"cannot write {shown}"), ExitStack() as stack:
        if path == STANDARD_STREAM:
            temporary = stack.enter_context(tempfile.TemporaryDirectory(prefix="minmoves."))
            yield Output(path, Path(temporary), overwrite)
            return
        if isinstance(path, Path) and not path.parent.is_dir():
            raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
        given = path
        if isinstance(path, Path) and path.is_symlink() and (path.is_file() or not path.exists()):
            path = path.resolve()
        folder = work_folder_of(path if path.name else path / "out")
        if isinstance(path, Path) and (old_name := folder.with_name(folder.name[1:])).is_dir():
            old_folder = old_name
        found = _state_of(path, folder, old_folder)
        if found.state is not State.NOT_OURS:
            refuse_overlap(given, inputs, is_begun=found.state is State.CHANGING_OVER)
        action = decide(found, Flags(overwrite))
        if isinstance(path, Url):
            folder.mkdir(mode=0o700, exist_ok=True)  # other users share the temporary folder
        for each in filter(None, (folder, old_folder)):
            stack.enter_context(_locked_folder(each, path))
        yield Output(path, folder, overwrite, old_folder, action is Action.FINISH_CHANGE)


@contextmanager
def whole_file(
    name: PathName, inputs: Sequence[PathName] = (), *, overwrite: bool
) -> Iterator[IO[bytes]]:
    """Claim and write the output of a command that keeps nothing else beside it."""
    with claim_output(name, inputs, overwrite=overwrite) as output, output.writing() as file:
        yield file


def _state_of(file: Place, folder: Path, old_folder: Path | None) -> Found:
    is_old = old_folder is not None and publisher_of(file, old_folder) is not None
    return read_state(file, old_folder if old_folder and is_old else folder)


@contextmanager
def _locked_folder(folder: Path, output: Place) -> Iterator[None]:
    has_ended_well = False

    def tidy() -> None:
        names = set(files_under(folder))
        drafts = {name for name in names if operations.DRAFT in name}
        remove_files(folder, sorted(drafts))
        if PUBLISHED in names and (has_ended_well or publisher_of(output, folder) is None):
            operations.remove(folder / PUBLISHED)
            names.remove(PUBLISHED)
        if names - drafts <= {LOCK}:
            operations.remove(folder / LOCK)
            operations.remove_if_empty(folder)

    operations.make_folder(folder)
    with sole_writer(folder / LOCK, output):
        try:
            yield
            has_ended_well = True
        finally:
            operations.clean_up(folder if has_ended_well else output, tidy)
