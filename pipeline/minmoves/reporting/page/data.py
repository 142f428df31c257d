"""The boards of a report, and their games, as the page's script reads them."""

import base64
import zlib
from collections.abc import Hashable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.checking.replay import faults_in
from minmoves.formats.as_text import as_text
from minmoves.reporting import looks
from minmoves.reporting.frames import reason_unsolvable, verdict_of
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.puzzles.flood.rules import Flood
from minmoves_solvers.puzzles.presses import PressPuzzle

_FIRST_CODE = 48  # A cell is the character with this code plus its value.
_LONGEST_TEXT = 200


class Gallery:
    """Games and looks are stored once, and each board gives their places."""

    def __init__(self, rows: list[pa.RecordBatch]) -> None:
        self._games: dict[Hashable, tuple[int, dict[str, Any]]] = {}
        self._looks: dict[Hashable, tuple[int, dict[str, Any]]] = {}
        self._boards = [board for batch in rows for board in self._boards_of(batch)]

    def as_json(self) -> dict[str, Any]:
        return {
            "boards": self._boards,
            "games": [game for _, game in self._games.values()],
            "looks": [look for _, look in self._looks.values()],
        }

    def _boards_of(self, results: pa.RecordBatch) -> list[dict[str, Any]]:
        decoded = decode(results)
        faults, has_ids = faults_in(results, decoded), "id" in results.schema.names
        ids = as_text(results["id"]).to_pylist() if has_ids else [None] * len(results)
        boards = results.select(["row", "status", "length", "solve_ns"]).to_pylist()
        for at, (board, own_id) in enumerate(zip(boards, ids, strict=True)):
            board["id"] = own_id and own_id[:_LONGEST_TEXT]
            board["verdict"] = verdict_of(results.slice(at, 1), board["status"])[
                : 2 * _LONGEST_TEXT
            ]
        for group in decoded.groups:
            for place, at in enumerate(group.positions.tolist()):
                one = group.subset(np.array([place]))
                boards[at] |= self._playable(one, results.slice(at, 1), is_sound=at not in faults)
        for at in decoded.problems:
            boards[at]["text"] = (as_text(results["board"][at : at + 1])[0].as_py() or "")[
                :_LONGEST_TEXT
            ]
        for at, fault in faults.items():  # Only what the rules confirm is shown.
            boards[at] |= {"verdict": f"This row does not hold up: {fault}", "isFaulty": True}
        return list(boards)

    def _playable(self, group: Group, result: pa.RecordBatch, *, is_sound: bool) -> dict[str, Any]:
        puzzle, look = group.puzzle, looks.look_of(group.puzzle, result)
        if (key := (puzzle, group.shape)) not in self._games:
            self._games[key] = (len(self._games), _game_of(group))
        if (look_key := (look.symbols, *look.words, puzzle.states)) not in self._looks:
            colours = ["#{:02x}{:02x}{:02x}".format(*colour) for colour in look.colours]
            words = [word[:40] for word in look.words]
            own = {"symbols": list(look.symbols), "colours": colours, "words": words}
            self._looks[look_key] = (len(self._looks), own)
        board = {
            "game": self._games[key][0],
            "look": self._looks[look_key][0],
            "cells": _spelled(group.cells[0]),
            "start": int(group.starts[0]) if puzzle.has_start else None,
        }
        if is_sound and result["moves"][0].is_valid:
            board["moves"] = _packed(np.array(result["moves"][0].as_py(), np.int64))
        elif is_sound and result["status"][0].as_py() == "unsolvable":
            (frame,), note = reason_unsolvable(group, look.symbols)
            board |= {"marked": _packed(np.flatnonzero(frame.marked)), "reason": note[:400]}
        return board


def _game_of(group: Group) -> dict[str, Any]:
    puzzle, (rows, cols) = group.puzzle, group.shape
    game: dict[str, Any] = {
        "name": puzzle.name,
        "rows": rows,
        "cols": cols,
        "tiling": looks.tiling_of(puzzle),
        "move": puzzle.move_kind.name.lower(),
        "values": puzzle.states,
    }
    if isinstance(puzzle, Flood):
        linked: NDArray[np.integer] = puzzle.neighbours(rows, cols)
        counts, game["goal"] = np.full(len(linked), linked.shape[1]), puzzle.goal
    else:
        assert isinstance(puzzle, PressPuzzle)
        effects = puzzle.effects(rows, cols)
        linked, counts = effects.nonzero()[1], effects.sum(axis=1)
        game["won"] = list(map(_spelled, puzzle.won_boards(rows, cols)))
    # For each cell or button, these are the cells that touch it or that it changes.
    return game | {"counts": _packed(counts), "linked": _packed(linked.ravel())}


def _spelled(cells: Cells) -> str:
    return (cells + np.uint8(_FIRST_CODE)).tobytes().decode()


def _packed(numbers: NDArray[np.integer]) -> str:
    """The steps from each number to the next repeat, and so compress very well."""
    steps = np.diff(numbers.astype(np.int64), prepend=0).astype("<i2")
    return base64.b64encode(zlib.compress(steps.tobytes())).decode()
