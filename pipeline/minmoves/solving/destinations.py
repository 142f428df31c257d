"""How a finished part is stored: as a dataset's own files, or on its way into one file."""

import unicodedata
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from minmoves.errors import RunError, UsageError
from minmoves.formats import parquet, partitioned
from minmoves.formats.batches import without_rows
from minmoves.solving.assembly import beside_input
from minmoves.solving.journal import as_record, records_in
from minmoves.solving.receipts import Receipt, rows_name
from minmoves.storage.datasets import ORDER_COLUMN, PartFile, part_name
from minmoves.storage.places import Place
from minmoves.tables.plan import Part, numbered
from minmoves.tables.reference import in_form
from minmoves.tables.results import with_figures
from minmoves_solvers import __version__
from minmoves_solvers.codec.pieces import as_piece

Content: TypeAlias = pa.Buffer | bytes
Files = dict[PartFile, Content]


@dataclass(frozen=True)
class Destination(ABC):
    work: Place
    schema: pa.Schema  # of the output's rows
    carried: dict[str, str]  # the input's columns, and what each is called in the result

    @property
    def is_staged(self) -> bool:
        return False

    @abstractmethod
    def place_of(self, receipt: Receipt, file: PartFile) -> Place: ...

    def encoded(
        self, part: Part, blocks: Iterable[pa.RecordBatch], results: pa.RecordBatch
    ) -> Files:
        """Put a part's results beside its input, and give the files that hold them."""
        rows = self.beside(blocks, results)
        return {measured(file, content): content for file, content in self._encoded(part, rows)}

    def beside(
        self, blocks: Iterable[pa.RecordBatch], results: pa.RecordBatch
    ) -> Iterator[pa.RecordBatch]:
        """Give the output's rows for a part."""
        for first, block in numbered(blocks, 0):
            rows = beside_input(block, self.carried, results.slice(first, len(block)))
            yield rows if "solve_ns" in self.schema.names else in_form(rows, self.schema)

    def stored(self, receipt: Receipt) -> Files | None:
        """Read a receipt's files, unless one is missing or is not as it was written."""
        files: Files = {}
        for file in receipt.files:
            try:
                content = self.place_of(receipt, file).read_bytes()
            except (FileNotFoundError, IsADirectoryError):
                return None
            files[found := measured(file, content)] = content
            if found.checksum != file.checksum:
                return None
        return files

    def results_in(self, part: Part, files: Files) -> pa.RecordBatch:
        """Read the result columns back from a part's files, in the order of the input."""
        results = pa.table(without_rows(self.schema)).drop_columns(list(self.carried.values()))
        tables = []
        for file, content in files.items():
            table = self._with_order(part, file, self._decoded(part.index, content))
            tables.append(table.select([*results.schema.names, ORDER_COLUMN]))
        if tables:
            results = pa.concat_tables(tables).sort_by(ORDER_COLUMN).drop_columns(ORDER_COLUMN)
        columns = [column.combine_chunks() for column in results.columns]
        return with_figures(pa.record_batch(columns, results.schema.names))

    def piece_in(self, part: Part, files: Files) -> pa.RecordBatch:
        rows = pa.array(np.arange(part.first, part.first + part.rows))
        return as_piece(self.results_in(part, files).append_column("row", rows))

    def is_made_of(self, part: Part, blocks: Iterable[pa.RecordBatch], files: Files) -> bool:
        """Compare stored files with the input, for records that are too old to vouch for them."""

        def comparable(some: Files) -> dict[str | None, bytes]:
            tables = {file.value: self._decoded(part.index, some[file]) for file in some}
            return {value: _canonical_bytes(table) for value, table in tables.items()}

        if sum(file.rows for file in files) != part.rows:
            return False
        again = self.encoded(part, blocks, self.results_in(part, files))
        return comparable(again) == comparable(files)

    def check_values(self, values: set[str | None]) -> None:  # noqa: B027
        """Refuse partition values that cannot all be stored."""

    def warn_of_values(self, values: set[str | None]) -> None:  # noqa: B027
        """Name the other programs that would misread these partition values."""

    @abstractmethod
    def _encoded(
        self, part: Part, blocks: Iterator[pa.RecordBatch]
    ) -> Iterator[tuple[PartFile, Content]]: ...

    @abstractmethod
    def _decoded(self, index: int, content: Content) -> pa.Table: ...

    def _with_order(self, part: Part, file: PartFile, table: pa.Table) -> pa.Table:
        results = table.select(table.schema.names[len(self.carried) :])
        return results.append_column(ORDER_COLUMN, pa.array(np.arange(len(table))))


@dataclass(frozen=True)
class TowardsAFile(Destination):
    def place_of(self, receipt: Receipt, file: PartFile) -> Place:
        return self.work / file.name

    def blocks(self, receipt: Receipt) -> Iterator[pa.RecordBatch]:
        content, rows = (self.work / receipt.files[0].name).read_bytes(), 0
        for _, block in records_in(content, receipt.index):
            if block is not None and len(block):
                rows += len(block)
                yield block
        if rows != receipt.files[0].rows:
            raise RunError("the record of this run was damaged; run the same command again")

    def _encoded(
        self, part: Part, blocks: Iterator[pa.RecordBatch]
    ) -> Iterator[tuple[PartFile, Content]]:
        content = b"".join(as_record(block, part.index) for block in blocks)
        yield PartFile(rows_name(part.index), part.rows, None), content

    def _decoded(self, index: int, content: Content) -> pa.Table:
        return pa.Table.from_batches(block for _, block in records_in(bytes(content), index))


@dataclass(frozen=True)
class IntoADataset(Destination):
    folder: Place
    partition_by: str | None
    solver_revision: int
    replaces_parts: bool = False  # if so, the new ones wait in the work folder
    ignores_case: bool = False  # whether the disk takes `Easy` and `easy` for one name

    @property
    def is_staged(self) -> bool:
        return self.replaces_parts

    def place_of(self, receipt: Receipt, file: PartFile) -> Place:
        return (
            self.work / receipt.staged_name(file) if receipt.is_staged else self.folder / file.name
        )

    def warn_of_values(self, values: set[str | None]) -> None:
        if self.partition_by is not None:
            partitioned.warn_of_other_readers(self.partition_by, values)

    def check_values(self, values: set[str | None]) -> None:
        column = str(self.partition_by)
        if len(values) > partitioned.MOST_VALUES:
            raise partitioned.too_many_values(column)
        if not self.ignores_case:
            return
        owners: dict[str, str | None] = {}
        for value in sorted(values, key=str):
            folder = unicodedata.normalize("NFD", partitioned.folder_of(column, value)).casefold()
            if (other := owners.setdefault(folder, value)) != value:
                raise UsageError(
                    f"--partition-by: {column!r} has the values {other!r} and {value!r}, "
                    "which would share one folder on this disk"
                )

    def _encoded(
        self, part: Part, blocks: Iterator[pa.RecordBatch]
    ) -> Iterator[tuple[PartFile, Content]]:
        name = part_name(part.index)
        if self.partition_by is None:
            yield PartFile(name, part.rows, None), self._as_parquet(part, blocks)
            return
        by_value = defaultdict(list)
        for first, block in numbered(blocks, part.first):
            for value, rows in partitioned.split(block, first, self.partition_by):
                by_value[value].append(rows)
        for value, own in by_value.items():
            path = f"{self._folder_of(self.partition_by, value)}/{name}"
            yield PartFile(path, sum(map(len, own)), value), self._as_parquet(part, iter(own))

    def _folder_of(self, column: str, value: str | None) -> str:
        """A value keeps the folder that version 0.2 gave it, so that it never has two."""
        name, old = (partitioned.folder_of(column, value, is_all_escaped=e) for e in (False, True))
        return old if old != name and (self.folder / old).is_dir() else name

    def _as_parquet(self, part: Part, blocks: Iterator[pa.RecordBatch]) -> pa.Buffer:
        sink, head = pa.BufferOutputStream(), next(blocks)
        facts = {"version": __version__, "solver_revision": self.solver_revision}
        schema = parquet.with_metadata(head.schema, dataset_part=part.index, **facts)
        parquet.write(chain([head], blocks), schema, sink)
        return sink.getvalue()

    def _decoded(self, index: int, content: Content) -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)

    def _with_order(self, part: Part, file: PartFile, table: pa.Table) -> pa.Table:
        if self.partition_by is None:
            return super()._with_order(part, file, table)
        field = self.schema.field(self.partition_by)
        return table.append_column(field, partitioned.column_of(file.value, field.type, len(table)))


def measured(file: PartFile, content: Content) -> PartFile:
    return file._replace(size=len(content), checksum=zlib.crc32(content))


def _canonical_bytes(table: pa.Table) -> bytes:
    """Arrow's own comparison would take a NaN for a difference."""
    sink = pa.BufferOutputStream()
    pq.write_table(table.combine_chunks().replace_schema_metadata(), sink, compression="none")
    return bytes(sink.getvalue())
