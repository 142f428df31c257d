"""What surrounds every call from Python."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from minmoves.errors import MinmovesError
from minmoves.settings.commands import Generating, Grading, Verifying
from minmoves.settings.declaration import settings_of
from minmoves.settings.job import Job
from minmoves.settings.process_limits import within_limits

# A quoted stretch is the user's own text, such as a board, and stays as it is.
_FLAG_OR_QUOTE = re.compile(r"""(?<!\w)'[^']*'|(?<![\w-])--[a-z]+(?:-[a-z]+)*""")


@contextmanager
def called_from_python() -> Iterator[None]:
    """Check the process's limits, and have errors name keywords in place of flags."""
    try:
        with within_limits():
            yield
    except MinmovesError as error:
        error.args = (with_keywords(str(error)),)
        raise


def with_keywords(message: str) -> str:
    groups = (Job, Generating, Verifying, Grading)
    settings = (setting for group in groups for setting in settings_of(group).values())
    keywords = {setting.flag: f"`{setting.name}`" for setting in settings}
    return _FLAG_OR_QUOTE.sub(lambda found: keywords.get(found[0], found[0]), message)
