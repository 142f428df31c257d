"""A result file in figures, gathered in flat memory."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves.formats.column_names import find_column
from minmoves.tables.results import read_results
from minmoves.tables.tally import Tally, value_counts
from minmoves_solvers.codec.columns import distinct_text
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.pieces import STATUSES

_SLOWEST_LISTED = 5
_PERCENTILES = {"median": 0.5, "p90": 0.9, "p99": 0.99}


@dataclass
class _Kind:
    """The rows of one puzzle and shape."""

    tally: Tally = field(default_factory=Tally)
    lengths: Counter[int] = field(default_factory=Counter)
    slowest: list[dict[str, Any]] = field(default_factory=list)

    def add(self, results: pa.RecordBatch) -> None:
        self.tally.add(results)
        is_optimal = pc.equal(results["status"], "optimal")
        self.lengths.update(value_counts(results["length"].filter(is_optimal).drop_null()))
        places = pc.top_k_unstable(results["solve_ns"].fill_null(0), _SLOWEST_LISTED)
        rows = results.take(places).drop_columns("cached").to_pylist()
        self.slowest += [row for row in rows if row["solve_ns"]]
        self.slowest.sort(key=lambda row: (-row["solve_ns"], row["row"]))
        del self.slowest[_SLOWEST_LISTED:]

    def as_json(self) -> dict[str, Any]:
        times = self.tally.times
        percentiles = {name: times.percentile(share) for name, share in _PERCENTILES.items()}
        return {
            "boards": self.tally.rows,
            "counts": self.tally.counts,
            "optimal_lengths": {str(n): count for n, count in sorted(self.lengths.items())},
            "solve_ns": percentiles | {"max": times.slowest_ns, "total": times.total_ns},
            "slowest": self.slowest,
        }


def gather_stats(path: Path) -> dict[str, Any]:
    """As `stats --json` prints them. Rows that are not boards have no puzzle and no shape."""
    kinds: dict[tuple[str, int, int], _Kind] = defaultdict(_Kind)
    boards_of, time_of = Counter[str](), Counter[str]()
    for first, results in read_results(path):
        figures = pa.record_batch({"row": np.arange(first, first + len(results))})
        if id_column := find_column(results.schema.names, "id"):
            figures = figures.append_column("id", results[id_column])
        for name in ("status", "length", "nodes", "solve_ns", "cached"):
            figures = figures.append_column(name, results[name])
        decoded = decode(results)
        for group in decoded.groups:
            kinds[group.puzzle.name, *group.shape].add(group.rows_of(figures))
        if decoded.problems:
            kinds["", 0, 0].add(figures.take(list(decoded.problems)))
        workers, worker_of = distinct_text(results["worker"])
        times = results["solve_ns"].fill_null(0).to_numpy()
        boards_of.update(dict(zip(workers, np.bincount(worker_of).tolist(), strict=True)))
        time_of.update(dict(zip(workers, map(int, np.bincount(worker_of, times)), strict=True)))
    groups = [
        {"puzzle": puzzle or None, "rows": rows or None, "cols": cols or None} | kind.as_json()
        for (puzzle, rows, cols), kind in sorted(kinds.items())
    ]
    tallies = [kind.tally for kind in kinds.values()]
    return {
        "boards": boards_of.total(),
        "counts": {name: sum(tally.counts[name] for tally in tallies) for name in STATUSES},
        "groups": groups,
        "workers": [
            {"worker": name, "boards": boards_of[name], "solve_ns": time_of[name]}
            for name in sorted(boards_of)
        ],
    }
