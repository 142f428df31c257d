"""A result file in figures, gathered in flat memory."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minmoves.execution.choice import open_engine
from minmoves.execution.mapping import Call, ordered_map
from minmoves.formats.column_names import find_column
from minmoves.records import Progress
from minmoves.reporting.selection import Selection
from minmoves.settings.job import Running
from minmoves.storage.sources import Input
from minmoves.tables.plan import Part, PartReader
from minmoves.tables.results import planned_results, results_of
from minmoves.tables.tally import Tally, value_counts
from minmoves_solvers import STATUSES
from minmoves_solvers.codec.columns import distinct_text
from minmoves_solvers.codec.decoding import decode

_LISTED = 5
_PERCENTILES = {"median": 0.5, "p90": 0.9, "p99": 0.99}


@dataclass
class _Kind:
    """The rows of one puzzle and shape."""

    tally: Tally = field(default_factory=Tally)
    lengths: Counter[int] = field(default_factory=Counter)
    # By figure, these are the rows with the most of it.
    leaders: dict[str, list[dict[str, Any]]] = field(
        default_factory=lambda: {"solve_ns": [], "nodes": []}
    )

    def add(self, results: pa.RecordBatch) -> None:
        self.tally.add(results)
        is_optimal = pc.equal(results["status"], "optimal")
        self.lengths.update(value_counts(results["length"].filter(is_optimal).drop_null()))
        # Quick boards share one time. The row decides, so that the blocks' edges do not.
        for figure in self.leaders:
            order = [(figure, "descending"), ("row", "ascending")]
            places = pc.select_k_unstable(results, _LISTED, order)
            rows = results.take(places).drop_columns("cached").to_pylist()
            self._rank(figure, [row for row in rows if row[figure]])

    def merge(self, other: "_Kind") -> None:
        self.tally.add_json(other.tally.as_json())
        self.lengths.update(other.lengths)
        for figure, rows in other.leaders.items():
            self._rank(figure, rows)

    def _rank(self, figure: str, rows: list[dict[str, Any]]) -> None:
        ranked = sorted(self.leaders[figure] + rows, key=lambda row: (-row[figure], row["row"]))
        self.leaders[figure] = ranked[:_LISTED]

    def as_json(self) -> dict[str, Any]:
        times = self.tally.times
        percentiles = {name: times.percentile(share) for name, share in _PERCENTILES.items()}
        return {
            "boards": self.tally.rows,
            "counts": self.tally.counts,
            "optimal_lengths": {str(n): count for n, count in sorted(self.lengths.items())},
            "solve_ns": percentiles | {"max": times.slowest_ns, "total": times.total_ns},
            "solve_ns_histogram": times.histogram(),
            "slowest": self.leaders["solve_ns"],
            "hardest": self.leaders["nodes"],
        }


_Kinds = dict[tuple[str, int, int], _Kind]


def _gather(
    reader: PartReader, part: Part, path: str, most_boards: int
) -> tuple[_Kinds, Counter[str], Counter[str], Selection]:
    kinds: _Kinds = defaultdict(_Kind)
    selection = Selection(most_boards)
    boards_of, time_of = Counter[str](), Counter[str]()
    for first, results in results_of(reader, part, path):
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
        selection.add(results, first, decoded)
        workers, worker_of = distinct_text(results["worker"])
        times = results["solve_ns"].fill_null(0).to_numpy()
        boards_of.update(dict(zip(workers, np.bincount(worker_of).tolist(), strict=True)))
        time_of.update(dict(zip(workers, map(int, np.bincount(worker_of, times)), strict=True)))
    return kinds, boards_of, time_of, selection


def gather_stats(
    source: Input, running: Running, progress: Progress, selection: Selection | None = None
) -> dict[str, Any]:
    """Give what `stats --json` prints. Rows that are not boards have no puzzle and no shape.

    A selection is offered every row on the way.
    """
    selection = selection or Selection(0)
    kinds: _Kinds = defaultdict(_Kind)
    boards_of, time_of = Counter[str](), Counter[str]()
    path = str(source)
    with planned_results(source) as plan, open_engine(running) as engine:
        tasks = (
            Call(partial(_gather, plan.reader, plan.packed(part), path, selection.most), part.rows)
            for part in plan.parts
        )
        for own, boards, times, chosen in ordered_map(
            engine, tasks, plan.rows, lambda done: progress("Counting", done, plan.rows)
        ):
            for key, kind in own.items():
                kinds[key].merge(kind)
            boards_of.update(boards)
            time_of.update(times)
            selection.merge(chosen)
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
