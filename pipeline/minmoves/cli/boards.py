"""The commands that take or make boards."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from minmoves.cli import options, session
from minmoves.cli.flags import Given, puzzle_names, with_flags_of
from minmoves.cli.progress import progress_display, say_summary
from minmoves.errors import UsageError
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
    from minmoves.solving.job_file import read_job_file, under_flags
    from minmoves.solving.solve import run_job

    job = Job(**under_flags(read_job_file(config) if config else {}, given))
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


@with_flags_of("overwrite", Running)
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
    size: Annotated[str | None, typer.Option(metavar="RxC", help="Rows x columns.")] = None,
    like: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Take the size, holes and buttons from its first row."),
    ] = None,
    count: Annotated[int | None, typer.Option(min=1, metavar="N", help="How many boards.")] = None,
    seed: Annotated[
        int | None,
        typer.Option(
            min=0, max=2**64 - 1, metavar="S", help="The same seed always gives the same boards."
        ),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Every board of a small shape.")] = False,
    colors: Annotated[
        int | None, typer.Option(metavar="K", help="Flood-It's colours (default: 6).")
    ] = None,
    solvable: Annotated[bool, typer.Option("--solvable", help="Only solvable boards.")] = False,
    length: Annotated[
        str | None,
        typer.Option(metavar="A..B", help="Only boards whose proven optimum is in this range."),
    ] = None,
    balanced: Annotated[
        bool, typer.Option("--balanced", help="An equal share of each length.")
    ] = False,
    up_to_symmetry: Annotated[
        bool,
        typer.Option(
            "--up-to-symmetry", help="Count rotations, reflections and recolourings as one board."
        ),
    ] = False,
    unique: Annotated[
        bool, typer.Option("--unique", help="Only boards with one shortest solution.")
    ] = False,
    split: Annotated[
        str | None,
        typer.Option(metavar="NAME=SHARE,...", help="Add a split column: train=0.8,test=0.2."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="None of its boards, nor their twins. May be repeated."),
    ] = None,
    id_prefix: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Put this before each id.")
    ] = None,
    shuffle: Annotated[bool, typer.Option("--shuffle", help="In a seeded order.")] = False,
    to: options.To = None,
) -> None:
    """Make a set of distinct boards.

    Example: minmoves generate flood -o boards.parquet --size 14x14 --count 1000 --seed 1
    """
    from minmoves.generating.generate import write_set
    from minmoves.generating.request import request_for

    job = Job(**given)
    request = request_for(
        puzzle,
        size=size,
        count=count,
        seed=seed,
        every=every,
        length=length,
        split=split,
        like=like,
        colours=colors,
        solvable=solvable,
        balanced=balanced,
        up_to_symmetry=up_to_symmetry,
        unique=unique,
        exclude=exclude or (),
        id_prefix=id_prefix,
        shuffle=shuffle,
    )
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
    from minmoves.solving.compiling import compile_everything

    session.announce_compiling()
    compile_everything()
    session.say("Every kernel is compiled.")


def _named(output: str | None) -> str:
    return "standard output" if output == "-" else re.sub("//[^/]*@", "//", str(output))
