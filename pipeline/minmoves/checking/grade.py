"""Judging someone else's answers by playing them, never by comparing their text."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.checking.pass_rates import PassRates
from minmoves.checking.replay import (
    SYMBOLS_WERE_IGNORED,
    is_illegal,
    replay,
    solved_without_symbols,
)
from minmoves.checking.submitted_moves import moves_played
from minmoves.errors import InputError, UsageError
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import taken
from minmoves.formats.column_names import find_column, no_column, unused_name
from minmoves.tables.results import read_results
from minmoves.tables.submissions import (
    STYLES,
    Convention,
    Submitted,
    answers_in,
    joined,
    read_answers,
)
from minmoves.tables.tally import value_counts
from minmoves_solvers.codec.columns import distinct_text, is_among, plain, to_mask, unpack_lists
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.palettes import words_in
from minmoves_solvers.core.wording import counted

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
        "reason": pa.string(),
    }
)
_HINT_ROWS = 200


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


class _Graded(NamedTuple):
    grades: NDArray[np.int8]
    lengths: NDArray[np.int32]
    optimum: NDArray[np.int32]
    first_illegal: NDArray[np.int64]  # from 1; 0 for none


class Grader:
    def __init__(
        self,
        results: str,
        answers: Sequence[str],
        convention: Convention,
        by: str | Sequence[str] = (),
        pass_at: int | str | Sequence[int] = (),
    ) -> None:
        self._results, self._convention = results, convention
        self._score, self._rates = Score(), PassRates(by, pass_at)
        # The ids are matched first, in one go; the boards then stream past.
        ids, self._words = [], set[str]()
        for first, batch in read_results(results):
            ids.append(_ids_of(batch, first))
            if "palette" in batch.schema.names:
                for palette in distinct_text(batch["palette"])[0]:
                    self._words.update(words_in(palette.lower()))
        texts = pa.chunked_array([as_text(own) for own, _ in ids], pa.string())
        files = [read_answers(path, convention, self._words, len(texts)) for path in answers]
        has_ids = any(has for _, has in ids)
        boards = np.concatenate([self._boards_of(file, texts, has_ids) for file in files])
        self._order = np.argsort(boards, kind="stable")
        self._boards = boards[self._order]
        self._answers = pa.concat_batches([file.answers for file in files])
        self._own = joined([_with_name(file) if files[1:] else file.table for file in files])
        id_types = {own.type for own, _ in ids}
        self.schema = SCHEMA.set(0, pa.field("id", *id_types)) if len(id_types) == 1 else SCHEMA
        names = self._own.schema.names
        self._carried = [name for name in names if name != find_column(names, "id")]
        for name in self._carried:
            label = unused_name(f"input_{name}", names) if name in SCHEMA.names else name
            self.schema = self.schema.append(pa.field(label, self._own[name].type))

    def score(self) -> dict[str, Any]:
        groups = {"groups": self._rates.as_json()} if self._rates.is_wanted else {}
        return self._score.as_json() | groups

    def graded(self) -> Iterator[pa.RecordBatch]:
        for first, batch in read_results(self._results):
            rows, places = self._samples_of(first, len(batch))
            results = batch if len(rows) == len(batch) else taken(batch, rows - first)
            answers, own = self._answers.take(places), self._own.take(places)
            found = self._grade(results, answers, rows, self._convention)
            grades, lengths, optimum, _ = found
            if first == 0:
                self._hint(results, own, grades, to_mask(places.is_valid()))
            for best in np.unique(optimum).tolist():
                self._score.by_optimum[best].update(value_counts(grades[optimum == best]))
            self._score.total_gap += int((lengths - optimum)[grades == _LONGER].sum())
            ids = _ids_of(batch, first)[0].take(rows - first)
            columns = [
                ids if ids.type == self.schema.types[0] else as_text(ids),
                pa.array([*GRADES, None]).take(grades),
                pa.array(lengths, mask=lengths < 0),
                pa.array(optimum, mask=optimum < 0),
                pa.array(lengths - optimum, mask=(grades > _LONGER) | (optimum < 0)),
                _reasons(found),
                *(own[name] for name in self._carried),
            ]
            table = pa.record_batch(columns, schema=self.schema)
            if self._rates.is_wanted:
                keys = [_column_for(name, table, results) for name in self._rates.by]
                is_counted = to_mask(places.is_valid()) & (grades != _UNGRADED)
                self._rates.add(keys, rows, grades == _OPTIMAL, is_counted)
            yield table

    def _samples_of(self, first: int, count: int) -> tuple[NDArray[np.int64], pa.Array]:
        """A board's row once for each of its answers, and their places; null where it has none."""
        own = slice(*np.searchsorted(self._boards, (first, first + count)))
        samples = np.bincount(self._boards[own] - first, minlength=count)
        rows = np.repeat(np.arange(count), np.maximum(samples, 1))
        places = np.zeros(len(rows), np.int64)
        places[samples[rows] > 0] = self._order[own]
        return rows + first, pa.array(places, mask=samples[rows] == 0)

    def _boards_of(self, file: Submitted, ids: pa.ChunkedArray, has_ids: bool) -> NDArray[np.int64]:
        """For each answer, the row of its board, or -1."""
        theirs = file.answers["id"]
        if not has_ids or theirs.null_count == len(theirs):
            if theirs.null_count < len(theirs):
                log.warning("%s has no id column, so the answers go by row order", self._results)
            misfit = (
                f"{file.name} has {counted(len(theirs), 'answer')} for "
                f"{counted(len(ids), 'board')}, and no ids to match them by"
            )
            if len(theirs) > len(ids):
                raise InputError(misfit)
            if len(theirs) < len(ids):
                log.warning("%s; an empty row is skipped, and shifts the answers after it", misfit)
            return np.arange(len(theirs))
        _require_unique(ids, self._results)
        if theirs.null_count:
            raise InputError(f"{file.name}: a row has no id")
        boards = pc.index_in(theirs, ids)
        if boards.null_count:
            strays = counted(boards.null_count, "answer")
            log.warning("%s: %s with an id that no board has", file.name, strays)
        return np.asarray(boards.fill_null(-1), np.int64)

    def _hint(
        self,
        results: pa.RecordBatch,
        own: pa.RecordBatch,
        grades: NDArray[np.int8],
        is_answered: NDArray[np.bool_],
    ) -> None:
        """If nearly all answers fail, name the flags under which most would win."""
        rows = np.flatnonzero(is_answered & (grades != _UNGRADED))[:_HINT_ROWS]
        if len(rows) == 0 or (grades[rows] <= _LONGER).mean() > 0.2:
            return
        results, own, given = taken(results, rows), taken(own, rows), self._convention
        for extracts, style, base in product((given.extracts, True), (None, *STYLES), (0, 1)):
            other = Convention(style, base, given.column, extracts)
            answers = answers_in(own, other, self._words)
            if (self._grade(results, answers, rows, other).grades <= _LONGER).mean() > 0.5:
                flags = other.flags_beside(given)
                log.warning("nearly all answers fail, but most would win with %s", flags)
                return

    def _grade(
        self,
        results: pa.RecordBatch,
        answers: pa.RecordBatch,
        rows: NDArray[np.int64],
        convention: Convention,
    ) -> _Graded:
        if solved_without_symbols(results):
            raise InputError(f"THE REFERENCE IS WRONG: {self._results}: {SYMBOLS_WERE_IGNORED}")
        optimum = np.full(len(results), _UNPROVEN, np.int32)
        is_optimal = is_among(results["status"], "optimal")
        optimum[is_optimal] = results["length"].fill_null(_UNPROVEN).to_numpy()[is_optimal]
        optimum[is_among(results["status"], "unsolvable")] = _UNSOLVABLE
        grades = np.full(len(results), _UNGRADED, np.int8)
        lengths = np.full(len(results), -1, np.int32)
        first_illegal = np.zeros(len(results), np.int64)
        for group in decode(results).groups:
            given, best = group.rows_of(answers), optimum[group.positions]
            moves = moves_played(given, group, results, convention)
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
                    f"{rows[group.positions[at]]} (from 0) {claim}, "
                    f"but the answer wins it in {counted(length[at], 'move')}"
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
            if not is_legal.all():
                offsets, items = unpack_lists(moves)
                illegal = np.flatnonzero(is_illegal(group, items.fill_null(-1).to_numpy()))
                starts = offsets[:-1][~is_legal]
                earliest = illegal[np.searchsorted(illegal, starts)]
                first_illegal[group.positions[~is_legal]] = earliest - starts + 1
        return _Graded(grades, lengths, optimum, first_illegal)


def _reasons(found: _Graded) -> pa.Array:
    grades, lengths, optimum, first_illegal = found
    cases = {
        "the reference is not proven": grades == _UNGRADED,
        "there is no answer": grades == _MISSING,
        "it is not a list of moves": grades == _MALFORMED,
        "it wins, with moves to spare": grades == _LONGER,
        "it wins in the fewest moves": (grades == _OPTIMAL) & (lengths >= 0),
        "the board is unsolvable": optimum == _UNSOLVABLE,
        "the board can be solved": lengths < 0,
        "the board is not won after the last move": grades == _NOT_SOLVED,
    }
    reasons = pa.array(list(cases)).take(np.select(list(cases.values()), range(len(cases))))
    moves = pa.array(first_illegal, mask=(first_illegal == 0) | (grades != _MALFORMED))
    illegal = pc.binary_join_element_wise("move", moves.cast(pa.string()), "is illegal", " ")
    return pc.coalesce(illegal, reasons)


def _with_name(file: Submitted) -> pa.RecordBatch:
    name = unused_name("file", file.table.schema.names)
    return file.table.append_column(name, pa.repeat(file.name, len(file.table)))


def _column_for(name: str, *tables: pa.RecordBatch) -> pa.Array:
    for table in tables:
        if (found := find_column(table.schema.names, name)) is not None:
            return plain(table[found])
    names = [own for table in tables for own in table.schema.names]
    raise UsageError(f"--by: {no_column(names, name)}")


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
