"""The manual's blocks of code, and running them as a reader would."""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from processes import finished
from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ON_PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
AUTHOR = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "tests", "EMAIL": "tests@example.invalid"}.items()
}


class Block(NamedTuple):
    language: str
    code: str

    @property
    def is_marked(self):
        """Its first line says that the tests do not run it, or do so only with another program."""
        return self.code.lstrip().startswith(
            ("# Not run by the tests", "# The tests run this only")
        )


def blocks_of(page):
    return [
        Block(*found) for found in re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```", page.read_text())
    ]


def run_script(script):
    script = re.sub(
        r"(?m)^(.*)  # exits with (\d)$", r"code=0; \1 || code=$?; [ $code = \2 ]", script
    )
    return finished("bash", "-euc", script, environment=ON_PATH | AUTHOR).out


def run_block(block):
    """Give what it prints."""
    if block.language == "sh":
        return run_script(block.code.replace("make test", "make --dry-run test"))
    run = finished(sys.executable, "-c", block.code)
    assert run.err == ""
    return run.out
