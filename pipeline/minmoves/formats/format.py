"""What a format is. Each module of formats ends with its `FAMILY` of these."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import pyarrow as pa

from minmoves.errors import InputError
from minmoves.formats.sample import Sample
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source

Reader = Callable[[Source, Reading], Iterator[pa.RecordBatch]]
TableWriter = Callable[[Iterable[pa.RecordBatch], pa.Schema, IO[bytes]], None]
BoardWriter = Callable[[Iterable[str], IO[bytes]], None]


@dataclass(frozen=True)
class Format:
    name: str
    about: str
    example: str
    read: Reader
    write_table: TableWriter | None = None
    write_boards: BoardWriter | None = None  # for a format that holds boards alone
    # Detection goes by these, in this order.
    magic: bytes = b""  # how a binary file begins
    suffixes: tuple[str, ...] = ()
    claims: Callable[[Sample], bool] = lambda _: False  # only where nothing else could be meant


class NoHeaderError(InputError):
    """No line of a table names the column by which its header is found."""
