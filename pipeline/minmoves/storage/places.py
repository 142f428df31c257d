"""Where a file or a folder is: on a disk, or in a bucket."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import TypeVar
from urllib.parse import quote, unquote

import pyarrow as pa
import pyarrow.fs as pafs

from minmoves.errors import UsageError

Item = TypeVar("Item")
Result = TypeVar("Result")

STANDARD_STREAM = Path("-")
LINK = -1
CHUNK_BYTES = 10 << 20  # Arrow uploads parts of this size.
_CALLS_AT_ONCE = 16
# No bucket's name has a colon, so one begins a secret, which may hold `/` and `@`.
_URL = re.compile(
    r"(?P<scheme>(?:s3|gs|gcs)://)(?:(?P<user>[^/:@]+):(?P<secret>[^@]*(?:@[^/]*)?)@)?"
    r"(?P<bucket>[^/?]+)/?(?P<key>.*?)(?P<query>\?[\w.-]+=.*)?",
    re.IGNORECASE,
)
_S3_ATTEMPTS = 8  # about half a minute, which outlasts a server's restart
_GCS_RETRY_SECONDS = 60  # its default is 15 minutes


@dataclass(frozen=True)
class Url:
    """As much of `Path` as we use, for an object store."""

    bucket: str = field(repr=False)  # with its scheme, and any key and secret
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
    def parent(self) -> "Url":
        return replace(self, key=self.key.rpartition("/")[0])

    @property
    def parents(self) -> list["Url"]:
        return [self.parent, *self.parent.parents] if self.key else []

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


Place = Path | Url


def place_of(name: str | PathLike[str]) -> Place:
    text = os.fspath(name)
    if url := _URL.fullmatch(text):
        login = f"{url['user']}:{quote(unquote(url['secret']), safe='')}@" if url["user"] else ""
        key = "/".join(filter(None, url["key"].split("/")))  # As on a disk, `//` is one separator.
        return Url(url["scheme"] + login + url["bucket"], key, url["query"] or "")
    if text.startswith("file://"):
        return Path(unquote(text.removeprefix("file://").removeprefix("localhost")))
    if (other := re.match(r"[a-z][a-z0-9+]+://", text)) and not Path(text).exists():
        raise UsageError(
            f"{other[0]} cannot be opened; the URLs that can are s3://, gs:// and file://"
        )
    return Path(text)


def full_name(place: Place) -> str:
    """Give the one name that a place has, whichever links lead to it."""
    return str(place) if isinstance(place, Url) else os.path.realpath(place)


def open_place(place: Place) -> pa.NativeFile:
    if isinstance(place, Url):
        return place.store.open_input_file(place.path)
    place.open("rb").close()  # for the system's own wording of what is wrong
    return pa.OSFile(os.fsencode(place))


def chunks_of(place: Place) -> Iterator[bytes]:
    with open_place(place) as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def stamp_of(place: Place) -> tuple[int, int]:
    """Give the size and the time of the last change."""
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


def sizes_under(folder: Place, is_skipped: Callable[[str], bool]) -> dict[str, int]:
    """List files with their sizes. A link to a folder is not entered, and has the size `LINK`."""
    if isinstance(folder, Url):
        found = folder.store.get_file_info(pafs.FileSelector(folder.path, True, recursive=True))
        sizes = {each.path[len(folder.path) + 1 :]: each.size for each in found if each.is_file}
        return {n: size for n, size in sizes.items() if not any(map(is_skipped, n.split("/")[:-1]))}
    sizes = {}
    for parent, folders, files in os.walk(folder):
        prefix = "" if parent == str(folder) else f"{Path(parent).relative_to(folder)}/"
        folders[:] = [name for name in folders if not is_skipped(name)]
        sizes |= {prefix + name: LINK for name in folders if Path(parent, name).is_symlink()}
        for name in files:
            with suppress(FileNotFoundError):  # another share may be clearing up
                sizes[prefix + name] = Path(parent, name).stat().st_size
    return sizes


def for_each(
    folder: Place, action: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Do the same to many files. In a bucket, where each call is slow, do several at once."""
    if isinstance(folder, Path):
        return list(map(action, items))
    with ThreadPoolExecutor(_CALLS_AT_ONCE) as pool:
        return list(pool.map(action, items))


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
    options["allow_delayed_open"] = True  # A small file then takes one request, and not three.
    return pafs.S3FileSystem(
        **options, retry_strategy=pafs.AwsStandardS3RetryStrategy(_S3_ATTEMPTS)
    )
