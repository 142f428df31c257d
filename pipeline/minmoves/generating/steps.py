"""Every position along each optimal solution, as a result table of its own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.checking.replay import faults_in
from minmoves.errors import InputError
from minmoves.execution.choice import open_engine
from minmoves.execution.scheduler import Scheduler
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import taken, without_rows
from minmoves.formats.column_names import find_column, unused_name
from minmoves.records import Progress
from minmoves.settings.job import Running
from minmoves.solving.assembly import beside_input, in_order
from minmoves.solving.in_memory import labelled
from minmoves.storage.sources import Input
from minmoves.tables.plan import Plan
from minmoves.tables.results import completed, own_labels, planned_results, results_of
from minmoves_solvers.codec.columns import is_among, lists_of, offsets_of, unpack_lists
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.pieces import LABEL_SCHEMA, RESULT_SCHEMA, UNLABELLED, make_piece
from minmoves_solvers.codec.spelling import spelled

_CELLS_A_BATCH = 1 << 22
_BARE_RESULTS = pa.schema([("board", pa.string()), ("puzzle", pa.string()), *RESULT_SCHEMA])
_OWN_COLUMNS = ("step", "source_id")


@dataclass
class Steps:
    """The positions, and once they have been read, how many there were."""

    plan: Plan
    where: str
    scheduler: Scheduler
    progress: Progress
    positions: int = 0
    passed_over: int = 0  # rows that are not optimal
    unlabelled: int = 0

    @property
    def schema(self) -> pa.Schema:
        stored = self.plan.schema if self.plan.rows else _BARE_RESULTS
        bare = _steps(completed(without_rows(stored), self.where, 0), 0, self.where).schema
        return pa.schema([*bare, *(f for f in LABEL_SCHEMA if f.name in self.scheduler.labels)])

    def batches(self) -> Iterator[pa.RecordBatch]:
        plan = self.plan
        for part in plan.parts:
            for first, block in results_of(plan.reader, plan.packed(part), self.where):
                longest = pc.max(block["length"]).as_py() or 0
                cells = (longest + 1) * max(block["board"].nbytes, 1)
                size = max(1, _CELLS_A_BATCH * len(block) // cells)
                for begin in range(0, len(block), size):
                    steps = _steps(block.slice(begin, size), first + begin, self.where)
                    if self.scheduler.labels:
                        steps = labelled(self.scheduler, steps, steps)
                    self.positions += len(steps)
                    self.unlabelled += int(is_among(steps["message"], UNLABELLED).sum())
                    yield steps
                self.passed_over += int((~is_among(block["status"], "optimal")).sum())
                self.progress("Stepping", first + len(block), plan.rows)


@contextmanager
def stepping(
    results: Input, running: Running, labels: Sequence[str], progress: Progress
) -> Iterator[Steps]:
    with planned_results(results) as plan, open_engine(running) as engine:
        yield Steps(plan, str(results), Scheduler(engine, running, tuple(labels)), progress)


def _steps(results: pa.RecordBatch, first: int, where: str) -> pa.RecordBatch:
    decoded, is_optimal = decode(results), is_among(results["status"], "optimal")
    for at, fault in sorted(faults_in(results, decoded).items()):
        if is_optimal[at]:
            raise InputError(f"{where}: row {first + at} (from 0) does not hold up: {fault}")
    counts = np.where(is_optimal, results["length"].fill_null(0).to_numpy() + 1, 0)
    source, starts = np.repeat(np.arange(len(results)), counts), offsets_of(counts)
    step = np.arange(len(source)) - starts[source]
    offsets, items = unpack_lists(results["moves"])
    moves, texts, places = items.fill_null(0).to_numpy(), [pa.array([], pa.string())], [source[:0]]
    for whole in decoded.groups:
        group, made = whole.subset(is_optimal[whole.positions]), 0
        while len(group.cells):
            texts.append(spelled(group, results))
            places.append(starts[group.positions] + made)
            group = group.subset(counts[group.positions] > made + 1)
            played = moves[offsets[group.positions] + made]
            cells = group.puzzle.after(
                group.cells, group.starts, np.arange(len(played) + 1), played
            )
            group, made = replace(group, cells=cells), made + 1
    boards = pa.concat_arrays(texts).take(np.argsort(np.concatenate(places)))
    left = (counts[source] - 1 - step).astype(np.int32)
    ends = offsets_of(left)
    to_go = moves[np.arange(ends[-1]) + np.repeat(offsets[source] + step - ends[:-1], left)]
    piece = make_piece(
        np.arange(len(source)),
        np.zeros(len(source), np.int8),
        "steps",
        length=left,
        lower_bound=left,
        moves=lists_of(ends, to_go, np.zeros(len(source), bool)),
    )
    inputs = _inputs(taken(results, source), source + first, step, boards)
    return beside_input(
        inputs, {name: name for name in inputs.schema.names}, in_order([piece], 0, len(source))
    )


def _inputs(
    rows: pa.RecordBatch, numbers: NDArray[np.intp], step: NDArray[np.intp], boards: pa.Array
) -> pa.RecordBatch:
    names, id_column = rows.schema.names, find_column(rows.schema.names, "id")
    source_id = rows[id_column] if id_column else pa.array(numbers)
    ids = pc.binary_join_element_wise(as_text(source_id), as_text(pa.array(step)), ":")
    columns = {"id": ids, "source_id": source_id, "step": pa.array(step, pa.int32())}
    left_out = {id_column, *RESULT_SCHEMA.names, *own_labels(names)}
    for name, column in zip(names, rows.columns, strict=True):
        if name not in left_out:
            is_taken = name in (*_OWN_COLUMNS, *LABEL_SCHEMA.names)
            columns[unused_name(name, names) if is_taken else name] = column
    return pa.record_batch(columns | {"board": boards})
