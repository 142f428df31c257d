"""Where a file or a folder is: on a disk, or in a bucket."""

import os
import re
import shutil
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from os import PathLike
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.fs as pafs

from minmoves.errors import UsageError

STANDARD_STREAM = Path("-")
_URL = re.compile(r"((?:s3|gs|gcs)://[^/?]+)/?(.*?)(\?[\w.-]+=.*)?", re.IGNORECASE)
_S3_ATTEMPTS = 8  # about half a minute, which outlasts a server's restart
_GCS_RETRY_SECONDS = 60  # its default is 15 minutes


@dataclass(frozen=True)
class Url:
    """As much of `Path` as we use, for an object store."""

    bucket: str  # with its scheme
    key: str
    query: str = ""

    def __str__(self) -> str:
        return f"{re.sub('//.*@', '//', self.bucket)}/{self.key}"  # without any secret

    def __truediv__(self, name: str) -> "Url":
        return replace(self, key=f"{self.key}/{name}".lstrip("/"))

    @property
    def name(self) -> str:
        return PurePosixPath(self.key).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.key).suffix

    @property
    def store(self) -> pafs.FileSystem:
        return _store(self.bucket, self.query)

    @property
    def path(self) -> str:
        return f"{self.bucket.rpartition('/')[2].rpartition('@')[2]}/{self.key}".rstrip("/")

    def absolute(self) -> "Url":
        return self

    def is_file(self) -> bool:
        return bool(self.store.get_file_info(self.path).is_file)

    def is_dir(self) -> bool:
        return bool(self.store.get_file_info(self.path).type == pafs.FileType.Directory)

    def exists(self) -> bool:
        return bool(self.store.get_file_info(self.path).type != pafs.FileType.NotFound)

    def read_bytes(self) -> bytes:
        with self.store.open_input_file(self.path) as file:
            return bytes(file.read())

    def unlink(self, missing_ok: bool = True) -> None:
        with suppress(FileNotFoundError):
            self.store.delete_file(self.path)


Place = Path | Url


def place_of(name: str | PathLike[str]) -> Place:
    text = os.fspath(name)
    if url := _URL.fullmatch(text):
        return Url(url[1], url[2].strip("/"), url[3] or "")
    if text.startswith("file://"):
        return Path(unquote(text.removeprefix("file://").removeprefix("localhost")))
    if (other := re.match(r"[a-z][a-z0-9+]+://", text)) and not Path(text).exists():
        raise UsageError(
            f"{other[0]} cannot be opened; the URLs that can are s3://, gs:// and file://"
        )
    return Path(text)


def open_place(place: Place) -> pa.NativeFile:
    if isinstance(place, Url):
        return place.store.open_input_file(place.path)
    place.open("rb").close()  # for the system's own wording of what is wrong
    return pa.OSFile(os.fsencode(place))


def stamp_of(place: Place) -> tuple[int, int]:
    """The size and the time of the last change."""
    if isinstance(place, Url):
        found = place.store.get_file_info(place.path)
        return found.size, found.mtime_ns
    status = place.stat()
    return status.st_size, status.st_mtime_ns


def files_under(folder: Place, is_skipped: Callable[[str], bool] = lambda _: False) -> list[str]:
    """Relative names at any depth, without entering the folders that are skipped."""
    if isinstance(folder, Url):
        found = folder.store.get_file_info(pafs.FileSelector(folder.path, True, recursive=True))
        names = (each.path[len(folder.path) + 1 :] for each in found if each.is_file)
        return [name for name in names if not any(map(is_skipped, name.split("/")[:-1]))]

    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    # pyarrow.fs would leave out a broken link without a word, and so lose its rows.
    files = []
    for parent, folders, own in os.walk(folder, onerror=fail, followlinks=True):
        folders[:] = [name for name in folders if not is_skipped(name)]
        files += [str(Path(parent, name).relative_to(folder)) for name in own]
    return files


def write_whole(place: Place, data: pa.Buffer | bytes, drafts: Place, *, sync: bool = True) -> None:
    """It appears whole or not at all. A store has no abort, so there it is written in one go."""
    if isinstance(place, Url):

        def upload() -> None:
            with place.store.open_output_stream(place.path, compression=None) as stream:
                stream.write(data)

        with ThreadPoolExecutor(1) as helper:  # an interruption would publish an empty object
            return helper.submit(upload).result()
    assert isinstance(drafts, Path)
    draft = drafts / f"draft-{uuid.uuid4().hex}"
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        place.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(place)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def remove_tree(folder: Place) -> None:
    if isinstance(folder, Url):
        with suppress(FileNotFoundError):
            folder.store.delete_dir(folder.path)
    else:
        shutil.rmtree(folder, ignore_errors=True)


@lru_cache(maxsize=16)
def _store(bucket: str, query: str) -> pafs.FileSystem:
    is_s3 = bucket.lower().startswith("s3")
    if not is_s3 and "retry_limit_seconds" not in query:
        query += f"{'&' if query else '?'}retry_limit_seconds={_GCS_RETRY_SECONDS}"
    try:
        store = pafs.FileSystem.from_uri(bucket + query)[0]
    except pa.ArrowException as error:
        raise OSError(str(error)) from None
    if not is_s3:
        return store
    (options,) = store.__reduce__()[1]  # a URL cannot say how often to retry
    return pafs.S3FileSystem(
        **options, retry_strategy=pafs.AwsStandardS3RetryStrategy(_S3_ATTEMPTS)
    )
