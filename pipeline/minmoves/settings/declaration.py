"""How a setting is declared: once, as a field of a dataclass.

The field is the Python keyword and the job-file key, and `cli` makes the flag from it. Type
checkers read what it accepts from `__set__`, and what it holds from `__get__`.
"""

import difflib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, ParamSpec, TypeVar, cast, get_args, get_origin

from minmoves.errors import UsageError
from minmoves.settings.values import to_truth

Given = TypeVar("Given")
Held = TypeVar("Held")
Arguments = ParamSpec("Arguments")
Call = TypeVar("Call")
Result = TypeVar("Result")


@dataclass
class Setting(Generic[Given, Held]):
    parse: Callable[[Any], Held]
    expected: str  # completes "NAME must be ..."
    help: str
    metavar: str = ""  # empty for a switch
    default: Any = None  # an empty tuple for a flag that may be repeated
    flags: tuple[str, ...] = ()  # if not just its name
    affects_answers: bool = False  # an unfinished run is then tied to its value

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.panel = name, getattr(owner, "panel", None)

    @property
    def flag(self) -> str:
        return self.flags[0] if self.flags else f"--{self.name.replace('_', '-')}"

    def __get__(self, instance: object, owner: type) -> Held:
        return cast(Held, self.default if instance is None else vars(instance)[self.name])

    def __set__(self, instance: object, value: Given) -> None:
        if self.name in vars(instance):  # mypy misreads descriptors in a frozen dataclass
            raise AttributeError(f"{self.name} cannot be changed")
        vars(instance)[self.name] = self.default if value is None else self.parsed(value)

    def parsed(self, value: Any) -> Held:
        try:
            return self.parse(value)
        except (ValueError, TypeError, LookupError, OverflowError):
            raise UsageError(f"{self.name} must be {self.expected}, not {value!r:.60}") from None


def switch(help: str) -> Setting[bool, bool]:
    """Declare an option that is off unless it is given."""
    return Setting(to_truth, "true or false", help, default=False)


def settings_of(group: type) -> dict[str, Setting[Any, Any]]:
    """Inherited ones first."""
    members = (pair for base in reversed(group.__mro__) for pair in vars(base).items())
    return {name: member for name, member in members if isinstance(member, Setting)}


def parse_settings(group: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Settings by name, as people write them. None means not given."""
    known = settings_of(group)
    for name in given.keys() - known.keys():
        close = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f"did you mean {close[0]}?" if close else f"there are: {', '.join(known)}"
        raise UsageError(f"unknown setting {name!r}; {hint}")
    return {name: known[name].parsed(value) for name, value in given.items() if value is not None}


def taking(
    call: Callable[Arguments, Call],
) -> Callable[[Callable[[Call], Result]], Callable[Arguments, Result]]:
    """Give a function of one dataclass that dataclass's own signature."""

    def decorate(function: Callable[[Call], Result]) -> Callable[Arguments, Result]:
        @wraps(function)
        def public(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            return function(call(*arguments, **keywords))

        accepted = [
            each.replace(annotation=get_args(each.annotation)[0])
            if get_origin(each.annotation) is Setting
            else each
            for each in inspect.signature(call).parameters.values()
        ]
        vars(public)["__signature__"] = inspect.signature(function).replace(parameters=accepted)
        return public

    return decorate
