"""Answers as Arrow columns, in the compact form in which they travel and are recorded."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves_solvers import STATUSES
from minmoves_solvers.codec.columns import lists_of, offsets_of
from minmoves_solvers.core.batch import Outcome, Results
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.native.jit import entry
from minmoves_solvers.native.span import Ints, ints, view

RESULT_SCHEMA = pa.schema(
    {
        "status": pa.string(),
        "length": pa.int32(),
        "lower_bound": pa.int32(),
        "moves": pa.list_(pa.int16()),
        "message": pa.string(),
        "nodes": pa.int64(),
        "solve_ns": pa.int64(),
        "cached": pa.bool_(),
        "worker": pa.string(),
    }
)
# These differ from run to run, and a result file may do without them. They then read as this.
RUN_FIGURES = {"nodes": 0, "solve_ns": 0, "cached": False, "worker": ""}
ANSWER_COLUMNS = tuple(name for name in RESULT_SCHEMA.names if name not in RUN_FIGURES)
LABEL_SCHEMA = pa.schema({"best_moves": pa.list_(pa.int16()), "solutions": pa.int64()})
_CODED = {
    "status": pa.dictionary(pa.int8(), pa.string()),
    "worker": pa.dictionary(pa.int32(), pa.string()),  # one part may pass through very many
}
# A piece holds the results of any rows, each with its number in the input.
PIECE_SCHEMA = pa.schema(
    [("row", pa.int64())] + [f.with_type(_CODED.get(f.name, f.type)) for f in RESULT_SCHEMA]
)

_STATUS_OF = np.full(len(Outcome), STATUSES.index("bounded"), np.int8)
_STATUS_OF[[Outcome.OPTIMAL, Outcome.UNSOLVABLE, Outcome.UNPLANNED]] = (
    0,
    1,
    STATUSES.index("failed"),
)


def joined_pieces(pieces: Iterable[pa.RecordBatch], labels: Iterable[str] = ()) -> pa.RecordBatch:
    """With these labels and whichever any of them has, null where one lacks them."""
    pieces = list(pieces) or [pa.RecordBatch.from_pylist([], PIECE_SCHEMA)]
    wanted = {
        *labels,
        *(name for piece in pieces for name in piece.schema.names[len(PIECE_SCHEMA) :]),
    }
    for label in (label for label in LABEL_SCHEMA if label.name in wanted):
        pieces = [
            p
            if label.name in p.schema.names
            else p.append_column(label, pa.nulls(len(p), label.type))
            for p in pieces
        ]
    return pieces[0] if len(pieces) == 1 else pa.concat_batches(pieces)


def as_piece(results: pa.RecordBatch) -> pa.RecordBatch:
    """Turn stored results, which have a `row` column and no others of their own, into a piece."""
    labels = [label for label in LABEL_SCHEMA if label.name in results.schema.names]
    schema = pa.schema([*PIECE_SCHEMA, *labels])
    return results.select(schema.names).cast(schema)


def make_piece(
    rows: NDArray[np.int64], statuses: NDArray[np.int8], worker: str, **columns: object
) -> pa.RecordBatch:
    """Statuses are places in STATUSES. Columns that are left out are null, zero or false."""
    zeros = np.zeros(len(rows), np.int64)
    columns = {"nodes": zeros, "solve_ns": zeros, "cached": zeros.astype(bool)} | columns
    columns["row"] = rows
    columns["status"] = pa.DictionaryArray.from_arrays(statuses, pa.array(STATUSES))
    columns["worker"] = pa.DictionaryArray.from_arrays(zeros.astype(np.int32), pa.array([worker]))
    arrays = [
        columns[field.name] if field.name in columns else pa.nulls(len(rows), field.type)
        for field in PIECE_SCHEMA
    ]
    return pa.record_batch(arrays, schema=PIECE_SCHEMA)


def unanswered(
    rows: NDArray[np.int64], status: str, messages: list[str], worker: str
) -> pa.RecordBatch:
    statuses = np.full(len(rows), STATUSES.index(status), np.int8)
    return make_piece(rows, statuses, worker, message=pa.array(messages, pa.string()))


def answered(
    rows: NDArray[np.int64],
    results: Results,
    cached: NDArray[np.bool_],
    limits: Limits,
    worker: str,
) -> pa.RecordBatch:
    outcomes = results.outcome.array
    no_moves = (outcomes == Outcome.UNSOLVABLE) | (outcomes == Outcome.UNPLANNED)
    offsets = offsets_of(np.where(no_moves, 0, results.length.array))
    moves = ints(int(offsets[-1]), np.int16)
    _pack_moves(results.moves, results.moves.size // len(rows), view(offsets), moves)
    reasons = {
        Outcome.TIME_LIMIT: f"the time limit of {limits.seconds:g} s ended the search",
        Outcome.NODE_LIMIT: f"the node limit of {limits.nodes:,} ended the search",
        Outcome.MEMORY_LIMIT: "the memory limit ended the search",
        Outcome.UNPLANNED: "planning this game at this size exceeds the time or the memory limit",
    }
    messages = pa.nulls(len(rows), pa.string())
    if outcomes.max() > Outcome.UNSOLVABLE:
        messages = pa.array([reasons.get(outcome) for outcome in Outcome]).take(outcomes)
    return make_piece(
        rows,
        _STATUS_OF[outcomes],
        worker,
        length=pa.array(results.length.array, mask=no_moves),
        lower_bound=pa.array(results.lower_bound.array, mask=no_moves),
        moves=lists_of(offsets, moves.array, is_null=no_moves),
        message=messages,
        nodes=results.nodes.array,
        solve_ns=results.solve_ns.array,
        cached=cached,
    )


@entry
def _pack_moves(spaced: Ints, stride: int, offsets: Ints, packed: Ints) -> None:
    for index in range(offsets.size - 1):
        for move in range(offsets[index + 1] - offsets[index]):
            packed[offsets[index] + move] = spaced[index * stride + move]


UNLABELLED = "a limit ended the search for its labels"
UNCOUNTED = "the solutions of this game are not counted"
