"""The commands that take results."""

from collections import deque
from typing import Annotated

import typer

from minmoves.cli import options, session
from minmoves.cli.flags import Given, chosen, with_flags_of
from minmoves.cli.progress import progress_display
from minmoves.errors import UsageError
from minmoves.settings.commands import Grading, Verifying
from minmoves.settings.job import Job, Labelling, Notation, Running
from minmoves_solvers.core.wording import counted, printable


@with_flags_of(Verifying, Running)
def verify(given: Given, results: options.Results, as_json: options.Json = False) -> None:
    """Check a result file by the rules alone. Each failure is a line on standard output.

    Example: minmoves verify answers.parquet --expect par
    """
    verifying, running = chosen(Verifying, given), chosen(Running, given)
    from minmoves.cli.reports import print_json, say_findings
    from minmoves.proving.verify import verify_with_proofs

    failures: list[str] = []
    on_failure = failures.append if as_json else lambda line: typer.echo(printable(line))
    with progress_display() as progress:
        findings = verify_with_proofs(results, verifying, running, on_failure, progress)
    if as_json:
        print_json(findings.as_json() | {"failures": failures})
    say_findings(findings, verifying.against, verifying.expect)
    raise typer.Exit(1 if findings.failures else 0)


@with_flags_of("overwrite", Labelling, Running)
def steps(given: Given, results: options.Results, output: options.Output) -> None:
    """Write each position along each optimal solution, with its distance to go.

    Example: minmoves steps answers.parquet -o positions.parquet --with best_moves
    """
    from minmoves.formats.parquet import with_metadata
    from minmoves.formats.registry import table_writer
    from minmoves.generating.steps import stepping
    from minmoves.storage.output import whole_file

    job, write = Job(**given), table_writer(output)
    with (
        progress_display() as progress,
        whole_file(output, [results], overwrite=job.overwrite) as file,
        stepping(results, job, job.labels, progress) as found,
    ):
        write(found.batches(), with_metadata(found.schema), file)
    session.say(f"Wrote {counted(found.positions, 'position')} to {output}")
    if found.passed_over:
        session.say(f"Passed over {counted(found.passed_over, 'row')} without an optimal solution.")
    if found.unlabelled:
        session.say(f"A limit struck the labels of {counted(found.unlabelled, 'position')}.")
    raise typer.Exit(1 if found.unlabelled else 0)


@with_flags_of(Grading, "overwrite")
def grade(
    given: Given,
    results: options.Results,
    answers: Annotated[
        list[str],
        typer.Argument(
            metavar="ANSWERS",
            help="Tables with the columns id and moves, or text with an answer a line.",
        ),
    ],
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="OUT", help="Write the grade of each answer."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Judge someone else's answers by playing them. Exits with 1 unless all are optimal.

    Example: minmoves grade answers.parquet model.jsonl -o grades.csv
    """
    from minmoves.cli.reports import print_json, print_score
    from minmoves.formats.registry import table_writer
    from minmoves.grading.grader import Grader
    from minmoves.storage.output import whole_file

    if "-" in (results, output):
        raise UsageError("grade reads its results from a file, and -o must name one")
    grader = Grader(results, answers, chosen(Grading, given))
    if output is None:
        deque(grader.graded(), maxlen=0)
    else:
        with whole_file(output, [results, *answers], overwrite="overwrite" in given) as file:
            table_writer(output)(grader.graded(), grader.schema, file)
    (print_json if as_json else print_score)(grader.score())
    raise typer.Exit(0 if grader.is_perfect else 1)


@with_flags_of("engine", "workers", "address")
def stats(
    given: Given,
    results: options.Results,
    as_json: options.Json = False,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw them too, as .png, .svg or .pdf.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Statuses, lengths and times for each puzzle and shape, and the load per worker.

    Example: minmoves stats answers.parquet --plot stats.png
    """
    from minmoves.cli.reports import print_json, print_stats
    from minmoves.reporting import plot as plotting
    from minmoves.reporting.stats import gather_stats
    from minmoves.storage.output import whole_file

    image_format = _image_format(plot, plotting.FORMATS) if plot else ""
    with progress_display() as progress:
        figures = gather_stats(results, Running(**given), progress)
    if plot:
        with whole_file(plot, [results], overwrite=overwrite) as file:
            plotting.write_plot(figures, file, image_format)
    (print_json if as_json else print_stats)(figures)


@with_flags_of("engine", "workers", "address")
def report(
    given: Given,
    results: options.Results,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The page, such as report.html.")
    ],
    boards: Annotated[
        int, typer.Option(min=0, max=20_000, metavar="N", help="The most boards that it shows.")
    ] = 500,
    overwrite: options.Overwrite = False,
) -> None:
    """One HTML page with a run's figures, and boards that can be played.

    Example: minmoves report answers.parquet -o report.html
    """
    from minmoves.reporting.page.writing import write_page
    from minmoves.reporting.selection import Selection
    from minmoves.reporting.stats import gather_stats
    from minmoves.storage.output import whole_file
    from minmoves.storage.places import place_of

    if output != "-" and place_of(output).suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{output}: the page's name must end in .html")
    selection = Selection(boards)
    with progress_display() as progress, whole_file(output, [results], overwrite=overwrite) as file:
        figures = gather_stats(results, Running(**given), progress, selection)
        write_page(place_of(results).name, figures, selection, file)
    session.say(f"Wrote a report of {counted(figures['boards'], 'row')} to {output}")


@with_flags_of("puzzle", Notation, "time_limit")
def show(
    given: Given,
    subject: Annotated[
        str, typer.Argument(metavar="RESULTS|BOARD", help="A result file, or a board's text.")
    ],
    row: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Which row of the file, from 0.")
    ] = None,
    wanted_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Which row of the file, by its id.")
    ] = None,
    no_solution: Annotated[
        bool, typer.Option("--no-solution", help="Show only the board, and its length.")
    ] = False,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Draw a .png or an animated .gif."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """A board and its solution step by step, or the reason why it has none.

    Example: minmoves show 012/112/221 --puzzle flood
    """
    if (row is not None) + (wanted_id is not None) + ("puzzle" in given) != 1:
        raise UsageError("give either a result file and --row or --id, or a board and --puzzle")
    from minmoves.cli.reports import print_story
    from minmoves.reporting.frames import tell
    from minmoves.solving.in_memory import solve_table
    from minmoves.storage.output import whole_file
    from minmoves.tables.results import result_row, result_with_id

    if "puzzle" not in given:
        if given:
            session.say(
                "warning: a result's own columns say how it is read; the options are unused"
            )
        result = (
            result_with_id(subject, wanted_id or "") if row is None else result_row(subject, row)
        )
        where = f"id {wanted_id}" if row is None else f"row {row}"
        story = tell(result, f"{where} of {subject}", with_solution=not no_solution)
    else:
        job = Job(**given, engine="inline")
        (result,) = solve_table([subject], job).to_batches()
        story = tell(result, repr(subject[:80]), with_solution=not no_solution)
    if output is None:
        print_story(story)
    else:
        from minmoves.reporting import picture

        inputs = [] if "puzzle" in given else [subject]
        with whole_file(output, inputs, overwrite=overwrite) as file:
            picture.write_picture(story, file, _image_format(output, picture.FORMATS))
        session.say(f"Drew {story.headline} in {output}")
    raise typer.Exit(0 if story.is_proven else 1)


def _image_format(path: str, formats: tuple[str, ...]) -> str:
    from minmoves.storage.places import place_of

    if (name := place_of(path).suffix.lower().removeprefix(".")) not in formats:
        raise UsageError(f"{path}: the picture's name must end in .{' or .'.join(formats)}")
    return name
