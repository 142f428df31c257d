"""The beginning of a text file, by which its format is told."""

import re

from minmoves.settings.job import Reading
from minmoves.storage.sources import Source
from minmoves.storage.text import plain_chunks

SAMPLED_LINES = 5000  # more than the numbers of the largest 99problems file
_MARKUP = re.compile(r"\s*<(?:[?!]|[A-Za-z][\w:.-]*[\s/>])")


def has_comments(reading: Reading) -> bool:
    return "#" not in f"{reading.symbols}{reading.puzzle}"  # as a symbol, or as a hole


def is_comment(line: str, reading: Reading) -> bool:
    return line[:2].rstrip() == "#" and has_comments(reading)


class Sample:
    """Its lines are trimmed, and leave out comments."""

    def __init__(self, source: Source, reading: Reading) -> None:
        self.source, self.reading = source, reading
        _, self.text = next(plain_chunks(source, reading.encoding), (1, ""))
        every = enumerate(map(str.strip, self.text.split("\n", SAMPLED_LINES)[:SAMPLED_LINES]), 1)
        kept = [(number, line) for number, line in every if not is_comment(line, reading)]
        self.with_blanks = [line for _, line in kept]
        self.numbered = [(number, line) for number, line in kept if line]
        self.lines = [line for _, line in self.numbered]

    def refuse_markup(self) -> None:
        if _MARKUP.match(self.text) and "<" not in (self.reading.symbols or ""):
            raise self.source.error(
                "this is markup, such as XML or HTML, a format that is not read"
            )
