"""What an unfinished run keeps, and the settings that it is tied to.

`job.json` has those settings. A finished part has its receipt, `N.json`. An unfinished one has its
journals in `N/`, each named for a checksum of the part's input and for the limits that applied.
"""

import json
import math
import re
import uuid
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from minmoves.errors import UsageError
from minmoves.settings.job import Job
from minmoves.solving.journal import Journal, one_each, records_in
from minmoves.storage.datasets import PartFile
from minmoves.storage.places import Place, files_under, remove_tree, write_whole
from minmoves.tables.plan import Part
from minmoves_solvers.codec.columns import is_among, to_mask

FORMAT_VERSION = 2
DESCRIPTION = "job.json"
INPUT_CHANGED = "the input's content has changed"
_LIMITS = ("time_limit", "node_limit", "memory_limit")
_OF_A_PART = re.compile(r"([0-9]{8})[./]")


@dataclass(frozen=True)
class Receipt:
    index: int
    input_checksum: str
    limits: str
    files: list[PartFile]
    file_checksums: list[int]
    tally: dict[str, Any]


@dataclass(frozen=True)
class WorkFolder:
    place: Place
    shown: str  # for messages
    settings: int  # a checksum of those that affect proven rows
    limits: str  # a checksum of the others
    is_described: bool  # if not, work that does not fit is redone rather than refused
    solver_revision: int  # the oldest whose word any of its rows rests on
    beacon: str  # a file by which a worker knows that it sees this very folder

    def require_visible(self) -> None:
        if not (self.place / self.beacon).exists():
            raise FileNotFoundError(f"it does not see {self.shown}")

    def parts_begun(self) -> set[int]:
        return {int(m[1]) for name in files_under(self.place) if (m := _OF_A_PART.match(name))}

    def journal(self, index: int, checksum: str) -> Journal:
        return Journal(self._journals(index), f"{checksum}-{self.limits}", self._seed(checksum))

    def recover(
        self, part: Part, checksum: str, *, retries_bounded: bool
    ) -> tuple[pa.RecordBatch, bool]:
        """The results that stand, and whether any were damaged. Failed rows get another try."""
        pieces, is_damaged = [], False
        for name in files_under(self._journals(part.index)):
            of_input, _, limits = name.rpartition("-")[0].partition("-")
            if not self._fits(of_input, checksum):
                continue
            is_new_try = retries_bounded or limits != self.limits
            content = (self._journals(part.index) / name).read_bytes()
            for _, piece in records_in(content, self._seed(checksum)):
                is_damaged |= piece is None
                if piece is not None:
                    # A row has a message only if it is no board or something is left open.
                    is_open = to_mask(piece["message"].is_valid()) & ~is_among(
                        piece["status"], "invalid"
                    )
                    is_retried = is_among(piece["status"], "failed") | (is_open & is_new_try)
                    pieces.append(piece.filter(pa.array(~is_retried)))
        return one_each(pieces, part.first, part.first + part.rows), is_damaged

    def receipt(self, index: int, checksum: str, *, retries_bounded: bool) -> Receipt | None:
        """Of a part that needs no more solving."""
        try:
            content = json.loads((self.place / f"{index:08}.json").read_bytes())
            is_ours, receipt = content.pop("settings") == self.settings, Receipt(**content)
            receipt = replace(receipt, files=[PartFile(*file) for file in receipt.files])
            counts = receipt.tally["counts"]
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None
        is_retried = counts["failed"] or (
            (counts["bounded"] or receipt.tally["unlabelled"])
            and (retries_bounded or receipt.limits != self.limits)
        )
        return (
            receipt
            if self._fits(receipt.input_checksum, checksum) and is_ours and not is_retried
            else None
        )

    def keep(self, receipt: Receipt) -> None:
        content = json.dumps(vars(receipt) | {"settings": self.settings}).encode()
        write_whole(self.place / f"{receipt.index:08}.json", content, self.place, sync=False)

    def forget_journals(self, index: int) -> None:
        remove_tree(self._journals(index))

    def refusal(self, *reasons: str) -> UsageError:
        return mismatch(self.shown, reasons)

    def _fits(self, recorded: str, checksum: str) -> bool:
        if recorded != checksum and self.is_described and re.fullmatch("[0-9a-f]{8}", recorded):
            raise self.refusal(INPUT_CHANGED)
        return recorded == checksum

    def _journals(self, index: int) -> Place:
        return self.place / f"{index:08}"

    def _seed(self, checksum: str) -> int:
        return zlib.crc32(checksum.encode(), self.settings)


def discard_parts(place: Place, is_ours: Callable[[int], bool]) -> None:
    for name in {name.split("/")[0] for name in files_under(place)}:
        if (index := _OF_A_PART.match(f"{name}/")) and is_ours(int(index[1])):
            (place / name).unlink(missing_ok=True) if "." in name else remove_tree(place / name)


@contextmanager
def open_work_folder(
    place: Place, job: Job, ties: dict[str, Any], solver_revision: int
) -> Iterator[WorkFolder]:
    """The description outlives the block if there is work that it describes, or other shares."""
    # Without the defaults, so that a later release may add settings.
    usual = Job().affecting_answers()
    own = {name: value for name, value in job.affecting_answers().items() if value != usual[name]}
    description = json.loads(json.dumps({"format_version": FORMAT_VERSION} | own | ties))
    has_work = job.part is not None or any(map(_OF_A_PART.match, files_under(place)))
    old = described(place, description) if has_work else None
    solver_revision = min(solver_revision, (old or {}).get("solver_revision", solver_revision))
    content = json.dumps(description | {"solver_revision": solver_revision}, indent=2)
    write_whole(place / DESCRIPTION, content.encode(), place)
    limits = [description.pop(name, None) for name in _LIMITS]
    folder = WorkFolder(
        place.absolute(),
        str(place),
        settings=zlib.crc32(json.dumps(description, sort_keys=True).encode()),
        limits=f"{zlib.crc32(json.dumps(limits).encode()):08x}",
        is_described=old is not None or not has_work,
        solver_revision=solver_revision,
        beacon=f"draft-beacon-{uuid.uuid4().hex}",
    )
    try:
        write_whole(place / folder.beacon, b"\n", place, sync=False)
        yield folder
    finally:
        with suppress(OSError):
            (place / folder.beacon).unlink(missing_ok=True)
            if job.part is None and not folder.parts_begun():
                (place / DESCRIPTION).unlink(missing_ok=True)


def described(place: Place, description: dict[str, Any]) -> dict[str, Any] | None:
    """The description that is there, which must admit this one; None if missing or damaged."""
    try:
        old = dict(json.loads((place / DESCRIPTION).read_bytes()))
        if old["format_version"] > FORMAT_VERSION:  # its other keys may be unknown to us
            reasons = ["a later release of minmoves began it"]
        else:
            keys = [key for key in old | description if key != "solver_revision"]
            reasons = [r for key in keys if (r := _change(key, old.get(key), description.get(key)))]
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return None
    if reasons:
        raise mismatch(str(place), reasons, is_shared="shares" in old | description)
    return old


def mismatch(folder: str, reasons: Sequence[str], *, is_shared: bool = False) -> UsageError:
    remedy = "remove the dataset" if is_shared else "add --restart"
    return UsageError(
        f"{folder} holds an unfinished run that does not match this one: {'; '.join(reasons)}. "
        f"Repeat its command to resume, or {remedy} to discard it"
    )


def _change(key: str, old: Any, new: Any) -> str | None:
    usual = Job().affecting_answers().get(key)
    old, new = (json.loads(json.dumps(usual)) if value is None else value for value in (old, new))
    if old == new or (key in _LIMITS and _is_raised(key, old, new)):
        return None
    if key == "input":
        return INPUT_CHANGED
    before, now = ("not set" if value is None else json.dumps(value) for value in (old, new))
    return f"{key} was {before} and is now {now}"


def _is_raised(key: str, old: float | None, new: float | None) -> bool:
    if key == "memory_limit" and None in (old, new):  # a fair share depends on the machine
        return True
    return (new or math.inf) >= (old or math.inf)
