"""Scores by any columns, and the chance that one of K samples is optimal."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.formats.as_text import as_text


class PassRates:
    def __init__(self, by: Sequence[str], pass_at: Sequence[int]) -> None:
        self.by, self._pass_at = list(by), list(pass_at)
        # By group: how many boards have so many samples, of which so many pass.
        self._boards: dict[tuple[Any, ...], Counter[tuple[int, int]]] = defaultdict(Counter)

    @property
    def is_wanted(self) -> bool:
        return bool(self.by or self._pass_at)

    def add(
        self,
        keys: Sequence[pa.Array],
        boards: NDArray[np.int64],
        passes: NDArray[np.bool_],
        is_counted: NDArray[np.bool_],
    ) -> None:
        """All the samples of a board come in one call."""
        named = {
            f"key{at}": key if pa.types.is_integer(key.type) else as_text(key)
            for at, key in enumerate(keys)
        }
        samples = pa.table(named | {"board": boards, "pass": passes}).filter(is_counted)
        each = samples.group_by([*named, "board"]).aggregate([("pass", "count"), ("pass", "sum")])
        alike = each.group_by([*named, "pass_count", "pass_sum"]).aggregate([("board", "count")])
        for row in alike.to_pylist():
            group = self._boards[tuple(row[name] for name in named)]
            group[row["pass_count"], row["pass_sum"]] += row["board_count"]

    def as_json(self) -> list[dict[str, Any]]:
        order = sorted(self._boards, key=lambda key: [(str(type(v)), v) for v in key])
        return [self._figures(key) for key in order]

    def _figures(self, key: tuple[Any, ...]) -> dict[str, Any]:
        boards = self._boards[key]
        rates, left_out = {}, {}
        for k in self._pass_at:
            kept = {(n, c): count for (n, c), count in boards.items() if n >= k}
            # The unbiased estimator of Chen et al. (2021).
            passed = sum(
                m * (1 - math.comb(n - c, k) / math.comb(n, k)) for (n, c), m in kept.items()
            )
            rates[str(k)] = passed / sum(kept.values()) if kept else None
            left_out[str(k)] = boards.total() - sum(kept.values())
        return {
            "by": dict(zip(self.by, key, strict=True)),
            "boards": boards.total(),
            "samples": sum(n * count for (n, _), count in boards.items()),
            "optimal": sum(c * count for (_, c), count in boards.items()),
            "pass_at": rates,
            "left_out": left_out,
        }
