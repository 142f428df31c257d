"""The command line: the only code that prints or exits.

Commands import what they need when they run, so that `--help` loads neither Numba nor Ray.
"""

import os
import signal
import sys
from typing import Annotated

import typer

from minmoves import __version__
from minmoves.cli import boards, judge, options, references, results, session
from minmoves.errors import MinmovesError
from minmoves.settings.process_limits import within_limits

app = typer.Typer(
    name="minmoves",
    cls=options.Group,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    boards.solve,
    boards.convert,
    boards.generate,
    references.status,
    references.diff,
    results.verify,
    results.steps,
    results.grade,
    results.stats,
    results.report,
    results.show,
    boards.puzzles,
):
    app.command(cls=options.Command)(command)
app.command("compile", cls=options.Command)(boards.compile_kernels)
app.add_typer(judge.app, name="judge")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"minmoves {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    """Proven fewest moves for Flood-It, Flip Game, Lights Out and the refrigerator.

    Example: minmoves solve boards.parquet -o answers.parquet
    """


def main() -> None:
    session.begin()
    try:
        with within_limits():
            app()
    except MinmovesError as error:
        if isinstance(error.__cause__, BrokenPipeError):  # as after `| head`, which is no news
            os._exit(128 + signal.SIGPIPE)
        session.say(f"error: {error}")
        sys.exit(2)
    except MemoryError:
        session.say("error: out of memory; lower --memory-limit or --workers")
        sys.exit(2)
    except KeyboardInterrupt:
        pass
    finally:
        if (number := session.signal_heard()) is not None:
            session.say_interrupted()
            os._exit(128 + number)  # a thread may still be compiling, and cannot be joined
        session.exit_if_stranded(sys.exc_info()[1])
