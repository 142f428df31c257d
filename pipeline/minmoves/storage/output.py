"""An output file that appears whole or not at all, and has one writer at a time."""

import hashlib
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

import pyarrow as pa

from minmoves.errors import InputError, RunError, UsageError, explaining
from minmoves.settings.job import PathName
from minmoves.storage.listing import matches_of
from minmoves.storage.locks import sole_writer
from minmoves.storage.places import STANDARD_STREAM, Place, Url, place_of, write_whole
from minmoves.storage.sources import UNFINISHED_SUFFIX

_DRAFT, _STAMP, _LOCK = "draft", "published", "lock"


@dataclass(frozen=True)
class Output:
    path: Place
    folder: Path  # ours alone, for whatever is unfinished
    overwrite: bool
    old_folder: Path | None = None  # the same, as the first release named it

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        """A file that becomes the output if the block ends well."""
        draft = self.folder / f"{_DRAFT}-{uuid.uuid4().hex}"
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
        if isinstance(self.path, Url):
            with pa.memory_map(str(draft)) as content:
                write_whole(self.path, content.read_buffer(), self.folder)
            return
        # If we are killed before clearing up, the next run can tell that this output is its own.
        (self.folder / _STAMP).write_text(_stamp_of(draft))
        draft.replace(self.path)
        sync_folder(self.path.parent)

    def refuse_to_replace(self) -> None:
        if self.overwrite or self.path == STANDARD_STREAM or not self.path.exists():
            return
        for folder in filter(None, (self.folder, self.old_folder)):
            with suppress(OSError, ValueError):
                if (folder / _STAMP).read_text() == _stamp_of(Path(str(self.path))):
                    return
        raise UsageError(f"{self.path} exists; --overwrite replaces it")


@contextmanager
def claim_output(
    name: PathName, inputs: Sequence[PathName] = (), *, overwrite: bool
) -> Iterator[Output]:
    """Within the block, the system's errors are reported as failures to write this output."""
    path, old_folder = place_of(name), None
    shown = "standard output" if path == STANDARD_STREAM else path
    with explaining(RunError, f"cannot write {shown}"), ExitStack() as stack:
        if path == STANDARD_STREAM:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="minmoves.")))
        elif isinstance(path, Url):
            refuse_overlap(path, inputs)
            key = hashlib.sha256(f"{os.getuid()} {path}".encode()).hexdigest()[:16]
            folder = Path(tempfile.gettempdir(), f"minmoves-{key}{UNFINISHED_SUFFIX}")
            folder.mkdir(mode=0o700, exist_ok=True)
            stack.enter_context(_locked_folder(folder, path))
        else:
            if path.exists() and not path.is_file():
                raise UsageError(f"{path} is not a plain file; the output must be one")
            if not path.parent.is_dir():
                raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
            refuse_overlap(path, inputs)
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
def whole_file(
    name: PathName, inputs: Sequence[PathName] = (), *, overwrite: bool
) -> Iterator[IO[bytes]]:
    """For a command that keeps nothing else beside its output."""
    with claim_output(name, inputs, overwrite=overwrite) as output, output.writing() as file:
        yield file


def sync_folder(folder: Path) -> None:
    """Make a new name in the folder survive a power cut, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def refuse_overlap(output: Place, inputs: Sequence[PathName]) -> None:
    def full(place: Place) -> PurePosixPath:
        return PurePosixPath(str(place) if isinstance(place, Url) else place.resolve())

    sources = []
    for name in inputs:
        with explaining(InputError, f"cannot read {place_of(name)}"):
            sources += [
                each for each, _ in matches_of(name) if each != STANDARD_STREAM and each.exists()
            ]
    for source in sources:
        are_local = isinstance(output, Path) and isinstance(source, Path) and output.exists()
        if full(output).is_relative_to(full(source)) or (
            are_local and Path(str(output)).samefile(str(source))
        ):
            relation = (
                "also the input"
                if full(output) == full(source) or source.is_file()
                else "inside the input folder"
            )
            raise UsageError(f"the output {output} is {relation} {source}; choose another")
        if full(source).is_relative_to(full(output)):
            raise UsageError(f"the input {source} is inside the output {output}; choose another")


@contextmanager
def _locked_folder(folder: Path, output: Place) -> Iterator[None]:
    folder.mkdir(exist_ok=True)
    with sole_writer(folder / _LOCK, output):
        try:
            yield
        finally:
            for draft in folder.glob(f"{_DRAFT}*"):
                draft.unlink(missing_ok=True)
            if {path.name for path in folder.glob("*")} <= {_STAMP, _LOCK}:
                shutil.rmtree(folder, ignore_errors=True)


def _stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
