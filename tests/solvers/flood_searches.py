"""Ways to make one Flood-It search take boards that are far too easy for it.

Good beams would hide an unsound refutation, so most of these weaken them.
"""

from contextlib import contextmanager

import pytest

from minmoves_solvers.puzzles.flood.search import layered, solver
from minmoves_solvers.puzzles.flood.search.levels import search as levels
from minmoves_solvers.puzzles.flood.search.nogoods import search as nogoods

NEVER = 10**9


def weak(width=1, **changes):
    """This merges nearly all, so unions often win."""
    tiny = {"trunk_up_to": 0, "first_moves": 0, "first_elite": 1, "exact_up_to": 0}
    alone = {"least_width": width, "elite_a_width": NEVER, "most_nodes": NEVER}
    return layered.Schedule(**(tiny | alone | {"gap_without_merging": NEVER} | changes))


def by_levels(*patience):
    return {
        (solver, "MOST_CELLS_IN_WORDS"): 0,
        (levels, "PATIENCE"): levels.Patience(*patience, takes_large_boards=True),
    }


def in_layers(schedule):
    only = {(solver, "MOST_CELLS_IN_WORDS"): 0, (solver, "MOST_CELLS_BY_LEVELS"): 0}
    return only | {(layered, "SCHEDULE"): schedule}


def by_nogoods(**changes):
    tactics = nogoods.Tactics(**({"first_width": 1, "widest": 1} | changes))
    return in_layers(weak(most_nodes=0)) | {(nogoods, "TACTICS"): tactics}


SEARCHES = {
    "usual": {},
    "levels": by_levels(NEVER, NEVER),
    "levels, handing over": by_levels(20, 60) | {(layered, "SCHEDULE"): weak(most_nodes=300)},
    "layers": in_layers(layered.Schedule(most_nodes=NEVER)),
    "layers, unmerged": in_layers(layered.Schedule(most_nodes=NEVER, exact_up_to=NEVER)),
    "layers, weak": in_layers(weak()),
    "layers, wide hulls": in_layers(weak(2, near_reach=60, far_reach=150)),
    "layers, climbing": in_layers(weak(widest_gap=0)),
    "layers, trunk and beams": in_layers(weak(trunk_up_to=6, elite_a_width=100)),
    "layers, as on stripes": in_layers(weak(gap_without_merging=0)),
    "nogoods": by_nogoods(widest_gap=NEVER),
    "nogoods, climbing": by_nogoods(widest_gap=0),
    "nogoods, two searchers": by_nogoods(shared_from=0, round_nodes=2),
    "nogoods, widening beams": by_nogoods(widest=64, nodes_a_width=2, shared_from=30),
}


@contextmanager
def using(search):
    with pytest.MonkeyPatch.context() as patch:
        for (module, name), value in SEARCHES[search].items():
            patch.setattr(module, name, value)
        yield
