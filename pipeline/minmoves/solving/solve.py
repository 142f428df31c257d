"""`solve`, from a job to its summary."""

from collections.abc import Callable
from contextlib import ExitStack

from minmoves.errors import UsageError
from minmoves.records import Progress, Summary
from minmoves.settings.job import Job
from minmoves.solving.dataset_output import asks_for_a_dataset
from minmoves.solving.run import Run


def run_job(
    job: Job,
    progress: Progress = lambda *_: None,
    on_interrupt: Callable[[Summary], None] = lambda _: None,
) -> Summary:
    if not job.input or job.output is None:
        raise UsageError("name an input and an output (-o), here or in a job file")
    _refuse_clashes(job)
    with ExitStack() as stack:
        run = Run(job, progress, stack)
        try:
            _way_for(job, job.output)(run, job.output)
        except KeyboardInterrupt:
            on_interrupt(run.summary())
            raise
    return run.summary()


def _way_for(job: Job, output: str) -> Callable[[Run, str], None]:
    """Load only the way that is taken, because starting is most of a small run."""
    if job.check:
        from minmoves.solving.check import check_output

        return check_output
    if asks_for_a_dataset(job, output):
        from minmoves.solving.to_dataset import solve_to_dataset

        return solve_to_dataset
    from minmoves.solving.to_file import solve_to_file

    return solve_to_file


def _refuse_clashes(job: Job) -> None:
    if job.check and (job.update or job.overwrite or job.restart or job.reuse):
        raise UsageError(
            "--check writes nothing: it takes no --update, --overwrite, --restart or --reuse"
        )
    flag = "--check" if job.check else "--update" if job.update else None
    if flag and job.part:
        raise UsageError(f"{flag} works on a whole dataset, so it takes no --part")
    if flag and job.output == "-":
        raise UsageError(f"{flag} needs a stored output, and standard output is none")
