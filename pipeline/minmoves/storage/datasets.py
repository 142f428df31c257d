"""How a dataset's folder is laid out, and its manifest."""

import base64
import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from minmoves.errors import InputError
from minmoves.storage.places import Place

FORMAT_VERSION = 1
MANIFEST, WORK = "_minmoves.json", "_minmoves.work"
ORDER_COLUMN = "input_row"
PART_NAME = re.compile(r"(?:[^/]+=[^/]*/)?part-([0-9]{8})\.parquet")
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class PartFile(NamedTuple):
    name: str  # within the dataset
    rows: int
    value: str | None  # of the column that it is partitioned by


@dataclass(frozen=True)
class Partitioned:
    """One part's rows, spread over the folders of a column's values."""

    schema: pa.Schema  # as a single file would have it
    column: str
    files: tuple[PartFile, ...]


@dataclass(frozen=True)
class Manifest:
    schema: pa.Schema
    partition_by: str | None
    parts: list[list[PartFile]]
    facts: dict[str, Any]  # the run's figures, as in a result file's metadata

    def as_bytes(self) -> bytes:
        own = {
            "format_version": FORMAT_VERSION,
            "rows": sum(file.rows for part in self.parts for file in part),
            "partition_by": self.partition_by,
            "arrow_schema": base64.b64encode(self.schema.serialize()).decode(),
            "parts": [[file._asdict() for file in part] for part in self.parts],
        }
        return json.dumps(self.facts | own).encode() + b"\n"

    @classmethod
    def of(cls, folder: Place) -> "Manifest":
        try:
            facts = json.loads((folder / MANIFEST).read_bytes())
            if facts["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{folder}: a later release of minmoves wrote it; upgrade to read it"
                )
            schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(facts.pop("arrow_schema"))))
            parts = [[PartFile(**file) for file in part] for part in facts.pop("parts")]
            if not all(PART_NAME.fullmatch(file.name) for part in parts for file in part):
                raise ValueError("it names a file that is no part")
            return cls(schema, facts["partition_by"], parts, facts)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, pa.ArrowException) as error:
            raise InputError(f"{folder / MANIFEST} is damaged: {error}") from None


def part_name(index: int) -> str:
    return f"part-{index:08}.parquet"
