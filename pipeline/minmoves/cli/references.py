"""The commands for living with stored results: what differs, and how far a run has come."""

from typing import Annotated, Any

import typer

from minmoves.cli import options, session
from minmoves.cli.progress import listed
from minmoves.errors import UsageError
from minmoves_solvers.core.wording import counted, printable

_MOST_LISTED = 10


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="Results, or boards.")],
    new: Annotated[
        str, typer.Argument(metavar="NEW", help="Another such table, or just keys and lengths.")
    ],
    key: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Pair rows by this (default: id, or else the board)."),
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="OUT", help="Write every difference.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Say which rows were changed, added or removed. Exits with 1 if any were.

    Example: minmoves diff answers.csv my-solver.csv
    """
    from minmoves.formats.as_text import json_text
    from minmoves.formats.registry import table_writer
    from minmoves.reporting.diff import diff as compare
    from minmoves.storage.output import whole_file

    if as_json and output == "-":
        raise UsageError("--json and -o - would share standard output")
    if output is None:
        found = compare(old, new, key)
    else:
        write = table_writer(output)
        with whole_file(output, [old, new], overwrite=overwrite) as file:
            found = compare(old, new, key)
            write(found.blocks(), next(found.blocks(1)).schema, file)
    counts, first = found.counts, next(found.blocks(_MOST_LISTED)).to_pylist()
    if as_json:
        typer.echo(json_text(counts | {"first": first}))
    elif output != "-":
        for row in first:
            typer.echo(printable(_described(row)))
    total = counts["changed"] + counts["added"] + counts["removed"]
    more = f" The first {_MOST_LISTED} are listed; -o writes all." * (total > _MOST_LISTED)
    by = found.old.key_name or "board"
    session.say(f"Paired by {by}: {listed(counts)}.{'' if output else more}")
    raise typer.Exit(1 if total else 0)


def _described(row: dict[str, Any]) -> str:
    def figures(side: str) -> str:
        status, length = row[f"{side}_status"], row[f"{side}_length"]
        moves = None if length is None else counted(length, "move")
        return ", ".join(filter(None, (status, moves))) or "no length"

    side = "old" if row["change"] == "removed" else "new"
    key = next(iter(row))
    name = f"row {row[f'{side}_row']}" if key == "change" else f"{key} {row[key]}"
    if row["change"] != "changed":
        return f"{row['change']} {name}: {figures(side)}"
    has_other_board = row["old_board"] and row["new_board"] not in (None, row["old_board"])
    board = "the board differs; " if has_other_board and key != "change" else ""
    return f"changed {name}: {board}{figures('old')} -> {figures('new')}"


def status(
    output: Annotated[str, typer.Argument(metavar="OUT", help="What solve's -o named.")],
    as_json: options.Json = False,
) -> None:
    """Say how far an output has come, without disturbing its run.

    Example: minmoves status answers.parquet
    """
    from minmoves.formats.as_text import json_text
    from minmoves.solving.status import status_of

    found = status_of(output)
    if as_json:
        typer.echo(json_text(found))
        return
    line = found["state"]
    if found["state"] != "absent":
        rows = "rows" if found["rows"] is None else f"of {counted(found['rows'], 'row')}"
        line += f": {found['done']:,} {rows} done" + f" ({listed(found['counts'])})" * bool(
            found["done"]
        )
    typer.echo(line)
    if found.get("replaces_output"):
        typer.echo("The finished output stays until this run replaces it.")
    if missing := found.get("missing_shares"):
        typer.echo(f"Shares still missing: {', '.join(map(str, missing))}")
    if found.get("last_write"):
        typer.echo(f"Last write: {found['last_write']}")
