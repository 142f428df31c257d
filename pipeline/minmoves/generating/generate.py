"""Sets of distinct boards: a fixed stream of candidates, filtered strictly in its order."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves.errors import UsageError
from minmoves.execution.choice import open_engine
from minmoves.execution.scheduler import Scheduler
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import BLOCK_ROWS
from minmoves.generating.candidates import Candidates
from minmoves.generating.request import Request
from minmoves.generating.sampling import noise
from minmoves.generating.selection import Selector
from minmoves.records import Progress
from minmoves.settings.job import Job, Running
from minmoves.storage.output import whole_file
from minmoves.tables.plan import numbered
from minmoves.tables.writing import board_writer

_MOST_LISTED = 1 << 32
_SHUFFLE_STREAM = 99


def write_set(request: Request, job: Job, path: str, to: str | None, progress: Progress) -> int:
    """Returns the number of boards."""
    write, made = board_writer(path, to, "the generated set"), 0

    def with_ids(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
        nonlocal made
        for made, batch in numbered(batches, 0):
            ids = pa.array(np.arange(made, made + len(batch)))
            if request.id_prefix is not None:
                ids = pc.binary_join_element_wise(request.id_prefix, as_text(ids), "")
            yield made, batch.add_column(0, "id", ids)
            made += len(batch)

    with (
        whole_file(
            path, [*request.exclude, *filter(None, [request.like])], overwrite=job.overwrite
        ) as file,
        closing(_generate(request, job, progress)) as batches,
    ):
        blocks = with_ids(_shuffled(batches, request.seed) if request.shuffle else batches)
        head = next(blocks)
        write(chain([head], blocks), head[1].schema, file)
    return made


def _shuffled(batches: Iterable[pa.RecordBatch], seed: int) -> Iterator[pa.RecordBatch]:
    table = pa.Table.from_batches(batches)
    order = np.argsort(noise(seed, _SHUFFLE_STREAM, np.arange(len(table))), kind="stable")
    yield from table.take(order).to_batches(BLOCK_ROWS)


def _generate(
    request: Request, job: Job, progress: Progress
) -> Generator[pa.RecordBatch, None, None]:
    stream, made = Candidates(request), 0
    total = stream.size
    if request.count is None and total > _MOST_LISTED:
        raise UsageError(f"--all would list over {_MOST_LISTED:,} boards; use --count")
    if request.count is not None and request.count > total:
        raise UsageError(f"--count is {request.count:,}, but such boards number only {total:,}")
    running = replace(job, labels=["solutions"] * request.unique)
    with open_engine(running if request.needs_solving else Running(engine="inline")) as engine:
        selector = Selector(request, Scheduler(engine, running), stream)
        for cells in stream.batches():
            yield (chosen := selector.chosen_from(cells))
            made += len(chosen)
            progress(f"Generating{selector.waiting_for()}", made, request.count or made)
            if made == request.count:
                return
    if request.count is not None or made == 0:
        raise UsageError(f"all {total:,} candidates were tried, and {selector.shortfall()}")
