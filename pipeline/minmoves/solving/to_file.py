"""Solving into one file: the parts are stored in the work folder, and joined at the end."""

import io
from collections.abc import Iterator

import pyarrow as pa

from minmoves.formats import parquet
from minmoves.formats.registry import table_writer
from minmoves.solving import first_release
from minmoves.solving.assembly import read_ahead
from minmoves.solving.destinations import TowardsAFile
from minmoves.solving.run import Run
from minmoves.solving.work_folder import open_work_folder
from minmoves.storage.listing import open_sources
from minmoves.storage.output import LOCK, claim_output
from minmoves.storage.work_files import PUBLISHED, clear_parts, clear_run
from minmoves.tables.boards import planned_boards
from minmoves.tables.plan import numbered


def solve_to_file(run: Run, name: str) -> None:
    job, enter, write = run.job, run.stack.enter_context, table_writer(name)
    output = enter(claim_output(name, [*job.input, *job.reuse], overwrite=job.overwrite))
    sources = enter(open_sources(job.input, output.path if output.is_begun else None))
    plan = enter(planned_boards(sources, job, output.folder))
    schema, carried = run.result_columns(plan)
    write([], schema, io.BytesIO())  # to hear now of a column that the format cannot hold
    description = run.describe(plan)
    command = run.command(plan, description)
    output.refuse_to_replace(command)
    old_run = None
    if output.old_folder:
        old_run = enter(first_release.taken_over(output.old_folder, sources, run.job))

    run.begin(plan, description, output.folder, output.folder)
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

    with output.writing(command) as file:
        write(blocks(), parquet.with_metadata(schema, **run.facts(run.tally, run.seconds)), file)
    clear_run(output.folder, kept=[LOCK, PUBLISHED])
