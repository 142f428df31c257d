"""Arrow's own files, and NumPy's."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.formats.batches import in_blocks, without_rows
from minmoves.formats.format import Format
from minmoves.formats.giant_cells import giant_cell
from minmoves.formats.objects import as_table
from minmoves.settings.job import Reading
from minmoves.storage.sources import Source

_FILE_MAGIC = b"ARROW1"
_MOST_NPY_BYTES = 2 << 30


def read_arrow(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    with source.open() as file:
        is_stream = file.read(len(_FILE_MAGIC)) != _FILE_MAGIC
    with source.open() as file:
        try:
            if is_stream:  # as Hugging Face's datasets keep them
                batches = reader = pa.ipc.open_stream(file)
            else:
                reader = pa.ipc.open_file(file)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            yield without_rows(reader.schema)
            yield from in_blocks(_checked(source, batches))
        except pa.ArrowException as error:
            raise source.error(f"it cannot be read as Arrow ({error})") from None


def _checked(source: Source, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    rows = 0
    for batch in batches:
        batch.validate(full=True)  # the offsets come straight from the file
        if cell := giant_cell(batch):
            raise cell.refusal(source, rows)
        rows += len(batch)
        yield batch


def read_npy(source: Source, reading: Reading) -> Iterator[pa.RecordBatch]:
    content = source.whole(_MOST_NPY_BYTES)
    try:
        boards = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except (ValueError, MemoryError) as error:
        raise source.error(f"it cannot be read as a plain NumPy array ({error})") from None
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
