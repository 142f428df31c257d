"""How a dataset's folder is laid out, and its manifest."""

import base64
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from minmoves.errors import InputError
from minmoves.storage.places import LINK, Place, open_place, sizes_under

FORMAT_VERSION = 2
MANIFEST, WORK = "_minmoves.json", "_minmoves.work"
ORDER_COLUMN = "input_row"
PART_NAME = re.compile(r"(?:[^/]+=[^/]*/)?part-([0-9]{8})\.parquet")
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
HIVE_NULLS = (HIVE_NULL, "NULL")  # DuckDB writes the second


class PartFile(NamedTuple):
    name: str  # within the dataset
    rows: int
    value: str | None  # of the column that it is partitioned by
    size: int | None = None  # version 1 has neither size nor checksum
    checksum: int | None = None  # CRC-32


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
    receipts: list[dict[str, Any]] = field(default_factory=list)  # what each part was made from

    @property
    def files(self) -> dict[str, PartFile]:
        return {file.name: file for part in self.parts for file in part}

    def as_text(self) -> str:
        own = {
            "format_version": FORMAT_VERSION,
            "rows": sum(file.rows for part in self.parts for file in part),
            "partition_by": self.partition_by,
            "arrow_schema": base64.b64encode(self.schema.serialize()).decode(),
            "parts": [[file._asdict() for file in part] for part in self.parts],
            "receipts": self.receipts,
        }
        return json.dumps(self.facts | own) + "\n"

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
            for index, part in enumerate(parts):
                if any(index_of(file.name) != index for file in part):
                    raise ValueError("it names a file that is no part")
            if facts["rows"] != sum(file.rows for part in parts for file in part):
                raise ValueError("its parts do not add up to its rows")
            return cls(schema, facts["partition_by"], parts, facts, facts.pop("receipts", []))
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, pa.ArrowException) as error:
            raise InputError(f"{folder / MANIFEST} is damaged: {error}") from None


@dataclass(frozen=True)
class Contents:
    """What lies in a folder that is, or is to become, a dataset."""

    sizes: dict[str, int]  # of the files that other readers would take for its data
    closed: list[str]  # other datasets and linked folders, which we never enter
    work: set[str]  # the files in its work folder
    has_manifest: bool

    @classmethod
    def of(cls, folder: Place) -> "Contents":
        found = sizes_under(folder, lambda name: is_hidden(name) and name != WORK)
        work = {name.removeprefix(f"{WORK}/") for name in found if name.startswith(f"{WORK}/")}
        marks = (re.match(rf"(.+?)/({MANIFEST}$|{WORK}/)", name) for name in found)
        closed = {mark[1] for mark in marks if mark}
        closed |= {name for name, size in found.items() if size == LINK and name != WORK}
        inside = tuple(f"{name}/" for name in closed)
        sizes = {
            name: size
            for name, size in found.items()
            if not f"{name}/".startswith(inside) and not any(map(is_hidden, name.split("/")))
        }
        return cls(sizes, sorted(closed), work, MANIFEST in found)


def is_hidden(name: str) -> bool:
    """Say whether pandas, pyarrow and Spark pass over a file or a folder of this name."""
    return name.startswith((".", "_"))


def part_name(index: int) -> str:
    return f"part-{index:08}.parquet"


def index_of(name: str) -> int | None:
    """Give the number of the part that a file in a dataset is named for, if any."""
    return int(match[1]) if (match := PART_NAME.fullmatch(name)) else None


def mark_in(metadata: pq.FileMetaData) -> int | None:
    """Give the number of the part that we wrote this file as, if any."""
    with suppress(LookupError, ValueError, TypeError):
        return int(json.loads(metadata.metadata[b"minmoves"])["dataset_part"])
    return None


def is_marked(place: Place) -> bool:
    """Say whether we wrote this file as the part that it is named for."""
    index = index_of(place.name)
    if index is not None:
        with suppress(pa.ArrowException, OSError), open_place(place) as file:
            return mark_in(pq.read_metadata(file)) == index
    return False
