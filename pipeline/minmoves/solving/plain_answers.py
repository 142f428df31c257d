"""The short way to the grade of one plainly written answer. The long way takes all others."""

import re
from typing import TYPE_CHECKING, Any

from minmoves.grading import judging
from minmoves.grading.extraction import CLAIMS, Vocabulary, answer_in
from minmoves.records import Grade
from minmoves.settings.commands import Convention
from minmoves_solvers.puzzles.puzzle import MoveKind

if TYPE_CHECKING:
    from minmoves_solvers.one_board import OneBoard

_NUMBERS = r"[0-9]{1,5}(?:(?:, ?| )[0-9]{1,5})"
_LIST = re.compile(rf"\[(?:{_NUMBERS}*)?\]|{_NUMBERS}+")
_PROSE = re.compile(r"[A-Za-z]{2} [A-Za-z]|[A-Za-z] [A-Za-z]{2}")
_CLAIM, _NO_MOVES = "claim", "no moves"


def grade_plainly(
    board: "OneBoard", answer: Any, convention: Convention, seconds: float
) -> Grade | None:
    if convention.moves not in (None, "cell") or convention.base:
        return None
    moves = _moves_in(answer, board, extracts=convention.extract)
    if moves is None or (best := board.solve(seconds)) is None:
        return None
    fewest = None if best.moves is None else len(best.moves)
    if moves == _NO_MOVES:
        return Grade("malformed", None, fewest, None, judging.IS_NO_LIST, None)
    if isinstance(moves, str):
        if fewest is None:
            return Grade("optimal", None, None, None, judging.CANNOT_BE_WON, None)
        return Grade("not_solved", None, fewest, None, judging.CAN_BE_WON, fewest)
    if (end := board.after(moves)) is None:
        return _illegal(moves, board, fewest)
    if not end.is_won():
        if fewest is None:
            return Grade("not_solved", len(moves), None, None, judging.CANNOT_BE_WON, None)
        if (rest := end.solve(seconds)) is None or rest.moves is None:
            return None
        return Grade("not_solved", len(moves), fewest, None, judging.DOES_NOT_WIN, len(rest.moves))
    if fewest is None or len(moves) < fewest:
        return None  # The long way says that the proof is wrong.
    if gap := len(moves) - fewest:
        return Grade("longer", len(moves), fewest, gap, judging.WASTES_MOVES, 0)
    return Grade("optimal", fewest, fewest, 0, judging.IS_SHORTEST, 0)


def _illegal(moves: list[Any], board: "OneBoard", fewest: int | None) -> Grade | None:
    count = board.puzzle.move_count(*board.shape)
    if all(type(move) is int and abs(move) < 1 << 31 for move in moves):
        for place, move in enumerate(moves, 1):
            if not 0 <= move < count:
                return Grade(
                    "malformed", len(moves), fewest, None, f"move {place} is illegal", None
                )
    return None


def _moves_in(answer: Any, board: "OneBoard", *, extracts: bool) -> list[Any] | str | None:
    """Give a list of moves, or say that the answer is a claim of no solution, or just prose."""
    if type(answer) is list:
        return answer
    if type(answer) is not str or not (text := answer.strip()):
        return None
    puzzle = board.puzzle
    if extracts:
        symbols = puzzle.alphabets[0][: max(board.cells) + 1] if puzzle.usual_colours else ""
        has_triples = puzzle.move_kind is MoveKind.AREA
        text = answer_in(text, Vocabulary(frozenset(), set(symbols), {board.shape}, has_triples))
    if text.lower() in CLAIMS:
        return _CLAIM
    if _LIST.fullmatch(text):
        return list(map(int, re.findall("[0-9]+", text)))
    if _PROSE.search(text) and text[0].isalpha():
        return _NO_MOVES
    is_spelled = puzzle.move_kind is MoveKind.COLOUR and text.isascii() and text.isdigit()
    return list(map(int, text)) if is_spelled else None
