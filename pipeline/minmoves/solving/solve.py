"""`solve`, from a job to its summary."""

from contextlib import ExitStack

from minmoves.errors import UsageError
from minmoves.records import Progress, Summary
from minmoves.settings.job import Job
from minmoves.solving.dataset_output import asks_for_a_dataset
from minmoves.solving.run import Run
from minmoves.solving.to_dataset import solve_to_dataset
from minmoves.solving.to_file import solve_to_file


def run_job(job: Job, progress: Progress = lambda *_: None) -> Summary:
    if not job.input or job.output is None:
        raise UsageError("name an input and an output (-o), here or in a job file")
    with ExitStack() as stack:
        run = Run(job, progress, stack)
        solve = solve_to_dataset if asks_for_a_dataset(job, job.output) else solve_to_file
        solve(run, job.output)
    return run.summary()
