"""Arrow's own files, and NumPy's."""

import io
import math
from collections.abc import Iterable, Iterator
from tokenize import TokenError
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from minmoves.errors import InputError
from minmoves.formats.batches import in_blocks, without_rows
from minmoves.formats.format import Format
from minmoves.formats.giant_cells import MAX_CELL_BYTES, giant_cell
from minmoves.formats.objects import as_table
from minmoves.formats.seams import refuse_a_seam
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source

_FILE_MAGIC = b"ARROW1"
_MOST_NPY_BYTES = 2 << 30


def read_arrow(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    if source.in_memory:
        yield without_rows(source.in_memory.table.schema)
        yield from in_blocks(source.in_memory.table.to_batches())
        return
    with source.open() as file:
        is_stream = file.read(len(_FILE_MAGIC)) != _FILE_MAGIC
    with source.open() as file:
        try:
            for schema, batches in _streams(file) if is_stream else [_whole_file(source, file)]:
                yield without_rows(schema)
                yield from in_blocks(_checked(source, batches))
        except pa.ArrowException as error:
            raise source.error(f"it cannot be read as Arrow ({error})") from None


def _streams(file: pa.NativeFile) -> Iterator[tuple[pa.Schema, Iterable[pa.RecordBatch]]]:
    """One stream may follow another in a file, and Arrow stops at the end of the first."""
    buffered = io.BufferedReader(file)
    while True:
        reader = pa.ipc.open_stream(buffered)
        yield reader.schema, reader
        if not buffered.peek(1):
            return


def _whole_file(source: Source, file: pa.NativeFile) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    reader = pa.ipc.open_file(file)
    refuse_a_seam(source, file, _FILE_MAGIC, 0, file.size())
    return reader.schema, map(reader.get_batch, range(reader.num_record_batches))


def _checked(source: Source, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    rows = 0
    for batch in batches:
        batch.validate(full=True)  # the offsets come straight from the file
        if cell := giant_cell(batch):
            raise cell.refusal(source, rows)
        rows += len(batch)
        yield batch


def read_npy(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    """Calling `np.save` again on an open file adds another array, so read until none is left."""
    with source.open() as file:
        buffered, room = io.BufferedReader(file), _MOST_NPY_BYTES
        while True:
            try:
                boards = _next_array(source, buffered, room)
            except InputError:
                raise
            except (ValueError, MemoryError, SyntaxError, TokenError) as error:
                raise source.error(f"it cannot be read as a plain NumPy array ({error})") from None
            yield from _batches_of(source, boards, reading)
            room -= boards.nbytes
            if not buffered.peek(1):
                return


def _next_array(source: Source, file: IO[bytes], room: int) -> NDArray[Any]:
    """Its header says how large it is, so one that is too large is refused unread."""
    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, is_by_columns, kind = read_header(file)
    if kind.hasobject or min(shape, default=0) < 0:
        raise ValueError("it holds pickled objects, or a size below 0")
    size = math.prod(shape) * kind.itemsize
    if size > room:
        raise source.error(
            f"it is over {_MOST_NPY_BYTES >> 20:,} MB; split it, or save it as Parquet"
        )
    if math.prod(shape[1:]) * kind.itemsize > MAX_CELL_BYTES:
        raise source.error(f"each of its boards is over {MAX_CELL_BYTES // 10**6} MB")
    if len(content := file.read(size)) < size:
        raise ValueError("it is cut short")
    return np.frombuffer(content, kind).reshape(shape, order="F" if is_by_columns else "C")


def _batches_of(source: Source, boards: NDArray[Any], reading: Reading) -> Iterator[pa.RecordBatch]:
    is_text = boards.dtype.kind in "SU"
    if boards.ndim == 2 and not is_text and reading.size is None:
        raise source.error("a 2-D array may be one board, or a flat board a row; give --size")
    if boards.ndim == 2 and boards.shape == reading.size:
        boards = boards[None]
    if boards.ndim not in ((1,) if is_text else (2, 3)):
        raise source.error(f"its shape is {boards.shape}, not (boards, rows, cols)")
    table = as_table(_narrowed(boards), reading.board_column)
    yield without_rows(table.schema)
    yield from in_blocks(table.to_batches())


def _narrowed(boards: NDArray[Any]) -> NDArray[Any]:
    """NumPy's usual eight bytes a cell would be copied and compressed at every stage."""
    if boards.dtype.kind in "iu" and boards.min(initial=0) >= -128 and boards.max(initial=0) < 128:
        return boards.astype(np.int8)
    return boards.astype(boards.dtype.newbyteorder("="), copy=False)


FAMILY = (
    Format(
        "arrow",
        "Arrow or Feather, as a file or a stream",
        "",
        read_arrow,
        magic=_FILE_MAGIC,
        suffixes=(".arrow", ".feather", ".arrows"),
    ),
    Format("npy", "A NumPy array of boards", "", read_npy, magic=b"\x93NUMPY", suffixes=(".npy",)),
)
