"""Parquet files, and the record of a run that their metadata holds."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from minmoves.formats.row_groups import bounded_batches
from minmoves.formats.sources import Source
from minmoves.formats.tables import without_rows
from minmoves.job import Reading

MAGIC = b"PAR1"
METADATA_KEY = b"minmoves"
FORMAT_VERSION = 1
_READ_OPTIONS = {"pre_buffer": False, "buffer_size": 1 << 20, "page_checksum_verification": True}
_MOVES_PATH = "moves.list.element"


def read(source: Source, _reading: Reading) -> Iterator[pa.RecordBatch]:
    with source.open() as stream:
        try:
            open_file = partial(pq.ParquetFile, stream, **_READ_OPTIONS)
            file = open_file()
            _check_version(source, file.metadata.metadata or {})
            if file.metadata.num_rows == 0:
                yield without_rows(file.schema_arrow)
            rows = 0
            for batch in bounded_batches(file, open_file):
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


def _check_version(source: Source, metadata: dict[bytes, bytes]) -> None:
    try:
        is_newer = json.loads(metadata[METADATA_KEY])["format_version"] > FORMAT_VERSION
    except (LookupError, ValueError, TypeError):
        return
    if is_newer:
        raise source.error("a later release of minmoves wrote this file; upgrade to read it")
