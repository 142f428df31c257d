"""Which files in a dataset's folder are ours. Only those are ever replaced or removed."""

import re
from collections.abc import Container
from contextlib import suppress
from urllib.parse import quote

from minmoves.errors import InputError, UsageError
from minmoves.solving.description import older_of, stored_description
from minmoves.solving.receipts import Receipt
from minmoves.storage.changeover import Change
from minmoves.storage.datasets import WORK, Contents, Manifest, index_of, is_marked
from minmoves.storage.places import Place, for_each
from minmoves.storage.work_files import CHANGE_RECORD, RECEIPT, SHARE_RECORD, read_record


def files_of_dataset(folder: Place, contents: Contents) -> set[str]:
    """Name the files that a new dataset replaces."""
    work, named, is_all_read = folder / WORK, set[str](), True
    for name in filter(CHANGE_RECORD.fullmatch, contents.work):
        change = Change.read(work / name)
        named |= {*change.moved, *change.removed}
    if contents.has_manifest:
        with suppress(InputError):
            return (named | Manifest.of(folder).files.keys()) & contents.sizes.keys()
    records = [n for n in contents.work if SHARE_RECORD.fullmatch(n) or RECEIPT.fullmatch(n)]
    for record in for_each(folder, read_record, [work / name for name in records]):
        receipts = [Receipt.of(each) for each in (record or {}).get("receipts", [record])]
        is_all_read &= None not in receipts
        named |= {f.name for r in receipts if r and not r.is_staged for f in r.files}
    description = stored_description(work)
    if not is_all_read or description is None or older_of(description):
        named |= marked_among(folder, set(contents.sizes) - named)
    return named & contents.sizes.keys()


def receipts_in(work: Place, contents: Contents, is_ours: Container[int]) -> dict[int, Receipt]:
    matches = filter(None, map(RECEIPT.fullmatch, contents.work))
    places = [work / match[0] for match in matches if int(match[1]) in is_ours]
    receipts = map(Receipt.of, for_each(work, read_record, places))
    return {receipt.index: receipt for receipt in receipts if receipt}


def marked_among(folder: Place, names: set[str]) -> set[str]:
    """Find our parts by the mark in their own metadata, where no record names them."""
    parts = [name for name in names if index_of(name) is not None]
    marks = for_each(folder, is_marked, [folder / name for name in parts])
    return {name for name, has_mark in zip(parts, marks, strict=True) if has_mark}


def in_the_way(contents: Contents, indices: Container[int], column: str | None) -> set[str]:
    """Name whatever lies where one of these parts may be written."""
    part = r"part-([0-9]{8})\.parquet(?:/.*)?"
    pattern = re.compile(
        rf"{re.escape(quote(column, safe=''))}=[^/]*(?:/{part})?" if column else part
    )
    matches = filter(None, map(pattern.fullmatch, [*contents.sizes, *contents.closed]))
    return {match[0] for match in matches if match[1] is None or int(match[1]) in indices}


def refuse_strangers(folder: Place, names: set[str]) -> None:
    if names:
        raise UsageError(
            f"{folder} holds {min(names)}, which is no part of a dataset there and is in the way; "
            "move it, or choose another"
        )
