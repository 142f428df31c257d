"""Parquet files, and the record of a run that their metadata holds."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from minmoves.formats import int96, partitioned
from minmoves.formats.batches import BLOCK_ROWS, MAX_COLUMNS, TOO_MANY_COLUMNS, without_rows
from minmoves.formats.format import Format
from minmoves.formats.giant_cells import MAX_CELL_BYTES, TOO_LARGE, giant_cell
from minmoves.formats.row_groups import bounded_batches, rows_a_batch
from minmoves.formats.seams import refuse_a_seam
from minmoves.settings.job import Reading
from minmoves.storage.dataset_sources import source_of_part
from minmoves.storage.datasets import Manifest, index_of, mark_in
from minmoves.storage.places import Place, open_place
from minmoves.storage.sources import PARQUET_MAGIC, Source
from minmoves_solvers.core.wording import counted

METADATA_KEY = b"minmoves"
FORMAT_VERSION = 1
_READ_OPTIONS = {"pre_buffer": False, "buffer_size": 1 << 20, "page_checksum_verification": True}
_NOT_AS_WRITTEN = "it is not the file that its dataset's manifest names: it was swapped or changed"
_MOVES_PATH = "moves.list.element"


class Footer(NamedTuple):
    schema: pa.Schema
    groups: list[tuple[int, int]]  # each one's rows, and how many such rows would fill a block
    digest: bytes

    @property
    def rows(self) -> int:
        return sum(rows for rows, _ in self.groups)


def footer_of(source: Source) -> tuple[Source, Footer]:
    """Also the source, with what each reader of its row groups must agree on."""
    if spread := source.partitioned:
        groups = [(source.rows or 0, BLOCK_ROWS)]
        return source, Footer(spread.schema, groups, repr(spread.files).encode())
    source = source.stamped()
    with _opened(source) as stream:
        source = replace(
            source, time_unit=source.time_unit or int96.unit_needed(source, stream) or "ns"
        )
        file = pq.ParquetFile(stream, coerce_int96_timestamp_unit=source.time_unit)
        _check_footer(source, file.metadata)
        each = map(file.metadata.row_group, range(file.num_row_groups))
        groups = [(group.num_rows, rows_a_batch(group)) for group in each]
        size = file.metadata.serialized_size
        _refuse_joined_files(source, stream, file.metadata)
        digest = hashlib.sha256(stream.read_at(size, stream.size() - size - 8)).digest()
        return replace(source, footer_digest=digest), Footer(file.schema_arrow, groups, digest)


def read(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    if spread := source.partitioned:
        block = partitioned.rejoined(
            spread, lambda file: read(source_of_part(source.path, file), reading)
        )
        _check_rows(source, len(block))
        yield block
        return
    if source.groups is None:
        source, footer = footer_of(source)
        source = replace(source, groups=range(len(footer.groups)))
        if footer.rows == 0:
            yield without_rows(footer.schema)
    assert source.groups is not None
    with _opened(source, is_checked=True) as stream:
        is_large = source.stamp is not None and source.listed is None
        metadata = _metadata(source.path, source.footer_digest) if is_large else None
        open_file = partial(pq.ParquetFile, stream, metadata=metadata, **_READ_OPTIONS)
        open_file = partial(open_file, coerce_int96_timestamp_unit=source.time_unit)
        file, rows = open_file(), 0
        claimed = sum(file.metadata.row_group(group).num_rows for group in source.groups)
        for batch in bounded_batches(file, open_file, source.groups):
            if cell := giant_cell(batch):
                raise cell.refusal(source, _rows_before(source, file.metadata) + rows)
            batch.validate(full=True)
            rows += len(batch)
            yield batch
        if rows != claimed:
            raise OSError(f"it claims {counted(claimed, 'row')} but holds {rows:,}")


@contextmanager
def _opened(source: Source, *, is_checked: bool = False) -> Iterator[pa.NativeFile]:
    """If it is to be checked, a dataset's part is read from the very bytes that were checked."""
    with source.open() as stream:
        try:
            if source.listed and source.listed.size not in (None, stream.size()):
                raise source.error(_NOT_AS_WRITTEN)
            if is_checked and source.listed and source.listed.checksum is not None:
                stream = pa.BufferReader(content := stream.read_buffer())
                if zlib.crc32(content) != source.listed.checksum:
                    raise source.error(_NOT_AS_WRITTEN)
            yield stream
        except (pa.ArrowException, OSError, UnicodeError) as error:
            source.require_unchanged()
            raise source.error(f"not a readable Parquet file: {str(error).strip()}") from None


@lru_cache(maxsize=4)
def _metadata(place: Place, _digest: bytes) -> pq.FileMetaData:
    """A footer grows with its file, so it must not be parsed again for each row group."""
    with open_place(place) as stream:
        return pq.read_metadata(stream)


def _check_rows(source: Source, rows: int) -> None:
    if source.rows not in (None, rows):
        cause = f"it has {counted(rows, 'row')}, but its dataset's manifest says {source.rows:,}"
        raise source.error(cause)


def write(batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: IO[bytes]) -> None:
    # Boards seldom repeat, and trying a dictionary on them is the dearest part of writing.
    coded = [name for name in schema.names if name not in ("board", "id")] + [_MOVES_PATH]
    # Nobody skips row groups by these two.
    ranged = [name for name in schema.names if name not in ("board", "worker")]
    options = {"use_dictionary": coded, "write_statistics": ranged, "write_page_checksum": True}
    with pq.ParquetWriter(file, schema, **options) as writer:
        for batch in batches:
            writer.write_batch(batch)


def as_read_back(schema: pa.Schema) -> pa.Schema:
    """Give the types that these columns have once Parquet has stored them."""
    write([], schema, sink := pa.BufferOutputStream())
    return pq.read_schema(pa.BufferReader(sink.getvalue()))


def with_metadata(schema: pa.Schema, **facts: Any) -> pa.Schema:
    return schema.with_metadata(
        {METADATA_KEY: json.dumps({"format_version": FORMAT_VERSION} | facts)}
    )


def solver_revision(source: Source) -> int:
    """Give the revision of the searches that wrote a result file. The default is the first."""
    if source.partitioned:
        return int(Manifest.of(source.path).facts.get("solver_revision", 1))
    with source.open() as stream, suppress(pa.ArrowException, OSError):
        return _recorded(pq.read_metadata(stream).metadata or {}, "solver_revision")
    return 1


def _recorded(metadata: dict[bytes, bytes], name: str) -> int:
    try:
        return int(json.loads(metadata[METADATA_KEY])[name])
    except (LookupError, ValueError, TypeError, OverflowError):
        return 1


def _check_footer(source: Source, metadata: pq.FileMetaData) -> None:
    _check_version(source, metadata.metadata or {})
    _check_rows(source, metadata.num_rows)
    if source.listed and mark_in(metadata) != index_of(source.listed.name):
        raise source.error(_NOT_AS_WRITTEN)
    held = sum(metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
    if held != metadata.num_rows:
        raise OSError(f"it claims {counted(metadata.num_rows, 'row')} but holds {held:,}")
    if len(metadata.schema.to_arrow_schema()) > MAX_COLUMNS:
        raise source.error(TOO_MANY_COLUMNS)
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        most = MAX_CELL_BYTES * max(1, group.num_rows)
        if group.total_byte_size > most:
            for chunk in map(group.column, range(group.num_columns)):
                if chunk.total_uncompressed_size > most:
                    raise source.error(f"the column {chunk.path_in_schema!r} {TOO_LARGE}")


def _refuse_joined_files(source: Source, stream: pa.NativeFile, metadata: pq.FileMetaData) -> None:
    """After `cat a b`, the footer is b's and points into a, and what follows is left unread."""
    last = [metadata.row_group(metadata.num_row_groups - 1)] if metadata.num_row_groups else []
    chunks = (group.column(at) for group in last for at in range(group.num_columns))
    ends = (
        (c.dictionary_page_offset or c.data_page_offset) + c.total_compressed_size for c in chunks
    )
    data_end, footer = max(ends, default=0), stream.size() - metadata.serialized_size - 8
    if source.listed is None and footer - data_end > metadata.serialized_size // 2:
        refuse_a_seam(source, stream, PARQUET_MAGIC, data_end, footer)


def _rows_before(source: Source, metadata: pq.FileMetaData) -> int:
    earlier = range(source.groups.start if source.groups else 0)
    return sum(metadata.row_group(group).num_rows for group in earlier)


def _check_version(source: Source, metadata: dict[bytes, bytes]) -> None:
    if _recorded(metadata, "format_version") > FORMAT_VERSION:
        raise source.error("a later release of minmoves wrote this file; upgrade to read it")


FAMILY = (
    Format(
        "parquet",
        "A table with a board column",
        "boards.parquet",
        read,
        write,
        magic=PARQUET_MAGIC,
        suffixes=(".parquet", ".pq"),
    ),
)
