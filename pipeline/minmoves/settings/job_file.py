"""TOML job files: the settings of `solve` under the same names."""

import tomllib
from pathlib import Path
from typing import Any

from minmoves.errors import InputError, UsageError
from minmoves.settings.declaration import parse_settings
from minmoves.settings.job import Job
from minmoves_solvers.puzzles.options import NamingError
from minmoves_solvers.puzzles.registry import puzzle_called


def settings_in(text: str, path: Path) -> dict[str, Any]:
    """Give a job file's settings, with its paths taken as relative to it."""
    try:
        settings = parse_settings(Job, tomllib.loads(text))
        if "puzzle" in settings:
            puzzle_called(settings["puzzle"])
    except (UsageError, NamingError) as error:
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
    if "check" in flags:
        overruled += ["update", "overwrite", "restart", "reuse"]
    elif "update" in flags:
        overruled.append("check")
    return {name: value for name, value in settings.items() if name not in overruled} | flags


def _beside(job_file: Path, named: str) -> str:
    if named == "-" or "://" in named:
        return named
    path = Path(named).expanduser() if named.split("/")[0] == "~" else job_file.parent / named
    return str(path) + "/" * named.endswith("/")
