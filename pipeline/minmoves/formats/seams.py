"""Noticing files that were joined end to end, of which a reader would see only one."""

import pyarrow as pa

from minmoves.storage.sources import Source

_READ_BYTES = 4 << 20


def refuse_a_seam(source: Source, file: pa.NativeFile, magic: bytes, first: int, stop: int) -> None:
    """Look between two offsets for the end of one file beside the beginning of another."""
    seam = magic * 2
    for offset in range(first, stop, _READ_BYTES):
        if seam in file.read_at(min(_READ_BYTES + len(seam), stop - offset), offset):
            raise source.error("it is several files joined end to end; give them one by one")
