"""Checking a result file: by the rules, against another file, and against the user's numbers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from minmoves.checking.labels import faults_in_labels
from minmoves.checking.replay import faults_in
from minmoves.errors import InputError
from minmoves.execution.choice import open_engine
from minmoves.execution.engine import Engine
from minmoves.execution.mapping import Call, ordered_map
from minmoves.formats.column_names import find_column, no_column
from minmoves.records import Progress
from minmoves.settings.commands import Verifying
from minmoves.settings.job import Running
from minmoves.storage.sources import Input
from minmoves.tables.board_keys import keys_of
from minmoves.tables.plan import Part, PartReader, Plan
from minmoves.tables.results import own_labels, planned_results, read_results, results_of
from minmoves.tables.tally import value_counts
from minmoves_solvers import STATUSES
from minmoves_solvers.codec.columns import MISSING, NOT_WHOLE, is_among, to_mask, whole_numbers
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.core.wording import counted

_NEVER = np.iinfo(np.int32).max  # the length of an unsolvable board
_DESCRIPTIONS = {
    "optimal": "optimal in {length}",
    "bounded": "bounded from {lower_bound} to {length}",
}


@dataclass
class Findings:
    on_failure: Callable[[str], None]
    statuses: Counter[str] = field(default_factory=Counter)
    failures: int = 0
    agreed: int = 0  # with the other file
    open_in_one: int = 0  # not proven in both files, but not at odds either
    met: int = 0  # expected lengths that equal the optimum
    asked: int | None = None  # rows for which a second proof was asked
    confirmed: int = 0
    has_labels: bool = False
    labels_confirmed: int = 0  # rows whose labels were worked out again
    labels_unchecked: int = 0  # rows for which a limit prevented that

    def as_json(self) -> dict[str, Any]:
        counts = {status: self.statuses[status] for status in STATUSES}
        compared = {
            "asked": self.asked,
            "confirmed": self.confirmed,
            "agreed": self.agreed,
            "open_in_one": self.open_in_one,
            "met": self.met,
            "labels_confirmed": self.labels_confirmed,
            "labels_unchecked": self.labels_unchecked,
        }
        return {
            "rows": self.statuses.total(),
            "counts": counts,
            "passed": not self.failures,
        } | compared

    def fail(self, results: pa.RecordBatch, first: int, faults: dict[int, str]) -> None:
        for position, fault in sorted(faults.items()):
            self.report(f"{row_label(results, position, first + position)}: {fault}")

    def add_rows(self, statuses: Counter[str], met: int, failures: list[str]) -> None:
        """Take in what the check of one part found."""
        self.statuses.update(statuses)
        self.met += met
        for failure in failures:
            self.report(failure)

    def add_proofs(self, confirmed: int, labels: Counter[str], failures: list[str]) -> None:
        """Take in what the second proofs of some rows found."""
        self.confirmed += confirmed
        self.labels_confirmed += labels["confirmed"]
        self.labels_unchecked += labels["unchecked"]
        for failure in failures:
            self.report(failure)

    def expect_proofs(self, rows: int) -> None:
        self.asked = rows

    def report(self, failure: str) -> None:
        self.failures += 1
        self.on_failure(failure)


# A further check, from a caller that may run a search to get its certificates.
Confirming = Callable[[Plan, str, Engine, Findings, Progress], None]


def row_label(results: pa.RecordBatch, position: int, row: int) -> str:
    id_column = find_column(results.schema.names, "id")
    return f"row {row} (id {results[id_column][position]})" if id_column else f"row {row}"


def verify(
    source: Input,
    options: Verifying,
    running: Running,
    on_failure: Callable[[str], None],
    progress: Progress,
    also: Confirming | None = None,
) -> Findings:
    findings, path, expect = Findings(on_failure), str(source), options.expect
    with planned_results(source) as plan, open_engine(running) as engine:
        findings.has_labels = bool(own_labels(plan.schema.names))
        tasks = (
            Call(partial(_check, plan.reader, plan.packed(part), path, expect), part.rows)
            for part in plan.parts
        )
        for failures, statuses, met in ordered_map(
            engine, tasks, plan.rows, lambda done: progress("Checking", done, plan.rows)
        ):
            findings.add_rows(statuses, met, failures)
        if also:
            also(plan, path, engine, findings, progress)
        if options.against is not None:
            other = _Other(options.against)
            for part in plan.parts:
                for first, results in results_of(plan.reader, plan.packed(part), path):
                    other.compare(results, first, findings)
            other.compare_sizes(path, findings)
    return findings


def _check(
    reader: PartReader, part: Part, path: str, expect: str | None
) -> tuple[list[str], Counter[str], int]:
    failures: list[str] = []
    findings = Findings(failures.append)
    for first, results in results_of(reader, part, path):
        findings.statuses.update(value_counts(results["status"]))
        decoded = decode(results)
        findings.fail(
            results, first, faults_in_labels(results, decoded) | faults_in(results, decoded)
        )
        if expect is not None:
            findings.fail(results, first, _against_expected(results, expect, path, findings))
    return failures, findings.statuses, findings.met


def _range_of(results: pa.RecordBatch) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Between which lengths each row says that the optimum lies."""
    is_unsolvable = is_among(results["status"], "unsolvable")
    lower = np.where(is_unsolvable, _NEVER, results["lower_bound"].fill_null(0).to_numpy())
    return lower, results["length"].fill_null(_NEVER).to_numpy()


def _describe(results: pa.RecordBatch, position: int) -> str:
    row = results.select(["status", "length", "lower_bound"]).slice(position, 1).to_pylist()[0]
    return _DESCRIPTIONS.get(row["status"], "{status}").format(**row)


def _against_expected(
    results: pa.RecordBatch, column: str, path: str, findings: Findings
) -> dict[int, str]:
    name = find_column(results.schema.names, column)
    if name is None:
        raise InputError(f"{path}: {no_column(results.schema.names, column)}")
    if name == "length" and "input_length" in results.schema.names:
        name = "input_length"  # the user's own, which `solve` renamed
    expected, (lower, upper) = whole_numbers(results[name]), _range_of(results)
    is_met = (expected == lower) & (expected == upper)
    findings.met += int(is_met.sum())
    faults = {}
    for position in np.flatnonzero(~is_met & (expected != MISSING)).tolist():
        par = expected[position]
        if par == NOT_WHOLE:
            verdict = "is not a number of moves"
        elif par > upper[position]:
            verdict = "can be beaten"
        else:
            verdict = "cannot be met" if par < lower[position] else "cannot be confirmed"
        claim = f"{name} {results[name][position]}"
        faults[position] = f"{claim} {verdict}: the board is {_describe(results, position)}"
    return faults


class _Other:
    """A second result file, read in step with the first."""

    def __init__(self, path: Input) -> None:
        self._path = path
        self._batches = (batch for _, batch in read_results(path) if len(batch))
        self._held = next(self._batches, None)
        self._rows = 0
        self._is_aligned = True

    def compare(self, results: pa.RecordBatch, first: int, findings: Findings) -> None:
        while len(results) and self._held is not None:
            count = min(len(results), len(self._held))
            if self._is_aligned:
                ours, theirs = results.slice(0, count), self._held.slice(0, count)
                findings.fail(ours, first, self._differences(ours, theirs, findings))
            results, first, self._rows = results.slice(count), first + count, self._rows + count
            self._held = self._held.slice(count) or next(self._batches, None)

    def compare_sizes(self, path: str, findings: Findings) -> None:
        ours = findings.statuses.total()
        theirs = self._rows + len(self._held or ()) + sum(map(len, self._batches))
        if ours != theirs:
            sizes = f"{path} has {counted(ours, 'row')}, but {self._path} has {theirs:,}"
            findings.report(f"row {min(ours, theirs)}: {sizes}")

    def _differences(
        self, ours: pa.RecordBatch, theirs: pa.RecordBatch, findings: Findings
    ) -> dict[int, str]:
        is_same = to_mask(pc.equal(_keys(ours), _keys(theirs)))
        aligned = len(ours) if is_same.all() else int(is_same.argmin())
        (low, high), (other_low, other_high) = _range_of(ours), _range_of(theirs)
        is_at_odds = ((low > other_high) | (other_low > high))[:aligned]
        is_alike = ((low == other_low) & (high == other_high))[:aligned] & ~is_at_odds
        findings.agreed += int(is_alike.sum())
        findings.open_in_one += int((~is_alike & ~is_at_odds).sum())
        faults = {
            at: f"{_describe(ours, at)} here, but {_describe(theirs, at)} in {self._path}"
            for at in np.flatnonzero(is_at_odds).tolist()
        }
        if aligned < len(ours):
            self._is_aligned = False
            faults[aligned] = (
                f"{self._path} has another board here, so a row is missing, added or moved; later "
                "rows were not compared"
            )
        return faults


def _keys(results: pa.RecordBatch) -> pa.Array:
    """Give each row's board as bytes. Rows that are no boards all get the same."""
    decoded = decode(results)
    return keys_of(decoded, dict.fromkeys(decoded.problems, ""))[0]
