"""Checks that `flood:free` cannot be won in fewer than so many moves. It needs no certificate.

It is Meeks and Scott's recurrence, in plain Python with sets of regions as bits. A set that k moves
can join in the colour c is either a set of k - 1 moves, with its neighbours of that colour; or two
overlapping sets of that colour, whose moves add up to k. Only the largest sets are kept.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator

_BYTES_A_SET = 250


class BeyondLimitsError(Exception):
    pass


class Allowance:
    """Seconds and nodes of 0 mean no limit."""

    def __init__(self, seconds: float, nodes: int, memory_bytes: int) -> None:
        self._deadline, self._nodes = time.monotonic() + (seconds or math.inf), nodes or math.inf
        self._most_sets = memory_bytes // _BYTES_A_SET

    def spend(self, sets_held: int) -> None:
        self._nodes -= 1
        if self._nodes < 0 or sets_held > self._most_sets or time.monotonic() > self._deadline:
            raise BeyondLimitsError


def fault_in(
    board: dict[int, int],
    neighbours: list[list[int]],
    goal: int | None,
    length: int,
    allowance: Allowance,
) -> str | None:
    """Give None if fewer moves are proven too few. The board gives the colour of each real cell."""
    ends = set(board.values()) if goal is None else {goal}
    islands = sorted(_pieces(board, neighbours, lambda _cell: True), key=len)
    least = dict.fromkeys(ends, 0)  # By the last colour, this is what the islands so far need.
    try:
        for cells in islands:
            island = _Island({cell: board[cell] for cell in cells}, neighbours, ends)
            most = length - 1 - min(least.values())
            # The last island need only be refuted, but the others' own lengths are wanted.
            budgets = [most] if cells is islands[-1] else range(most + 1)
            tries = (island.fewest_moves(budget, allowance) for budget in budgets if budget >= 0)
            found = next(filter(None, tries), {})
            # Any other end takes at least a move more than the best one found.
            others = min(found.values(), default=most) + 1
            least = {end: moves + found.get(end, others) for end, moves in least.items()}
    except BeyondLimitsError:
        return "checking every game would exceed the limits"
    if (fewest := min(least.values(), default=0)) < length:
        return f"it is not the shortest: it can be won in {fewest} move{'s' * (fewest != 1)}"
    return None


def _pieces(
    cells: Iterable[int], neighbours: list[list[int]], kind_of: Callable[[int], object]
) -> Iterator[list[int]]:
    """Yield the connected pieces whose cells are all of one kind."""
    left = set(cells)
    while left:
        piece = [left.pop()]
        for cell in piece:
            joined = {at for at in neighbours[cell] if at in left and kind_of(at) == kind_of(cell)}
            left -= joined
            piece += joined
        yield piece


class _Island:
    def __init__(self, board: dict[int, int], neighbours: list[list[int]], ends: set[int]) -> None:
        regions = list(_pieces(board, neighbours, board.get))
        bit_of = {cell: 1 << number for number, cells in enumerate(regions) for cell in cells}
        self._ends, self._everything = ends, (1 << len(regions)) - 1
        self._of_colour = dict.fromkeys({*board.values(), *ends}, 0)
        self._touching = dict.fromkeys(bit_of.values(), 0)
        for cell, colour in board.items():
            self._of_colour[colour] |= bit_of[cell]
            for other in neighbours[cell]:
                self._touching[bit_of[cell]] |= bit_of.get(other, 0)

    def fewest_moves(self, budget: int, allowance: Allowance) -> dict[int, int]:
        """Give the ends that can be reached soonest within the budget, each with its moves."""
        made = [{colour: list(_bits(own)) for colour, own in self._of_colour.items()}]
        held = 0
        for moves in range(budget + 1):
            if moves:
                before = {own: self._around(own) for sets in made[-1].values() for own in sets}
                made.append({})
                for colour, members in self._of_colour.items():
                    sets = {own | around & members for own, around in before.items()}
                    for fewer in range(1, moves // 2 + 1):
                        for one in made[fewer][colour]:
                            allowance.spend(held + len(sets))
                            sets.update(
                                one | two for two in made[moves - fewer][colour] if one & two
                            )
                    made[moves][colour] = self._largest(sets, colour, budget - moves, allowance)
                    held += len(made[moves][colour])
            if won := {end: moves for end in self._ends if self._everything in made[moves][end]}:
                return won
        return {}

    def _around(self, regions: int) -> int:
        around = 0
        for bit in _bits(regions):
            around |= self._touching[bit]
        return around

    def _largest(self, sets: set[int], colour: int, left: int, allowance: Allowance) -> list[int]:
        """Each other colour outside a set needs a move of its own, or the set does."""
        others = [members for own, members in self._of_colour.items() if own != colour]
        kept: list[int] = []
        for own in sorted(sets, key=int.bit_count, reverse=True):
            allowance.spend(len(sets))
            is_in_time = sum(members & ~own != 0 for members in others) <= left
            if is_in_time and not any(own & larger == own for larger in kept):
                kept.append(own)
        return kept


def _bits(regions: int) -> Iterator[int]:
    while regions:
        lowest = regions & -regions
        yield lowest
        regions ^= lowest
