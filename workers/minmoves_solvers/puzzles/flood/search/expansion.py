"""The children of one block of a layer that could still win in time."""

from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.bits import low_bits, lowest_bit, popcount, smaller, without_lowest_bit
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import LANES, WORDS, Lanes, any_set, repeat, word_at
from minmoves_solvers.native.span import Ints, skip
from minmoves_solvers.native.threads import atomic_add
from minmoves_solvers.puzzles.flood.search.graph import Graph, Size
from minmoves_solvers.puzzles.flood.search.relaxed import (
    BOUND_SHIFT,
    find_useful_colours,
    make_hulls,
    play_and_bound,
)
from minmoves_solvers.puzzles.flood.search.sliced import (
    copy_lane,
    first_lanes,
    lanes_set,
    slice_states,
    transpose,
    word_of,
)
from minmoves_solvers.puzzles.flood.search.workspace import (
    CHILD_COUNT,
    COLOUR_BITS,
    CUT,
    EFFORT,
    IDLE,
    IS_FOR_CERTIFICATE,
    Scratch,
    Workspace,
    state_of,
)

_MOST_COLOURS_TRIED = 8  # With more, trying each as the last move costs more than it cuts.


@kernel
def expand_block(
    graph: Graph,
    size: Size,
    work: Workspace,
    scratch: Scratch,
    first: int,
    lanes: int,
    allowance: Depth,
    runs: Ints,
) -> None:
    """`runs` gets a pair for each colour: where some children begin, and how many they are."""
    nodes, parents = state_of(work, size, 0), scratch.queued_parents
    for lane in range(lanes):
        parents[lane] = first + lane
    slice_states(nodes, size.words, parents, lanes, scratch.parents)
    find_useful_colours(graph, size, scratch.parents, scratch.useful)
    moves, colours_used = _note_moves(size.colours, work, scratch, first, lanes)
    atomic_add(work.counters, EFFORT, moves)
    # Playing a colour at a time needs no more slicing, but leaves lanes empty.
    blocks = (moves + LANES - 1) // LANES
    is_by_colour = 4 * colours_used <= 5 * blocks
    if not is_by_colour:
        _queue_moves(size.colours, scratch, first)
    for run in range(size.colours):
        runs[2 * run + 1], queued = 0, run * LANES
        wanted = scratch.useful[run] if is_by_colour else first_lanes(moves - queued)
        if not any_set(wanted):
            continue
        for colour in range(size.colours):
            begin, end = (
                scratch.queue_starts[colour] - queued,
                scratch.queue_starts[colour + 1] - queued,
            )
            scratch.playing[colour] = (
                repeat(-(colour == run)) if is_by_colour else first_lanes(begin) ^ first_lanes(end)
            )
        if not is_by_colour:
            used = smaller(LANES, moves - queued)
            slice_states(nodes, size.words, skip(parents, queued), used, scratch.parents)
            scratch.playing[
                scratch.queued_colours[queued]
            ] |= ~wanted  # spare lanes repeat the first
        # A certificate's checker knows only the plain relaxed game.
        ends_really = size.colours <= _MOST_COLOURS_TRIED and not work.counters[IS_FOR_CERTIFICATE]
        passed, counted = play_and_bound(graph, size, scratch, wanted, allowance, ends_really)
        count = lanes_set(passed)
        row = atomic_add(work.counters, CHILD_COUNT, count)
        if count == 0 or row + count > work.capacity:
            continue
        runs[2 * run], runs[2 * run + 1] = row, count
        transpose(scratch.children, size.words + 1)
        places = scratch.sample
        _list_lanes(passed, places)
        for word in range(size.words):
            states = skip(work.states, row * size.words + word)
            for child in range(count):
                states[child * size.words] = word_of(scratch.children, places[child], word)
        for child in range(count):
            figures = word_of(scratch.children, places[child], size.words)
            work.children.scores[row + child] = counted - (figures & low_bits(BOUND_SHIFT))
            work.children.bounds[row + child] = figures >> BOUND_SHIFT
        for child in range(count):
            parent, colour = first + places[child], run
            if not is_by_colour:
                parent, colour = (
                    parents[queued + places[child]],
                    scratch.queued_colours[queued + places[child]],
                )
            work.children.moves[row + child] = parent << COLOUR_BITS | colour


@inline
def _list_lanes(lanes: Lanes, listed: Ints) -> None:
    count = 0
    for part in range(WORDS):
        bits = word_at(lanes, part)
        while bits:
            listed[count], count, bits = (
                64 * part + lowest_bit(bits),
                count + 1,
                without_lowest_bit(bits),
            )


@inline
def _note_moves(
    colours: int, work: Workspace, scratch: Scratch, first: int, lanes: int
) -> tuple[int, int]:
    """Begin the nodes' edges. Returns the number of useful moves, and of colours that have any."""
    moves, colours_used, in_use = 0, 0, first_lanes(lanes)
    edges = work.nodes.edges
    for edge in range(first * colours, (first + lanes) * colours):
        edges[edge] = CUT
    for colour in range(colours):
        scratch.useful[colour] = useful = scratch.useful[colour] & in_use
        moves, colours_used = moves + lanes_set(useful), colours_used + any_set(useful)
        if work.counters[IS_FOR_CERTIFICATE]:  # It needs the idle moves too.
            for part in range(WORDS):
                idle = word_at(in_use ^ useful, part)
                while idle:
                    edges[(first + 64 * part + lowest_bit(idle)) * colours + colour] = IDLE
                    idle = without_lowest_bit(idle)
    return moves, colours_used


@inline
def _queue_moves(colours: int, scratch: Scratch, first: int) -> None:
    queued = 0
    for colour in range(colours):
        scratch.queue_starts[colour] = queued
        for part in range(WORDS):
            useful = word_at(scratch.useful[colour], part)
            while useful:
                scratch.queued_parents[queued] = first + 64 * part + lowest_bit(useful)
                scratch.queued_colours[queued] = colour
                queued += 1
                useful = without_lowest_bit(useful)
    scratch.queue_starts[colours] = queued


@kernel
def hull_block(
    graph: Graph,
    size: Size,
    work: Workspace,
    scratch: Scratch,
    picks: Ints,
    lanes: int,
    grow: int,
    shrink: int,
) -> None:
    """Give each of these children its hull, and score it by the regions which that hides."""
    slice_states(work.states, size.words, picks, lanes, scratch.ahead)
    hulls = make_hulls(graph, size, scratch, grow, shrink)
    transpose(hulls, size.words)
    for lane in range(lanes):
        hull, hidden = skip(work.states, (work.capacity + picks[lane]) * size.words), size.regions
        copy_lane(hulls, lane, size.words, hull)
        for word in range(size.words):
            hidden -= popcount(hull[word])
        work.children.scores[picks[lane]] = hidden
