"""TOML job files: the settings of `solve` under the same names."""

import tomllib
from pathlib import Path
from typing import Any

from minmoves.errors import InputError, UsageError
from minmoves.settings.declaration import parse_settings
from minmoves.settings.job import Job
from minmoves.storage.sources import Source
from minmoves.storage.text import plain_chunks
from minmoves.tables.flags import puzzle_named

_MOST_CHARACTERS = 1 << 20


def read_job_file(path: Path) -> dict[str, Any]:
    """The file's settings, with its paths taken as relative to it."""
    text = ""
    for _, chunk in plain_chunks(Source(str(path), path), encoding=None):
        text += chunk
        if len(text) > _MOST_CHARACTERS:
            raise InputError(f"{path}: this is too long to be a job file")
    try:
        settings = parse_settings(Job, tomllib.loads(text))
        if "puzzle" in settings:
            puzzle_named(settings["puzzle"])
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    for name in settings.keys() & {"input", "reuse"}:
        settings[name] = tuple(_beside(path, named) for named in settings[name])
    if "output" in settings:
        settings["output"] = _beside(path, settings["output"])
    return settings


def under_flags(settings: dict[str, Any], flags: dict[str, Any]) -> dict[str, Any]:
    """Flags win, also over the settings that they rule out."""
    flags, overruled = parse_settings(Job, flags), []
    if flags.get("engine") == "inline":
        overruled = ["workers", "address"]
    elif "workers" in flags or "address" in flags:
        overruled = ["engine"]
    return {name: value for name, value in settings.items() if name not in overruled} | flags


def _beside(job_file: Path, named: str) -> str:
    if named == "-" or "://" in named:
        return named
    path = Path(named).expanduser() if named.split("/")[0] == "~" else job_file.parent / named
    return str(path) + "/" * named.endswith("/")
