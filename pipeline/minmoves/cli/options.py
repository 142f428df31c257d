"""The options that several commands take and that are no settings."""

import re
from collections import Counter
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from minmoves.cli.flags import format_names
from minmoves.cli.session import say
from minmoves_solvers.core.wording import without_secrets

_TEXTS = (str, list[str])


def _leave_out_types(parameters: list[Any]) -> None:
    """Typer's help names Python's types, such as `<bool>`; ours shows only what is to be typed."""
    for parameter in parameters:
        shown = parameter.metavar if parameter.param_type_name == "option" else None
        parameter.display_type_rich = lambda ctx, shown=shown: shown


def _pass_text_through(parameter: Any) -> None:
    """Typer would load pydantic to turn text into text, which is a tenth of a short run."""
    convert = parameter.process_value
    is_text = getattr(getattr(parameter, "type_descriptor", None), "annotation", None) in _TEXTS

    def process_value(ctx: Any, value: Any) -> Any:
        if value is None or value == ():
            return convert(ctx, value) if parameter.required else None
        if is_text:
            return list(value) if isinstance(value, tuple) else value
        return convert(ctx, value)

    parameter.process_value = process_value


class Group(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for parameter in self.params:
            _pass_text_through(parameter)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Typer's own refusals repeat what was typed."""
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := vars(error).get("message"), str):
                vars(error)["message"] = without_secrets(message)
            raise

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _leave_out_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _leave_out_types(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Braces around what is required would read as a choice."""
        return [re.sub("[{}]", "", piece) for piece in super().collect_usage_pieces(ctx)]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of a repeated option the last value wins, as scripts may expect, but not in silence."""
        unparsed = list(args)
        for parameter in self.params:
            _pass_text_through(parameter)
        rest = super().parse_args(ctx, args)
        values, _, order = self.make_parser(ctx).parse_args(unparsed)
        for option, count in Counter(order).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                last = values[str(option.name)]
                say(f"warning: {option.opts[0]} is given {count} times; only {last} counts")
        return rest


Output = Annotated[
    str,
    typer.Option("--output", "-o", metavar="OUT", help="The file to write; - for standard output."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Results = Annotated[str, typer.Argument(metavar="RESULTS", help="A file written by solve.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


To = Annotated[
    str | None,
    typer.Option(
        help="The format to write, if the suffix does not say: also lines, grids or a judge.",
        metavar="F",
        autocompletion=format_names,
    ),
]
