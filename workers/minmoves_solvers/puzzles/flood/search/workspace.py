"""The layered search's memory. It is only reserved: pages that are never touched cost nothing."""

from typing import NamedTuple

import numpy as np

from minmoves_solvers.core.numbers import Depth
from minmoves_solvers.native.jit import inline
from minmoves_solvers.native.lanes import LANES
from minmoves_solvers.native.span import Ints, Vectors, ints, skip, vectors
from minmoves_solvers.puzzles.flood.search.graph import MAX_COLOURS, Size

COLOUR_BITS = 6  # a move is a node's number, then the colour played
# An edge leads to a node, or is one of these. An idle move exposes nothing.
CUT, WIN, IDLE = -1, -2, -3
SLOTS = 65  # of a sieve's index for each word of columns: the last is empty
RANK_BUCKETS = 1 << 14
MOST_REPLAYS = 16  # a layer can have thousands of wins, nearly all false
WIDEST_FIRST_BEAM = 128

# The workspace's counters. Those that all threads add to have a cache line each.
CHILD_COUNT, EFFORT, STAMP, IS_FOR_CERTIFICATE, LAST_NODE, POSTED_STEP, _COUNTERS = (
    0,
    8,
    16,
    17,
    18,
    24,
    40,
)
REGIONS, COLOURS, FREE_MOVES = (
    19,
    20,
    21,
)  # These are of the last board, for the search that follows.
_NODES_A_CHILD, _EDGES_A_NODE = 6, 10
_LEAST_CAPACITY = WIDEST_FIRST_BEAM * MAX_COLOURS + 2 * LANES  # the first beam must always fit


class Layer(NamedTuple):
    """Consecutive nodes."""

    first: int
    stop: int
    depth: Depth


class Children(NamedTuple):
    """Those of one layer. Where each lies depends on the threads, but `order` does not."""

    moves: Ints
    scores: Ints  # low is promising
    bounds: Ints
    runs: Ints  # for each block that was played: where its children begin, and how many they are
    order: Ints
    spare: Ints
    tally: Ints
    wins: Ints


class Nodes(NamedTuple):
    """The trunk, then those that earlier passes refuted, then those of the pass in hand."""

    links: Ints  # the move that made it, or one of its parts
    edges: Ints  # by node and colour
    moves_left: Ints  # WIN for a union that is won
    next_kept: Ints  # the refuted nodes with as many moves left are a linked list
    last_kept: Ints  # by moves left
    renamed: Ints


class Sieve(NamedTuple):
    """A *column* is a region in which the picked states differ."""

    picks: Ints  # rows of the arena
    cover: Ints  # by place among the picks: the place of a superset, or -1
    varying: Ints
    columns: Ints  # commonest first: lacking those is what rules out most subsets
    slices: Vectors  # each block's columns
    survivors: Vectors  # by block
    shared: Ints  # by block, as bits: the columns that all of its states have
    lacks: Ints  # by place, as bits
    settled: Ints  # by block: the stamp of the step that finished it
    segments: Ints  # being clustered: each one's beginning, split and end
    next_segments: Ints


class Workspace(NamedTuple):
    capacity: int
    states: Ints  # the arena: so many children, their hulls, and then the nodes
    children: Children
    nodes: Nodes
    sieve: Sieve
    counters: Ints

    @classmethod
    def allocate(cls, cells: int, memory_bytes: int) -> "Workspace":
        words = (cells + 63) // 64
        # A child has a state, a hull, an index and its lacks, and 44 bytes of other numbers.
        bytes_each = 33 * words + 44 + _NODES_A_CHILD * (8 * words + 18 + 4 * _EDGES_A_NODE)
        capacity = min(max(memory_bytes // bytes_each, _LEAST_CAPACITY), 1 << 27)
        nodes = max(_NODES_A_CHILD * capacity, WIDEST_FIRST_BEAM * (cells + 1) + capacity)
        blocks = capacity // LANES + 2

        def int32s(size: int) -> Ints:
            return ints(size, np.int32)

        children = Children(
            moves=ints(capacity),
            scores=int32s(capacity),
            bounds=int32s(capacity),
            runs=int32s(2 * MAX_COLOURS * blocks),
            order=int32s(capacity),
            spare=int32s(capacity),
            tally=int32s(RANK_BUCKETS + 2),
            wins=ints(MOST_REPLAYS),
        )
        edges = int32s(max(nodes * _EDGES_A_NODE, (WIDEST_FIRST_BEAM * (cells + 1)) * MAX_COLOURS))
        lists = (int32s(nodes), int32s(cells + 2), int32s(nodes))
        sieve = Sieve(
            picks=int32s(capacity),
            cover=int32s(capacity),
            varying=ints(words),
            columns=int32s(64 * words),
            slices=vectors(blocks * SLOTS * words),
            survivors=vectors(blocks),
            shared=ints(blocks * words),
            lacks=ints(blocks * LANES * words),
            settled=ints(blocks),
            segments=int32s(3 * blocks),
            next_segments=int32s(3 * blocks),
        )
        states = ints((2 * capacity + nodes) * words)
        pool = Nodes(ints(nodes), edges, ints(nodes, np.int16), *lists)
        return cls(capacity, states, children, pool, sieve, ints(_COUNTERS))


class Scratch(NamedTuple):
    """One thread's own. Each vector has one bit a state."""

    parents: Vectors
    children: Vectors  # and then one more square, for their scores and bounds
    ahead: Vectors
    further: Vectors
    useful: Vectors  # by colour
    playing: Vectors
    finished: Vectors
    unfinished: Ints  # a list of colours
    queue_starts: Ints  # by colour
    queued_parents: Ints
    queued_colours: Ints
    sample: Ints
    frequency: Ints  # by region, in the sample
    varying_regions: Ints
    present: Ints  # as bits: the columns that any state of the block in hand has

    @classmethod
    def allocate(cls, cells: int) -> "Scratch":
        words = (cells + 63) // 64
        return cls(
            parents=vectors(64 * words),
            children=vectors(64 * (words + 1)),
            ahead=vectors(64 * (words + 1)),
            further=vectors(64 * (words + 1)),
            useful=vectors(MAX_COLOURS),
            playing=vectors(MAX_COLOURS),
            finished=vectors(MAX_COLOURS),
            unfinished=ints(MAX_COLOURS, np.int32),
            queue_starts=ints(MAX_COLOURS + 1, np.int32),
            queued_parents=ints(LANES * MAX_COLOURS, np.int32),
            queued_colours=ints(LANES * MAX_COLOURS, np.int32),
            sample=ints(LANES, np.int32),
            frequency=ints(64 * words, np.int32),
            varying_regions=ints(64 * words + 1, np.int32),
            present=ints(words),
        )


@inline
def state_of(work: Workspace, size: Size, node: int) -> Ints:
    return skip(work.states, (2 * work.capacity + node) * size.words)
