"""`verify --minimal`: a search writes a certificate, and a checker that distrusts it decides."""

import gzip
import io
import random
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.checking.replay import faults_in
from minmoves.checking.verify import Findings, row_label
from minmoves.errors import RunError, explaining
from minmoves.execution.engine import Engine
from minmoves.execution.mapping import Call, ordered_map
from minmoves.execution.pace import Pace
from minmoves.formats.batches import taken
from minmoves.records import Progress
from minmoves.settings.commands import Verifying
from minmoves.settings.job import Running
from minmoves.storage.operations import make_folder, write_whole
from minmoves.storage.places import Place, place_of
from minmoves.tables.plan import Plan
from minmoves.tables.results import own_labels, results_of
from minmoves_solvers.codec.columns import is_among
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import Positions
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.machine import usable_memory
from minmoves_solvers.labelling import with_labels
from minmoves_solvers.native import cache
from minmoves_solvers.puzzles.puzzle import Puzzle
from minmoves_solvers.puzzles.searches import certificate_for

_FIRST_ROWS = 2


@dataclass(frozen=True)
class Minimality:
    running: Running
    options: Verifying

    def confirm(
        self, plan: Plan, path: str, engine: Engine, findings: Findings, progress: Progress
    ) -> None:
        sample, pace = self._sample(plan.rows), Pace(_FIRST_ROWS)
        total = plan.rows if sample is None else len(sample)
        findings.expect_proofs(total)
        running, folder = self.running, self._folder()
        memory = engine.memory_share() if running.memory_limit is None else running.memory_limit
        limits = Limits(running.time_limit, running.node_limit, memory, running.threads or 0)

        def calls() -> Iterator[_Proving]:
            for part in plan.parts:
                for first, results in results_of(plan.reader, plan.packed(part), path):
                    rows = np.arange(first, first + len(results))
                    if sample is not None:
                        start, stop = np.searchsorted(sample, (first, first + len(results)))
                        rows = sample[start:stop]
                    while len(rows):
                        own, rows = np.split(rows, [pace.shard_rows(1, len(rows))])
                        yield _Proving(taken(results, own - first), own, limits, folder)

        for checked in ordered_map(
            engine, calls(), total, lambda done: progress("Proving", done, total)
        ):
            findings.add_proofs(checked.confirmed, checked.labels, checked.failures)
            pace.learn(checked.rows, checked.seconds, checked.seconds)

    def _sample(self, rows: int) -> NDArray[np.int64] | None:
        """Choose the rows to prove, in order. None stands for all of them."""
        size = self.options.sample
        if size is None or size >= rows:
            return None
        return np.sort(random.Random(self.options.seed).sample(range(rows), size))

    def _folder(self) -> Place | None:
        if self.options.certificates is None:
            return None
        folder = place_of(self.options.certificates).absolute()
        with explaining(RunError, f"cannot write {self.options.certificates}"):
            make_folder(folder)
        return folder


class Checked(NamedTuple):
    rows: int
    confirmed: int
    failures: list[str]
    seconds: float
    labels: Counter[str]


class _Proving(Call[Checked]):
    """Has some rows checked. A board that kills its workers fails, and the others still count."""

    def __init__(
        self, results: pa.RecordBatch, rows: NDArray[np.int64], limits: Limits, folder: Place | None
    ) -> None:
        super().__init__(partial(check_rows, results, rows, limits, folder), len(rows))
        self._results, self._rows, self._limits, self._folder = results, rows, limits, folder

    def halves(self) -> list[Call[Checked]]:
        halves = np.array_split(np.arange(self.rows), 2) if self.rows > 1 else []
        return [self._only(places) for places in halves]

    def without_boards(self) -> Callable[[], Checked]:
        return self._only(np.arange(0)).function()

    def give_up(self, reason: str) -> None:
        failure = f"{row_label(self._results, 0, int(self._rows[0]))}: not checked, as {reason}"
        self.receive(Checked(1, 0, [failure], 1.0, Counter()))

    def _only(self, places: NDArray[np.intp]) -> "_Proving":
        return _Proving(self._results.take(places), self._rows[places], self._limits, self._folder)


def check_rows(
    results: pa.RecordBatch, rows: NDArray[np.int64], limits: Limits, folder: Place | None
) -> Checked:
    """Have a certificate made for each optimal row, and checked by a second program."""
    started_at, loaded_before, decoded = time.perf_counter(), cache.seconds_spent(), decode(results)
    if isinstance(folder, Path) and not folder.is_dir():
        raise RunError(f"there is no folder {folder}")
    is_sound = np.ones(len(results), bool)
    # Plain `verify` has named the rows that break the rules already.
    is_sound[np.array(list(faults_in(results, decoded)), np.intp)] = False
    statuses, lengths = results["status"].to_pylist(), results["length"].fill_null(0).to_numpy()
    is_open = is_sound & ~is_among(results["status"], "optimal", "unsolvable")
    faults = {at: f"it is {statuses[at]}, so not proven" for at in np.flatnonzero(is_open).tolist()}
    is_claimed = is_sound & is_among(results["status"], "optimal")
    for whole in decoded.groups:
        group = whole.subset(is_claimed[whole.positions])
        # One certificate is held at a time.
        step = 1 if group.puzzle.prover else max(1, len(group.cells))
        for first in range(0, len(group.cells), step):
            own, at = slice(first, first + step), group.positions[first : first + step]
            positions = Positions(group.cells[own], group.starts[own])
            file = folder / f"{rows[at[0]]}.gz" if folder and group.puzzle.prover else None
            certificate = _certificate(
                group.puzzle, positions, int(lengths[at[0]]), limits, file, folder
            )
            found: Sequence[str | None] = [str(certificate)]
            if isinstance(certificate, bytes):
                found = group.puzzle.faults_in_proofs(positions, lengths[at], [certificate], limits)
            faults |= {int(place): fault for place, fault in zip(at, found, strict=True) if fault}
    confirmed, labels = int(is_sound.sum()) - len(faults), Counter[str]()
    is_claimed[np.array(list(faults), np.intp)] = False
    for whole in decoded.groups if own_labels(results.schema.names) else ():
        faults |= _faults_in_labels(
            results, whole.subset(is_claimed[whole.positions]), limits, labels
        )
    failures = [
        f"{row_label(results, at, int(rows[at]))}: {fault}" for at, fault in sorted(faults.items())
    ]
    seconds = time.perf_counter() - started_at - (cache.seconds_spent() - loaded_before)
    return Checked(len(results), confirmed, failures, seconds, labels)


def _faults_in_labels(
    results: pa.RecordBatch, group: Group, limits: Limits, counts: Counter[str]
) -> dict[int, str]:
    """Work the labels out again. That is the same program's word, not a second proof."""
    names, faults = own_labels(results.schema.names), {}
    stored = results.select(["status", "length", "message", *names]).take(group.positions)
    again = with_labels(stored.drop_columns(names), group, names, limits)
    for at, ours, theirs in zip(
        group.positions.tolist(), again.to_pylist(), stored.to_pylist(), strict=True
    ):
        claimed = [name for name in names if theirs[name] is not None]
        if wrong := [name for name in claimed if ours[name] not in (None, theirs[name])]:
            faults[at] = f"its {wrong[0]} should be {ours[wrong[0]]}, not {theirs[wrong[0]]}"
        elif claimed:
            counts["unchecked" if any(ours[name] is None for name in claimed) else "confirmed"] += 1
    return faults


def _certificate(
    puzzle: Puzzle,
    position: Positions,
    length: int,
    limits: Limits,
    file: Place | None,
    folder: Place | None,
) -> bytes | str:
    """Read or make a board's certificate. A text says why there is none."""
    if file is None or folder is None:
        return certificate_for(puzzle, position, length, limits)
    with explaining(RunError, f"cannot keep {file}"):
        if file.exists():
            try:
                most = (limits.memory_bytes or usable_memory()) // 4
                # One read would first reserve room for the most that it may get.
                packed = gzip.GzipFile(fileobj=io.BytesIO(file.read_bytes()))
                return b"".join(islice(iter(partial(packed.read, 1 << 20), b""), (most >> 20) + 1))
            except (gzip.BadGzipFile, EOFError, zlib.error):
                return f"its certificate {file.name} is damaged"
        certificate = certificate_for(puzzle, position, length, limits)
        if isinstance(certificate, bytes):
            write_whole(file, gzip.compress(certificate, 1, mtime=0), folder, sync=False)
    return certificate
