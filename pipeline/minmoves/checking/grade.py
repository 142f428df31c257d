"""Judging someone else's answers by playing them, never by comparing their text."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.checking.replay import SYMBOLS_WERE_IGNORED, replay, solved_without_symbols
from minmoves.checking.submitted_moves import cells_pressed, colours_played
from minmoves.errors import InputError
from minmoves.formats.as_text import as_text
from minmoves.formats.column_names import find_column
from minmoves.tables.results import read_results
from minmoves.tables.submissions import Convention, read_answers
from minmoves.tables.tally import value_counts
from minmoves_solvers.codec.columns import is_among, plain, to_mask
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.puzzles.puzzle import MoveKind

log = logging.getLogger(__name__)

GRADES = ("optimal", "longer", "not_solved", "malformed", "missing")
_OPTIMAL, _LONGER, _NOT_SOLVED, _MALFORMED, _MISSING, _UNGRADED = range(6)
_UNSOLVABLE, _UNPROVEN = -1, -2  # in place of an optimal length
SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "grade": pa.string(),
        "length": pa.int32(),
        "optimal_length": pa.int32(),
        "gap": pa.int32(),
    }
)


@dataclass
class Score:
    by_optimum: dict[int, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    total_gap: int = 0

    def as_json(self) -> dict[str, Any]:
        def named(counts: Counter[int]) -> dict[str, int]:
            return {grade: counts[code] for code, grade in enumerate(GRADES)}

        total = sum(self.by_optimum.values(), Counter[int]())
        graded = total.total() - total[_UNGRADED]
        return {
            "graded": graded,
            "ungraded": total[_UNGRADED],
            "score": total[_OPTIMAL] / graded if graded else None,
            "grades": named(total),
            "mean_gap": self.total_gap / total[_LONGER] if total[_LONGER] else None,
            "by_optimal_length": {
                "unsolvable" if optimum == _UNSOLVABLE else str(optimum): named(counts)
                for optimum, counts in sorted(self.by_optimum.items())
                if optimum != _UNPROVEN
            },
        }


class Grader:
    def __init__(self, results: str, answers: str, convention: Convention) -> None:
        self._results, self._answers_path = results, answers
        self._answers = read_answers(answers, convention)
        self._convention = convention
        self.score = Score()
        # The ids are matched first, in one go; the boards then stream past.
        ids = [_ids_of(batch, first) for first, batch in read_results(results)]
        id_types = {own.type for own, _ in ids}
        self.schema = SCHEMA.set(0, pa.field("id", *id_types)) if len(id_types) == 1 else SCHEMA
        texts = pa.chunked_array([as_text(own) for own, _ in ids], pa.string())
        self._places = self._match(texts, has_ids=any(has for _, has in ids))

    def graded(self) -> Iterator[pa.RecordBatch]:
        for first, results in read_results(self._results):
            answers = self._answers.take(self._places.slice(first, len(results)))
            grades, lengths, optimum = self._grade(results, answers, first)
            for best in np.unique(optimum).tolist():
                self.score.by_optimum[best].update(value_counts(grades[optimum == best]))
            self.score.total_gap += int((lengths - optimum)[grades == _LONGER].sum())
            ids = _ids_of(results, first)[0]
            columns = [
                ids if ids.type == self.schema.types[0] else as_text(ids),
                pa.array([*GRADES, None]).take(grades),
                pa.array(lengths, mask=lengths < 0),
                pa.array(optimum, mask=optimum < 0),
                pa.array(lengths - optimum, mask=(grades > _LONGER) | (optimum < 0)),
            ]
            yield pa.record_batch(columns, schema=self.schema)

    def _match(self, ids: pa.ChunkedArray, has_ids: bool) -> pa.Array:
        """For each result row, the place of its answer, or null."""
        theirs = self._answers["id"]
        if not has_ids or theirs.null_count == len(theirs):
            if theirs.null_count < len(theirs):
                log.warning("%s has no id column, so the answers go by row order", self._results)
            misfit = (
                f"{self._answers_path} has {len(theirs):,} answers for {len(ids):,} boards, and no "
                "ids to match them by"
            )
            if len(theirs) > len(ids):
                raise InputError(misfit)
            if len(theirs) < len(ids):
                log.warning("%s; an empty row is skipped, and shifts the answers after it", misfit)
            return pa.array(np.arange(len(ids)), mask=np.arange(len(ids)) >= len(theirs))
        _require_unique(ids, self._results)
        _require_unique(theirs, self._answers_path)
        places = pc.index_in(ids, theirs).combine_chunks()
        if strays := len(theirs) - (len(places) - places.null_count):
            log.warning("%s: %d answers have an id that no board has", self._answers_path, strays)
        return places

    def _grade(
        self, results: pa.RecordBatch, answers: pa.RecordBatch, first: int
    ) -> tuple[NDArray[np.int8], NDArray[np.int32], NDArray[np.int32]]:
        if solved_without_symbols(results):
            raise InputError(f"THE REFERENCE IS WRONG: {self._results}: {SYMBOLS_WERE_IGNORED}")
        optimum = np.full(len(results), _UNPROVEN, np.int32)
        is_optimal = is_among(results["status"], "optimal")
        optimum[is_optimal] = results["length"].fill_null(_UNPROVEN).to_numpy()[is_optimal]
        optimum[is_among(results["status"], "unsolvable")] = _UNSOLVABLE
        grades = np.full(len(results), _UNGRADED, np.int8)
        lengths = np.full(len(results), -1, np.int32)
        for group in decode(results).groups:
            given, best = group.rows_of(answers), optimum[group.positions]
            if group.puzzle.move_kind is MoveKind.COLOUR:
                moves = colours_played(given, group, results)
            elif group.puzzle.move_kind is MoveKind.BUTTON:
                moves = cells_pressed(given, group.shape, replace(self._convention, style="cell"))
            else:
                moves = cells_pressed(given, group.shape, self._convention)
            is_malformed = to_mask(moves.is_null()) & ~to_mask(given["is_claim"])
            is_legal, wins = replay(group, moves)
            length = pc.list_value_length(moves).fill_null(-1).to_numpy()
            floor = group.rows_of(results["lower_bound"]).fill_null(0).to_numpy()
            beats_the_proof = wins & ((length < floor) | (best == _UNSOLVABLE))
            if beats_the_proof.any():
                at = beats_the_proof.argmax()
                claim = "is unsolvable" if best[at] == _UNSOLVABLE else f"needs {floor[at]}"
                raise InputError(
                    f"THE REFERENCE IS WRONG: {self._results} claims proof that row "
                    f"{first + group.positions[at]} (from 0) {claim}, "
                    f"but the answer wins it in {length[at]} moves"
                )
            choices = {
                _UNGRADED: best == _UNPROVEN,
                _MISSING: to_mask(given["is_claim"].is_null()),
                _MALFORMED: is_malformed | ~is_legal,
                _OPTIMAL: (length == best) & (wins | (best == _UNSOLVABLE)),
                _LONGER: wins,
            }
            grades[group.positions] = np.select(list(choices.values()), list(choices), _NOT_SOLVED)
            lengths[group.positions] = length
        return grades, lengths, optimum


def _require_unique(ids: pa.Array, path: str) -> None:
    if ids.null_count:
        raise InputError(f"{path}: a row has no id")
    counts = ids.value_counts()
    repeated = counts.filter(pc.greater(counts.field("counts"), 1)).field("values")
    if len(repeated):
        raise InputError(f"{path}: the id {repeated[0].as_py()!r} appears more than once")


def _ids_of(results: pa.RecordBatch, first: int) -> tuple[pa.Array, bool]:
    """The file's own ids, or else row numbers; and which of the two."""
    name = find_column(results.schema.names, "id")
    if name is None:
        return pa.array(np.arange(first, first + len(results))), False
    return plain(results[name]), True
