"""Putting results, which arrive in any order, back beside the rows that they belong to."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from minmoves.errors import RunError
from minmoves.formats.batches import without_rows
from minmoves_solvers.codec.pieces import LABEL_SCHEMA, RESULT_SCHEMA, joined_pieces


def in_order(
    pieces: Iterable[pa.RecordBatch], first: int, stop: int, labels: Sequence[str] = ()
) -> pa.RecordBatch:
    """Give the result columns for a range of rows. Each row is placed by its number, or none is."""
    results = joined_pieces(pieces, labels)
    rows = results["row"].to_numpy() - first
    if not np.array_equal(rows, np.arange(stop - first)):
        places = np.full(stop - first, -1)
        wanted = np.flatnonzero((rows >= 0) & (rows < stop - first))
        places[rows[wanted]] = wanted
        if (places < 0).any():
            raise RunError(
                f"row {first + np.argmax(places < 0)} has no result; run the same command again"
            )
        if len(wanted) > len(places):
            raise RunError(f"a row from {first} to {stop - 1} has two results")
        results = results.take(places)
    return results.drop_columns("row").cast(_result_schema(results.schema.names))


def _result_schema(labels: Sequence[str]) -> pa.Schema:
    return pa.schema([*RESULT_SCHEMA, *(label for label in LABEL_SCHEMA if label.name in labels)])


def beside_input(
    boards: pa.RecordBatch, carried: dict[str, str], results: pa.RecordBatch
) -> pa.RecordBatch:
    own = boards.select(list(carried))
    fields = [field.with_name(carried[field.name]) for field in own.schema]
    return pa.record_batch(
        own.columns + results.columns, schema=pa.schema([*fields, *results.schema])
    )


def output_schema(
    boards: pa.Schema, carried: dict[str, str], labels: Sequence[str] = ()
) -> pa.Schema:
    return beside_input(without_rows(boards), carried, without_rows(_result_schema(labels))).schema


def read_ahead(blocks: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Each block is fetched on another thread while the one before it is used."""
    with ThreadPoolExecutor(1) as helper:
        coming = helper.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = helper.submit(next, blocks, None)
            yield block
