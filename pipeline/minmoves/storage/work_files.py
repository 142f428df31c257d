"""The names of what a run keeps in its work folder, and clearing them away.

job.json            the settings that the work is tied to
N.json              the receipt of part N
N/...               the journals of part N
N.rows, N.*.staged  part N, waiting to be published
share-I.json        the record of a finished share
change.json         a change-over that has begun; a share's is change-I.json
published           says that the output file is this run's own
lock-*, owner-*     who is writing
next/               the same again, for a run that replaces a finished dataset
"""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from minmoves.storage.operations import DRAFT, remove, remove_if_empty
from minmoves.storage.places import Place, files_under, for_each

DESCRIPTION, PUBLISHED, NEXT = "job.json", "published", "next"
SHARE_RECORD = re.compile(r"share-([0-9]+)\.json")
CHANGE_RECORD = re.compile(r"change(-[0-9]+)?\.json")
RECEIPT = re.compile(r"([0-9]{8})\.json")
_OF_A_PART = re.compile(
    r"(?:part-)?([0-9]{8})(?:\.json|\.rows|\.[\w-]+\.staged|/[0-9a-f-]+|\.[\w.-]*draft-\w+)"
)
_OF_A_RUN = re.compile(
    r"job\.json|published|reuse\.sqlite|(share|change)-[0-9]+\.json|(lock|owner)(-\w+)?"
    r"|(.*\.)?draft-[\w-]+"
)


def share_record(share: int) -> str:
    return f"share-{share}.json"


def change_record(share: int | None) -> str:
    return "change.json" if share is None else f"change-{share}.json"


def lock_name(share: int | None) -> str:
    return f"lock-{'all' if share is None else share}"


def owner_name(share: int | None) -> str:
    return f"owner-{'all' if share is None else share}"


def receipt_name(index: int) -> str:
    return f"{index:08}.json"


def read_record(place: Place) -> dict[str, Any] | None:
    """Read one of our JSON files. One that is missing or damaged gives None."""
    try:
        record = json.loads(place.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    return record if isinstance(record, dict) else None


def parts_begun(names: Iterable[str]) -> set[int]:
    matches = (_OF_A_PART.fullmatch(name) for name in names if DRAFT not in name)
    return {int(match[1]) for match in matches if match}


def clear_parts(work: Place, is_wanted: Callable[[int], bool] = lambda _: True) -> None:
    """Remove all that the work folder holds for these parts."""
    matches = filter(None, map(_OF_A_PART.fullmatch, files_under(work)))
    remove_files(work, [match[0] for match in matches if is_wanted(int(match[1]))])


def clear_share(work: Place, share: int) -> None:
    """Remove a share's token, and the drafts of its records."""
    own = (share_record(share), change_record(share), owner_name(share))
    drafts = tuple(f"{name}.{DRAFT}" for name in own)
    remove_files(work, [n for n in files_under(work) if n == own[-1] or n.startswith(drafts)])


def clear_run(work: Place, kept: Iterable[str] = ()) -> None:
    """Remove all of our files but those named. A change record is left to its change-over."""
    clear_parts(work)
    remove_files(work, sorted(set(filter(_OF_A_RUN.fullmatch, files_under(work))) - set(kept)))


def remove_files(folder: Place, names: list[str]) -> None:
    """Remove the files, and the folders within this one that they leave empty."""
    for_each(folder, remove, [folder / name for name in names])
    parents = sorted({name.rpartition("/")[0] for name in names} - {""})
    for_each(folder, remove_if_empty, [folder / name for name in parents])
