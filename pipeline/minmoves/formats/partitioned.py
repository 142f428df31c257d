"""A part of a partitioned dataset: split by a column's values, and put back in order."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Set
from urllib.parse import quote, unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves.errors import UsageError
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import taken, without_rows
from minmoves.formats.column_names import find_column, no_column
from minmoves.storage.datasets import HIVE_NULL, HIVE_NULLS, ORDER_COLUMN, PartFile, Partitioned
from minmoves_solvers.codec.columns import group_positions, plain_type

log = logging.getLogger(__name__)

MOST_VALUES = 1000
_LONGEST_NAME = 255


def check_column(schema: pa.Schema, wanted: str) -> str:
    """Check the column to partition by, and give its own name."""
    name = find_column(schema.names, wanted)
    if name is None:
        raise UsageError(f"--partition-by: {no_column(schema.names, wanted)}")
    kind = plain_type(schema.field(name).type)
    kinds = (pa.types.is_integer, pa.types.is_boolean, pa.types.is_date, pa.types.is_null)
    if not (kind in (pa.string(), pa.large_string()) or any(test(kind) for test in kinds)):
        raise UsageError(
            f"--partition-by takes text, whole numbers, truth values or dates, not {kind}"
        )
    if name.startswith(("_", ".")):
        raise UsageError(f"--partition-by {name}: readers would pass over folders named like that")
    if ORDER_COLUMN in schema.names:
        raise UsageError(f"--partition-by needs the name {ORDER_COLUMN!r}, which a column has")
    return name


def too_many_values(column: str) -> UsageError:
    return UsageError(f"--partition-by: {column!r} has over {MOST_VALUES:,} values")


def split(
    block: pa.RecordBatch, first: int, column: str
) -> Iterator[tuple[str | None, pa.RecordBatch]]:
    encoded = as_text(block[column]).dictionary_encode(null_encoding="encode")
    if len(encoded.dictionary) > MOST_VALUES:
        raise too_many_values(column)
    rows = pa.array(np.arange(first, first + len(block)))
    rest = block.drop_columns(column).append_column(ORDER_COLUMN, rows)
    for positions in group_positions(encoded.indices.to_numpy()):
        yield encoded[positions[0]].as_py(), taken(rest, positions)


def folder_of(column: str, value: str | None, *, is_all_escaped: bool = False) -> str:
    """Name the folder of a value. No two values get the same name.

    Only ASCII is escaped, because Spark would decode each byte of another character alone. Version
    0.2 escaped those too, where there was room.
    """
    text = HIVE_NULL if value is None else quote(value, safe="")
    if value in HIVE_NULLS:
        text = f"%{ord(text[0]):02X}{text[1:]}"
    name = f"{quote(column, safe='')}={text}"
    if not is_all_escaped or len(name) > _LONGEST_NAME:
        name = re.sub("(%[89A-F][0-9A-F])+", lambda escapes: unquote(escapes[0]), name)
    if len(name.encode()) > _LONGEST_NAME:
        raise UsageError(
            f"--partition-by: the value {value!r:.40}... of {column!r} is too long for the name "
            f"of a folder, which has {_LONGEST_NAME} bytes at most"
        )
    return name


def warn_of_other_readers(column: str, values: Set[str | None]) -> None:
    """Say which programs misread the folders of these values. The manual says what to do."""
    if None in values:
        log.warning(
            "some rows have no %r, so pandas.read_parquet needs "
            'partitioning=pyarrow.dataset.partitioning(flavor="hive")',
            column,
        )
    if "" in values:
        log.warning("some rows have empty text as %r, and Spark refuses their folder", column)
    if column == "split":
        log.warning("Hugging Face's load_dataset mixes these splits, unless it is given data_files")


def column_of(value: str | None, kind: pa.DataType, rows: int) -> pa.Array:
    """Restore the column that a folder's name stands for."""
    if value is None:
        return pa.nulls(rows, kind)
    return pa.repeat(value, rows).cast(plain_type(kind)).cast(kind)


def rejoined(
    spread: Partitioned, read: Callable[[PartFile], Iterable[pa.RecordBatch]]
) -> pa.RecordBatch:
    kind, blocks, orders = spread.schema.field(spread.column).type, [], []
    for file in spread.files:
        for batch in read(file):
            orders.append(batch[ORDER_COLUMN])
            whole = batch.append_column(spread.column, column_of(file.value, kind, len(batch)))
            blocks.append(whole.select(spread.schema.names).cast(spread.schema))
    if not blocks:
        return without_rows(spread.schema)
    return taken(pa.concat_batches(blocks), pc.sort_indices(pa.concat_arrays(orders)).to_numpy())
