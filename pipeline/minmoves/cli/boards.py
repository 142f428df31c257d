"""The commands that take or make boards."""

import re
from pathlib import Path
from typing import Annotated

import typer

from minmoves.cli import options, session
from minmoves.cli.progress import counted, progress_display, say_summary
from minmoves.errors import UsageError
from minmoves.job import STANDARD_STREAM, Job

_INPUT_HELP = "Files, folders, or - for standard input."


def solve(
    input: Annotated[list[Path] | None, typer.Argument(metavar="INPUT", help=_INPUT_HELP)] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A .parquet, .csv, .tsv or .jsonl file; - for CSV on standard output.",
        ),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="JOB.toml", help="Settings from a file; flags win.")
    ] = None,
    overwrite: options.Overwrite = False,
    restart: Annotated[bool, typer.Option("--restart", help="Discard an unfinished run.")] = False,
    reuse: Annotated[
        list[Path] | None,
        typer.Option(metavar="OLD_RESULTS", help="Take over its answers. May be repeated."),
    ] = None,
    puzzle: options.Puzzle = None,
    format: options.Format = None,
    board_column: options.BoardColumn = None,
    size: options.Size = None,
    start: options.Start = None,
    symbols: options.Symbols = None,
    encoding: options.Encoding = None,
    engine: options.Engine = None,
    workers: options.Workers = None,
    address: options.Address = None,
    time_limit: options.TimeLimit = None,
    node_limit: options.NodeLimit = None,
    memory_limit: options.MemoryLimit = None,
) -> None:
    """Find and prove the fewest moves for every board. Run it again to resume.

    Example: minmoves solve boards.parquet -o answers.parquet --puzzle flood
    """
    flags = {name: value for name, value in locals().items() if _is_given(value)}
    from minmoves.job_file import read_job_file, under_flags
    from minmoves.run import run_job

    settings = read_job_file(flags.pop("config")) if config else {}
    job = Job.of(**under_flags(settings, flags))
    session.announce_compiling()
    if job.output != STANDARD_STREAM:
        session.on_interrupt_say("Interrupted. The same command carries on from here.")
    with progress_display() as progress:
        summary = run_job(job, progress)
    say_summary(summary, _named(job.output))
    raise typer.Exit(0 if summary.all_proven else 1)


def convert(
    input: Annotated[list[Path], typer.Argument(metavar="INPUT", help=_INPUT_HELP)],
    output: options.Output,
    to: options.To = None,
    overwrite: options.Overwrite = False,
    puzzle: options.Puzzle = None,
    format: options.Format = None,
    board_column: options.BoardColumn = None,
    size: options.Size = None,
    start: options.Start = None,
    symbols: options.Symbols = None,
    encoding: options.Encoding = None,
) -> None:
    """Rewrite boards or results in another format.

    Example: minmoves convert boards.txt -o boards.parquet --puzzle flood
    """
    job = Job.of(**{name: value for name, value in locals().items() if name != "to"})
    from minmoves.convert import convert

    session.announce_compiling()
    rows = convert(job.input, output, job.reading, to, overwrite=overwrite)
    session.say(f"Wrote {counted(rows, 'row')} to {_named(output)}")


def generate(
    puzzle: Annotated[
        str,
        typer.Argument(
            metavar="PUZZLE",
            help="flood, flip, lights-out or fridge.",
            autocompletion=options.puzzle_names,
        ),
    ],
    output: options.Output,
    size: Annotated[str, typer.Option(metavar="RxC", help="Rows x columns.")],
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
    to: options.To = None,
    overwrite: options.Overwrite = False,
    engine: options.Engine = None,
    workers: options.Workers = None,
    address: options.Address = None,
    time_limit: options.TimeLimit = None,
    node_limit: options.NodeLimit = None,
    memory_limit: options.MemoryLimit = None,
) -> None:
    """Make a set of distinct boards.

    Example: minmoves generate flood -o boards.parquet --size 14x14 --count 1000 --seed 1
    """
    if every == (count is not None) or (count is not None and seed is None):
        raise UsageError("give either --count and --seed, or --all")
    limits = {"time_limit": time_limit, "node_limit": node_limit, "memory_limit": memory_limit}
    job = Job.of(size=size, engine=engine, workers=workers, address=address, **limits)
    assert job.reading.size is not None
    from minmoves.board_table import puzzle_named
    from minmoves.generate import Request, write_set

    request = Request(
        puzzle=puzzle_named(puzzle),
        shape=job.reading.size,
        count=count,
        seed=seed or 0,
        colours=colors,
        solvable=solvable,
        lengths=_lengths(length),
        balanced=balanced,
        up_to_symmetry=up_to_symmetry,
    )
    session.announce_compiling()
    with progress_display() as progress:
        made = write_set(request, job.running, output, to, progress, overwrite=overwrite)
    session.say(f"Wrote {counted(made, 'board')} to {_named(output)}")


def puzzles() -> None:
    """List the puzzles, formats and judges, each with an example.

    Example: minmoves puzzles
    """
    from minmoves.cli.reports import print_catalog

    print_catalog()


def _is_given(value: object) -> bool:
    return value is not None and value is not False and value != []


def _lengths(text: str | None) -> range | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*([0-9]{1,9})(?:\s*\.\.\s*([0-9]{1,9}))?\s*", text)
    lengths = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
    if not lengths:
        raise UsageError(f"--length must be a number or a rising range such as 5..9, not {text!r}")
    return lengths


def _named(output: Path | None) -> str:
    return "standard output" if output == STANDARD_STREAM else str(output)
