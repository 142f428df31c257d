"""How a finished part is stored: as a dataset's own files, or on its way into one file."""

import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa

from minmoves.errors import RunError
from minmoves.formats import parquet, partitioned
from minmoves.solving.journal import as_record, records_in
from minmoves.solving.work_folder import Receipt
from minmoves.storage.datasets import PartFile, part_name
from minmoves.storage.places import Place
from minmoves.tables.plan import Part, numbered
from minmoves_solvers import __version__

Encoded = Iterator[tuple[PartFile, pa.Buffer | bytes]]


@dataclass(frozen=True)
class Destination(ABC):
    folder: Place
    carried: dict[str, str]  # the input's columns, and what each is called in the result

    @abstractmethod
    def encoded(self, part: Part, blocks: Iterable[pa.RecordBatch]) -> Encoded: ...

    def holds(self, receipt: Receipt) -> bool:
        try:
            found = [zlib.crc32((self.folder / file.name).read_bytes()) for file in receipt.files]
        except FileNotFoundError:
            return False
        return found == receipt.file_checksums


@dataclass(frozen=True)
class TowardsAFile(Destination):
    def encoded(self, part: Part, blocks: Iterable[pa.RecordBatch]) -> Encoded:
        content = b"".join(as_record(block, part.index) for block in blocks)
        yield PartFile(f"{part.index:08}.rows", part.rows, None), content

    def blocks(self, receipt: Receipt) -> Iterator[pa.RecordBatch]:
        content, rows = (self.folder / receipt.files[0].name).read_bytes(), 0
        for _, block in records_in(content, receipt.index):
            if block is not None and len(block):
                rows += len(block)
                yield block
        if rows != receipt.files[0].rows:
            raise RunError("the record of this run was damaged; run the same command again")


@dataclass(frozen=True)
class IntoADataset(Destination):
    partition_by: str | None
    solver_revision: int

    def encoded(self, part: Part, blocks: Iterable[pa.RecordBatch]) -> Encoded:
        name = part_name(part.index)
        if self.partition_by is None:
            yield PartFile(name, part.rows, None), self._as_parquet(part, iter(blocks))
            return
        by_value = defaultdict(list)
        for first, block in numbered(blocks, part.first):
            for value, rows in partitioned.split(block, first, self.partition_by):
                by_value[value].append(rows)
        for value, own in by_value.items():
            path = f"{partitioned.folder_of(self.partition_by, value)}/{name}"
            yield PartFile(path, sum(map(len, own)), value), self._as_parquet(part, iter(own))

    def _as_parquet(self, part: Part, blocks: Iterator[pa.RecordBatch]) -> pa.Buffer:
        sink, head = pa.BufferOutputStream(), next(blocks)
        facts = {"version": __version__, "solver_revision": self.solver_revision}
        schema = parquet.with_metadata(head.schema, dataset_part=part.index, **facts)
        parquet.write(chain([head], blocks), schema, sink)
        return sink.getvalue()
