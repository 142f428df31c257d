"""The tables and boards that a Python program may hold, as an Arrow table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.errors import InputError

_SEQUENCES = (np.ndarray, list, tuple)


def as_table(data: Any, board_column: str) -> pa.Table:
    try:
        if isinstance(data, _SEQUENCES):
            return pa.table({board_column: _as_column(data)})
        if isinstance(data, Mapping):
            return pa.table({name: _as_column(values) for name, values in data.items()})
        is_pandas = hasattr(data, "assign")
        if is_pandas and board_column in data.columns and data[board_column].dtype == object:
            # pandas can hold NumPy boards, but Arrow converts only flat arrays.
            data = data.assign(**{board_column: data[board_column].map(_as_lists)})
        return pa.table(data)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        kind = type(data).__name__
        raise InputError(f"a {kind} like this cannot be taken as boards: {error}") from error


def _as_column(values: Any) -> Any:
    if not isinstance(values, _SEQUENCES):
        return values
    if not isinstance(values, np.ndarray) or values.ndim == 1 or values.dtype == object:
        return pa.array([_as_lists(value) for value in values])
    column = pa.array(values.reshape(-1))
    for width in reversed(values.shape[1:]):
        column = pa.FixedSizeListArray.from_arrays(column, max(width, 1))
    if len(column) != len(values):
        raise ValueError("its boards have no cells")
    return column


def _as_lists(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value
