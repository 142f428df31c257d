"""The commands that take or make boards."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from minmoves.cli import options, session
from minmoves.cli.flags import Given, chosen, puzzle_names, with_flags_of
from minmoves.cli.progress import progress_display, say_summary
from minmoves.errors import UsageError
from minmoves.settings.commands import Generating
from minmoves.settings.declaration import settings_of
from minmoves.settings.job import Job, Reading, Running
from minmoves_solvers.core.wording import counted


@with_flags_of("input", "output", Job)
def solve(
    given: Given,
    config: Annotated[
        Path | None, typer.Option(metavar="JOB.toml", help="Settings from a file; flags win.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Only warnings and errors.")] = False,
) -> None:
    """Find and prove the fewest moves for every board. Run it again to resume.

    Example: minmoves solve boards.parquet -o answers.parquet --puzzle flood
    """
    from minmoves.settings.job_file import settings_in, under_flags
    from minmoves.solving.solve import run_job
    from minmoves.storage.sources import Source
    from minmoves.storage.text import short_text

    from_file = settings_in(short_text(Source(str(config), config)), config) if config else {}
    job = Job(**under_flags(from_file, given))
    session.announce_compiling()
    if as_json and job.output == "-":
        raise UsageError("--json and -o - would share standard output")
    if job.output != "-":
        session.on_interrupt_say("Interrupted. The same command carries on from here.")
    with session.quietly(quiet), progress_display(quiet) as progress:
        summary = run_job(job, progress)
    if as_json:
        typer.echo(json.dumps(asdict(summary) | {"all_proven": summary.all_proven}))
    if not quiet:
        say_summary(summary, _named(job.output))
    raise typer.Exit(0 if summary.all_proven and not summary.unlabelled else 1)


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

    session.announce_compiling()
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
    session.announce_compiling()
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

    session.announce_compiling()
    compile_everything()
    session.say("Every kernel is compiled.")


def _named(output: str | None) -> str:
    return "standard output" if output == "-" else re.sub("//[^/]*@", "//", str(output))
