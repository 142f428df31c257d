"""Choosing among the candidates. No choice may depend on where the batches happen to end."""

from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves.checking.replay import NO_REASON, reasons_unsolvable
from minmoves.errors import RunError, UsageError
from minmoves.execution.scheduler import Scheduler
from minmoves.generating.candidates import Candidates
from minmoves.generating.request import Request
from minmoves.generating.symmetry import digests_of, families_in
from minmoves.solving.in_memory import solve_blocks
from minmoves.tables.tally import value_counts
from minmoves_solvers.codec.columns import to_mask
from minmoves_solvers.codec.group import Group
from minmoves_solvers.core.batch import Cells
from minmoves_solvers.core.wording import counted

# Counted in nodes and cells rather than seconds, so that giving up is the same on every machine.
_PATIENCE = 1 << 29
_NODES_AN_EFFORT = 12  # This leaves a margin, so that a new search meets every old request.
_EFFORT_OF_COUNTING = 100  # a board's solutions, as a multiple of solving it
_EFFORT_TO_REMEMBER = 200  # what it costs to look a board up among those seen


class Selector:
    def __init__(self, request: Request, scheduler: Scheduler, stream: Candidates) -> None:
        self._request, self._scheduler = request, scheduler
        self._has_unsolvable = stream.has_unsolvable
        self._seen: set[bytes] | None = (
            set() if stream.may_repeat or request.options.up_to_symmetry else None
        )
        self._excluded = families_in(
            request.options.exclude, request.puzzle, request.shape, request.holes
        )
        self._taken: Counter[int] = Counter()  # by length
        self._quotas = request.quotas()
        self._split_of: dict[bytes, str] = {}  # by family
        self._in_split: dict[int, Counter[str]] = defaultdict(Counter)  # by length
        self._effort_in_vain = self._tried = 0
        self._lengths_seen: set[int] = set()
        self._is_waiting = False  # whether the latest candidates gave nothing

    def chosen_from(self, cells: Cells) -> pa.RecordBatch:
        request = self._request
        room = (
            len(cells)
            if request.options.count is None
            else request.options.count - self._taken.total()
        )
        boards = Group.of(request.puzzle, cells).as_table()
        lengths, is_wanted = np.zeros(len(cells), np.int32), np.ones(len(cells), bool)
        efforts, results = np.full(len(cells), cells[0].size), None
        if request.needs_solving:
            (results,) = solve_blocks(self._scheduler, [boards])
            lengths = results["length"].fill_null(-1).to_numpy()
            efforts = efforts + results["nodes"].to_numpy() // _NODES_AN_EFFORT
            if request.options.length:
                is_wanted = (lengths >= request.options.length.start) & (
                    lengths < request.options.length.stop
                )
            if request.options.unique:
                is_wanted &= results["solutions"].fill_null(0).to_numpy() == 1
                efforts = efforts * _EFFORT_OF_COUNTING
        if self._excluded:
            families = digests_of(request.puzzle, cells[is_wanted], of_families=True)
            is_wanted[is_wanted] = [family not in self._excluded for family in families]
        if self._has_unsolvable:
            is_wanted &= reasons_unsolvable(Group.of(request.puzzle, cells)) == NO_REASON
        if self._seen is not None:
            efforts = efforts + _EFFORT_TO_REMEMBER * (is_wanted | (request.options.length is None))
            is_wanted[is_wanted] = list(
                map(
                    self._is_new,
                    digests_of(
                        request.puzzle, cells[is_wanted], of_families=request.options.up_to_symmetry
                    ),
                )
            )
        for length, quota in self._quotas.items():
            fitting = np.flatnonzero(is_wanted & (lengths == length))
            is_wanted[fitting[quota - self._taken[length] :]] = False
        chosen = np.flatnonzero(is_wanted)[:room]
        looked_at = chosen[-1] + 1 if len(chosen) == room else len(cells)
        if results is not None:
            _require_proofs(results.slice(0, looked_at), boards["board"])
            self._lengths_seen.update(np.unique(lengths[:looked_at]).tolist())
        self._tried, self._is_waiting = self._tried + int(looked_at), len(chosen) == 0
        self._taken.update(value_counts(lengths[chosen]))
        self._spend(efforts[:looked_at], chosen)
        if not request.options.split:
            return boards.take(chosen)
        families = digests_of(request.puzzle, cells[chosen], of_families=True)
        splits = pa.array(map(self._split_for, families, lengths[chosen].tolist()), pa.string())
        return boards.take(chosen).append_column("split", splits)

    def waiting_for(self) -> str:
        """Say which lengths a balanced set still lacks, and how a search in vain is going."""
        lacking = [str(n) for n, quota in self._quotas.items() if self._taken[n] < quota]
        text = f", waiting for length {', '.join(lacking)}" * (0 < len(lacking) < len(self._quotas))
        return f"{text} ({self._search_so_far()})" if self._is_waiting else text

    def _search_so_far(self) -> str:
        seen = self._lengths_seen - {-1}
        lengths = f", of lengths {min(seen)} to {max(seen)}" if seen else ""
        return f"{counted(self._tried, 'candidate')} tried{lengths}"

    def _is_new(self, digest: bytes) -> bool:
        assert self._seen is not None
        is_new = digest not in self._seen
        self._seen.add(digest)
        return is_new

    def _split_for(self, family: bytes, length: int) -> str:
        """Its twin's, or else the one that is furthest behind at this length."""
        counts = self._in_split[length]
        behind = {
            name: quota * (counts.total() + 1) - counts[name]
            for name, quota in (self._request.options.split or {}).items()
        }
        name = self._split_of.setdefault(family, max(behind, key=behind.__getitem__))
        counts[name] += 1
        return name

    def shortfall(self) -> str:
        if not (self._request.options.count and self._taken.total()):
            return "none fits"
        found = f"only {self._taken.total():,} of {self._request.options.count:,} boards were found"
        lacking = ", ".join(str(n) for n, quota in self._quotas.items() if self._taken[n] < quota)
        return f"{found}; there are too few of length {lacking}" if lacking else found

    def _spend(self, efforts: NDArray[np.integer], chosen: NDArray[np.intp]) -> None:
        spent = np.concatenate([[0], np.cumsum(efforts)])
        begins = np.concatenate([[-self._effort_in_vain], spent[chosen + 1]])
        droughts = np.concatenate([spent[chosen], spent[-1:]]) - begins
        self._effort_in_vain = int(droughts[-1])
        if self._request.options.count is not None and droughts.max() > _PATIENCE:
            raise UsageError(
                f"such boards are too rare, if there are any: {self.shortfall()} "
                f"({self._search_so_far()})"
            )


def _require_proofs(results: pa.RecordBatch, texts: pa.Array) -> None:
    unproven = np.flatnonzero(to_mask(results["message"].is_valid()))
    if len(unproven):
        first = int(unproven[0])
        raise RunError(
            f"the candidate {texts[first].as_py()[:80]} could not be proven: "
            f"{results['message'][first]}. "
            "Skipping it would make the set depend on the machine; raise the limit"
        )
