"""Putting the template, the style, the scripts and the data into one file."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template
from typing import IO, Any

from minmoves.formats.as_text import json_text
from minmoves.reporting.page.data import Gallery
from minmoves.reporting.selection import Selection
from minmoves_solvers import __version__

_SCRIPTS = ("parts.js", "game.js", "drawing.js", "summary.js", "player.js", "gallery.js")
_MOST_KINDS, _MOST_WORKERS, _MOST_SLOWEST = 24, 64, 10


def write_page(name: str, stats: dict[str, Any], selection: Selection, file: IO[bytes]) -> None:
    data = {"name": name, "run": _run_of(stats)} | Gallery(selection.rows()).as_json()
    style, script = _text_of("style.css"), "\n".join(map(_text_of, _SCRIPTS))
    # With no `<` in the data, no text of a user's can end its element.
    inert = json.dumps(json.loads(json_text(data)), separators=(",", ":")).replace("<", "\\u003c")
    page = Template(_text_of("template.html")).substitute(
        style=style,
        script=script,
        data=inert,
        version=__version__,
        style_hash=_hash_of(style),
        script_hash=_hash_of(script),
    )
    file.write(page.encode())


def _run_of(stats: dict[str, Any]) -> dict[str, Any]:
    """A file may have thousands of kinds and of workers, so only the largest are drawn."""
    kinds = sorted(stats["groups"], key=lambda kind: -kind["boards"])
    workers = [each for each in stats["workers"] if each["worker"] and each["solve_ns"]]
    slowest = [row for kind in kinds for row in kind["slowest"]]
    slowest.sort(key=lambda row: (-row["solve_ns"], row["row"]))
    return {
        "boards": stats["boards"],
        "counts": stats["counts"],
        "kinds": [kind | {"slowest": None, "hardest": None} for kind in kinds[:_MOST_KINDS]],
        "kindsLeftOut": len(kinds[_MOST_KINDS:]),
        "workers": sorted(workers, key=lambda each: -each["solve_ns"])[:_MOST_WORKERS],
        "workersLeftOut": len(workers[_MOST_WORKERS:]),
        "slowest": [
            row | {"id": None if row.get("id") is None else str(row["id"])[:200]}
            for row in slowest[:_MOST_SLOWEST]
        ],
    }


def _text_of(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash_of(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
