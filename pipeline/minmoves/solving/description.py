"""The settings that stored work is tied to, as `job.json` records them."""

import json
import math
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

from minmoves.errors import UsageError
from minmoves.settings.job import Job
from minmoves.storage.places import Place, files_under
from minmoves.storage.work_files import DESCRIPTION, SHARE_RECORD, read_record

Description = dict[str, Any]

FORMAT_VERSION = 3
INPUT_CHANGED = "the input's content has changed"
LIMITS = ("time_limit", "node_limit", "memory_limit")
OLDER = "older"  # under this key, the description in format 2 with which the run began
# These only tell `status` how many rows there are, and the statuses of those in kept parts.
FOR_STATUS = ("rows", "kept")
_NOT_COMPARED = ("format_version", "solver_revision", *FOR_STATUS, OLDER)
_NOT_IN_EVERY_FORMAT = ("input", "columns")


def describe(job: Job, ties: dict[str, Any]) -> Description:
    """Leave out the defaults, so that a later release may add settings."""
    usual = Job().affecting_answers()
    own = {name: value for name, value in job.affecting_answers().items() if value != usual[name]}
    return dict(json.loads(json.dumps({"format_version": FORMAT_VERSION} | own | ties)))


def stored_description(work: Place) -> Description | None:
    """Read `job.json`. If that is lost, any finished share has a copy."""
    found = read_record(work / DESCRIPTION)
    if found is None or not isinstance(found.get("format_version"), int):
        records = (read_record(work / n) for n in files_under(work) if SHARE_RECORD.fullmatch(n))
        found = next(filter(None, (each.get("description") for each in records if each)), None)
    return found


def older_of(description: Description | None) -> Description | None:
    if description and description["format_version"] < FORMAT_VERSION:
        return description
    return (description or {}).get(OLDER)


def require_match(work: Place, old: Description | None, new: Description) -> None:
    """Refuse to carry on unless the settings are the same, or differ only in higher limits."""
    if old is None:
        return
    if old["format_version"] > FORMAT_VERSION:  # its other keys may be unknown to us
        raise mismatch(work, ["a later release of minmoves began it"], old)
    if reasons := differences(old, new):
        raise mismatch(work, reasons, old)


def differences(old: Description, new: Description, *, with_limits: bool = True) -> list[str]:
    passed_over = {*_NOT_COMPARED, *(() if with_limits else LIMITS)}
    passed_over |= {key for key in _NOT_IN_EVERY_FORMAT if key not in old or key not in new}
    keys = [key for key in old | new if key not in passed_over]
    return [reason for key in keys if (reason := _change(key, old.get(key), new.get(key)))]


def mismatch(work: object, reasons: Sequence[str], description: Description) -> UsageError:
    remedy = "remove the dataset" if "shares" in description else "add --restart"
    return UsageError(
        f"{work} holds an unfinished run that does not match this one: {'; '.join(reasons)}. "
        f"Repeat its command to resume, or {remedy} to discard it"
    )


def settings_checksum(description: Description) -> int:
    """Sum up what affects proven rows, just as format 2 did, so that its journals still count."""
    left_out = (*LIMITS, "solver_revision", "columns", *FOR_STATUS)
    own = {k: v for k, v in description.get(OLDER, description).items() if k not in left_out}
    return zlib.crc32(json.dumps(own | {"format_version": 2}, sort_keys=True).encode())


def limits_checksum(description: Description) -> str:
    return f"{zlib.crc32(json.dumps([description.get(name) for name in LIMITS]).encode()):08x}"


def lowest_limits(descriptions: Iterable[Description]) -> dict[str, Any]:
    """Give the limits that every row of these runs has at least been allowed."""
    usual = Job().affecting_answers()
    each = [usual | description for description in descriptions]
    return {
        name: min((own[name] for own in each), key=lambda v: 0 if v is None else v or math.inf)
        for name in LIMITS
    }


def _change(key: str, old: Any, new: Any) -> str | None:
    usual = Job().affecting_answers().get(key)
    old, new = (json.loads(json.dumps(usual)) if value is None else value for value in (old, new))
    if old == new or (key in LIMITS and _is_raised(key, old, new)):
        return None
    if key == "columns":
        name = next(name for name in old | new if old.get(name) != new.get(name))
        before, now = (each.get(name, "absent") for each in (old, new))
        return f"{INPUT_CHANGED}: its column {name!r} was {before} and is now {now}"
    if key == "updates":
        if old and new:
            return "the output has changed since that update began"
        return "it was begun with --update" if old else "it was begun without this output's answers"
    if key == "input":
        return INPUT_CHANGED
    before, now = ("not set" if value is None else json.dumps(value) for value in (old, new))
    return f"{key} was {before} and is now {now}"


def _is_raised(key: str, old: float | None, new: float | None) -> bool:
    if key == "memory_limit" and None in (old, new):  # a fair share depends on the machine
        return True
    return (new or math.inf) >= (old or math.inf)
