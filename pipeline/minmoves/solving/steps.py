"""Every position along each optimal solution, as a result table of its own."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.checking.replay import faults_in
from minmoves.errors import InputError
from minmoves.execution.choice import open_engine
from minmoves.execution.scheduler import Scheduler
from minmoves.formats import parquet
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import taken, without_rows
from minmoves.formats.column_names import find_column, unused_name
from minmoves.formats.registry import table_writer
from minmoves.records import Progress
from minmoves.settings.job import Job
from minmoves.solving.assembly import in_order, joined
from minmoves.solving.in_memory import labelled
from minmoves.storage.output import whole_file
from minmoves.tables.flags import puzzle_named
from minmoves.tables.results import completed, own_labels, planned_results, results_of
from minmoves_solvers.codec.columns import is_among, lists_of, offsets_of, unpack_lists
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.pieces import LABEL_SCHEMA, RESULT_SCHEMA, make_piece

_CELLS_A_BATCH = 1 << 22
_BARE_RESULTS = pa.schema([("board", pa.string()), ("puzzle", pa.string()), *RESULT_SCHEMA])
_OWN_COLUMNS = ("step", "source_id")


def write_steps(results: str, output: str, job: Job, progress: Progress) -> tuple[int, int, int]:
    """Returns how many rows were written, passed over as not optimal, and left unlabelled."""
    write, counts = table_writer(output), Counter[str]()
    with (
        whole_file(output, [results], overwrite=job.overwrite) as file,
        planned_results(results) as plan,
        open_engine(job) as engine,
    ):
        scheduler = Scheduler(engine, job)

        def batches() -> Iterator[pa.RecordBatch]:
            for part in plan.parts:
                for first, block in results_of(plan.reader, plan.packed(part), results):
                    longest = pc.max(block["length"]).as_py() or 0
                    size = max(
                        1,
                        _CELLS_A_BATCH
                        * len(block)
                        // ((longest + 1) * max(block["board"].nbytes, 1)),
                    )
                    for begin in range(0, len(block), size):
                        steps = _steps(block.slice(begin, size), first + begin, results)
                        counts["written"] += len(steps)
                        steps = labelled(scheduler, steps, steps) if job.labels else steps
                        counts["unlabelled"] += len(steps) - steps["message"].null_count
                        yield steps
                    counts["passed"] += int((~is_among(block["status"], "optimal")).sum())
                    progress("Stepping", first + len(block), plan.rows)

        blank = completed(without_rows(plan.schema if plan.rows else _BARE_RESULTS), results, 0)
        schema = pa.schema(
            [*_steps(blank, 0, results).schema, *(f for f in LABEL_SCHEMA if f.name in job.labels)]
        )
        write(batches(), parquet.with_metadata(schema), file)
    return counts["written"], counts["passed"], counts["unlabelled"]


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
            texts.append(group.texts())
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
    return joined(
        inputs, {name: name for name in inputs.schema.names}, in_order([piece], 0, len(source))
    )


def _inputs(
    rows: pa.RecordBatch, numbers: NDArray[np.intp], step: NDArray[np.intp], boards: pa.Array
) -> pa.RecordBatch:
    names, id_column = rows.schema.names, find_column(rows.schema.names, "id")
    source_id = rows[id_column] if id_column else pa.array(numbers)
    if "symbols" in names:
        spelled = zip(
            boards.to_pylist(),
            rows["puzzle"].to_pylist(),
            as_text(rows["symbols"]).to_pylist(),
            strict=True,
        )
        boards = pa.array(
            [board.translate(_spelling(*how)) for board, *how in spelled], pa.string()
        )
    ids = pc.binary_join_element_wise(as_text(source_id), as_text(pa.array(step)), ":")
    columns = {"id": ids, "source_id": source_id, "step": pa.array(step, pa.int32())}
    for name in names:
        if name not in (id_column, *RESULT_SCHEMA.names, *own_labels(names)):
            columns[unused_name(name, names) if name in _OWN_COLUMNS else name] = rows[name]
    return pa.record_batch(columns | {"board": boards})


@lru_cache(maxsize=64)
def _spelling(name: str, symbols: str | None) -> dict[int, str]:
    return dict(
        zip(map(ord, puzzle_named(name).alphabets[0]), (symbols or "").strip(), strict=False)
    )
