"""The commands that take or make boards."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from minmoves.cli import options, session
from minmoves.cli.flags import Given, chosen, puzzle_names, with_flags_of
from minmoves.cli.progress import progress_display, progress_lines, say_summary
from minmoves.errors import UsageError
from minmoves.records import Summary
from minmoves.settings.commands import Generating
from minmoves.settings.declaration import settings_of
from minmoves.settings.job import Job, Reading, Running
from minmoves_solvers.core.wording import counted, printable


@with_flags_of("input", "output", Job)
def solve(
    given: Given,
    config: Annotated[
        Path | None, typer.Option(metavar="JOB.toml", help="Settings from a file; flags win.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Only warnings and errors.")] = False,
    progress_style: Annotated[
        str | None,
        typer.Option(
            "--progress", metavar="json", help="Progress as JSON lines on standard error."
        ),
    ] = None,
) -> None:
    """Find and prove the fewest moves for every board. Run it again to resume.

    Example: minmoves solve boards.parquet -o answers.parquet --puzzle flood
    """
    if progress_style is not None and progress_style.lower() != "json":
        raise UsageError(f"--progress must be json, not {progress_style[:40]!r}")
    job = _job_of(given, config)
    if as_json and job.output == "-":
        raise UsageError("--json and -o - would share standard output")
    if job.output != "-" and not job.check:
        session.on_interrupt_say("Interrupted. The same command carries on from here.")
    so_far = [Summary.of_nothing()]
    try:
        from minmoves.solving.solve import run_job

        display = progress_lines() if progress_style else progress_display(quiet)
        with session.quietly(quiet), display as progress:
            summary = run_job(job, progress, so_far.append)
    except BaseException:
        if as_json and session.signal_heard() is not None:
            _print_summary(replace(so_far[-1], interrupted=True))
        raise
    if as_json:
        _print_summary(summary)
    if job.check:
        _say_whether_current(summary, _named(job.output), lists=not as_json, is_quiet=quiet)
        raise typer.Exit(0 if summary.is_current else 1)
    if not quiet:
        say_summary(summary, _named(job.output))
    raise typer.Exit(0 if job.exit_zero or (summary.all_proven and not summary.unlabelled) else 1)


def _job_of(given: Given, config: Path | None) -> Job:
    if config is None:
        return Job(**given)
    from minmoves.settings.job_file import settings_in, under_flags
    from minmoves.storage.sources import Source
    from minmoves.storage.text import short_text

    return Job(**under_flags(settings_in(short_text(Source(str(config), config)), config), given))


def _print_summary(summary: Summary) -> None:
    typer.echo(json.dumps(asdict(summary) | {"all_proven": summary.all_proven}))


def _say_whether_current(summary: Summary, output: str, *, lists: bool, is_quiet: bool) -> None:
    if lists:
        for difference in summary.differences:
            typer.echo(printable(difference))
    if not summary.is_current:
        session.say(f"{output} is not current; --update in place of --check makes it so.")
    elif not is_quiet:
        session.say(f"{output} is current: {counted(summary.rows, 'row')}.")


@with_flags_of("input", "overwrite", Reading)
def convert(
    given: Given,
    output: options.Output,
    to: options.To = None,
    reference: Annotated[
        bool, typer.Option("--reference", help="Leave out what differs from run to run.")
    ] = False,
) -> None:
    """Rewrite boards or results in another format.

    Example: minmoves convert boards.txt -o boards.parquet --puzzle flood
    """
    job = Job(**given)
    if not job.input:
        raise UsageError("name an input")
    from minmoves.tables.convert import convert

    rows = convert(job.input, output, job, to, overwrite=job.overwrite, is_reference=reference)
    session.say(f"Wrote {counted(rows, 'row')} to {_named(output)}")


@with_flags_of(Generating, "overwrite", Running)
def generate(
    given: Given,
    puzzle: Annotated[
        str,
        typer.Argument(
            metavar="PUZZLE",
            help="Such as flood or lights-out:wrap; see `minmoves puzzles`.",
            autocompletion=puzzle_names,
        ),
    ],
    output: options.Output,
    to: options.To = None,
) -> None:
    """Make a set of distinct boards.

    Example: minmoves generate flood -o boards.parquet --size 14x14 --count 1000 --seed 1
    """
    from minmoves.generating.generate import write_set
    from minmoves.generating.request import request_for

    job = Job(**{name: given[name] for name in given.keys() - settings_of(Generating)})
    request = request_for(puzzle, chosen(Generating, given))
    with progress_display() as progress:
        made = write_set(request, job, output, to, progress)
    session.say(f"Wrote {counted(made, 'board')} to {_named(output)}")


def puzzles() -> None:
    """List the puzzles, formats and judges, each with an example.

    Example: minmoves puzzles
    """
    from minmoves.cli.reports import print_catalog

    print_catalog()


def compile_kernels() -> None:
    """Compile every kernel now, for a container image or a cluster's node.

    Example: minmoves compile
    """
    from minmoves.api.compiling import compile_everything

    compile_everything()
    session.say("Every kernel is compiled.")


def _named(output: str | None) -> str:
    return "standard output" if output == "-" else str(output)
