"""`status`: how far an output has come. It only reads, so it disturbs no run."""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from minmoves.errors import InputError, explaining
from minmoves.formats.registry import format_of_output
from minmoves.solving.description import stored_description
from minmoves.solving.work_folder import WorkFolder
from minmoves.storage.datasets import MANIFEST, WORK, Manifest
from minmoves.storage.locks import is_held
from minmoves.storage.output import work_folder_of
from minmoves.storage.places import Place, Url, files_under, for_each, place_of, stamp_of
from minmoves.storage.state import State, read_state
from minmoves.storage.work_files import NEXT, SHARE_RECORD, parts_begun, read_record
from minmoves.tables.results import read_results
from minmoves.tables.tally import value_counts
from minmoves_solvers import STATUSES


def status_of(name: str) -> dict[str, Any]:
    """Give what `status --json` prints. While an output is being replaced, it is about that run."""
    place = place_of(name)
    with explaining(InputError, f"cannot read {place}"):
        is_dataset = name.endswith("/") or place.is_dir() or not format_of_output(name)
        records = place / WORK if is_dataset else work_folder_of(place)
        found = read_state(place, records)
        if found.state is State.NOT_OURS:
            raise InputError(f"{place} {found.objection.partition(';')[0]}")
        is_replaced = is_dataset and bool(stored_description(records / NEXT))
        work = records / NEXT if is_replaced else records
        is_whole = (place / MANIFEST if is_dataset else place).exists()
        is_running = any(is_held(records / n) for n in files_under(records) if n.startswith("lock"))
        has_work = bool(parts_begun(files_under(work))) and found.state is not State.CHANGING_OVER
        # The first release named its work folder without the underscore.
        has_work |= not is_dataset and (records.parent / records.name[1:]).is_dir()
        if is_whole and not is_running and not has_work:
            counts = _finished_counts(name, place, is_dataset=is_dataset)
            report = _report("finished", counts.total(), counts)
            return report | {"missing_shares": []} if found.state is State.ALL_SHARES else report
        if found.state is State.ABSENT and not is_running and not has_work:
            return _report("absent", None, Counter())
        report = _of_a_run(place, work, "running" if is_running else "unfinished")
        if isinstance(place, Url) and not is_running:
            report["last_write"] = _last_write(work)
        return report | {"replaces_output": is_whole}


def _report(state: str, rows: int | None, counts: Counter[str]) -> dict[str, Any]:
    by_status = {status: counts[status] for status in STATUSES}
    return {"state": state, "rows": rows, "done": counts.total(), "counts": by_status}


def _finished_counts(name: str, place: Place, *, is_dataset: bool) -> Counter[str]:
    if is_dataset:
        return Counter(Manifest.of(place).facts["counts"])
    counts = Counter[str]()
    for _, results in read_results(name):
        counts.update(value_counts(results["status"]))
    return counts


def _of_a_run(place: Place, work: Place, state: str) -> dict[str, Any]:
    description, counts = stored_description(work), Counter[str]()
    if description is None:
        return _report(state, None, counts)
    names, shares = set(files_under(work)), description.get("shares", 1)
    finished = set()
    for match in filter(None, map(SHARE_RECORD.fullmatch, names)):
        with suppress(LookupError, TypeError):  # A damaged record counts as none.
            counts.update((read_record(work / match[0]) or {})["tally"]["counts"])
            finished.add(int(match[1]))
    folder = WorkFolder(work, str(work), description, is_described=False)
    begun = [index for index in parts_begun(names) if index % shares not in finished]
    for own in for_each(work, lambda index: folder.recorded_counts(index, place), begun):
        counts.update(own)
    counts.update(description.get("kept", {}))
    report = _report(state, description.get("rows"), counts)
    if "shares" in description:
        report["missing_shares"] = sorted(set(range(shares)) - finished)
    return report


def _last_write(work: Place) -> str | None:
    def changed_at(name: str) -> int:
        with suppress(FileNotFoundError):  # A run may have removed it just now.
            return stamp_of(work / name)[1]
        return 0

    latest = max(for_each(work, changed_at, files_under(work)), default=0)
    return datetime.fromtimestamp(latest // 10**9, UTC).isoformat() if latest else None
