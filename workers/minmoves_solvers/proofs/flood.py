"""Checks a certificate that a Flood-It board cannot be won in fewer than so many moves.

A state is the set of regions that are flooded or touch the flood, as bits. The certificate sends
each child of each node to a node of the next layer, which is *defined* as the union of what is sent
to it. Exposing more never hurts, so if no node is won in time, no real game is.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minmoves_solvers.native.bits import larger, lowest_bit, now_ns, without_lowest_bit
from minmoves_solvers.native.jit import entry, inline, kernel
from minmoves_solvers.native.span import Ints, ints, skip, view

MAGIC = b"MMFLOOD1"
(
    _HOLDS,
    _NODE_IS_WON,
    _NOT_REFUTED,
    _NO_SUCH_NODE,
    _WRONG_SIZE,
    _OUT_OF_MEMORY,
    _OUT_OF_TIME,
) = range(7)
_FAULTS = (
    None,
    "its certificate has a node that is won",
    "its certificate cuts a move that could still win",
    "its certificate names a node that does not exist",
    "its certificate is cut short or runs on",
    "checking it would exceed the memory limit",
    "checking it would exceed the time limit",
)


class _Board(NamedTuple):
    words: int  # of a set of regions
    colours: int
    touching: Ints  # by region
    members: Ints  # by colour; the start's region is flooded already, and is no member
    has_free_move: Ints  # by colour; a goal colour's last move must wait for the end


def fault_in(
    certificate: bytes,
    cells: NDArray[np.uint8],
    neighbours: NDArray[np.int32],
    start: int,
    goal: int | None,
    length: int,
    seconds: float,
    memory_bytes: int,
) -> str | None:
    """Give None if fewer than `length` moves are proven too few. A hole touches only itself."""
    if not certificate.startswith(MAGIC) or (len(certificate) - len(MAGIC)) % 4:
        return "its certificate is not in the format"
    codes = np.frombuffer(certificate, "<u4", offset=len(MAGIC)).astype(np.int64)
    region_of = ints(len(cells))
    regions = _label(view(cells), view(neighbours), start, region_of)
    is_cell = region_of.array >= 0
    colours = np.unique(cells[is_cell])
    words, colour_of = (regions + 63) // 64, np.searchsorted(colours, cells)
    board = _Board(
        words,
        len(colours),
        ints(regions * words),
        ints(len(colours) * words),
        view((colours != goal) * 1),
    )
    _link(view(neighbours), region_of, view(colour_of), board)
    # Every solution floods each colour a last time, and with a goal ends on that colour.
    has_members = board.members.array.reshape(len(colours), words).any(axis=1)
    ends_on_goal = goal is not None and bool((cells[is_cell] != goal).any())
    paid_moves = length - 1 - int((has_members & (colours != goal)).sum()) - ends_on_goal
    nodes = min(int(codes.max(initial=0)), len(codes), memory_bytes // (16 * words)) + 1
    layers = (ints(nodes * words), ints(nodes * words))
    deadline = int(min(seconds or math.inf, 1e9) * 1e9)
    return _FAULTS[_check(board, view(codes), paid_moves, *layers, ints(6 * words), deadline)]


@entry
def _label(cells: Ints, neighbours: Ints, start: int, region_of: Ints) -> int:
    """Number the regions that can be reached, from 0 at the start. Other cells get -1."""
    sides, regions, has_grown = neighbours.size // cells.size, 1, True
    for cell in range(cells.size):
        region_of[cell] = -1
    region_of[start] = 0
    for seed in range(-1, cells.size):
        if seed >= 0:
            is_hole = True
            for side in range(sides):
                is_hole &= neighbours[seed * sides + side] == seed
            if region_of[seed] >= 0 or is_hole:
                continue
            region_of[seed], regions, has_grown = regions, regions + 1, True
        while has_grown:
            has_grown = False
            for cell in range(larger(seed, 0), cells.size):
                if region_of[cell] == regions - 1:
                    for side in range(sides):
                        other = neighbours[cell * sides + side]
                        if region_of[other] < 0 and cells[other] == cells[cell]:
                            region_of[other], has_grown = regions - 1, has_grown or other < cell
    return regions


@entry
def _link(neighbours: Ints, region_of: Ints, colour_of: Ints, board: _Board) -> None:
    sides = neighbours.size // region_of.size
    for cell in range(region_of.size):
        region = region_of[cell]
        if region > 0:
            board.members[colour_of[cell] * board.words + (region >> 6)] |= 1 << (region & 63)
        if region >= 0:
            for side in range(sides):
                other = region_of[neighbours[cell * sides + side]]
                board.touching[region * board.words + (other >> 6)] |= 1 << (other & 63)


@entry
def _check(
    board: _Board,
    codes: Ints,
    paid_moves: int,
    layer: Ints,
    following: Ints,
    room: Ints,
    nanoseconds: int,
) -> int:
    """A *game* is two sets: the exposed regions, and those of them that have been played."""
    words, deadline = board.words, now_ns() + nanoseconds
    node, child, ring = room, skip(room, 2 * words), skip(room, 4 * words)
    for word in range(words):
        layer[word] = board.touching[word] | (word == 0)
    size, at = 1, 0
    for left in range(paid_moves, -1, -1):
        following_size = 0
        for index in range(size):
            if now_ns() > deadline:
                return _OUT_OF_TIME
            for word in range(words):
                node[word], node[words + word] = layer[index * words + word], 0
            if _play_free_moves(board, node):  # a union can have some that none of its parts had
                return _NODE_IS_WON
            _set_aside_enclosed(board, node)
            if left:
                for colour in range(board.colours):
                    if at == codes.size:
                        return _WRONG_SIZE
                    code, at = codes[at], at + 1
                    for word in range(2 * words):
                        child[word] = node[word]
                    has_exposed = _play(board, child, skip(board.members, colour * words))
                    if code == 0:
                        if has_exposed and _wins_relaxed(board, child, left - 1, ring):
                            return _NOT_REFUTED
                        continue
                    if code > following_size + 1:
                        return _NO_SUCH_NODE
                    if code * words > following.size:
                        return _OUT_OF_MEMORY
                    _play_free_moves(board, child)
                    for word in range(words):
                        earlier = (
                            following[(code - 1) * words + word] if code <= following_size else 0
                        )
                        following[(code - 1) * words + word] = earlier | child[word]
                    following_size = larger(following_size, code)
        layer, following, size = following, layer, following_size
    return _HOLDS if at == codes.size else _WRONG_SIZE


@inline
def _play(board: _Board, game: Ints, regions: Ints) -> bool:
    """Expose all that touches the exposed ones among these regions. Returns whether that is any."""
    words, fresh = board.words, 0
    for word in range(words):
        playing = regions[word] & game[word] & ~game[words + word]
        game[words + word] |= playing
        while playing:
            touching = skip(board.touching, (64 * word + lowest_bit(playing)) * words)
            for other in range(words):
                fresh |= touching[other] & ~game[other]
                game[other] |= touching[other]
            playing = without_lowest_bit(playing)
    return fresh != 0


@kernel
def _set_aside_enclosed(board: _Board, game: Ints) -> None:
    """Count a region as played if playing it could expose nothing. This only saves time."""
    words = board.words
    for region in range(board.touching.size // words):
        hidden = 0
        for word in range(words):
            hidden |= board.touching[region * words + word] & ~game[word]
        game[words + (region >> 6)] |= (hidden == 0) << (region & 63)


@kernel
def _play_free_moves(board: _Board, game: Ints) -> bool:
    """Play each colour that is wholly exposed, which can only help. Returns whether all are."""
    while True:
        is_won, has_exposed = True, False
        for colour in range(board.colours):
            members, word = skip(board.members, colour * board.words), board.words - 1
            while word >= 0 and not members[word] & ~game[word]:
                word -= 1
            if word >= 0:
                is_won = False
            elif board.has_free_move[colour]:
                has_exposed |= _play(board, game, members)
        if not has_exposed:
            return is_won


@kernel
def _wins_relaxed(board: _Board, game: Ints, paid_moves: int, ring: Ints) -> bool:
    """No real game is shorter than one in which each paid move plays every colour."""
    for _ in range(paid_moves):
        if _play_free_moves(board, game):
            return True
        for word in range(board.words):
            ring[word] = game[word]
        _play(board, game, ring)
    return _play_free_moves(board, game)
