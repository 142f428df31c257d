"""The summary of a grading."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from minmoves.formats.as_text import as_text
from minmoves.grading.judging import GRADES, UNPROVEN, UNSOLVABLE, Judged, Verdict
from minmoves.tables.tally import value_counts

_FAILING_NAMED = 5


@dataclass
class Score:
    """Rows whose reference is not proven are counted apart: only a bad answer is easy to tell."""

    by_optimum: dict[int, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    total_gap: int = 0
    failing: list[str] = field(default_factory=list)

    def add(self, judged: Judged, ids: pa.Array) -> None:
        verdicts, optimum = judged.verdicts, judged.optimum
        for best in np.unique(optimum).tolist():
            self.by_optimum[best].update(value_counts(verdicts[optimum == best]))
        is_longer = (verdicts == Verdict.LONGER) & (optimum != UNPROVEN)
        self.total_gap += int((judged.lengths - optimum)[is_longer].sum())
        if len(self.failing) < _FAILING_NAMED:
            fails = (verdicts != Verdict.OPTIMAL) & (verdicts != Verdict.UNGRADED)
            found = as_text(ids.filter(pa.array(fails))).unique()[:_FAILING_NAMED].to_pylist()
            self.failing = list(dict.fromkeys(self.failing + found))[:_FAILING_NAMED]

    @property
    def is_perfect(self) -> bool:
        return all(set(+counts) <= {Verdict.OPTIMAL} for counts in self.by_optimum.values())

    def as_json(self) -> dict[str, Any]:
        def named(counts: Counter[int]) -> dict[str, int]:
            return {grade: counts[code] for code, grade in enumerate(GRADES)}

        proven = {best: counts for best, counts in self.by_optimum.items() if best != UNPROVEN}
        total, unproven = (
            sum(proven.values(), Counter[int]()),
            self.by_optimum.get(UNPROVEN, Counter()),
        )
        graded, longer = total.total() - total[Verdict.UNGRADED], total[Verdict.LONGER]
        return {
            "graded": graded,
            "ungraded": total[Verdict.UNGRADED] + unproven.total(),
            "score": total[Verdict.OPTIMAL] / graded if graded else None,
            "grades": named(total),
            "mean_gap": self.total_gap / longer if longer else None,
            "by_optimal_length": {
                "unsolvable" if best == UNSOLVABLE else str(best): named(counts)
                for best, counts in sorted(proven.items())
            },
            "unproven_grades": named(unproven),
            "first_failing": self.failing,
        }
