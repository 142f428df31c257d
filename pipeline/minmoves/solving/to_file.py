"""Solving into one file: the parts are stored in the work folder, and joined at the end."""

import io
from collections.abc import Iterator

import pyarrow as pa

from minmoves.formats import parquet
from minmoves.formats.registry import format_of_output, table_writer
from minmoves.solving.assembly import read_ahead
from minmoves.solving.description import stored_description
from minmoves.solving.destinations import TowardsAFile
from minmoves.solving.run import Run
from minmoves.solving.work_folder import open_work_folder
from minmoves.storage.listing import open_sources
from minmoves.storage.output import LOCK, claim_output
from minmoves.storage.work_files import PUBLISHED, clear_parts, clear_run
from minmoves.tables.boards import planned_boards
from minmoves.tables.plan import numbered
from minmoves.tables.reference import evenly_cut, in_form, reference_schema


def solve_to_file(run: Run, name: str) -> None:
    job, enter, write = run.job, run.stack.enter_context, table_writer(name)
    output = enter(
        claim_output(name, [*job.input, *job.reuse], overwrite=job.overwrite or job.update)
    )
    if job.update and output.path.exists():
        run.open_stored(name, output.folder)
    sources = enter(open_sources(job.input, output.path if output.is_begun else None))
    plan = enter(planned_boards(sources, job, output.folder))
    schema, carried = run.result_columns(plan)
    write([], schema, io.BytesIO())  # to hear now of a column that the format cannot hold
    description = run.describe(plan)
    if job.update and output.is_begun:  # The output is now that run's own, not the one it read.
        description = run.describe(
            plan, updates=(stored_description(output.folder) or {}).get("updates")
        )
    command = run.command(plan, description)
    output.refuse_to_replace(command)
    old_run = None
    if output.old_folder:
        from minmoves.solving import first_release

        old_run = enter(first_release.taken_over(output.old_folder, sources, run.job))

    run.prepare(plan, description, output.folder)
    run.find_old_answers(plan, plan.parts, output.folder)
    run.take_over(output.folder)
    if job.restart:
        clear_parts(output.folder)
    folder = enter(open_work_folder(output.folder, description, run.solver_revision))
    run.solver_revision = folder.solver_revision
    destination = TowardsAFile(folder.place, schema, carried)
    look_ups = [old_run.results_for] if old_run else []
    receipts = run.solve(plan, plan.parts, folder, destination, look_ups)
    run.resumed += old_run.kept if old_run else 0

    def blocks() -> Iterator[pa.RecordBatch]:
        stored = (block for receipt in receipts for block in destination.blocks(receipt))
        for first, block in numbered(read_ahead(stored), 0):
            yield block
            run.progress("Writing", first + len(block), plan.rows)

    final = _reference_schema(schema, name) if run.job.reference else schema
    if run.stored and run.stored.has_rows(final, plan.rows, (in_form(b, final) for b in blocks())):
        run.conclude([])
    else:
        rows = evenly_cut(blocks(), final) if run.job.reference else blocks()
        facts = {} if run.job.reference else run.facts(run.tally, run.seconds)
        with output.writing(command) as file:
            write(rows, parquet.with_metadata(final, **facts), file)
    clear_run(output.folder, kept=[LOCK, PUBLISHED])


def _reference_schema(schema: pa.Schema, name: str) -> pa.Schema:
    """Use the types that `convert` would read from a full result, so that the bytes agree."""
    schema = reference_schema(schema)
    return parquet.as_read_back(schema) if format_of_output(name) == "parquet" else schema
