"""Which layouts of bare boards a text could have: lines, grids, those with sizes, or a judge's."""

import math
import re
from collections.abc import Iterator
from itertools import islice

from minmoves.errors import InputError
from minmoves.formats import judge_inputs as inputs
from minmoves.formats import sized
from minmoves.formats.board_text import row_cells
from minmoves.formats.judge_problems import PROBLEMS
from minmoves.formats.sample import SAMPLED_LINES, Sample
from minmoves_solvers import MAX_SIDE
from minmoves_solvers.puzzles.registry import find_puzzle

_HEADER = re.compile(r"[1-9][0-9]*(?:[\s,;]+[0-9]+){0,2}")


def layouts_of(sample: Sample) -> list[str]:
    fit = _Fit(sample)
    return fit.layouts_with_a_header() or fit.bare_layouts()


class _Fit:
    def __init__(self, sample: Sample) -> None:
        self._source, self._reading, self.lines = sample.source, sample.reading, sample.lines
        self._puzzle = find_puzzle(sample.reading.puzzle or "")
        self._widths = [len(row_cells(line, sample.reading)) for line in self.lines]
        paragraphs = re.split(r"\n\n+", "\n".join(sample.with_blanks).strip("\n"))
        widths = iter(self._widths)
        self._grids = [list(islice(widths, part.count("\n") + 1)) for part in paragraphs]

    def layouts_with_a_header(self) -> list[str]:
        """Those that fit line by line, with whatever else then fits as well as they do."""
        found = [name for name in ("sized", "sized-start") if self._misfit(name) is None]
        if not found:
            return []
        could_be_cells = self._puzzle is None or set(self.lines[0].split()[0]) <= set(
            "".join(self._puzzle.alphabets)
        )
        if could_be_cells and all(map(self._is_board, self._widths)):
            found.append("lines")
        if could_be_cells and all(map(self._is_grid, self._grids)):
            found.append("grids")
        return found + [
            name
            for name, problem in PROBLEMS.items()
            if self._puzzle is None or problem.puzzle == self._puzzle.name
            if inputs.fits(problem, self._source, self._reading.encoding)
        ]

    def bare_layouts(self) -> list[str]:
        """Say which of `lines` and `grids` make sense of most of it, unless it may have headers."""
        choices, encoding = self._layouts_of_most(), self._reading.encoding
        if len(choices) == 1 and len(set(self._widths)) == 1:
            return choices
        judges = [
            name
            for name, problem in PROBLEMS.items()
            if self._puzzle is None or problem.puzzle == self._puzzle.name
            if inputs.begins_like(problem, self._source, encoding)
        ]
        faults = {name: self._fault_as_judge(name) for name in judges}
        others = "".join(f"; --format {name} reads it without headers" for name in choices)
        if None not in faults.values():
            for name, fault in faults.items():
                raise InputError(f"{fault} (taking it as the input of {name}){others}")
            if self._has_headers():
                raise InputError(
                    f"{self._misfit('sized')} (taking it as grids under sizes){others}"
                )
        return choices + [name for name in judges if faults[name] is None]

    def _fault_as_judge(self, name: str) -> InputError | None:
        try:
            cases = inputs.read_cases(PROBLEMS[name], self._source, self._reading.encoding)
            list(islice(cases, SAMPLED_LINES))
        except InputError as error:
            return error
        return None

    def _misfit(self, layout: str) -> InputError | None:
        read = sized.boards if layout == "sized" else sized.board_with_start
        if layout == "sized-start" and self._puzzle and not self._puzzle.usual_colours:
            return self._source.error(f"{self._puzzle.name} has no start cell")
        try:
            list(islice(read(self._source, self._reading), SAMPLED_LINES // MAX_SIDE))
        except InputError as error:
            return error
        return None

    def _has_headers(self) -> bool:
        """Say whether it begins with numbers that are unlike its rows, or has a grid under its
        size.
        """
        widths = self._widths
        is_unlike = len(widths) > 1 and widths[0] <= 3 and widths[0] < widths[1]
        if is_unlike and _HEADER.fullmatch(self.lines[0]) and not self._are_separated():
            return True
        return any(
            widths[at] != cols and widths[at + 1 : at + 1 + rows] == [cols] * rows
            for at, (rows, cols) in self._sizes()
        )

    def _sizes(self) -> Iterator[tuple[int, tuple[int, int]]]:
        for at, line in enumerate(self.lines):
            size = sized.size_in(line) if len(line) < 6 and line[0] != "0" else None
            if size and min(size) > 1 and max(size) <= MAX_SIDE:
                yield at, size

    def _are_separated(self) -> bool:
        return _most([bool(re.search(r"[/|].|^\[|/$", line)) for line in self.lines])

    def _layouts_of_most(self) -> list[str]:
        if self._are_separated():
            is_barred = all(re.fullmatch(r"[^|](\|[^|])+\|?", line) for line in self.lines)
            return ["lines", "grids"] if is_barred and len(self.lines) > 1 else ["lines"]
        as_lines = _most(list(map(self._is_board, self._widths)))
        if as_lines and len(self._grids) == len(self.lines):
            return ["lines"]  # a flat text is a square, not a single row
        as_grids = _most(list(map(self._is_grid, self._grids)))
        return [name for name, fits in (("lines", as_lines), ("grids", as_grids)) if fits]

    def _is_board(self, cells: int) -> bool:
        size = self._reading.size
        return cells == math.prod(size) if size else math.isqrt(cells) ** 2 == cells

    def _is_grid(self, widths: list[int]) -> bool:
        shape, size = (len(widths), widths[0]), self._reading.size
        return len(set(widths)) == 1 and (shape == size if size else max(shape) <= MAX_SIDE)


def _most(flags: list[bool]) -> bool:
    return 2 * sum(flags) >= len(flags)
