"""`verify --minimal`: a search writes a certificate, and a checker that distrusts it decides."""

import gzip
import io
import random
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.checking.replay import faults_in
from minmoves.checking.verify import Confirming, Findings, row_label
from minmoves.errors import RunError, UsageError, explaining
from minmoves.execution.engine import Engine
from minmoves.execution.mapping import in_turn
from minmoves.formats.batches import taken
from minmoves.records import Progress
from minmoves.settings.job import Running
from minmoves.storage.operations import make_folder, write_whole
from minmoves.storage.places import Place, place_of
from minmoves.tables.plan import Plan
from minmoves.tables.results import results_of
from minmoves_solvers.codec.columns import is_among
from minmoves_solvers.codec.decoding import decode
from minmoves_solvers.core.batch import Positions
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.machine import usable_memory
from minmoves_solvers.native import cache
from minmoves_solvers.puzzles.puzzle import Puzzle
from minmoves_solvers.puzzles.searches import certificate_for

_TASK_SECONDS, _FIRST_ROWS = 0.5, 2


@dataclass(frozen=True)
class Minimality:
    running: Running
    sample: int | None = None
    seed: int = 0
    certificates: str | None = None

    def confirm(
        self, plan: Plan, path: str, engine: Engine, findings: Findings, progress: Progress
    ) -> None:
        chosen, rows_a_task = None, _FIRST_ROWS
        if self.sample is not None and self.sample < plan.rows:
            chosen = np.sort(random.Random(self.seed).sample(range(plan.rows), self.sample))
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
            for failure in checked.failures:
                findings.report(failure)
            fitting = checked.rows * _TASK_SECONDS / max(checked.seconds, 1e-4)
            rows_a_task = max(1, int(min(fitting, 16 * checked.rows)))

    def _folder(self) -> Place | None:
        if self.certificates is None:
            return None
        folder = place_of(self.certificates).absolute()
        with explaining(RunError, f"cannot write {self.certificates}"):
            make_folder(folder)
        return folder


def minimality_of(
    running: Running, sample: int | None, seed: int, certificates: str | None, *, is_wanted: bool
) -> Confirming | None:
    if not is_wanted and (sample is not None or certificates is not None):
        raise UsageError("--sample and --certificates are for --minimal")
    if sample is not None and sample < 1:
        raise UsageError("--sample must be at least 1")
    return Minimality(running, sample, seed, certificates).confirm if is_wanted else None


class Checked(NamedTuple):
    rows: int
    confirmed: int
    failures: list[str]
    seconds: float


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
    failures = [
        f"{row_label(results, at, int(rows[at]))}: {fault}" for at, fault in sorted(faults.items())
    ]
    seconds = time.perf_counter() - started_at - (cache.seconds_spent() - loaded_before)
    return Checked(len(results), int(is_sound.sum()) - len(faults), failures, seconds)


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
                return gzip.GzipFile(fileobj=io.BytesIO(file.read_bytes())).read(most)
            except (gzip.BadGzipFile, EOFError, zlib.error):
                return f"its certificate {file.name} is damaged"
        certificate = certificate_for(puzzle, position, length, limits)
        if isinstance(certificate, bytes):
            write_whole(file, gzip.compress(certificate, 1, mtime=0), folder, sync=False)
    return certificate
