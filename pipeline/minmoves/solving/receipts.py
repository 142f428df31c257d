"""The record of one written part."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from minmoves.storage.datasets import Manifest, PartFile, index_of
from minmoves.storage.packing import pack
from minmoves.tables.plan import Part, PartReader
from minmoves.tables.tally import Tally

_OF_THE_RUN = ("engine", "workers")


@dataclass(frozen=True)
class Receipt:
    """A receipt is stored before its files, so that no file of ours is ever without a record."""

    index: int
    input_checksum: str
    limits: str  # a checksum of those that applied
    files: list[PartFile]
    tally: dict[str, Any]
    is_staged: bool = False  # whether its files wait in the work folder for a change-over

    @classmethod
    def of(cls, record: dict[str, Any] | None) -> "Receipt | None":
        """Make a receipt of its JSON form. A damaged one gives None."""
        try:
            fields = {key: value for key, value in (record or {}).items() if key != "settings"}
            files = [PartFile(*file) for file in fields.pop("files")]
            if checksums := fields.pop("file_checksums", None):  # as format 2 has them
                files = [f._replace(checksum=c) for f, c in zip(files, checksums, strict=True)]
            receipt = cls(files=files, **fields)
            Tally().add_json(receipt.tally)
            own = (
                index_of(f.name) == receipt.index or f.name == rows_name(receipt.index)
                for f in files
            )
            return receipt if all(own) else None
        except (ValueError, LookupError, TypeError, AttributeError):
            return None

    def as_json(self) -> dict[str, Any]:
        return dict(vars(self))

    def staged_name(self, file: PartFile) -> str:
        """Name a file by its content, so that two runs at once cannot mix up their files."""
        return (
            f"{self.index:08}.{zlib.crc32(file.name.encode()):08x}-{file.checksum or 0:08x}.staged"
        )

    def shrunk(self) -> "Receipt":
        return replace(self, tally=Tally.without_percentiles(self.tally))


def rows_name(index: int) -> str:
    return f"{index:08}.rows"


class InputChecksum:
    """Sums up the values of a part's input alone: Arrow's framing may differ between releases."""

    def __init__(self, first_row: int, schema: pa.Schema) -> None:
        self._sum = zlib.crc32(json.dumps([first_row, *schema.names]).encode())
        self.size = 0

    def add(self, block: pa.RecordBatch) -> None:
        content = pack(block, compression=None)
        for message in pa.ipc.MessageReader.open_stream(content):
            self._sum = zlib.crc32(message.body or b"", self._sum)
        self.size += len(content)

    def __str__(self) -> str:
        return f"{self._sum:08x}"


def checksum_of(reader: PartReader, part: Part) -> str:
    checksum = InputChecksum(part.first, reader.stored_schema)
    for block in reader.blocks(part):
        checksum.add(block)
    return str(checksum)


def manifest_of(
    schema: pa.Schema, partition_by: str | None, receipts: Sequence[Receipt], facts: dict[str, Any]
) -> Manifest:
    if "solve_ns" not in schema.names:  # A reference leaves out what differs from run to run.
        facts = {name: value for name, value in facts.items() if not name.endswith("_seconds")}
        facts["settings"] = {k: v for k, v in facts["settings"].items() if k not in _OF_THE_RUN}
        receipts = [replace(each, tally=Tally.without_times(each.tally)) for each in receipts]
    origins = [
        {"input_checksum": each.input_checksum, "limits": each.limits, "tally": each.tally}
        for each in receipts
    ]
    return Manifest(schema, partition_by, [each.files for each in receipts], facts, origins)


def receipts_of(manifest: Manifest) -> list[Receipt]:
    """A manifest of version 1 does not say what its parts were made from, so they fit no input."""
    unknown: dict[str, Any] = {"input_checksum": "", "limits": "", "tally": Tally().as_json()}
    origins = manifest.receipts or [unknown] * len(manifest.parts)
    return [
        Receipt.of({"index": index, "files": files} | origin)
        or Receipt(index, files=files, **unknown)
        for index, (files, origin) in enumerate(zip(manifest.parts, origins, strict=False))
    ]
