"""Sets of distinct boards: a fixed stream of candidates, filtered strictly in its order."""

import math
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import count

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.checking.replay import NO_REASON, reasons_unsolvable
from minmoves.errors import RunError, UsageError
from minmoves.execution.choice import open_engine
from minmoves.execution.scheduler import Scheduler
from minmoves.generating.sampling import all_boards, random_boards, scrambled_boards
from minmoves.generating.symmetry import SeenBoards
from minmoves.records import Progress
from minmoves.settings.job import Running
from minmoves.solving.in_memory import solve_blocks
from minmoves.storage.output import whole_file
from minmoves.tables.tally import value_counts
from minmoves.tables.writing import board_writer
from minmoves_solvers.codec.columns import to_mask
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.puzzle import Puzzle

_SCHEMA = pa.schema({"id": pa.int64(), "puzzle": pa.string(), "board": pa.string()})
_MOST_LISTED = 1 << 32
_SCRAMBLED_ABOVE = 1 << 24  # solvable boards: among more, most lengths are too rare to be drawn
_CELLS_A_BATCH = 1 << 21
_FIRST_BATCH = 64
# Counted in nodes and cells rather than seconds, so that giving up is the same on every machine.
_PATIENCE = 1 << 29
_NODES_AN_EFFORT = 3  # leaves a margin, so that a changed search still meets every old request
_EFFORT_TO_REMEMBER = 200  # what it costs to look a board up among those seen


@dataclass(frozen=True)
class Request:
    puzzle: Puzzle
    shape: tuple[int, int]
    count: int | None  # None for all
    seed: int = 0
    colours: int | None = None
    solvable: bool = False
    lengths: range | None = None
    balanced: bool = False
    up_to_symmetry: bool = False

    def __post_init__(self) -> None:
        puzzle, cells = self.puzzle, self.shape[0] * self.shape[1]
        longest = puzzle.longest_solution(*self.shape)
        if self.colours is not None and not (
            puzzle.usual_colours and 1 <= self.colours <= puzzle.states
        ):
            raise UsageError("--colors is for flood only, and goes from 1 to 36")
        if self.balanced and (self.lengths is None or self.count is None):
            raise UsageError("--balanced needs --length and --count")
        if self.lengths and self.lengths[-1 if self.balanced else 0] > longest:
            raise UsageError(f"no board of {cells} cells needs more than {longest} moves")


def write_set(
    request: Request,
    running: Running,
    path: str,
    to: str | None,
    progress: Progress,
    *,
    overwrite: bool,
) -> int:
    """Returns the number of boards."""
    write, made = board_writer(path, to, "the generated set"), 0

    def numbered(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
        nonlocal made
        for batch in batches:
            yield made, batch
            made += len(batch)
            progress("Generating", made, request.count or made)

    with (
        whole_file(path, overwrite=overwrite) as file,
        closing(_generate(request, running)) as batches,
    ):
        write(numbered(batches), _SCHEMA, file)
    return made


def _generate(request: Request, running: Running) -> Generator[pa.RecordBatch, None, None]:
    stream, made = _Candidates(request), 0
    total = stream.size
    if request.count is None and total > _MOST_LISTED:
        raise UsageError(f"--all would list over {_MOST_LISTED:,} boards; use --count")
    if request.count is not None and request.count > total:
        raise UsageError(f"--count is {request.count:,}, but such boards number only {total:,}")
    with open_engine(running if request.lengths else Running(engine="inline")) as engine:
        selector = _Selector(request, Scheduler(engine, running), stream)
        for cells in stream.batches():
            chosen = selector.chosen_from(cells)
            yield chosen.add_column(0, "id", pa.array(np.arange(made, made + len(chosen))))
            made += len(chosen)
            if made == request.count:
                return
    if request.count is not None or made == 0:
        raise UsageError(f"all {total:,} candidates were tried, and {selector.shortfall()}")


class _Candidates:
    def __init__(self, request: Request) -> None:
        self._request, puzzle, shape = request, request.puzzle, request.shape
        self._values = request.colours or puzzle.usual_colours or puzzle.states
        self._finish: Callable[[Cells], Cells] = lambda cells: cells
        self.has_unsolvable = request.solvable and len(puzzle.invariants(*shape)) > 0
        if (request.solvable or request.lengths) and (solvable := puzzle.solvable_boards(*shape)):
            self.has_unsolvable = False
            shape, self._finish = (1, len(solvable.free_cells)), solvable.completed
        self._drawn_shape = shape
        self.size: int = self._values ** (shape[0] * shape[1])
        is_selective = bool(request.lengths) and request.count is not None
        can_scramble = len(puzzle.won_boards(*request.shape)) > 0
        self.may_repeat = is_selective and can_scramble and self.size > _SCRAMBLED_ABOVE

    def batches(self) -> Iterator[Cells]:
        most = max(1, _CELLS_A_BATCH // math.prod(self._request.shape))
        first = 0
        for doublings in count():
            stop = min(first + min(most, _FIRST_BATCH << min(doublings, 30)), self.size)
            if stop == first:
                return
            yield self._between(first, stop)
            first = stop

    def _between(self, first: int, stop: int) -> Cells:
        request, seed = self._request, self._request.seed
        if self.may_repeat and request.lengths:
            most = request.puzzle.longest_solution(*request.shape)
            presses = range(request.lengths.start, min(request.lengths.stop, most + 1))
            return scrambled_boards(seed, request.puzzle, request.shape, presses, first, stop)
        if request.count is None:
            return self._finish(all_boards(self._values, self._drawn_shape, first, stop))
        return self._finish(random_boards(seed, self._values, self._drawn_shape, first, stop))


class _Selector:
    """Its choices must not depend on where the batches happen to end."""

    def __init__(self, request: Request, scheduler: Scheduler, stream: _Candidates) -> None:
        self._request, self._scheduler = request, scheduler
        self._seen, self._has_unsolvable = None, stream.has_unsolvable
        if stream.may_repeat or request.up_to_symmetry:
            self._seen = SeenBoards(request.puzzle, up_to_symmetry=request.up_to_symmetry)
        self._taken: Counter[int] = Counter()  # by length
        self._shares: dict[int, int] = {}
        if request.balanced and request.lengths and request.count:
            each, extra = divmod(request.count, len(request.lengths))
            self._shares = {n: each + (place < extra) for place, n in enumerate(request.lengths)}
        self._effort_in_vain = 0

    def chosen_from(self, cells: Cells) -> pa.RecordBatch:
        request = self._request
        room = len(cells) if request.count is None else request.count - self._taken.total()
        boards = Group.of(request.puzzle, cells).as_table()
        lengths, is_wanted = np.zeros(len(cells), np.int32), np.ones(len(cells), bool)
        efforts, results = np.full(len(cells), cells[0].size), None
        if request.lengths:
            (results,) = solve_blocks(self._scheduler, [boards])
            lengths = results["length"].fill_null(-1).to_numpy()
            efforts = efforts + results["nodes"].to_numpy() // _NODES_AN_EFFORT
            is_wanted = (lengths >= request.lengths.start) & (lengths < request.lengths.stop)
        if self._has_unsolvable:
            is_wanted &= reasons_unsolvable(Group.of(request.puzzle, cells)) == NO_REASON
        if self._seen is not None:
            efforts = efforts + _EFFORT_TO_REMEMBER * (is_wanted | (request.lengths is None))
            is_wanted[is_wanted] = self._seen.admit(cells[is_wanted])
        for length, share in self._shares.items():
            fitting = np.flatnonzero(is_wanted & (lengths == length))
            is_wanted[fitting[share - self._taken[length] :]] = False
        chosen = np.flatnonzero(is_wanted)[:room]
        looked_at = chosen[-1] + 1 if len(chosen) == room else len(cells)
        if results is not None:
            _require_proofs(results.slice(0, looked_at), boards["board"])
        self._taken.update(value_counts(lengths[chosen]))
        self._spend(efforts[:looked_at], chosen)
        return boards.take(chosen)

    def shortfall(self) -> str:
        if not (self._request.count and self._taken.total()):
            return "none fits"
        found = f"only {self._taken.total():,} of {self._request.count:,} boards were found"
        lacking = ", ".join(str(n) for n, share in self._shares.items() if self._taken[n] < share)
        return f"{found}; there are too few of length {lacking}" if lacking else found

    def _spend(self, efforts: NDArray[np.integer], chosen: NDArray[np.intp]) -> None:
        spent = np.concatenate([[0], np.cumsum(efforts)])
        begins = np.concatenate([[-self._effort_in_vain], spent[chosen + 1]])
        droughts = np.concatenate([spent[chosen], spent[-1:]]) - begins
        self._effort_in_vain = int(droughts[-1])
        if self._request.count is not None and droughts.max() > _PATIENCE:
            raise UsageError(f"such boards are too rare, if there are any: {self.shortfall()}")


def _require_proofs(results: pa.RecordBatch, texts: pa.Array) -> None:
    unproven = np.flatnonzero(to_mask(results["message"].is_valid()))
    if len(unproven):
        first = int(unproven[0])
        raise RunError(
            f"the candidate {texts[first].as_py()[:80]} could not be proven: "
            f"{results['message'][first]}. "
            "Skipping it would make the set depend on the machine; raise the limit"
        )
