"""Spark's and Impala's INT96 timestamps, which no Arrow unit holds in full.

Nanoseconds wrap around outside the years 1677 to 2262, and microseconds drop digits, both in
silence. So the values choose the unit.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from minmoves.storage.sources import Source
from minmoves_solvers.codec.columns import is_list

_MOST_MICROSECONDS = np.iinfo(np.int64).max // 1000 - 1


def with_one_time_unit(sources: Sequence[Source]) -> Sequence[Source]:
    """Files that become one table must agree, where their values let them."""
    if len(sources) == 1:
        return sources
    needed: list[str | None] = [None] * len(sources)
    for place, source in enumerate(sources):
        if source.rows is not None or source.in_memory:  # a dataset of ours has none
            continue
        with source.open() as stream, suppress(pa.ArrowException, OSError):  # or it is not Parquet
            needed[place] = unit_needed(source, stream)
    usual = "us" if "us" in needed else "ns"
    return [replace(s, time_unit=unit or usual) for s, unit in zip(sources, needed, strict=True)]


def unit_needed(source: Source, stream: pa.NativeFile) -> str | None:
    """Name the unit of time that the values need, or give None if either will do."""
    fine, coarse = (pq.ParquetFile(stream, coerce_int96_timestamp_unit=u) for u in ("ns", "us"))
    if not any(leaf.physical_type == "INT96" for leaf in fine.schema):
        return None
    pairs = zip(fine.schema_arrow, coarse.schema_arrow, strict=True)
    names, needed = [one.name for one, other in pairs if one.type != other.type], set()
    for batches in zip(*(file.iter_batches(columns=names) for file in (fine, coarse)), strict=True):
        times = (_times_in(batch.to_struct_array()) for batch in batches)
        for nanoseconds, microseconds in zip(*times, strict=True):
            if (np.abs(microseconds) > _MOST_MICROSECONDS).any():
                needed.add("us")
            if (nanoseconds != microseconds * 1000).any():  # both wrap around alike
                needed.add("ns")
    if len(needed) > 1:
        raise source.error(
            "its INT96 timestamps have both nanoseconds and years outside 1677 to 2262, which no "
            "Arrow type holds; save them as text or in microseconds"
        )
    return needed.pop() if needed else None


def _times_in(column: pa.Array) -> Iterator[NDArray[np.int64]]:
    if pa.types.is_timestamp(column.type):
        yield column.drop_null().cast(pa.int64()).to_numpy()
    elif pa.types.is_struct(column.type):
        for child in column.flatten():
            yield from _times_in(child)
    elif is_list(column.type) or pa.types.is_map(column.type):
        yield from _times_in(column.values)
