"""`grade`: the answers are paired with their boards in one go, and the boards then stream past."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.errors import UsageError
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import taken
from minmoves.formats.column_names import find_column, no_column, unused_name
from minmoves.grading.judging import UNPROVEN, Judged, Verdict, judge
from minmoves.grading.pairing import Reference, ids_of
from minmoves.grading.pass_rates import PassRates
from minmoves.grading.score import Score
from minmoves.grading.submissions import Submitted, answers_in, in_one_table, read_answers
from minmoves.settings.commands import Grading
from minmoves.settings.values import MOVE_STYLES
from minmoves.storage.sources import Input
from minmoves.tables.results import read_results
from minmoves_solvers.codec.columns import plain, to_mask

log = logging.getLogger(__name__)

_OWN_COLUMNS = {
    "grade": pa.string(),
    "length": pa.int32(),
    "optimal_length": pa.int32(),
    "gap": pa.int32(),
    "reason": pa.string(),
}
_HINT_ROWS = 200


class Grader:
    def __init__(self, results: Input, answers: Sequence[Input], grading: Grading) -> None:
        self._results, self._grading = results, grading
        self._score, self._rates = Score(), PassRates(grading.by, grading.pass_at)
        self._reference = reference = Reference.of(results, grading)
        counts = (int(reference.is_chosen.sum()), len(reference.is_chosen))
        files = [read_answers(each, grading, reference.vocabulary, counts) for each in answers]
        boards = np.concatenate([reference.boards_of(file, grading) for file in files])
        self._order = np.argsort(boards, kind="stable")
        self._boards = boards[self._order]
        self._answers = pa.concat_batches([file.answers for file in files])
        self._own = in_one_table([_with_name(f) if files[1:] else f.table for f in files])
        names, ours = self._own.schema.names, {"id": reference.id_type} | _OWN_COLUMNS
        paired_by = find_column(names, "id") if grading.key in (None, "id") else None
        self._carried = [name for name in names if name != paired_by]
        labels = (unused_name(f"input_{n}", names) if n in ours else n for n in self._carried)
        carried = zip(labels, (self._own[name].type for name in self._carried), strict=True)
        self.schema = pa.schema([*ours.items(), *carried])

    @property
    def is_perfect(self) -> bool:
        return self._score.is_perfect

    def score(self) -> dict[str, Any]:
        groups = {"groups": self._rates.as_json()} if self._rates.is_wanted else {}
        return self._score.as_json() | groups

    def graded(self) -> Iterator[pa.RecordBatch]:
        is_first = True
        for first, batch in read_results(self._results):
            rows, places = self._samples_of(first, len(batch))
            if not len(rows):
                continue
            is_one_each = np.array_equal(rows - first, np.arange(len(batch)))
            results = batch if is_one_each else taken(batch, rows - first)
            own, is_answered = self._own.take(places), to_mask(places.is_valid())
            judged = judge(results, self._answers.take(places), rows, self._grading, self._results)
            if is_first:
                self._hint(results, own, judged, is_answered)
                is_first = False
            ids = ids_of(batch, first).take(rows - first)
            self._score.add(judged, ids)
            ids = ids if ids.type == self.schema.types[0] else as_text(ids)
            columns = [ids, *judged.columns().values(), *(own[name] for name in self._carried)]
            table = pa.record_batch(columns, schema=self.schema)
            if self._rates.is_wanted:
                keys = [_column_for(name, table, results) for name in self._rates.by]
                is_proven = (judged.optimum != UNPROVEN) & (judged.verdicts != Verdict.UNGRADED)
                self._rates.add(
                    keys, rows, judged.verdicts == Verdict.OPTIMAL, is_answered & is_proven
                )
            yield table

    def _samples_of(self, first: int, count: int) -> tuple[NDArray[np.int64], pa.Array]:
        """Give a board's row once for each of its answers, and their places; null for none."""
        own = slice(*np.searchsorted(self._boards, (first, first + count)))
        samples = np.bincount(self._boards[own] - first, minlength=count)
        rows = np.repeat(np.arange(count), np.maximum(samples, 1))
        places = np.zeros(len(rows), np.int64)
        places[samples[rows] > 0] = self._order[own]
        is_chosen = self._reference.is_chosen[rows + first]
        rows, places = rows[is_chosen], places[is_chosen]
        return rows + first, pa.array(places, mask=samples[rows] == 0)

    def _hint(
        self,
        results: pa.RecordBatch,
        own: pa.RecordBatch,
        judged: Judged,
        is_answered: NDArray[np.bool_],
    ) -> None:
        """If nearly all answers fail, name the flags under which most would win."""
        rows = np.flatnonzero(is_answered & (judged.verdicts != Verdict.UNGRADED))[:_HINT_ROWS]
        if len(rows) == 0 or judged.wins[rows].mean() > 0.2:
            return
        results, own, given = taken(results, rows), taken(own, rows), self._grading
        styles: list[Any] = [None, *MOVE_STYLES]
        for extract, style, base in product((given.extract, True), styles, (0, 1)):
            other = replace(given, moves=style, base=base, extract=extract)
            answers = answers_in(own, other, self._reference.vocabulary)
            if judge(results, answers, rows, other, self._results).wins.mean() > 0.5:
                changes = {
                    "--extract": extract != given.extract,
                    f"--moves {style}" if style else "no --moves": style != given.moves,
                    f"--base {base}": base != given.base,
                }
                if flags := " and ".join(flag for flag, differs in changes.items() if differs):
                    log.warning("nearly all answers fail, but most would win with %s", flags)
                    return


def _with_name(file: Submitted) -> pa.RecordBatch:
    name = unused_name("file", file.table.schema.names)
    return file.table.append_column(name, pa.repeat(file.name, len(file.table)))


def _column_for(name: str, *tables: pa.RecordBatch) -> pa.Array:
    for table in tables:
        if (found := find_column(table.schema.names, name)) is not None:
            return plain(table[found])
    names = [own for table in tables for own in table.schema.names]
    raise UsageError(f"--by: {no_column(names, name)}")
