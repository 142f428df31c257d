"""TOML job files: the settings of `solve` under the same names."""

import tomllib
from pathlib import Path
from typing import Any

from minmoves.errors import InputError, UsageError
from minmoves.formats.sources import Source
from minmoves.formats.text import plain_chunks
from minmoves.job import STANDARD_STREAM, parse_settings

_MOST_CHARACTERS = 1 << 20


def read_job_file(path: Path) -> dict[str, Any]:
    """The file's settings, with its paths taken as relative to it."""
    text = ""
    for _, chunk in plain_chunks(Source(str(path), path), encoding=None):
        text += chunk
        if len(text) > _MOST_CHARACTERS:
            raise InputError(f"{path}: this is too long to be a job file")
    try:
        settings = parse_settings(tomllib.loads(text))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None

    def beside(named: Path) -> Path:
        at_home = named.parts[:1] == ("~",)
        return (
            named
            if named == STANDARD_STREAM
            else named.expanduser()
            if at_home
            else path.parent / named
        )

    if "input" in settings:
        settings["input"] = tuple(map(beside, settings["input"]))
    return settings | {key: beside(settings[key]) for key in ("output", "reuse") if key in settings}
