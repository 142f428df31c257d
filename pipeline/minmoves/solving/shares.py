"""The records of finished shares, and the manifest that is made of them once all are there.

Shares have no driver in common. Each leaves a record, which says what its parts were made from,
and each checks the others' records against its own input before it adds to them.
"""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from minmoves.errors import InputError
from minmoves.solving.dataset_output import DatasetOutput
from minmoves.solving.description import (
    INPUT_CHANGED,
    LIMITS,
    Description,
    differences,
    limits_checksum,
    lowest_limits,
    mismatch,
    older_of,
    stored_description,
)
from minmoves.solving.destinations import Files, IntoADataset, measured
from minmoves.solving.receipts import Receipt, checksum_of, manifest_of, receipts_of
from minmoves.storage import operations
from minmoves.storage.datasets import MANIFEST, WORK, Contents, Manifest, PartFile, is_marked
from minmoves.storage.places import files_under, for_each
from minmoves.storage.work_files import SHARE_RECORD, read_record, share_record
from minmoves.tables.plan import Part, Plan
from minmoves.tables.tally import Tally

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ShareRecord:
    description: Description
    input: str  # the plan's fingerprint
    receipts: list[Receipt]
    tally: dict[str, Any]
    wall_seconds: float

    def as_text(self) -> str:
        placed = (replace(receipt, is_staged=False).as_json() for receipt in self.receipts)
        return json.dumps(vars(self) | {"receipts": list(placed)})


@dataclass
class Shares:
    dataset: DatasetOutput
    plan: Plan
    destination: IntoADataset
    description: Description
    _checked: dict[str, ShareRecord | None] = field(default_factory=dict)  # by their text

    @property
    def own_record_name(self) -> str:
        return f"{WORK}/{share_record(self.dataset.flags.share or 0)}"

    def records(self) -> dict[int, ShareRecord]:
        """Read the finished shares' records, and refuse if one is of another input or job."""
        work = self.dataset.records
        found = filter(None, map(SHARE_RECORD.fullmatch, files_under(work)))
        shares = sorted(int(match[1]) for match in found)
        stored = for_each(work, read_record, [work / share_record(share) for share in shares])
        records = {}
        for share, content in zip(shares, stored, strict=True):
            if (key := f"{share} {json.dumps(content)}") not in self._checked:
                self._checked[key] = self._checked_record(share, content or {})
            if record := self._checked[key]:
                records[share] = record
        return records

    def published_receipts(self, record: ShareRecord | None) -> list[Receipt] | None:
        """Give this share's finished parts. If its record is lost, the manifest has them too."""
        if record is not None:
            return record.receipts
        if not (self.dataset.place / MANIFEST).exists():
            return None
        own = self.dataset.indices(len(self.plan.parts))
        return [each for each in receipts_of(Manifest.of(self.dataset.place)) if each.index in own]

    def publish_if_whole(self, facts: Callable[[Tally, float], dict[str, Any]]) -> bool:
        """Another share may change meanwhile, so go on until the manifest agrees with them all."""
        place, published = self.dataset.place, None
        while (records := self.records()) != published:
            if len(records) < self.dataset.shares or not self._has_every_part(records):
                if published is not None:
                    operations.remove(place / MANIFEST)
                return False
            manifest = self._manifest_of(list(records.values()), facts)
            if not self._is_published(manifest):
                operations.write_whole(place / MANIFEST, manifest.as_text().encode(), place / WORK)
                operations.sync(place)
            published = records
        return True

    def _manifest_of(
        self, records: list[ShareRecord], facts_of: Callable[[Tally, float], dict[str, Any]]
    ) -> Manifest:
        tally, descriptions = Tally(), [record.description for record in records]
        for record in records:
            tally.add_json(record.tally)
        facts = facts_of(tally, max(record.wall_seconds for record in records))
        facts["settings"] |= lowest_limits(descriptions)
        facts["solver_revision"] = min(each.get("solver_revision", 1) for each in descriptions)
        receipts = sorted((each for r in records for each in r.receipts), key=lambda r: r.index)
        self.destination.check_values({file.value for each in receipts for file in each.files})
        return manifest_of(self.destination.schema, self.destination.partition_by, receipts, facts)

    def _is_published(self, manifest: Manifest) -> bool:
        with suppress(FileNotFoundError, InputError, LookupError, TypeError):
            old = Manifest.of(self.dataset.place)
            limits = ([each.facts["settings"][name] for name in LIMITS] for each in (old, manifest))
            return old.parts == manifest.parts and next(limits) == next(limits)
        return False

    def _has_every_part(self, records: dict[int, ShareRecord]) -> bool:
        sizes = Contents.of(self.dataset.place).sizes
        for share, record in records.items():
            for file in (file for receipt in record.receipts for file in receipt.files):
                if file.size is None or sizes.get(file.name) != file.size:
                    log.warning(
                        "%s is missing or has changed; --part %d/%d writes it again",
                        *(self.dataset.place / file.name, share, self.dataset.shares),
                    )
                    return False
        return True

    def _checked_record(self, share: int, content: dict[str, Any]) -> ShareRecord | None:
        parts = self.plan.parts[share :: self.dataset.shares]
        try:
            Tally().add_json(content["tally"])
            if "parts" in content:
                files = {int(n): [PartFile(*f) for f in own] for n, own in content["parts"].items()}
                record = None
            else:
                receipts = [
                    receipt for each in content["receipts"] if (receipt := Receipt.of(each))
                ]
                if len(receipts) < len(content["receipts"]):
                    return None
                record = replace(ShareRecord(**content), receipts=receipts)
                files = {receipt.index: receipt.files for receipt in receipts}
        except (ValueError, LookupError, TypeError, AttributeError):
            return None
        if sorted(files) != [part.index for part in parts]:
            raise self._refusal(INPUT_CHANGED)
        if record is None:
            return self._from_format_2(content, parts, files)
        if reasons := differences(record.description, self.description, with_limits=False):
            raise self._refusal(*reasons)
        if record.input != self.plan.fingerprint:  # it may only have been copied or touched
            for part, receipt in zip(parts, record.receipts, strict=True):
                if receipt.input_checksum != self._checksum_of(part):
                    raise self._refusal(INPUT_CHANGED)
        return record

    def _from_format_2(
        self, content: dict[str, Any], parts: list[Part], files: dict[int, list[PartFile]]
    ) -> ShareRecord:
        """Such a record has no checksums, so its parts themselves are compared with the input."""
        description = older_of(stored_description(self.dataset.records)) or self.description
        receipts = []
        for part in parts:
            own, tally = files[part.index], Tally()
            if (stored := self._readable(own)) is not None:
                blocks = self.plan.reader.blocks(self.plan.packed(part))
                if not self.destination.is_made_of(part, blocks, stored):
                    raise self._refusal(INPUT_CHANGED)
                own = list(stored)
                tally.add(self.destination.results_in(part, stored))
            checksum, limits = self._checksum_of(part), limits_checksum(description)
            receipts.append(Receipt(part.index, checksum, limits, own, tally.as_json()).shrunk())
        return ShareRecord(description, "", receipts, content["tally"], content["wall_seconds"])

    def _readable(self, files: list[PartFile]) -> Files | None:
        places = {file: self.dataset.place / file.name for file in files}
        if not all(map(is_marked, places.values())):
            return None
        contents = {file: place.read_bytes() for file, place in places.items()}
        return {measured(file, content): content for file, content in contents.items()}

    def _checksum_of(self, part: Part) -> str:
        return checksum_of(self.plan.reader, self.plan.packed(part))

    def _refusal(self, *reasons: str) -> Exception:
        return mismatch(self.dataset.records, reasons, self.description)
