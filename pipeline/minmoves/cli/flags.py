"""Flags made from the declarations of settings."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeVar

import typer

from minmoves.cli.session import verbosely
from minmoves.settings.declaration import Setting, settings_of
from minmoves.settings.job import Job
from minmoves.settings.values import ENGINES

Group = TypeVar("Group")
Given = dict[str, Any]  # the settings that were given, by name


def chosen(group: type[Group], given: Given) -> Group:
    """Make a group of those given settings that belong to it."""
    return group(**{name: given[name] for name in settings_of(group) if name in given})


def puzzle_names() -> list[str]:
    from minmoves_solvers.puzzles.registry import PUZZLES

    return list(PUZZLES)


def format_names() -> list[str]:
    from minmoves.formats.registry import FORMATS

    return list(FORMATS)


_COMPLETIONS = {"puzzle": puzzle_names, "format": format_names, "engine": lambda: list(ENGINES)}
_VERBOSE = inspect.Parameter(
    "verbose",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--verbose", help="Log each decision that is taken.")],
)


def with_flags_of(*wanted: type | str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Replace a command's parameter `given` with flags: those of groups, or of settings by name."""
    every = settings_of(Job)
    settings: dict[str, Setting[Any, Any]] = {}
    for each in wanted:
        settings |= {each: every[each]} if isinstance(each, str) else settings_of(each)

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_flags(verbose: bool, **arguments: Any) -> None:
            flags = {name: arguments.pop(name) for name in settings}
            with verbosely(verbose):
                command({n: v for n, v in flags.items() if v not in (None, False, [])}, **arguments)

        own = list(inspect.signature(command).parameters.values())[1:]
        parameters = [*own, *map(_parameter, settings.values()), _VERBOSE]
        vars(with_flags)["__signature__"] = inspect.Signature(parameters)
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        del with_flags.__wrapped__
        return with_flags

    return decorate


def _parameter(setting: Setting[Any, Any]) -> inspect.Parameter:
    """Values stay text, so that a flag, a key and a keyword are refused in the same words."""
    kind = list[str] | None if setting.default == () else str | None if setting.metavar else bool
    flag = typer.Option(
        *(setting.flags or [setting.flag]),
        help=setting.help,
        metavar=setting.metavar or None,
        rich_help_panel=setting.panel,
        show_default=False,
        autocompletion=_COMPLETIONS.get(setting.name),
    )
    if setting.name == "input":
        flag = typer.Argument(metavar=setting.metavar, help=setting.help)
    return inspect.Parameter(
        setting.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[kind, flag],
    )
