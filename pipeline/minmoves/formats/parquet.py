"""Parquet files, and the record of a run that their metadata holds."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from minmoves.formats import int96
from minmoves.formats.batches import MAX_COLUMNS, TOO_MANY_COLUMNS, without_rows
from minmoves.formats.format import Format
from minmoves.formats.row_groups import bounded_batches
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source
from minmoves_solvers.codec.columns import plain

MAGIC = b"PAR1"
METADATA_KEY = b"minmoves"
FORMAT_VERSION = 1
MAX_CELL_BYTES = 32_000_000
_TOO_LARGE = f"has a cell of over {MAX_CELL_BYTES // 10**6} MB"
_READ_OPTIONS = {"pre_buffer": False, "buffer_size": 1 << 20, "page_checksum_verification": True}
_MOVES_PATH = "moves.list.element"


def read(source: Source, _reading: Reading) -> Iterator[pa.RecordBatch]:
    with source.open() as stream:
        try:
            unit = source.time_unit or int96.unit_needed(source, stream)
            open_file = partial(
                pq.ParquetFile, stream, coerce_int96_timestamp_unit=unit, **_READ_OPTIONS
            )
            file = open_file()
            _check_version(source, file.metadata.metadata or {})
            if file.metadata.num_rows == 0:
                yield without_rows(file.schema_arrow)
            rows = 0
            _refuse_by_footer(source, file.metadata)
            for batch in bounded_batches(file, open_file):
                _refuse_giant_cells(source, batch, rows)
                batch.validate(full=True)
                rows += len(batch)
                yield batch
            if rows != file.metadata.num_rows:
                raise OSError(f"it claims {file.metadata.num_rows:,} rows but holds {rows:,}")
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise source.error(f"not a readable Parquet file: {str(error).strip()}") from None


def write(batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: IO[bytes]) -> None:
    # Boards seldom repeat, and trying a dictionary on them is the dearest part of writing.
    coded = [name for name in schema.names if name not in ("board", "id")] + [_MOVES_PATH]
    with pq.ParquetWriter(file, schema, use_dictionary=coded, write_page_checksum=True) as writer:
        for batch in batches:
            writer.write_batch(batch)


def with_metadata(schema: pa.Schema, **facts: Any) -> pa.Schema:
    return schema.with_metadata(
        {METADATA_KEY: json.dumps({"format_version": FORMAT_VERSION} | facts)}
    )


def solver_revision(source: Source) -> int:
    """Of the searches that wrote a result file. A file that does not say counts as the first."""
    with source.open() as stream, suppress(pa.ArrowException, OSError):
        return _recorded(pq.read_metadata(stream).metadata or {}, "solver_revision")
    return 1


def _recorded(metadata: dict[bytes, bytes], name: str) -> int:
    try:
        return int(json.loads(metadata[METADATA_KEY])[name])
    except (LookupError, ValueError, TypeError, OverflowError):
        return 1


def _refuse_by_footer(source: Source, metadata: pq.FileMetaData) -> None:
    if len(metadata.schema.to_arrow_schema()) > MAX_COLUMNS:
        raise source.error(TOO_MANY_COLUMNS)
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        most = MAX_CELL_BYTES * max(1, group.num_rows)
        if group.total_byte_size > most:
            for chunk in map(group.column, range(group.num_columns)):
                if chunk.total_uncompressed_size > most:
                    raise source.error(f"the column {chunk.path_in_schema!r} {_TOO_LARGE}")


def _refuse_giant_cells(source: Source, batch: pa.RecordBatch, first_row: int) -> None:
    if batch.get_total_buffer_size() <= MAX_CELL_BYTES:
        return
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if column.nbytes > MAX_CELL_BYTES and (row := _giant_in(plain(column))) is not None:
            raise source.error(f"row {first_row + row} (from 0) of {name!r} {_TOO_LARGE}")


def _giant_in(column: pa.Array) -> int | None:
    if column.nbytes <= MAX_CELL_BYTES:
        return None
    half = len(column) // 2
    if half == 0:
        return 0
    if (row := _giant_in(column[:half])) is not None:
        return row
    return None if (row := _giant_in(column[half:])) is None else half + row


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
        magic=MAGIC,
        suffixes=(".parquet", ".pq"),
    ),
)
