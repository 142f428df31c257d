"""Answers in a plain text file: one a line, or each under the number of its moves."""

from collections.abc import Sequence

from minmoves.grading.extraction import SEPARATORS
from minmoves.storage.sources import Source
from minmoves.storage.text import is_whole_number, numbered_lines


def answers_in_text(source: Source, board_counts: Sequence[int]) -> list[str]:
    """`board_counts` are the numbers of answers that would fit the boards."""
    lines = [line for _, line in numbered_lines(source, None)]
    if len(lines) in board_counts:  # an empty line then answers a board that is already won
        return [line or "[]" for line in lines]
    if not (lines := list(filter(None, lines))):
        raise source.error("the file is empty")
    if len(lines) > min(board_counts) and len(lines) not in board_counts:
        counted_answers = _under_counts(lines)
        if counted_answers is not None and len(counted_answers) in board_counts:
            return counted_answers
    return lines


def without_count(text: str) -> str:
    """Drop a first line that only says how many moves follow."""
    lines = list(filter(None, map(str.strip, text.splitlines())))
    # With a move a line, a count could not be told from a first move.
    if len(lines) > 1 and len(_items(lines[1])) > 1 and (found := _under_counts(lines)):
        return found[0] if len(found) == 1 else text
    return text


def _under_counts(lines: list[str]) -> list[str] | None:
    """Read the lines as counts, each followed by its moves; or give None if they are not."""
    answers, at = [], 0
    while at < len(lines):
        if lines[at].lower() in ("-1", "unsolvable", "impossible"):
            answers.append("unsolvable")
            at += 1
            continue
        if not is_whole_number(lines[at]):
            return None
        count, below = int(lines[at]), lines[at + 1] if at + 1 < len(lines) else ""
        pairs = below.count("(") or below.count("[") - below.startswith("[[")
        is_spelled = len(_items(below)) == 1 and len(below) == count
        one_each = lines[at + 1 : at + 1 + count]
        widths = {len(_items(line)) for line in one_each}
        if count == 0:
            moves, taken = "[]", 0
        elif len(one_each) == count and widths == {2}:
            moves, taken = " ".join("({}, {})".format(*_items(line)) for line in one_each), count
        elif count in (len(_items(below)), pairs) or is_spelled:
            moves, taken = below, 1
        elif len(one_each) == count and widths == {1}:
            moves, taken = " ".join(one_each), count
        else:
            return None
        answers.append(moves)
        at += 1 + taken
    return answers


def _items(line: str) -> list[str]:
    return list(filter(None, SEPARATORS.split(line)))
