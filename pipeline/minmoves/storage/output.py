"""An output file that appears whole or not at all, and has one writer at a time."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import filelock

from minmoves.errors import RunError, UsageError, explaining
from minmoves.settings.values import STANDARD_STREAM
from minmoves.storage.sources import UNFINISHED_SUFFIX

_DRAFT, _STAMP, _LOCK = "draft", "published", "lock"


@dataclass(frozen=True)
class Output:
    path: Path
    folder: Path  # beside it and ours alone, for whatever is unfinished
    overwrite: bool
    old_folder: Path | None = None  # the same, as the first release named it

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        """A file that becomes the output if the block ends well."""
        draft = self.folder / _DRAFT
        with draft.open("w+b") as file:
            yield file
            file.flush()
            if self.path == STANDARD_STREAM:
                file.seek(0)
                shutil.copyfileobj(file, sys.stdout.buffer)
                sys.stdout.buffer.flush()
                return
            os.fsync(file.fileno())
        self.refuse_to_replace()
        # If we are killed before clearing up, the next run can tell that this output is its own.
        (self.folder / _STAMP).write_text(_stamp_of(draft))
        draft.replace(self.path)
        sync_folder(self.path.parent)

    def refuse_to_replace(self) -> None:
        if self.overwrite or self.path == STANDARD_STREAM or not self.path.exists():
            return
        for folder in filter(None, (self.folder, self.old_folder)):
            with suppress(OSError, ValueError):
                if (folder / _STAMP).read_text() == _stamp_of(self.path):
                    return
        raise UsageError(f"{self.path} exists; --overwrite replaces it")


@contextmanager
def claim_output(path: Path, inputs: Sequence[Path] = (), *, overwrite: bool) -> Iterator[Output]:
    """Within the block, the system's errors are reported as failures to write this output."""
    name = "standard output" if path == STANDARD_STREAM else path
    with explaining(RunError, f"cannot write {name}"), ExitStack() as stack:
        old_folder = None
        if path == STANDARD_STREAM:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="minmoves.")))
        else:
            _check_place(path, inputs)
            path = path.resolve() if path.is_symlink() else path
            # Readers of a whole folder of results pass over a name that begins like this.
            folder = path.with_name(f"_{path.name}{UNFINISHED_SUFFIX}")
            stack.enter_context(_locked_folder(folder, path))
            if (old_name := folder.with_name(folder.name[1:])).is_dir():
                old_folder = old_name
                stack.enter_context(_locked_folder(old_folder, path))
        output = Output(path, folder, overwrite, old_folder)
        output.refuse_to_replace()
        yield output


@contextmanager
def whole_file(path: Path, inputs: Sequence[Path] = (), *, overwrite: bool) -> Iterator[IO[bytes]]:
    """For a command that keeps nothing else beside its output."""
    with claim_output(path, inputs, overwrite=overwrite) as output, output.writing() as file:
        yield file


def sync_folder(folder: Path) -> None:
    """Make a new name in the folder survive a power cut, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _check_place(path: Path, inputs: Sequence[Path]) -> None:
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a plain file; the output must be one")
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
    for source in inputs:
        if source == STANDARD_STREAM or not source.exists():
            continue
        is_within = path.resolve().is_relative_to(source.resolve())
        if is_within or (path.exists() and path.samefile(source)):
            relation = "inside the input folder" if source.is_dir() else "also the input"
            raise UsageError(f"the output {path} is {relation} {source}; choose another")


@contextmanager
def _locked_folder(folder: Path, output: Path) -> Iterator[None]:
    folder.mkdir(exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise RunError(f"another run is writing {output}") from None
    try:
        yield
    finally:
        (folder / _DRAFT).unlink(missing_ok=True)
        if {path.name for path in folder.iterdir()} <= {_STAMP, _LOCK}:
            shutil.rmtree(folder, ignore_errors=True)
        lock.release()


def _stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
