"""Sets of distinct boards: a fixed stream of candidates, filtered strictly in its order."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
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
    """Write the set to a file, and give the number of its boards."""
    write, options, made = board_writer(path, to, "the generated set"), request.options, 0

    def counting(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
        nonlocal made
        for first, batch in numbered(batches, 0):
            yield first, batch
            made = first + len(batch)

    inputs = [*options.exclude, *filter(None, [options.like])]
    with (
        whole_file(path, inputs, overwrite=job.overwrite) as file,
        closing(generated(request, job, progress)) as batches,
    ):
        head = next(batches)
        write(counting(chain([head], batches)), head.schema, file)
    return made


def generated(
    request: Request, running: Running, progress: Progress
) -> Generator[pa.RecordBatch, None, None]:
    """Yield the set's rows, with their ids."""
    prefix = request.options.id_prefix
    with closing(_generate(request, running, progress)) as batches:
        in_order = _shuffled(batches, request.seed) if request.options.shuffle else batches
        for first, batch in numbered(in_order, 0):
            ids = pa.array(np.arange(first, first + len(batch)))
            if prefix is not None:
                ids = pc.binary_join_element_wise(prefix, as_text(ids), "")
            yield batch.add_column(0, "id", ids)


def _shuffled(batches: Iterable[pa.RecordBatch], seed: int) -> Iterator[pa.RecordBatch]:
    table = pa.Table.from_batches(batches)
    order = np.argsort(noise(seed, _SHUFFLE_STREAM, np.arange(len(table))), kind="stable")
    yield from table.take(order).to_batches(BLOCK_ROWS)


def _generate(
    request: Request, running: Running, progress: Progress
) -> Generator[pa.RecordBatch, None, None]:
    stream, made = Candidates(request), 0
    total = stream.size
    if request.options.count is None and total > _MOST_LISTED:
        raise UsageError(f"--all would list over {_MOST_LISTED:,} boards; use --count")
    if request.options.count is not None and request.options.count > total:
        raise UsageError(
            f"--count is {request.options.count:,}, but such boards number only {total:,}"
        )
    labels = ("solutions",) * request.options.unique
    with open_engine(running if request.needs_solving else Running(engine="inline")) as engine:
        selector = Selector(request, Scheduler(engine, running, labels), stream)
        for cells in stream.batches():
            yield (chosen := selector.chosen_from(cells))
            made += len(chosen)
            progress(f"Generating{selector.waiting_for()}", made, request.options.count or made)
            if made == request.options.count:
                return
    if request.options.count is not None or made == 0:
        raise UsageError(f"all {total:,} candidates were tried, and {selector.shortfall()}")
