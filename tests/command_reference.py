"""Prints docs/commands.md from the commands themselves."""

import re

from typer.main import get_command

from minmoves.cli import app

HEAD = """\
# Command reference

`make reference` writes this page from the code, and `minmoves COMMAND --help` says the same. The
examples only show each command's shape, and the tests do not run them.
[The README](../README.md#manual) lists the pages that explain each task.
"""


def row_of(parameter):
    is_option = parameter.param_type_name == "option"
    words = [", ".join(parameter.opts) * is_option, parameter.metavar or ""]
    meaning = re.sub(r"([|<])", r"\\\1", parameter.help or "")
    return "| `{}` | {} |".format(" ".join(words).strip().replace("|", "\\|"), meaning)


def sections(command, name):
    for own, child in getattr(command, "commands", {}).items():
        yield from sections(child, f"{name} {own}")
    if not hasattr(command, "commands"):
        about, _, example = " ".join(command.help.split()).partition(" Example: ")
        rows = [row_of(each) for each in command.params if not getattr(each, "hidden", False)]
        table = "\n".join(["", "| Argument or flag | Meaning |", "|---|---|", *rows, ""]) * bool(
            rows
        )
        yield f"## {name}\n\n{about} For example: `{example}`\n{table}"


def command_reference():
    return "\n".join([HEAD, *sections(get_command(app), "minmoves")])


if __name__ == "__main__":
    print(command_reference(), end="")
