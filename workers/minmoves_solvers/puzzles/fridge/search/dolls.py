"""Large odd x odd refrigerators: the Gale-Berlekamp problem, by Russian doll search.

With cells as +1 and -1, a choice of crossings *scores* the sum over the lines of their absolute
sums, which is the cells less twice the presses. The best score of the last k crossings on their own
bounds what they can add to any other, so those are found for k = 1, 2, ..., each helping the next.
"""

from typing import NamedTuple

from minmoves_solvers.core.batch import Boards, Results, moves_of
from minmoves_solvers.core.meter import (
    Meter,
    begin_board,
    count_nodes,
    end_board,
    is_halted,
    must_stop,
)
from minmoves_solvers.core.numbers import Bitboard
from minmoves_solvers.native.bits import low_bits, shift_down, smaller, wrapping_product
from minmoves_solvers.native.jit import entry, inline, kernel
from minmoves_solvers.native.lanes import LANES, add_bytes, byte_magnitude_sum, repeat
from minmoves_solvers.native.span import Ints, Vectors, as_bytes, ints, skip, vectors
from minmoves_solvers.puzzles.fridge.search.lines import (
    Lines,
    best_lines,
    fewest_presses,
    is_solvable,
    read_lines,
    write_presses,
)

_MOST_LINES = 64
_VECTORS = _MOST_LINES // (LANES // 8)  # for a byte a line
_NODES_BETWEEN_CHECKS = 1 << 12
_NODES_PER_DESCENT_NODE = 32
_GROUPED_FROM_LENGTH, _SMALLEST_GROUP = 25, 8


class Dolls(NamedTuple):
    signs: Vectors  # by crossing: as it is, then flipped
    sums: Vectors  # by depth: the lines' sums so far
    best_from: Ints  # by crossing: the best score of it and the rest of its group

    @classmethod
    def allocate(cls) -> "Dolls":
        return cls(vectors(2 * 64 * _VECTORS), vectors(65 * _VECTORS), ints(65))


class Choice(NamedTuple):
    score: int
    crossings: Bitboard


@entry
def solve_by_search(
    boards: Boards, lines: Lines, dolls: Dolls, meter: Meter, results: Results
) -> None:
    cells = boards.rows * boards.cols
    for index in range(boards.total):
        if not begin_board(meter, results, index):
            return
        odd_lines, odd_crossings = read_lines(skip(boards.cells, index * cells), lines)
        if not is_solvable(lines, odd_lines, odd_crossings):
            end_board(meter, results, index, -1, 0)
            continue
        _load_signs(lines, dolls)
        best, ceiling = _search(lines, dolls, meter)
        moves = moves_of(results, index)
        length = write_presses(lines, best_lines(lines, best.crossings), best.crossings, moves)
        lower = (cells - ceiling) >> 1
        # All of a board's solutions have the same parity.
        end_board(meter, results, index, length, lower + ((length - lower) & 1))


@inline
def _load_signs(lines: Lines, dolls: Dolls) -> None:
    signs = as_bytes(dolls.signs)
    for crossing in range(lines.length):
        for line in range(lines.total):
            sign = 1 - 2 * (lines.words[line] >> crossing & 1)
            signs[2 * crossing * _MOST_LINES + line] = sign
            signs[(2 * crossing + 1) * _MOST_LINES + line] = -sign


@kernel
def _search(lines: Lines, dolls: Dolls, meter: Meter) -> tuple[Choice, int]:
    """Give the best choice found, and a score that none exceeds.

    A large board is first cut into ever fewer groups of crossings. The groups' best scores add up
    to a ceiling, so that there is a good lower bound even if the whole is never finished.
    """
    cells, length = lines.total * lines.length, lines.length
    best, ceiling, descents, credit = _descend(lines, 0, meter), cells, 1, 0
    for groups in range(length // _SMALLEST_GROUP if length >= _GROUPED_FROM_LENGTH else 1, 0, -1):
        solved_score, solved_crossings = 0, 0
        for group in range(groups):
            first, stop = group * length // groups, (group + 1) * length // groups
            dolls.best_from[stop], doll = 0, Choice(0, 0)
            for crossing in range(stop - 1, first - 1, -1):
                if best.score + 4 > ceiling:  # the next better solution is two presses shorter
                    return best, best.score
                if stop - crossing == length:
                    best, _ = _improve(lines, dolls, 0, length, best, meter)
                    return best, ceiling if is_halted(meter) else best.score
                doll = _extended(dolls, crossing, stop, doll.crossings)
                doll, nodes = _improve(lines, dolls, crossing, stop, doll, meter)
                credit += nodes // _NODES_PER_DESCENT_NODE
                if is_halted(meter):
                    return best, ceiling
                dolls.best_from[crossing] = doll.score
                unsolved = length - solved_crossings - (stop - crossing)
                ceiling = smaller(ceiling, solved_score + doll.score + unsolved * lines.total)
                while credit > 0 and not must_stop(meter):
                    found = _descend(lines, descents, meter)
                    best = found if found.score > best.score else best
                    descents, credit = descents + 1, credit - length * length // 4
            solved_score, solved_crossings = solved_score + doll.score, stop
    return best, ceiling


@kernel
def _descend(lines: Lines, seed: int, meter: Meter) -> Choice:
    """Local search from a scrambled start: flip single crossings for as long as that helps."""
    scrambled = wrapping_product(seed, 0x2545F4914F6CDD1D)
    crossings = (scrambled ^ shift_down(scrambled, 29)) & low_bits(lines.length)
    fewest, crossing, failures = fewest_presses(lines, crossings), 0, 0
    while failures < lines.length:
        presses = fewest_presses(lines, crossings ^ (1 << crossing))
        failures += 1
        if presses < fewest:
            fewest, crossings, failures = presses, crossings ^ (1 << crossing), 0
        crossing = (crossing + 1) % lines.length
        count_nodes(meter, 1)
    return Choice(lines.total * lines.length - 2 * fewest, crossings)


@inline
def _add_crossing(dolls: Dolls, crossing: int, flipped: int) -> int:
    """Work out the sums one depth further, and return their score."""
    score = 0
    for part in range(_VECTORS):
        signs = dolls.signs[(2 * crossing + flipped) * _VECTORS + part]
        sums = add_bytes(dolls.sums[crossing * _VECTORS + part], signs)
        dolls.sums[(crossing + 1) * _VECTORS + part] = sums
        score += byte_magnitude_sum(sums)
    return score


@inline
def _clear_sums(dolls: Dolls, crossing: int) -> None:
    for part in range(_VECTORS):
        dolls.sums[crossing * _VECTORS + part] = repeat(0)


@kernel
def _extended(dolls: Dolls, first: int, stop: int, crossings: Bitboard) -> Choice:
    """Add one crossing to the last doll's best choice, whichever way scores more."""
    best = Choice(-1, 0)
    for flipped in range(2):
        _clear_sums(dolls, first)
        choice, score = crossings | (flipped << first), 0
        for crossing in range(first, stop):
            score = _add_crossing(dolls, crossing, choice >> crossing & 1)
        best = Choice(score, choice) if score > best.score else best
    return best


@kernel
def _improve(
    lines: Lines, dolls: Dolls, first: int, stop: int, best: Choice, meter: Meter
) -> tuple[Choice, int]:
    """Branch and bound on a range of crossings. Only the whole board has a parity to keep."""
    is_whole = stop - first == lines.length
    margin, nodes = 3 if is_whole else 0, 0
    _clear_sums(dolls, first)
    crossing, choice = first, 0  # flipping every crossing changes nothing, so the first stays
    while True:
        if nodes & (_NODES_BETWEEN_CHECKS - 1) == 0:
            count_nodes(meter, _NODES_BETWEEN_CHECKS * (nodes > 0))
            if must_stop(meter):
                return best, nodes
        nodes += 1
        score = _add_crossing(dolls, crossing, choice >> crossing & 1)
        if score + dolls.best_from[crossing + 1] > best.score + margin:
            if crossing + 1 < stop:
                crossing += 1
                continue
            if is_whole:
                score = lines.total * lines.length - 2 * fewest_presses(lines, choice)
            best = Choice(score, choice) if score > best.score else best
        while choice >> crossing & 1:
            choice ^= 1 << crossing
            crossing -= 1
        if crossing == first:
            count_nodes(meter, (nodes - 1) % _NODES_BETWEEN_CHECKS + 1)
            return best, nodes
        choice |= 1 << crossing
