"""Every write, rename and deletion of a stored file goes through this module.

Each step is announced before it is taken. That gives the debug log, and it lets the tests make
each step fail in turn.
"""

import logging
import mmap
import os
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import pyarrow as pa

from minmoves.storage.places import CHUNK_BYTES, Place, Url, files_under

log = logging.getLogger(__name__)

DRAFT = "draft-"
_CLEAN_UP_SECONDS = 3.0
_CHUNKS_IN_FLIGHT = 4


def announce(step: str, place: Place) -> None:
    log.debug("%s %s", step, place)


def make_folder(folder: Place) -> None:
    """Make the folder and its parents. A bucket needs none."""
    if isinstance(folder, Path) and not folder.is_dir():
        announce("make", folder)
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def drafting(folder: Path, label: str = "") -> Iterator[tuple[Path, IO[bytes]]]:
    """Open a new file, which is removed again unless the block moves it into place."""
    draft = folder / f"{label}{DRAFT}{uuid.uuid4().hex}"
    announce("write", draft)
    try:
        with draft.open("w+b") as file:
            yield draft, file
    finally:
        if draft.exists():
            clean_up(draft, lambda: remove(draft))


def write_whole(
    place: Place, data: pa.Buffer | bytes, drafts: Place, *, sync: bool = True, mode: int = 0
) -> None:
    """Write a file so that it appears whole or not at all, by way of the folder `drafts`."""
    if isinstance(place, Url):
        announce("upload", place)
        # A store has no abort, so an interruption on this thread would publish an empty object.
        _in_background(lambda: _upload(place, data)).result()
        return
    assert isinstance(drafts, Path)
    with drafting(drafts, f"{place.name[:50]}.") as (draft, file):
        file.write(data)
        file.flush()
        if mode:
            draft.chmod(mode)
        if sync:
            os.fsync(file.fileno())
        move(draft, place)


def upload_file(place: Url, path: Path) -> None:
    """Upload a file of any size, in little memory."""
    announce("upload", place)
    _in_background(lambda: _upload_mapped(place, path)).result()


def write_in_place(path: Path, data: bytes) -> None:
    announce("write", path)
    path.write_bytes(data)


def append(path: Path, data: bytes) -> None:
    make_folder(path.parent)
    announce("append to", path)
    with path.open("ab") as file:
        file.write(data)


def move(source: Place, target: Place) -> None:
    """Give a file another name, replacing whatever has that name."""
    make_folder(target.parent)
    announce("move to", target)
    if isinstance(source, Url) and isinstance(target, Url):
        source.store.move(source.path, target.path)
    else:
        Path(str(source)).replace(str(target))


def remove(place: Place) -> None:
    announce("remove", place)
    with suppress(FileNotFoundError):
        place.store.delete_file(place.path) if isinstance(place, Url) else place.unlink()


def remove_if_empty(folder: Place) -> None:
    announce("remove the folder", folder)
    if isinstance(folder, Path):
        with suppress(OSError):
            folder.rmdir()
    elif folder.key and not files_under(folder):
        with suppress(FileNotFoundError):
            folder.store.delete_dir(folder.path)


def sync(place: Place) -> None:
    """Make a file, or the names in a folder, survive a power cut, where the file system can."""
    if isinstance(place, Url):
        return
    announce("sync", place)
    with suppress(OSError):
        descriptor = os.open(place, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def clean_up(place: Place, action: Callable[[], None]) -> None:
    """Do what is worth a try after a failure. It never hides that failure, nor waits long."""
    with suppress(OSError):  # which includes running out of time
        if isinstance(place, Url):
            _in_background(action).result(_CLEAN_UP_SECONDS)
        else:
            action()


def _upload(place: Url, data: pa.Buffer | bytes) -> None:
    with place.store.open_output_stream(place.path, compression=None) as stream:
        stream.write(data)


def _upload_mapped(place: Url, path: Path) -> None:
    """If reading could raise, the stream would close and publish the first half. A map cannot."""
    if path.stat().st_size == 0:
        _upload(place, b"")
        return
    with (
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped,
        place.store.open_output_stream(place.path, compression=None) as stream,
    ):
        for number, first in enumerate(range(0, len(mapped), CHUNK_BYTES), 1):
            stream.write(mapped[first : first + CHUNK_BYTES])
            mapped.madvise(mmap.MADV_DONTNEED, first, CHUNK_BYTES)
            if number % _CHUNKS_IN_FLIGHT == 0:
                stream.flush()  # Arrow would otherwise queue copies of the whole file.


def _in_background(action: Callable[[], None]) -> Future[None]:
    """Use a thread that, unlike an executor's, nobody has to wait for."""
    future = Future[None]()

    def run() -> None:
        try:
            action()
            future.set_result(None)
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
