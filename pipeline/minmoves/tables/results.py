"""Reading result files back, from any table format and after any tool has had them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.errors import InputError, UsageError
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import with_column
from minmoves.formats.column_names import find_column, list_names, unused_name
from minmoves.formats.registry import read_table
from minmoves.settings.job import Reading
from minmoves.storage.listing import open_sources
from minmoves.storage.sources import Input, Source
from minmoves.tables.boards import checked, has_results
from minmoves.tables.plan import Part, PartReader, Plan, numbered, planned
from minmoves_solvers import STATUSES
from minmoves_solvers.codec.columns import (
    MISSING,
    NOT_WHOLE,
    is_among,
    is_list,
    is_number,
    lists_of,
    plain,
    plain_type,
    to_mask,
    unpack_lists,
    whole_numbers,
)
from minmoves_solvers.codec.pieces import ANSWER_COLUMNS, LABEL_SCHEMA, RESULT_SCHEMA, RUN_FIGURES
from minmoves_solvers.core.wording import counted

log = logging.getLogger(__name__)

PUNCTUATION = r"""\[\](),;"'"""  # of a list of moves, as a class of characters
_NUMBER = r"""["']?-?[0-9]+(?:\.0)?["']?"""
_NUMBER_LIST = rf"^[\[(]?\s*(?:{_NUMBER}(?:\s*[,;\s]\s*{_NUMBER})*(?:\s*,)?)?\s*[\])]?$"
_LARGEST_MOVE = np.iinfo(np.int16).max


def read_results(path: Input) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Batches with the result columns in their proper types, each with its first row's number."""
    with open_sources([path]) as sources:
        yield from results_in(sources, str(path))


def results_in(sources: Sequence[Source], where: str) -> Iterator[tuple[int, pa.RecordBatch]]:
    first = 0
    for source in sources:
        for batch in read_table(source, Reading()):
            if len(results := _prepared(batch, source, first)):
                yield first, completed(results, where, first)
                first += len(batch)


@contextmanager
def planned_results(path: Input, least_parts: int = 1) -> Iterator[Plan]:
    with open_sources([path]) as sources, planned_sources(sources, None, least_parts) as plan:
        yield plan


def planned_sources(
    sources: Sequence[Source], folder: Path | None, least_parts: int = 1
) -> AbstractContextManager[Plan]:
    return planned(sources, Reading(), _prepared, folder, least_parts)


def results_of(reader: PartReader, part: Part, where: str) -> Iterator[tuple[int, pa.RecordBatch]]:
    for first, block in numbered(reader.blocks(part), part.first) if part.rows else ():
        yield first, completed(block, where, first)


def _prepared(batch: pa.RecordBatch, source: Source, first: int) -> pa.RecordBatch:
    names = batch.schema.names
    if len(batch) == first == 0 and names == ["board"]:
        return batch  # JSON Lines without rows cannot name their columns
    has_figures = any(find_column(names, name) for name in RUN_FIGURES)
    needed = ("board", "puzzle", *(RESULT_SCHEMA.names if has_figures else ANSWER_COLUMNS))
    if lacking := [name for name in needed if find_column(names, name) is None]:
        raise source.error(f"this is not a result file; it lacks {list_names(lacking)}")
    return checked(batch, Reading(), source.name, first)


def completed(batch: pa.RecordBatch, where: str, first: int) -> pa.RecordBatch:
    return with_figures(with_typed_results(batch, where, first))


def with_figures(results: pa.RecordBatch) -> pa.RecordBatch:
    """Add blank figures of a run, if these are a reference's results."""
    for name, blank in RUN_FIGURES.items():
        if name not in results.schema.names:
            column = pa.repeat(pa.scalar(blank, RESULT_SCHEMA.field(name).type), len(results))
            results = results.append_column(name, column)
    return results


def result_row(path: str, row: int) -> pa.RecordBatch:
    total = 0
    for first, results in read_results(path):
        total = first + len(results)
        if first <= row < total:
            return results.slice(row - first, 1)
    raise UsageError(
        f"{path} has {counted(total, 'row')}, counted from 0, so there is no row {row}"
    )


def result_with_id(path: str, wanted: str) -> pa.RecordBatch:
    """Ids compare as text. Without that column, a row's id is its number, as in `grade`."""
    found: list[tuple[int, pa.RecordBatch]] = []
    for first, results in read_results(path):
        name = find_column(results.schema.names, "id")
        ids = as_text(results[name] if name else pa.array(range(first, first + len(results))))
        places = np.flatnonzero(is_among(ids, wanted))[:2].tolist()
        found += [(first + at, results.slice(at, 1)) for at in places]
        if len(found) > 1:
            rows = f"rows {found[0][0]} and {found[1][0]}"
            raise UsageError(f"{path}: {rows} both have the id {wanted[:60]!r}; choose with --row")
    if not found:
        raise UsageError(f"{path} has no row with the id {wanted[:60]!r}")
    return found[0][1]


def with_typed_results(batch: pa.RecordBatch, where: str, first_row: int) -> pa.RecordBatch:
    kinds = {field.name: field.type for field in (*RESULT_SCHEMA, *LABEL_SCHEMA)}
    for name in (
        *sorted(set(RESULT_SCHEMA.names) & set(batch.schema.names)),
        *own_labels(batch.schema.names),
    ):
        column, kind = batch[name], kinds[name]
        if column.type == kind and name != "status":
            continue
        typed, is_wrong = _typed(column, name, kind)
        if is_wrong.any():
            row = int(np.argmax(is_wrong))
            raise InputError(
                f"{where}: row {first_row + row} (from 0) has the {name} "
                f"{column[row].as_py()!r:.60}, which makes no sense"
            )
        batch = with_column(batch, name, typed)
    return batch


def holds_number_lists(column: pa.Array) -> bool:
    """Other lists are read as their JSON text, as they are when they share a column with text."""
    kind = plain_type(column.type)
    return is_list(kind) and is_number(kind.value_type)


def parse_moves(column: pa.Array) -> tuple[pa.Array, NDArray[np.bool_]]:
    """Lists of numbers, from lists or from text such as `[1, 2]` or `1 2`; and which rows are not.

    An item that could be no move at all becomes -1. Blank text is null.
    """
    column, is_malformed = plain(column), np.zeros(len(column), bool)
    if not holds_number_lists(column):
        text = pc.utf8_trim_whitespace(as_text(column))
        is_blank = is_among(pc.utf8_lower(text), "", "null", "none", "nan")
        is_malformed = to_mask(pc.invert(pc.match_substring_regex(text, _NUMBER_LIST))) & ~is_blank
        bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, f"[{PUNCTUATION}]", " "))
        is_null = is_blank | is_malformed | to_mask(text.is_null())
        words = pc.utf8_split_whitespace(pc.if_else(pc.equal(bare, ""), None, bare))
    else:
        words, is_null = column, to_mask(column.is_null())
    offsets, items = unpack_lists(words)
    numbers = whole_numbers(items)
    moves = np.where((numbers < 0) | (numbers > _LARGEST_MOVE), -1, numbers).astype(np.int16)
    return lists_of(offsets, moves, is_null), is_malformed


def _typed(column: pa.Array, name: str, kind: pa.DataType) -> tuple[pa.Array, NDArray[np.bool_]]:
    if is_list(kind):
        return parse_moves(column)
    if pa.types.is_integer(kind):
        numbers = whole_numbers(column)
        is_wrong = (numbers == NOT_WHOLE) | (numbers >= 1 << (kind.bit_width - 1))
        return pa.array(numbers, mask=numbers == MISSING).cast(kind, safe=False), is_wrong
    text = as_text(column)
    if name == "cached":
        words = pc.utf8_lower(text).fill_null("false")
        is_true, is_false = is_among(words, "true", "1"), is_among(words, "false", "0")
        return pa.array(is_true), ~(is_true | is_false)
    if name == "status":
        return text, ~is_among(text, *STATUSES)
    return text, np.zeros(len(column), bool)


def own_labels(names: Sequence[str]) -> list[str]:
    """Name the labels that a run added, which follow its answers. Any others are the input's."""
    later = names[names.index("message") :] if has_results(names) else ()
    return [name for name in LABEL_SCHEMA.names if name in later]


def labels_for(names: Sequence[str], asked: Sequence[str]) -> tuple[str, ...]:
    """A result file's own labels are worked out afresh, since its boards may have been edited."""
    return tuple(name for name in LABEL_SCHEMA.names if name in (*asked, *own_labels(names)))


def carried_names(names: Sequence[str], labels: Sequence[str] = ()) -> dict[str, str]:
    """The input's columns that go on into the result, and what each is called there."""
    ours = {*RESULT_SCHEMA.names, *labels}
    replaced = (
        ours.intersection([*RESULT_SCHEMA.names, *own_labels(names)]) if has_results(names) else ()
    )
    carried = {
        name: unused_name(name, names) if name in ours else name
        for name in names
        if name not in replaced
    }
    for name, new_name in carried.items():
        if new_name != name:
            log.warning("the input's column %r is kept as %r", name, new_name)
    return carried
