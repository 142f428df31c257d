"""Solving whole boards. Islands share only their last colour, so each is solved by itself."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.core.batch import PENDING, Boards, Results, moves_of
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import (
    Meter,
    begin_board,
    end_board,
    halt,
    is_halted,
    set_exempt,
    verdict_of,
)
from minmoves_solvers.native.bits import larger, smaller
from minmoves_solvers.native.jit import entry, inline, kernel
from minmoves_solvers.native.lanes import LANES, WIDE_WORDS, WORDS, any_set, word_count
from minmoves_solvers.native.span import Ints, ints, skip, view
from minmoves_solvers.puzzles.free.rules import COLOURS, FreeFlood
from minmoves_solvers.puzzles.free.search.bound import IS_STOPPED, STAMP, TICKS, Room
from minmoves_solvers.puzzles.free.search.islands import NONE, Cells, Tables, sort_cells, survey
from minmoves_solvers.puzzles.free.search.passes import Search, first_solution, improve
from minmoves_solvers.puzzles.free.search.states import States

SHAPES_TO_COMPILE = ((2, 2),)
WIDEST_BEAM = 1 << 30  # Tests lower this, since good beams would hide an unsound pass.
_KEPT_BELOW_NODES = 300_000

_spare = threading.local()  # Each thread keeps its room, as fresh pages cost more than a board.


class Totals(NamedTuple):
    """By the colour on which the game ends, these are of the islands so far."""

    lengths: Ints
    lower_bounds: Ints
    moves: Ints


class Workspace(NamedTuple):
    cells: Cells
    tables: Tables
    room: Room
    states: States
    totals: Totals
    island_moves: Ints

    @classmethod
    def allocate(cls, neighbours: NDArray[np.int32], words: int, memory_bytes: int) -> "Workspace":
        """This only reserves addresses, but the system may ration those too (`ulimit -v`)."""
        cells, regions = len(neighbours), min(len(neighbours), 64 * words)
        try:
            states = States.allocate(regions, words, memory_bytes)
        except MemoryError:
            if memory_bytes == 0:
                raise
            return cls.allocate(neighbours, words, memory_bytes // 4)
        totals = Totals(ints(COLOURS), ints(COLOURS), ints(COLOURS * cells, np.int16))
        tables, room = Tables.allocate(regions, words), Room.allocate(regions, words)
        return cls(Cells.allocate(neighbours), tables, room, states, totals, ints(cells, np.int16))


def is_always_quick(_puzzle: FreeFlood, _rows: int, _cols: int) -> bool:
    return False


def compile_rare_kernels(puzzle: FreeFlood) -> None:
    """Only an island of very many regions needs the wide vectors."""
    chequers = np.indices((1, 17, 17)).sum(axis=0).astype(np.uint8) % 2
    boards, results = Boards.of(chequers, np.zeros(1, np.int16)), Results.allocate(1, chequers.size)
    solve(puzzle, boards, Meter.start(Limits(nodes=1)), results)


def solve(puzzle: FreeFlood, boards: Boards, meter: Meter, results: Results) -> None:
    search(puzzle, boards, np.full(boards.total, NONE), meter, results)


def search(
    puzzle: FreeFlood, boards: Boards, fewest: NDArray[np.int64], meter: Meter, results: Results
) -> None:
    """Where a board is known to need the `fewest` moves, only decide whether so many win."""
    neighbours, goal = puzzle.neighbours(boards.rows, boards.cols), puzzle.goal
    for words in (WORDS, WIDE_WORDS):
        key = (puzzle.name, boards.rows, boards.cols, words, meter.memory_limit)
        work = vars(_spare).pop("rooms", {}).get(key)
        work = work or Workspace.allocate(neighbours, words, meter.memory_limit)
        _solve_boards(
            boards, view(fewest), NONE if goal is None else goal, WIDEST_BEAM, work, meter, results
        )
        if results.nodes.array.max() < _KEPT_BELOW_NODES:
            _spare.rooms = {key: work}
        if len(neighbours) <= LANES or results.outcome.array.all() or meter.is_used_up():
            return


@entry
def _solve_boards(
    boards: Boards,
    fewest: Ints,
    goal: int,
    widest: int,
    work: Workspace,
    meter: Meter,
    results: Results,
) -> None:
    """Solve the pending boards whose islands fit the workspace's vectors."""
    cells, totals = work.cells, work.totals
    for index in range(boards.total):
        if results.outcome[index] != PENDING or not begin_board(meter, results, index):
            continue
        board = skip(boards.cells, index * cells.stack.size)
        (islands, colours), most_regions = sort_cells(board, goal, cells), 0
        for number in range(islands):
            most_regions = larger(most_regions, cells.regions_in[number])
        if most_regions > 64 * word_count(work.tables.balls[0]):
            continue
        ends = colours if goal == NONE and islands > 1 else 1
        for end in range(ends):
            totals.lengths[end] = totals.lower_bounds[end] = 0
        work.room.counters[TICKS] = work.room.counters[IS_STOPPED] = 0
        for number in range(islands):
            island = survey(board, cells, number, colours, work.tables)
            own_goal = NONE if goal == NONE else cells.number_of[goal]
            search = Search(
                island, own_goal, cells.palette, work.states, work.room, meter, work.island_moves
            )
            _add_island(search, fewest[index] if islands == 1 else NONE, widest, ends, totals)
        _write_result(totals, ends, meter, results, index)


@kernel
def _add_island(search: Search, fewest: int, widest: int, ends: int, totals: Totals) -> None:
    """An island that can end in m moves can end on any colour in m + 1, and perhaps in m."""
    island, meter, counters = search.island, search.meter, search.room.counters
    counters[STAMP] += 1
    best, lower = fewest + 1, larger(fewest, 0)
    if fewest == NONE or island.regions == 1:
        # An earlier island may have used the limits up, but there must be a solution to give.
        verdict, counters[IS_STOPPED] = verdict_of(meter), False
        halt(meter, PENDING)
        set_exempt(meter, True)
        best = first_solution(search)
        set_exempt(meter, False)
        halt(meter, verdict)
    best, lower = improve(search, best, lower, widest)
    for end in range(ends):
        moves = skip(totals.moves, end * search.moves.size + totals.lengths[end])
        for place in range(smaller(best, search.moves.size)):
            moves[place] = search.moves[place]
        length, bound = best, lower
        if ends > 1 and not _ends_on(search, best, end):
            moves[best] = island.tables.first_cell[0] * COLOURS + search.palette[end]
            again = Search(island, end, search.palette, search.states, search.room, meter, moves)
            length, bound = improve(again, best + 1, lower, widest)
        totals.lengths[end] += length
        totals.lower_bounds[end] += bound


@inline
def _ends_on(search: Search, length: int, colour: int) -> bool:
    if length == 0:
        return any_set(search.island.tables.of_colour[colour])
    return search.moves[length - 1] % COLOURS == search.palette[colour]


@inline
def _write_result(totals: Totals, ends: int, meter: Meter, results: Results, index: int) -> None:
    best, lower, moves = 0, totals.lower_bounds[0], moves_of(results, index)
    for end in range(ends):
        best = end if totals.lengths[end] < totals.lengths[best] else best
        lower = smaller(lower, totals.lower_bounds[end])
    room = totals.moves.size // COLOURS
    for place in range(smaller(totals.lengths[best], room)):
        moves[place] = totals.moves[best * room + place]
    if is_halted(meter) and lower == totals.lengths[best]:
        halt(meter, PENDING)  # A proof stands, even if a limit struck after it.
    end_board(meter, results, index, totals.lengths[best], lower)
