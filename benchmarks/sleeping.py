"""A task that only sleeps for as long as its parts would take, so that two cores can play many."""

import time

from minmoves.solving.part_task import PartReport, PartTask
from minmoves.solving.receipts import Receipt
from minmoves.tables.tally import Tally

SECONDS_A_ROW = 9e-6  # 8x8 Flood-It, reading and writing included


class SleepingTask(PartTask):
    def __call__(self) -> PartReport:
        report, began = PartReport(), time.perf_counter()
        for part in (assignment.part for assignment in self.assignments):
            time.sleep(part.rows * SECONDS_A_ROW)
            tally = Tally().as_json() | {"counts": {"optimal": part.rows}}
            report.receipts.append(Receipt(part.index, "", "", [], tally))
            report.solved += part.rows
        report.busy_seconds = time.perf_counter() - began
        return report
