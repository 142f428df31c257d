"""Writing down a refutation for another program to check. docs/certificates.md has the format."""

import numpy as np

from minmoves_solvers.core.batch import OPTIMAL, PENDING, Boards, Positions, Results
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter
from minmoves_solvers.core.wording import counted
from minmoves_solvers.native.bits import larger
from minmoves_solvers.native.jit import entry
from minmoves_solvers.native.span import Ints, ints, skip, view
from minmoves_solvers.puzzles.flood.rules import Flood
from minmoves_solvers.puzzles.flood.search import layered
from minmoves_solvers.puzzles.flood.search.graph import Graph
from minmoves_solvers.puzzles.flood.search.in_layers import search_in_layers
from minmoves_solvers.puzzles.flood.search.nogoods.search import HardBoard
from minmoves_solvers.puzzles.flood.search.workspace import CUT, IDLE, LAST_NODE
from minmoves_solvers.puzzles.options import HOLE

_MAGIC = b"MMFLOOD1"


def certificate_of(puzzle: Flood, position: Positions, length: int, limits: Limits) -> bytes | str:
    """That one board cannot be won in fewer moves, or else why there is none."""
    boards, results = Boards.of(*position), Results.allocate(1, position.cells.size)
    if length == 0:
        return _MAGIC
    # Without beams there is no trunk, so every node has its edges.
    passes_only = layered.SCHEDULE._replace(first_moves=0, least_width=0)
    meter, most_moves, refutation = Meter.start(limits), np.array([length - 1]), None
    work, graph = search_in_layers(
        puzzle, boards, most_moves, passes_only, meter, results, is_for_certificate=True
    )
    if results.outcome[0] == PENDING and results.length[0]:
        del work  # Its memory is needed.
        refutation = HardBoard(
            puzzle, boards, meter, results, only_decides=True, must_refute=True
        ).search()
    if results.outcome[0] != OPTIMAL:
        return "a limit ended the search for its proof"
    if results.length[0] < length:
        return f"it is not the shortest: it can be won in {counted(results.length[0], 'move')}"
    cells = position.cells.ravel()
    colours = len(np.unique(cells[cells != HOLE]))
    if refutation:
        return _MAGIC + _codes_of_nogoods(
            refutation.start, refutation.edges, refutation.graph, colours
        )
    codes = ints(work.counters[LAST_NODE] * colours, np.uint32)
    size = 0
    if results.nodes[0]:  # else there is no paid move to make
        by_value = view(np.argsort(graph.palette.array[:colours]))
        size = _walk(
            work.nodes.edges,
            by_value,
            ints(work.counters[LAST_NODE]),
            ints(work.counters[LAST_NODE]),
            codes,
        )
    return _MAGIC + codes.array[:size].astype("<u4").tobytes()


def _codes_of_nogoods(start: int, edges: Ints, graph: Graph, colours: int) -> bytes:
    """Follow the edges from the start's nogood, a layer at a time.

    A node is the union of the children that one nogood covers, so that nogood covers it too. One
    that the relaxed game gave has no edges, and the checker's own relaxed game will agree with it.
    """
    by_nogood, by_value = (
        edges.array.reshape(-1, colours),
        np.argsort(graph.palette.array[:colours]),
    )
    layer, written = np.array([start]), []
    while len(layer):
        targets = by_nogood[layer][:, by_value].ravel()
        is_node = (targets >= 0) & (by_nogood[targets, 0] >= 0)
        distinct, firsts, place_of = np.unique(
            targets[is_node], return_index=True, return_inverse=True
        )
        order, codes = np.argsort(firsts), np.zeros(len(targets), "<u4")
        codes[is_node] = np.argsort(order)[place_of] + 1
        written.append(codes.tobytes())
        layer = distinct[order]
    return b"".join(written)


@entry
def _walk(edges: Ints, colours: Ints, queue: Ints, code_of: Ints, codes: Ints) -> int:
    """Follow the edges from the root, which leaves out all that the proof does not need."""
    queued, layer_end, written = 1, 1, 0
    for place in range(queue.size):
        if place == queued:
            break
        layer_end = queued if place == layer_end else layer_end
        own, any_edge = skip(edges, queue[place] * colours.size), CUT
        for colour in range(colours.size):
            any_edge = larger(any_edge, own[colour])
        for colour in range(colours.size):
            # The checker's node may be a subset of ours, in which an idle move exposes something.
            # That child is still within our node, and so within any of its children.
            target = any_edge if own[colours[colour]] == IDLE else own[colours[colour]]
            if target >= 0 and code_of[target] == 0:
                queue[queued], queued = target, queued + 1
                code_of[target] = queued - layer_end
            codes[written], written = code_of[target] if target >= 0 else 0, written + 1
    return written
