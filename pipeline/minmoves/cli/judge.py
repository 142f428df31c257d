"""The commands for contest problems."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from minmoves.cli import options, session
from minmoves.errors import InputError, MinmovesError
from minmoves_solvers.core.wording import counted

app = typer.Typer(
    cls=options.Group,
    no_args_is_help=True,
    help="Solve, make, validate and check contest test data.\n\nExample: minmoves judge make "
    "poj1753 -o tests --cases 20 --seed 1",
)
_FAULTY_TEST = 3


def _problem_names() -> list[str]:
    from minmoves.formats.judge_problems import PROBLEMS

    return list(PROBLEMS)


ProblemName = Annotated[
    str,
    typer.Argument(
        metavar="PROBLEM",
        help="Such as poj1753; see `minmoves puzzles`.",
        autocompletion=_problem_names,
    ),
]


@app.command(cls=options.Command)
def solve(name: ProblemName) -> None:
    """Read a judge's input on standard input, and print its exact output.

    Example: minmoves judge solve poj1753 < 1.in > 1.out
    """
    from minmoves.formats.judge_inputs import read_cases
    from minmoves.formats.judge_problems import problem_named
    from minmoves.judges.replies import output_text
    from minmoves.storage.listing import open_sources

    problem = problem_named(name)
    with open_sources(["-"]) as (source,):
        text = output_text(problem, list(read_cases(problem, source)), source.name)
    sys.stdout.buffer.write(text.encode())


@app.command(cls=options.Command)
def make(
    name: ProblemName,
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the pairs go.")
    ],
    cases: Annotated[int, typer.Option(metavar="N", help="How many .in/.out pairs.")],
    seed: Annotated[
        int, typer.Option(min=0, metavar="S", help="The same seed gives the same files.")
    ],
    layout: Annotated[
        Literal["plain", "kattis"],
        typer.Option(metavar="plain|kattis", help="Bare pairs, or a Kattis problem package."),
    ] = "plain",
    overwrite: options.Overwrite = False,
) -> None:
    """Write numbered .in/.out pairs, chosen to catch wrong programs.

    Example: minmoves judge make poj4007 -o tests --cases 10 --seed 1
    """
    from minmoves.formats.judge_problems import problem_named
    from minmoves.judges.kattis import make_package
    from minmoves.judges.make import make_tests

    write = make_package if layout == "kattis" else make_tests
    boards = write(problem_named(name), folder, cases, seed, overwrite=overwrite)
    session.say(f"Wrote {counted(cases, 'pair')} with {counted(boards, 'board')} to {folder}")


@app.command(cls=options.Command)
def validate(
    name: ProblemName,
    inputs: Annotated[list[Path], typer.Argument(metavar="IN", help="Input files.")],
) -> None:
    """Hold inputs to the statement's limits and exact layout.

    Example: minmoves judge validate poj4007 tests/*.in
    """
    from minmoves.formats.judge_inputs import validate
    from minmoves.formats.judge_problems import problem_named
    from minmoves.storage.listing import open_sources

    problem, faulty = problem_named(name), 0
    with open_sources(inputs) as sources:
        for source in sources:
            try:
                validate(problem, source)
            except InputError as error:
                session.say(str(error))
                faulty += 1
        session.say(f"{len(sources) - faulty} of {counted(len(sources), 'file')} valid")
    raise typer.Exit(1 if faulty else 0)


class _TestlibCommand(options.Command):
    """To testlib, 2 blames the contestant, so bad usage must exit with 3."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, ["-appes" if arg == "-APPES" else arg for arg in args])
        except Exception as error:
            if getattr(error, "exit_code", 0):
                error.exit_code = _FAULTY_TEST  # type: ignore[attr-defined]
            raise


@app.command(cls=_TestlibCommand)
def check(
    name: ProblemName,
    test: Annotated[Path, typer.Argument(metavar="IN", help="The test's input.")],
    output: Annotated[Path, typer.Argument(metavar="OUTPUT", help="The contestant's output.")],
    answer: Annotated[Path, typer.Argument(metavar="ANSWER", help="The jury's answer.")],
    report: Annotated[
        Path | None, typer.Argument(metavar="REPORT", help="Write the reason here too.")
    ] = None,
    is_xml: Annotated[bool, typer.Option("-appes", help="Write the report as XML.")] = False,
    testset: Annotated[str, typer.Option(metavar="NAME", help="Passed by Polygon; unused.")] = "",
    group: Annotated[str, typer.Option(metavar="NAME", help="Passed by Polygon; unused.")] = "",
) -> None:
    """Judge an output by its meaning. Exits with 0 accepted, 1 wrong, 2 malformed, 3 faulty test.

    Example: minmoves judge check poj2965 1.in contestant.txt 1.out
    """
    from minmoves.judges.testlib import check_files, write_report

    try:
        verdict = check_files(name, test, output, answer)
        if report is not None:
            write_report(verdict, report, [test, output, answer], is_xml=is_xml)
    except MinmovesError as error:
        session.say(f"error: {error}")
        raise typer.Exit(_FAULTY_TEST) from None
    session.say(f"{verdict.ruling.name.lower().replace('_', ' ')}: {verdict.reason}")
    raise typer.Exit(verdict.ruling)
