"""The lightest of one cluster's solutions: by visiting all, or the few that could still be it."""

from typing import NamedTuple

from minmoves_solvers.core.meter import Meter, count_nodes, is_halted, must_stop
from minmoves_solvers.core.modular import add_times, added, entry_at, weight_of_word
from minmoves_solvers.native.bits import lowest_bit, smaller, without_lowest_bit
from minmoves_solvers.native.jit import inline, kernel
from minmoves_solvers.native.lanes import (
    SHORTS,
    add_shorts,
    larger_shorts,
    largest_short,
    repeat,
    subtract_shorts,
)
from minmoves_solvers.native.span import Ints, Vectors, as_shorts, ints, skip, vectors
from minmoves_solvers.puzzles.wired.search.plan import TRANSFORM, TRANSFORMED_BITS, Plan

WEIGHT, TIES, _COUNTERS = range(3)
_MOST_TIES = (1 << 63) - 1
_NODES_BETWEEN_CHECKS = 1 << 14
_TRANSFORMS_A_NODE, _COST_OF_A_SET_NODE = 64, 16  # in solutions, and in nodes of a visit to all


class Room(NamedTuple):
    stack: Ints  # vectors; the first is the solution in hand
    best: Ints
    pressed: Ints  # in any of the lightest so far
    counters: Ints
    tries: Ints  # by null vector
    spent: Ints
    slots: Ints
    signatures: Ints  # by press: which of the transformed null vectors have it
    scores: Vectors

    @classmethod
    def allocate(cls, plan: Plan) -> "Room":
        words, depths = plan.press_words, int(plan.nullity.array.max(initial=0)) + 2
        numbers = (
            ints(size) for size in (depths * words, words, words, _COUNTERS, depths, depths, depths)
        )
        stack, best, pressed, counters, tries, spent, slots = numbers
        scores = vectors((1 << TRANSFORMED_BITS) // SHORTS)
        return cls(stack, best, pressed, counters, tries, spent, slots, ints(64 * words), scores)


@kernel
def minimise(plan: Plan, cluster: int, room: Room, needs_ties: bool, meter: Meter) -> int:
    """Leaves the lightest in the room, and returns a weight that none is below."""
    room.counters[WEIGHT], lower = _MOST_TIES, 0
    _note(plan, room, room.stack, weight_of(plan, room.stack))
    cost = plan.solutions[cluster] // (
        _TRANSFORMS_A_NODE if plan.method[cluster] == TRANSFORM else 1
    )
    sets, spent, level = plan.sets[cluster], 0, 0
    while (
        not needs_ties
        and plan.solutions[cluster] > _NODES_BETWEEN_CHECKS
        and spent * _COST_OF_A_SET_NODE * 8 < cost
    ):
        for done in range(sets):
            spent += _list_light_pivots(
                plan,
                plan.first[cluster] + done * plan.nullity[cluster],
                cluster,
                level,
                room,
                meter,
            )
            if is_halted(meter):
                return smaller(lower, room.counters[WEIGHT])
            lower = sets * level + done + 1  # an unseen solution is heavier in each of the sets
            if lower > room.counters[WEIGHT]:
                return room.counters[WEIGHT]
        level += 1
    room.counters[TIES] = 0
    if plan.method[cluster] == TRANSFORM:
        _transform_all(plan, cluster, room, meter)
    else:
        _scan_all(plan, cluster, room, meter)
    return smaller(lower, room.counters[WEIGHT]) if is_halted(meter) else room.counters[WEIGHT]


@inline
def weight_of(plan: Plan, vector: Ints) -> int:
    weight = 0
    for word in range(plan.press_words):
        weight += weight_of_word(vector[word], plan.modulus)
    return weight


@inline
def comes_first(plan: Plan, vector: Ints, other: Ints) -> bool:
    """Say whether one choice comes before the other as text, read from the first press."""
    for word in range(plan.press_words):
        if vector[word] != other[word]:
            shift = lowest_bit(vector[word] ^ other[word]) & (63 if plan.modulus == 2 else 56)
            mask = 1 if plan.modulus == 2 else 255
            return vector[word] >> shift & mask < other[word] >> shift & mask
    return False


@kernel
def _note(plan: Plan, room: Room, vector: Ints, weight: int) -> None:
    """Of a solution that is no heavier than the best."""
    is_lighter = weight < room.counters[WEIGHT]
    is_best = is_lighter or comes_first(plan, vector, room.best)
    room.counters[WEIGHT], room.counters[TIES] = (
        weight,
        1 if is_lighter else room.counters[TIES] + 1,
    )
    for word in range(plan.press_words):
        room.pressed[word] = vector[word] if is_lighter else room.pressed[word] | vector[word]
        room.best[word] = vector[word] if is_best else room.best[word]


@kernel
def _scan_all(plan: Plan, cluster: int, room: Room, meter: Meter) -> None:
    """In Gray-code order: each solution is the last one plus a single null vector."""
    words, modulus, vector, digits = plan.press_words, plan.modulus, room.stack, room.tries
    first, last = plan.first[cluster], plan.nullity[cluster] - 1
    for digit in range(last + 1):
        room.slots[digit] = digits[digit] = modulus // plan.nulls.values[first + digit] - 1
    weight, total = weight_of(plan, vector), plan.solutions[cluster]
    for step in range(1, total + 1):
        if weight <= room.counters[WEIGHT]:
            _note(plan, room, vector, weight)
        if step & (_NODES_BETWEEN_CHECKS - 1) == 0:
            count_nodes(meter, _NODES_BETWEEN_CHECKS)
            if must_stop(meter):
                return
        if step == total:
            break
        digit = last - lowest_bit(step) if modulus == 2 else last
        if modulus != 2:
            while digits[digit] == 0:
                digits[digit], digit = room.slots[digit], digit - 1
            digits[digit] -= 1
        null, weight = skip(plan.nulls.rows, (first + digit) * words), 0
        for word in range(words):
            vector[word] = total_word = added(vector[word], null[word], modulus)
            weight += weight_of_word(total_word, modulus)
    count_nodes(meter, total & (_NODES_BETWEEN_CHECKS - 1))


@kernel
def _transform_all(plan: Plan, cluster: int, room: Room, meter: Meter) -> None:
    """Weigh all sums of the first few null vectors by Walsh-Hadamard; scan the others."""
    words, vector, scores, trial = (
        plan.press_words,
        room.stack,
        room.scores,
        skip(room.stack, plan.press_words),
    )
    nulls, support, size = (
        skip(plan.nulls.rows, plan.first[cluster] * words),
        skip(plan.support, cluster * words),
        0,
    )
    for press in range(64 * words):
        room.signatures[press], size = 0, size + entry_at(support, press, 2)
        for bit in range(TRANSFORMED_BITS):
            room.signatures[press] |= entry_at(skip(nulls, bit * words), press, 2) << bit
    for step in range(plan.solutions[cluster] >> TRANSFORMED_BITS):
        if step:
            add_times(
                vector, skip(nulls, (TRANSFORMED_BITS + lowest_bit(step)) * words), 1, 0, words, 2
            )
        _score(plan, room, support)
        top = scores[0]
        for place in range(1, scores.size):
            top = larger_shorts(top, scores[place])
        weight = (size - largest_short(top)) >> 1  # a score is the unpressed less the pressed
        if weight <= room.counters[WEIGHT]:
            for choice in range(1 << TRANSFORMED_BITS):
                if as_shorts(scores)[choice] == size - 2 * weight:
                    for word in range(words):
                        trial[word] = vector[word]
                    for bit in range(TRANSFORMED_BITS):
                        add_times(trial, skip(nulls, bit * words), choice >> bit & 1, 0, words, 2)
                    _note(plan, room, trial, weight)
        count_nodes(meter, (1 << TRANSFORMED_BITS) // _TRANSFORMS_A_NODE)
        if step & 63 == 63 and must_stop(meter):
            return


@inline
def _score(plan: Plan, room: Room, support: Ints) -> None:
    scores = room.scores
    for place in range(scores.size):
        scores[place] = repeat(0)
    for word in range(plan.press_words):
        presses = support[word]
        while presses:
            bit, presses = lowest_bit(presses), without_lowest_bit(presses)
            signature, sign = (
                room.signatures[64 * word + bit],
                repeat(-(room.stack[word] >> bit & 1)),
            )
            wave = subtract_shorts(plan.waves[signature & (SHORTS - 1)] ^ sign, sign)
            scores[signature >> 4] = add_shorts(scores[signature >> 4], wave)
    span = 1
    while span < scores.size:
        for quad in range(scores.size >> 2):
            at = quad + 3 * (quad & -span)
            a, b, c, d = scores[at], scores[at + span], scores[at + 2 * span], scores[at + 3 * span]
            a, b, c, d = (
                add_shorts(a, b),
                subtract_shorts(a, b),
                add_shorts(c, d),
                subtract_shorts(c, d),
            )
            scores[at], scores[at + 2 * span] = add_shorts(a, c), subtract_shorts(a, c)
            scores[at + span], scores[at + 3 * span] = add_shorts(b, d), subtract_shorts(b, d)
        span *= 4


@kernel
def _list_light_pivots(
    plan: Plan, first: int, cluster: int, most: int, room: Room, meter: Meter
) -> int:
    """Weigh and count the solutions with at most so many presses on one basis's pivots."""
    words, modulus, nullity = plan.press_words, plan.modulus, plan.nullity[cluster]
    depth, listed, steps = 0, 0, 0
    room.tries[0] = room.spent[0] = room.slots[0] = 0
    while depth >= 0:
        vector, times, steps = (
            skip(room.stack, room.slots[depth] * words),
            room.tries[depth],
            steps + 1,
        )
        if steps & (_NODES_BETWEEN_CHECKS - 1) == 0 and must_stop(meter):
            break
        if depth == nullity:
            weight, listed, depth = weight_of(plan, vector), listed + 1, depth - 1
            count_nodes(meter, 1)
            if weight <= room.counters[WEIGHT]:
                _note(plan, room, vector, weight)
            continue
        value = plan.nulls.values[first + depth]
        if times * value == modulus:
            depth -= 1
            continue
        room.tries[depth] += 1
        presses = entry_at(vector, plan.nulls.pivots[first + depth], modulus) + times * value
        presses = room.spent[depth] + (presses - modulus if presses >= modulus else presses)
        if presses > most:
            continue
        room.slots[depth + 1] = depth + 1 if times else room.slots[depth]
        if times:
            following = skip(room.stack, (depth + 1) * words)
            for word in range(words):
                following[word] = vector[word]
            add_times(
                following, skip(plan.nulls.rows, (first + depth) * words), times, 0, words, modulus
            )
        depth += 1
        room.tries[depth], room.spent[depth] = 0, presses
    return listed
