"""Reading what `diff` compares of a table, which may be results, boards, or keys and lengths."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.errors import InputError
from minmoves.formats.as_text import as_text
from minmoves.formats.batches import conformed, merged_schema
from minmoves.formats.column_names import find_column, no_column
from minmoves.formats.format import NoHeaderError
from minmoves.formats.registry import read_table
from minmoves.settings.job import Reading
from minmoves.storage.listing import open_sources
from minmoves.storage.sources import Input, Source
from minmoves.tables.board_keys import keys_of
from minmoves.tables.boards import for_workers
from minmoves_solvers.codec.columns import MISSING, NOT_WHOLE, plain, whole_numbers
from minmoves_solvers.codec.decoding import BOARD_COLUMNS, WIRING_COLUMN, decode
from minmoves_solvers.core.machine import usable_memory

_BOARD_COLUMNS = (*BOARD_COLUMNS, WIRING_COLUMN)
_SHARE_OF_MEMORY = 1 / 6  # This is for each table, since pairing them takes as much again twice.
_ROWS_AT_ONCE = 1 << 16


class _AnyReading(Reading):
    refuses_numbers = False


@dataclass(frozen=True)
class Side:
    """One of the two tables. Its columns are whichever it has of ours, and `key`."""

    name: str
    table: pa.Table
    key_name: str | None

    def __len__(self) -> int:
        return len(self.table)

    @property
    def has_boards(self) -> bool:
        return "board" in self.table.column_names

    @property
    def board_columns(self) -> list[str]:
        return [name for name in _BOARD_COLUMNS if name in self.table.column_names]

    def without_key(self) -> "Side":
        return replace(self, key_name=None)

    def read_like(self, other: "Side") -> "Side":
        """If these boards name no puzzle, read them as all of the other table's are read."""
        table = self.table
        if self.has_boards and "puzzle" not in table.column_names and len(other):
            for name in set(other.board_columns) - set(table.column_names):
                column = other.table[name]
                if column[1:].equals(column[:-1]):
                    table = table.append_column(name, pa.repeat(column[0], len(table)))
        return replace(self, table=table)

    def keys(self) -> pa.Array:
        keys = self.table["key"]
        return (keys.cast(pa.large_string()) if keys.type == pa.string() else keys).combine_chunks()

    def column(self, name: str, rows: NDArray[np.int64]) -> pa.ChunkedArray:
        """Take some rows of a column. Consecutive ones cost nothing."""
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
            return self.table[name].slice(rows[0], len(rows))
        return self.table[name].take(rows)

    def has_board_of(self, other: "Side", is_chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Mark the rows whose board is spelled like that of one of the other's chosen rows."""
        boards, chosen = self.table["board"], other.table["board"].filter(is_chosen)
        if not len(chosen) or boards.type != chosen.type:
            return np.zeros(len(self), bool)
        if pa.types.is_nested(boards.type):
            return np.ones(len(self), bool)  # Arrow cannot look those up, so any may be.
        return np.asarray(pc.is_in(boards, chosen).to_numpy(zero_copy_only=False), bool)

    def board_keys(self, rows: NDArray[np.int64]) -> pa.Array:
        """Give bytes that are equal for equal boards. Rows that are none go by their text."""
        keys = [pa.array([], pa.large_binary())]
        chosen = pa.table({name: self.column(name, rows) for name in self.board_columns})
        for block in chosen.to_batches(_ROWS_AT_ONCE):
            if "puzzle" not in block.schema.names:
                block = block.append_column("puzzle", pa.repeat("", len(block)))
            decoded = decode(for_workers(block))
            texts = as_text(block["board"].take(np.array(list(decoded.problems), np.intp)))
            others = zip(decoded.problems, texts.fill_null("").to_pylist(), strict=True)
            keys.append(keys_of(decoded, dict(others))[0])
        return pa.concat_arrays(keys)

    def shown(self, places: pa.Array) -> dict[str, pa.Array]:
        """Give the key, board, status and length of some rows. What is missing is null."""
        shown = {name: pa.nulls(len(places), pa.string()) for name in ("key", "board", "status")}
        shown["length"] = pa.nulls(len(places), pa.int64())
        for name in shown.keys() & set(self.table.column_names):
            values = self.table[name].take(places).combine_chunks()
            shown[name] = values.cast(pa.int64()) if name == "length" else as_text(values)
        return shown


def read_side(source: Input, key: str | None) -> Side:
    """Without a key, the column `id` is taken for one if it is there."""
    batches, size, key_name = [], 0, None
    most = int(usable_memory() * _SHARE_OF_MEMORY)
    for batch, key_name in _batches_of(source, key):  # noqa: B007
        batches.append(batch)
        if (size := size + batch.nbytes) > most:
            raise InputError(
                f"{source}: its keys and boards take over {most >> 20:,} MB, a sixth of this "
                "machine's memory; compare it in parts, or use `verify --against`"
            )
    schema = reduce(merged_schema, (batch.schema for batch in batches), pa.schema([]))
    table = pa.Table.from_batches([conformed(batch, schema) for batch in batches], schema)
    return Side(str(source), table, key_name)


def _batches_of(given: Input, key: str | None) -> Iterator[tuple[pa.RecordBatch, str | None]]:
    with open_sources([given]) as sources:
        for source in sources:
            first = 0
            for batch in _table_in(source, key):
                names = batch.schema.names
                key_name = find_column(names, key or "id")
                if key and key_name is None:
                    raise source.error(no_column(names, key))
                found = {n: find_column(names, n) for n in (*_BOARD_COLUMNS, "status", "length")}
                found["key"] = key_name
                columns = {ours: plain(batch[name]) for ours, name in found.items() if name}
                if not columns.keys() & {"board", "status", "length"}:
                    raise source.error("it has no board, status or length to compare")
                if "length" in columns:
                    columns["length"] = _lengths(columns["length"], source.name, first)
                if "status" in columns:
                    columns["status"] = _statuses(columns["status"])
                yield pa.record_batch(columns), key_name
                first += len(batch)


def _table_in(source: Source, key: str | None) -> Iterator[pa.RecordBatch]:
    """A text's header is found by a column that it names, and this table may have no boards."""
    refusals: list[InputError] = []
    for column in filter(None, ("board", "length", "status", key or "id")):
        batches = read_table(source, _AnyReading(board_column=column) if refusals else Reading())
        try:
            first = list(islice(batches, 1))
        except NoHeaderError as error:
            refusals.append(error)
        else:
            return chain(first, batches)
    raise InputError(str(refusals[0]))


def _lengths(column: pa.Array, where: str, first: int) -> pa.Array:
    if column.type == pa.int32():
        return column
    numbers = whole_numbers(column)
    if (is_wrong := (numbers == NOT_WHOLE) | (numbers >= 1 << 31)).any():
        row = int(is_wrong.argmax())
        raise InputError(
            f"{where}: row {first + row} (from 0) has the length {column[row].as_py()!r:.60}, "
            "which is no number of moves"
        )
    return pa.array(numbers.astype(np.int32), mask=numbers == MISSING)


def _statuses(column: pa.Array) -> pa.Array:
    """Letter case and spaces make no difference."""
    text = as_text(column)
    distinct = pc.unique(text)
    tidy = pc.utf8_lower(pc.utf8_trim_whitespace(distinct))
    return text if tidy.equals(distinct) else tidy.take(pc.index_in(text, distinct))
