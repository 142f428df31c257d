"""From the names that a user gives to the files behind them."""

import fnmatch
import glob
import logging
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from minmoves.errors import InputError, explaining
from minmoves.settings.job import PathName
from minmoves.storage.dataset_sources import LooseParts, sources_of_dataset, unfinished
from minmoves.storage.datasets import HIVE_NULLS, MANIFEST, WORK, is_marked
from minmoves.storage.places import STANDARD_STREAM, Place, Url, files_under, full_name, place_of
from minmoves.storage.sources import UNFINISHED_SUFFIX, InMemory, Input, Source

log = logging.getLogger(__name__)

# How the names begin of what systems, and tools such as Spark, leave among the data.
_CLUTTER = (
    *(".", "__MACOSX", "Thumbs.db", "desktop.ini"),
    *("_SUCCESS", "_metadata", "_common_metadata", "_started", "_committed", "_temporary"),
    "_spark_metadata",
)
# What Hugging Face's datasets and repositories keep beside the data.
_NO_DATA = re.compile(
    r"(readme|license|licence|citation)(\.(md|txt|rst|cff))?|(dataset_(infos?|dict)|state)\.json",
    re.IGNORECASE,
)
_WILDCARD = re.compile(r"[*?\[]")


@contextmanager
def open_sources(names: Sequence[Input], output: Place | None = None) -> Iterator[list[Source]]:
    """Find the files behind the names. Globs pass over what lies in `output`."""
    with ExitStack() as copies:
        sources, loose_parts = [], LooseParts()
        for given in names:
            if isinstance(given, InMemory):
                sources.append(Source(given.name, Path(), in_memory=given))
                continue
            name = "standard input" if str(given) == "-" else str(place_of(given))
            with explaining(InputError, f"cannot read {name}"):
                for place, partitions in matches_of(given, output):
                    if place != STANDARD_STREAM and place.is_dir():
                        sources += _sources_in(place)
                    elif isinstance(place, Url) or (place != STANDARD_STREAM and place.is_file()):
                        source = Source(str(place), place.absolute(), partitions)
                        sources.append(loose_parts.checked(source))
                    else:
                        copy = copies.enter_context(tempfile.TemporaryFile())
                        _copy_stream(place, copy)
                        sources.append(Source(name, place, copy=copy))
        yield sources


def matches_of(
    name: PathName, output: Place | None = None
) -> list[tuple[Place, dict[str, str | None]]]:
    """List what a glob matches, with the Hive partitions that it spans. What exists is no glob."""
    place = place_of(name)
    pattern = place.key if isinstance(place, Url) else str(place)
    wildcard = _WILDCARD.search(pattern)
    if wildcard is None or place.exists():
        return [(place, {})]
    cut = pattern.rfind("/", 0, wildcard.start()) + 1
    root: Place
    if isinstance(place, Url):
        root = replace(place, key=pattern[:cut].rstrip("/"))
        found = [n for n in files_under(root) if _matches(n.split("/"), pattern[cut:].split("/"))]
    else:
        root = Path(pattern[:cut])
        found = glob.glob(pattern[cut:], root_dir=root, recursive=True)  # noqa: PTH207
        if "**" in pattern:  # it would match a folder as well as the files in it
            found = [name for name in found if not (root / name).is_dir()]
    kept = [
        name
        for name in found
        if not any(is_clutter(step) or step == WORK for step in name.split("/"))
        and not (output and f"{full_name(root / name)}/".startswith(f"{full_name(output)}/"))
    ]
    if not kept:
        raise InputError(f"{place}: no file matches")
    return [(root / name, _partitions_of(name)) for name in sorted(kept, key=_in_natural_order)]


def _matches(names: list[str], patterns: list[str]) -> bool:
    if not (names and patterns):
        return names == patterns
    if patterns[0] == "**":
        return len(patterns) == 1 or _matches(names, patterns[1:]) or _matches(names[1:], patterns)
    return fnmatch.fnmatchcase(names[0], patterns[0]) and _matches(names[1:], patterns[1:])


def _copy_stream(path: Path, copy: IO[bytes]) -> None:
    with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else path.open("rb") as stream:
        shutil.copyfileobj(stream, copy)
    copy.flush()


def _sources_in(folder: Place) -> list[Source]:
    names = sorted(files_under(folder, is_clutter), key=_in_natural_order)
    if "=" in folder.name and MANIFEST not in names and (folder.parent / MANIFEST).exists():
        present, only = {f"{folder.name}/{name}" for name in names}, f"{folder.name}/"
        if partition := list(sources_of_dataset(folder.parent, present, only)):
            return partition
    if any("_delta_log" in name.split("/") for name in names):
        raise InputError(
            f"{folder} holds a Delta table, whose folder keeps the files of deleted rows too; "
            "export it as plain Parquet"
        )
    # The outermost comes first, and any dataset inside it is a stranger there.
    marks = (name for name in names if Path(name).name == MANIFEST)
    datasets = sorted((name.removesuffix(MANIFEST) for name in marks), key=len)
    sources: list[Source] = []
    for name in names:
        within, place = next((d for d in datasets if name.startswith(d)), None), folder / name
        if within is not None:
            if name == within + MANIFEST:
                present = {each.removeprefix(within) for each in names if each.startswith(within)}
                own = sources_of_dataset(place.parent, present)
                sources += [replace(s, partitions=_partitions_of(name)) for s in own]
        elif WORK in name.split("/"):
            raise unfinished(str(place).partition(f"/{WORK}")[0])
        elif not sources and is_marked(place):
            raise unfinished(folder)
        elif _NO_DATA.fullmatch(place.name):
            log.warning("%s is skipped: a file of that name holds no boards", place)
        elif not is_clutter(Path(name).name):
            sources.append(Source(str(place), place.absolute(), _partitions_of(name)))
    if not sources:
        raise InputError(f"{folder}: the folder holds no files")
    return sources


def is_clutter(name: str) -> bool:
    is_a_run = name.endswith(UNFINISHED_SUFFIX) and ("=" not in name or name.startswith("_"))
    return name.startswith(_CLUTTER) or name.endswith("_$folder$") or is_a_run


def _in_natural_order(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def _partitions_of(relative: str) -> dict[str, str | None]:
    pairs = (part.split("=", 1) for part in relative.split("/")[:-1] if "=" in part)
    return {unquote(key): None if value in HIVE_NULLS else unquote(value) for key, value in pairs}
