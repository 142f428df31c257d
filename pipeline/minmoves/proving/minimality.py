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
from minmoves.execution.mapping import in_turn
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

_TASK_SECONDS, _FIRST_ROWS = 0.5, 2


@dataclass(frozen=True)
class Minimality:
    running: Running
    options: Verifying

    def confirm(
        self, plan: Plan, path: str, engine: Engine, findings: Findings, progress: Progress
    ) -> None:
        chosen, rows_a_task = None, _FIRST_ROWS
        if self.options.sample is not None and self.options.sample < plan.rows:
            chosen = np.sort(
                random.Random(self.options.seed).sample(range(plan.rows), self.options.sample)
            )
        total = findings.asked = plan.rows if chosen is None else len(chosen)
        running, folder = self.running, self._folder()
        memory = engine.memory_share() if running.memory_limit is None else running.memory_limit
        limits = Limits(running.time_limit, running.node_limit, memory, running.threads or 0)

        def tasks() -> Iterator[tuple[int, Callable[[], Checked]]]:
            for part in plan.parts:
                for first, results in results_of(plan.reader, plan.packed(part), path):
                    rows = np.arange(first, first + len(results))
                    if chosen is not None:
                        rows = chosen[
                            slice(*np.searchsorted(chosen, (first, first + len(results))))
                        ]
                    while len(rows):
                        own, rows = rows[:rows_a_task], rows[rows_a_task:]
                        yield (
                            len(own),
                            partial(check_rows, taken(results, own - first), own, limits, folder),
                        )

        for checked in in_turn(
            engine, tasks(), total, lambda done: progress("Proving", done, total)
        ):
            findings.confirmed += checked.confirmed
            findings.labels_confirmed += checked.labels["confirmed"]
            findings.labels_unchecked += checked.labels["unchecked"]
            for failure in checked.failures:
                findings.report(failure)
            fitting = checked.rows * _TASK_SECONDS / max(checked.seconds, 1e-4)
            rows_a_task = max(1, int(min(fitting, 16 * checked.rows)))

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


def check_rows(
    results: pa.RecordBatch, rows: NDArray[np.int64], limits: Limits, folder: Place | None
) -> Checked:
    started_at, loaded_before, decoded = time.perf_counter(), cache.seconds_spent(), decode(results)
    if isinstance(folder, Path) and not folder.is_dir():
        raise RunError(f"there is no folder {folder}")
    is_sound = np.ones(len(results), bool)
    is_sound[np.array(list(faults_in(results, decoded)), np.intp)] = (
        False  # those are named already
    )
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
    """Or else why there is none."""
    if file is None or folder is None:
        return certificate_for(puzzle, position, length, limits)
    with explaining(RunError, f"cannot keep {file}"):
        if file.exists():
            try:
                most = (limits.memory_bytes or usable_memory()) // 4
                # In pieces, because one read would first reserve room for the most that it may get.
                packed = gzip.GzipFile(fileobj=io.BytesIO(file.read_bytes()))
                return b"".join(islice(iter(partial(packed.read, 1 << 20), b""), (most >> 20) + 1))
            except (gzip.BadGzipFile, EOFError, zlib.error):
                return f"its certificate {file.name} is damaged"
        certificate = certificate_for(puzzle, position, length, limits)
        if isinstance(certificate, bytes):
            write_whole(file, gzip.compress(certificate, 1, mtime=0), folder, sync=False)
    return certificate
