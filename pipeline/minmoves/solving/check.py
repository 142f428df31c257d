"""`solve --check`: would `--update` change any row? Nothing is claimed, and nothing is written."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.checking.labels import faults_in_labels
from minmoves.checking.replay import faults_in
from minmoves.checking.verify import row_label
from minmoves.errors import InputError, explaining
from minmoves.execution.choice import open_engine
from minmoves.execution.engine import Engine
from minmoves.execution.mapping import Call, ordered_map
from minmoves.formats import partitioned
from minmoves.formats.column_names import list_names
from minmoves.formats.registry import table_writer
from minmoves.solving.dataset_output import asks_for_a_dataset
from minmoves.solving.destinations import IntoADataset
from minmoves.solving.kept_parts import unchanged_parts
from minmoves.solving.run import Run
from minmoves.solving.stored_output import StoredOutput
from minmoves.storage.datasets import MANIFEST
from minmoves.storage.listing import open_sources
from minmoves.storage.overlap import refuse_overlap
from minmoves.storage.places import place_of
from minmoves.tables.boards import for_workers, planned_boards
from minmoves.tables.plan import Part, PartReader, Plan
from minmoves.tables.reference import in_form, reference_schema
from minmoves.tables.results import results_of
from minmoves.tables.tally import Tally
from minmoves_solvers import OLDEST_SOUND_REVISION
from minmoves_solvers.codec.columns import is_among
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.wording import counted
from minmoves_solvers.reusing import search_briefly
from minmoves_solvers.shard import Shard

_MOST_NAMED = 10


def check_output(run: Run, name: str) -> None:
    job, enter, place = run.job, run.stack.enter_context, place_of(name)
    is_dataset = asks_for_a_dataset(job, name)
    table_writer(name, "parquet" if is_dataset else None)
    with explaining(InputError, f"cannot read {place}"):
        refuse_overlap(place, job.input, is_begun=False)
        is_there = (place / MANIFEST if is_dataset else place).exists()
    if not is_there:
        run.conclude([f"there is no finished {place}"])
        return
    stored = run.open_stored(name, None)
    plan = enter(planned_boards(enter(open_sources(job.input)), job))
    with open_engine(job) as engine:
        run.conclude(list(islice(_differences(run, stored, plan, engine), _MOST_NAMED)))


def _differences(run: Run, stored: StoredOutput, plan: Plan, engine: Engine) -> Iterator[str]:
    schema, carried = run.result_columns(plan)
    schema = reference_schema(schema) if run.job.reference else schema
    column = run.job.partition_by and partitioned.check_column(schema, run.job.partition_by)
    if not stored.has_form(schema, column):
        yield _change_of_form(stored, schema)
        return
    if stored.solver_revision < OLDEST_SOUND_REVISION:
        yield "its proofs are void, as the search that made them had a fault"
    if stored.plan.rows != plan.rows:
        yield f"it has {counted(stored.plan.rows, 'row')}, but the input has {plan.rows:,}"
    place = place_of(str(run.job.output))
    destination = IntoADataset(
        place, schema, carried, place.absolute(), column, run.solver_revision
    )
    unchanged = unchanged_parts(stored, plan, destination, engine, run.progress)
    if len(unchanged) == len(plan.parts) and stored.plan.rows == plan.rows:
        for receipt in unchanged.values():
            run.count(receipt.tally)
        return
    own_columns = pa.schema(schema.field(name) for name in carried.values())
    blocks = (
        in_form(block.select(list(carried)).rename_columns(carried), own_columns)
        for _, block in plan.blocks()
    )
    yield from chain(stored.differences(blocks), _wrong_answers(run, stored, engine))


def _change_of_form(stored: StoredOutput, schema: pa.Schema) -> str:
    if lacking := [name for name in schema.names if name not in stored.columns]:
        return f"it lacks the columns {list_names(lacking)}"
    if surplus := [name for name in stored.columns if name not in schema.names]:
        return f"it has the columns {list_names(surplus)}, which the input lacks"
    return "the order of its columns, or its partitioning, would change"


def _wrong_answers(run: Run, stored: StoredOutput, engine: Engine) -> Iterator[str]:
    plan = stored.plan
    check = partial(_check_part, plan.reader, stored.name, stored.is_vouched, engine.memory_share())
    calls = (Call(partial(check, plan.packed(part)), part.rows) for part in plan.parts)
    for faults, tally in ordered_map(
        engine, calls, plan.rows, lambda done: run.progress("Checking", done, plan.rows)
    ):
        run.count(tally)
        yield from faults


def _check_part(
    reader: PartReader, name: str, is_vouched: bool, memory: int, part: Part
) -> tuple[list[str], dict[str, Any]]:
    """Check answers as an update would: by the rules, and then by a brief search."""
    found, tally = [], Tally()
    for first, results in results_of(reader, part, name):
        tally.add(results)
        if is_vouched:
            continue
        decoded = decode(results)
        faults = faults_in_labels(results, decoded) | faults_in(results, decoded)
        is_doubted = is_among(results["status"], "optimal")
        is_doubted[np.array(list(faults), np.intp)] = False
        doubted = np.flatnonzero(is_doubted)
        shard = Shard("", for_workers(results).take(doubted), doubted, Limits(memory_bytes=memory))
        brief = search_briefly(shard).piece
        places, lengths = brief["row"].to_numpy(), results["length"].fill_null(0).to_numpy()
        shortest = brief["length"].fill_null(-1).to_numpy()
        for at in np.flatnonzero((shortest >= 0) & (shortest < lengths[places])).tolist():
            faults[int(places[at])] = f"it can be won in {counted(int(shortest[at]), 'move')}"
        found += [
            f"{row_label(results, at, first + at)}: {fault}"
            for at, fault in sorted(faults.items())[:_MOST_NAMED]
        ]
    return found, tally.as_json()
