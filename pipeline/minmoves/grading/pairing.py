"""Which board each answer is for: by a key, or else by the order of the rows."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.errors import InputError, UsageError
from minmoves.formats.as_text import as_text
from minmoves.formats.column_names import find_column, list_names, loosely, no_column
from minmoves.grading.extraction import Vocabulary
from minmoves.grading.submissions import Submitted
from minmoves.settings.commands import Grading
from minmoves.storage.sources import Input
from minmoves.tables.results import read_results
from minmoves_solvers.codec.columns import distinct_text, is_among, plain
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.palettes import words_in
from minmoves_solvers.codec.pieces import RESULT_SCHEMA
from minmoves_solvers.core.wording import counted
from minmoves_solvers.puzzles.puzzle import MoveKind
from minmoves_solvers.puzzles.registry import find_puzzle

log = logging.getLogger(__name__)

NO_BOARD = -1


@dataclass(frozen=True)
class Reference:
    """What a first pass over the results learns, before any answer is read."""

    results: Input
    key: str | None  # None to go by the order of the rows
    keys: pa.ChunkedArray | None  # as text, if the results have that column
    is_chosen: NDArray[np.bool_]  # by --where
    id_type: pa.DataType
    vocabulary: Vocabulary
    columns: list[str]

    @classmethod
    def of(cls, results: Input, grading: Grading) -> "Reference":
        key = None if loosely(grading.key or "") == "none" else grading.key or "id"
        keys, chosen, id_types, columns = [], [np.zeros(0, bool)], set(), list[str]()
        vocabulary, has_keys = Vocabulary(), False
        for first, batch in read_results(results):
            columns = batch.schema.names
            id_types.add(ids_of(batch, first).type)
            chosen.append(_meets(batch, grading.where))
            name = find_column(columns, key) if key else None
            if key and grading.key and name is None:
                raise UsageError(f"--key: in {results}, {no_column(columns, key)}")
            keys.append(as_text(batch[name] if name else pa.nulls(len(batch))))
            has_keys |= name is not None
            vocabulary = with_words_of(batch, vocabulary, extracts=grading.extract)
        is_chosen = np.concatenate(chosen)
        if grading.where and not is_chosen.any():
            raise UsageError(f"--where: no row of {results} has {list_names(grading.where)}")
        return cls(
            results,
            key,
            pa.chunked_array(keys, pa.string()) if has_keys else None,
            is_chosen,
            id_types.pop() if len(id_types) == 1 else pa.string(),
            vocabulary,
            columns,
        )

    def boards_of(self, file: Submitted, grading: Grading) -> NDArray[np.int64]:
        """Give the row of each answer's board, or NO_BOARD."""
        name = find_column(file.table.schema.names, self.key) if self.key else None
        if self.key and grading.key and name is None:
            raise UsageError(
                f"--key: in {file.name}, {no_column(file.table.schema.names, self.key)}"
            )
        if name is None or (file.table[name].null_count == len(file.table) and not grading.key):
            return self._in_order(file, grading)
        if self.keys is None:
            rows = self._in_order(file, grading)
            log.warning("%s has no id column, so the answers go by row order", self.results)
            return rows
        theirs = as_text(file.table[name])
        rows = np.flatnonzero(self.is_chosen)
        self._require_unique(ours := self.keys.take(rows))
        if theirs.null_count:
            raise InputError(f"{file.name}: a row has no {self.key}")
        if strays := pc.index_in(theirs, self.keys).null_count:
            what = "an id" if self.key == "id" else f"a value of {self.key!r}"
            log.warning(
                "%s: %s with %s that no board has", file.name, counted(strays, "answer"), what
            )
        return np.asarray(
            np.append(rows, NO_BOARD)[pc.index_in(theirs, ours).fill_null(-1).to_numpy()]
        )

    def _in_order(self, file: Submitted, grading: Grading) -> NDArray[np.int64]:
        """Under --where, there may be an answer for each chosen board, or for every board."""
        count, rows = len(file.table), np.flatnonzero(self.is_chosen)
        if count == len(self.is_chosen):
            rows = np.arange(count)
        misfit = (
            f"{file.name} has {counted(count, 'answer')} for {counted(len(rows), 'board')}, "
            "and no ids to match them by"
        )
        if count > len(rows):
            raise InputError(misfit)
        if count < len(rows):
            log.warning("%s; an empty row is skipped, and shifts the answers after it", misfit)
        if self.key is not None:
            self._refuse_another_order(file, rows, grading.answer_column)
        return rows[:count]

    def _refuse_another_order(self, file: Submitted, rows: NDArray[np.int64], answers: str) -> None:
        """Stop if a column that both tables have shows that the answers are not in order."""
        left_out = {loosely(answers), *RESULT_SCHEMA.names}
        own = {loosely(name): name for name in self.columns if loosely(name) not in left_out}
        theirs = {own[loosely(n)]: n for n in file.table.schema.names if loosely(n) in own}
        texts: dict[str, list[pa.Array]] = {name: [] for name in theirs}
        for _, batch in read_results(self.results) if theirs else ():
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            for name, chunks in texts.items():
                chunks.append(as_text(columns.get(name, pa.nulls(len(batch)))))
        for name, chunks in texts.items():
            ours, given = (
                pa.chunked_array(chunks, pa.string()).take(rows),
                as_text(file.table[theirs[name]]),
            )
            places = pc.index_in(given, ours)
            is_a_key = pc.count_distinct(ours).as_py() == len(ours) and not places.null_count
            is_a_key = is_a_key and pc.count_distinct(given).as_py() == len(given)
            if is_a_key and not np.array_equal(places.to_numpy(), np.arange(len(given))):
                raise UsageError(
                    f"{file.name} has the same values of {name!r} as {self.results}, but in "
                    f"another order; --key {name} pairs the rows by them, and --key none by order"
                )

    def _require_unique(self, keys: pa.ChunkedArray) -> None:
        if keys.null_count:
            raise InputError(f"{self.results}: a row has no {self.key}")
        counts = keys.value_counts()
        repeated = counts.filter(pc.greater(counts.field("counts"), 1)).field("values")
        if len(repeated):
            cause = f"the {self.key} {repeated[0].as_py()!r:.80} appears more than once"
            raise InputError(f"{self.results}: {cause}")


def ids_of(results: pa.RecordBatch, first: int) -> pa.Array:
    """Give the results' own ids, or else their row numbers."""
    name = find_column(results.schema.names, "id")
    return plain(results[name]) if name else pa.array(np.arange(first, first + len(results)))


def with_words_of(results: pa.RecordBatch, known: Vocabulary, *, extracts: bool) -> Vocabulary:
    """Add what these boards say about how an answer may look."""
    words = {word for text in _texts(results, "palette") for word in words_in(text)}
    symbols, shapes = set(known.symbols), set(known.shapes)
    if extracts:
        symbols.update(*_texts(results, "symbols"))
        for group in decode(results).groups:
            shapes.add(group.shape)
            if group.puzzle.usual_colours:
                symbols.update(group.puzzle.alphabets[0][: group.highest_value() + 1])
    puzzles = filter(None, map(find_puzzle, distinct_text(results["puzzle"])[0]))
    has_triples = known.has_triples or any(p.move_kind is MoveKind.AREA for p in puzzles)
    return Vocabulary({*known.words, *words}, symbols, shapes, has_triples)


def _texts(batch: pa.RecordBatch, name: str) -> list[str]:
    has_it = name in batch.schema.names
    return [text.lower() for text in distinct_text(as_text(batch[name]))[0]] if has_it else []


def _meets(batch: pa.RecordBatch, conditions: Sequence[str]) -> NDArray[np.bool_]:
    """Several values for one column are alternatives, and different columns must all fit."""
    wanted: dict[str, list[str]] = {}
    for column, _, value in (condition.partition("=") for condition in conditions):
        if (name := find_column(batch.schema.names, column.strip())) is None:
            raise UsageError(f"--where: {no_column(batch.schema.names, column.strip())}")
        is_truth = pa.types.is_boolean(batch[name].type)
        wanted.setdefault(name, []).append(value.strip().lower() if is_truth else value.strip())
    meets = np.ones(len(batch), bool)
    for name, texts in wanted.items():
        meets &= is_among(as_text(batch[name]).fill_null(""), *texts)
    return meets
