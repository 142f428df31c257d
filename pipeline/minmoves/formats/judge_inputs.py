"""A judge's input: read leniently, written exactly, and held to its statement."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count, islice, zip_longest

import numpy as np
import pyarrow as pa

from minmoves.errors import InputError
from minmoves.formats.batches import record_batches
from minmoves.formats.board_text import colour_symbol, in_rows
from minmoves.formats.format import Format
from minmoves.formats.judge_problems import PROBLEMS, Case, Framing, Problem, Sizing
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source
from minmoves.storage.text import is_whole_number, numbered_lines
from minmoves_solvers import MAX_SIDE
from minmoves_solvers.codec.notation import symbol_values
from minmoves_solvers.core.wording import counted
from minmoves_solvers.puzzles.registry import PUZZLES

log = logging.getLogger(__name__)

MOST_BOARDS = 10_000_000
LAST_NAME = "end"
_SAMPLED_BOARDS = 5000
CLOSING_LINES = {Framing.UNTIL_ZERO: "0", Framing.NAMED: LAST_NAME}


class _Parser:
    def __init__(self, problem: Problem, source: Source, encoding: str | None) -> None:
        self._problem, self._source = problem, source
        self._lines: Iterator[tuple[int, str]] = (
            (number, text) for number, text in numbered_lines(source, encoding) if text
        )
        self._ahead, self._number = next(self._lines, None), 1
        self._values = symbol_values(PUZZLES[problem.puzzle], _symbols_of(problem))
        self.lacks_closing_line = False

    def cases(self) -> Iterator[Case]:
        framing = self._problem.framing
        if self._ahead is None:
            raise self._source.error("the file is empty")
        total = 1 if framing is Framing.SINGLE else None
        if framing is Framing.COUNTED:
            (total,) = self._numbers("the number of boards", 1, 0, MOST_BOARDS)
        closing = CLOSING_LINES.get(framing)
        for board in count(1) if total is None else range(1, total + 1):
            if closing and self._ahead is None:
                self.lacks_closing_line = True
                break
            if closing and self._ahead and self._ahead[1].lower() == closing:
                # In another case than the statement's, it is a name if a board follows.
                ending, following = self._ahead, next(self._lines, None)
                self._lines = chain([following] if following else [], self._lines)
                if ending[1] == closing or following is None:
                    self._take("")
                    break
            yield self._case(f"board {board}")
        if self._ahead is not None:
            line, text = self._ahead
            raise self._source.error(f"{text[:40]!r} follows the end of the input", line)

    def _take(self, lack: str) -> str:
        if self._ahead is None:
            raise self._error(f"the file ends here: {lack}")
        (self._number, text), self._ahead = self._ahead, next(self._lines, None)
        return text

    def _error(self, cause: str) -> InputError:
        return self._source.error(cause, self._number)

    def _numbers(self, what: str, how_many: int, low: int, high: int) -> list[int]:
        text = self._take(f"{what} is missing")
        words = text.split()
        if len(words) != how_many or not all(map(is_whole_number, words)):
            raise self._error(f"expected {what}, but found {text[:40]!r}")
        if not all(low <= int(word) <= high for word in words):
            raise self._error(f"{what} is {text}, outside {low} to {high:,}")
        return [int(word) for word in words]

    def _case(self, board: str) -> Case:
        problem, line = self._problem, self._ahead[0] if self._ahead else self._number
        name = self._take(f"{board} is missing") if problem.framing is Framing.NAMED else ""
        rows, cols = problem.largest
        if problem.sizing is not Sizing.FIXED:
            how_many = 1 if problem.sizing is Sizing.SIDE else 2
            sides = self._numbers(f"the size of {board}", how_many, 1, MAX_SIDE)
            rows, cols = sides[0], sides[-1]
        cells, is_single = self._row(board, 0, rows, cols), problem.framing is Framing.SINGLE
        if len(cells) == rows * cols and (self._ahead is None or not is_single or rows == 1):
            return Case(np.array(cells, np.uint8).reshape(rows, cols), name, line)  # on one line
        if is_single and problem.sizing is Sizing.FIXED and cols < len(cells) <= MAX_SIDE:
            rows = cols = len(cells)  # a larger square than the statement's
        grid = []
        for row in range(rows):
            cells = self._row(board, row, rows, cols) if row else cells
            if len(cells) != cols:
                found = counted(len(cells), "cell")
                raise self._error(f"row {row + 1} of {board} has {found}, not {cols}")
            grid.append(cells)
        return Case(np.array(grid, np.uint8), name, line)

    def _row(self, board: str, row: int, rows: int, cols: int) -> list[int]:
        words = self._take(
            f"{board} is cut short after {row} of its {counted(rows, 'row')}"
        ).split()
        symbols: Sequence[str] = "".join(words)
        is_numeric = self._problem.is_numeric
        if is_numeric and (len(words) > 1 or cols == 1):
            symbols = [colour_symbol(word) or word for word in words]
        for symbol in symbols:
            if symbol not in self._values:
                known = (
                    "a colour from 0 to 35" if is_numeric else " or ".join(self._problem.symbols)
                )
                raise self._error(f"{symbol[:20]!r} in {board} is not {known}")
        return [self._values[symbol] for symbol in symbols]


def read_cases(problem: Problem, source: Source, encoding: str | None = None) -> Iterator[Case]:
    """Accepts whatever has one clear meaning."""
    parser = _Parser(problem, source, encoding)
    yield from parser.cases()
    if parser.lacks_closing_line:
        log.warning("%s lacks its closing line; it may have been cut short", source.name)


def begins_like(problem: Problem, source: Source, encoding: str | None) -> bool:
    try:
        return next(_Parser(problem, source, encoding).cases(), None) is not None
    except InputError:
        return False


def fits(problem: Problem, source: Source, encoding: str | None) -> bool:
    """Say whether the file is this judge's to its closing line, or for as far as is sampled."""
    try:
        parser = _Parser(problem, source, encoding)
        return bool(list(islice(parser.cases(), _SAMPLED_BOARDS))) and not parser.lacks_closing_line
    except InputError:
        return False


def board_record(problem: Problem, case: Case, symbols: str = "") -> dict[str, str]:
    alphabet = np.frombuffer((symbols or PUZZLES[problem.puzzle].alphabets[0]).encode(), np.uint8)
    board = in_rows(alphabet[case.cells].tobytes().decode(), case.cells.shape[1])
    return {"id": case.name, "puzzle": problem.puzzle, "board": board}


def read_as_table(problem: Problem, source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    names = ["id"] * (problem.framing is Framing.NAMED) + ["puzzle", "board"]
    # The user's symbols speak of the file's own characters, so those must not be translated first.
    spell = partial(board_record, problem, symbols=_symbols_of(problem) if reading.symbols else "")
    records = map(spell, read_cases(problem, source, reading.encoding))
    return record_batches(records, pa.schema(dict.fromkeys(names, pa.string())))


def input_text(problem: Problem, cases: Sequence[Case]) -> str:
    """Exactly as the statement lays it out."""
    lines = [str(len(cases))] if problem.framing is Framing.COUNTED else []
    for number, case in enumerate(cases):
        rows, cols = case.cells.shape
        lines += [""] * (problem.has_blank_lines and number > 0)
        lines += [case.name] * (problem.framing is Framing.NAMED)
        if problem.sizing is not Sizing.FIXED:
            lines.append(f"{rows}" if problem.sizing is Sizing.SIDE else f"{rows} {cols}")
        for row in case.cells.tolist():
            symbols = (
                str(value) if problem.is_numeric else problem.symbols[value] for value in row
            )
            lines.append((" " * problem.is_spaced).join(symbols))
    if problem.framing in CLOSING_LINES:
        lines.append(CLOSING_LINES[problem.framing])
    return "".join(f"{line}\n" for line in lines)


def breach_of_statement(problem: Problem, case: Case) -> str | None:
    rows, cols = case.cells.shape
    if (rows, cols) not in problem.shapes():
        ends = dict.fromkeys("{}x{}".format(*problem.shapes()[end]) for end in (0, -1))
        return f"the board is {rows}x{cols}, but the statement allows {' to '.join(ends)}"
    if (highest := case.cells.max()) >= len(problem.symbols):
        return f"colour {highest} is beyond the statement's 0 to {len(problem.symbols) - 1}"
    if not problem.allows_solved and not case.cells.any():
        return f"the statement promises at least one {problem.symbols[1]}"
    if len(case.name.split()) > 1:
        return f"the name {case.name[:40]!r} is not a single word"
    return None


def validate(problem: Problem, source: Source) -> None:
    """Raises InputError at the first departure from the statement."""
    cases = list(_Parser(problem, source, None).cases())
    if not 1 <= len(cases) <= (most := problem.most_boards or MOST_BOARDS):
        raise source.error(f"there are {len(cases)} boards; the statement allows 1 to {most:,}")
    for case in cases:
        if breach := breach_of_statement(problem, case):
            raise source.error(breach, case.line)
    with source.open() as file:
        found = file.read().decode(errors="replace").splitlines(keepends=True)
    wanted = input_text(problem, cases).splitlines(keepends=True)
    for line, (actual, exact) in enumerate(zip_longest(found, wanted, fillvalue=""), 1):
        if actual != exact:
            cause = f"the statement's layout has {exact!r} here, not {actual[:80]!a}"
            raise source.error(cause, line)


def _symbols_of(problem: Problem) -> str:
    """Flood-It may use colours beyond the statement's."""
    return "" if problem.is_numeric else problem.symbols


FAMILY = tuple(
    Format(problem.name, problem.title, problem.example, partial(read_as_table, problem))
    for problem in PROBLEMS.values()
)
