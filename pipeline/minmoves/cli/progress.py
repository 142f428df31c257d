"""Progress and the closing summary, on standard error; plain when that is no terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from minmoves.cli.session import say, stop_if_signalled
from minmoves.records import Progress, Summary
from minmoves.reporting.durations import time_unit
from minmoves_solvers.core.wording import counted

_PLAIN_LINE_SECONDS = 10


class _Pace:
    """The rate and the time left, over the current stage."""

    def __init__(self) -> None:
        self._stage, self._began_at, self._done_before = "", 0.0, 0

    def describe(self, stage: str, done: int, total: int) -> str:
        stop_if_signalled()
        if stage != self._stage:
            self._stage, self._began_at, self._done_before = stage, time.monotonic(), done
        if done == self._done_before or stage == "Compiling":
            return f"{done:,}/{total:,}"
        rate = (done - self._done_before) / (time.monotonic() - self._began_at)
        left = timedelta(seconds=round((total - done) / rate))
        return f"{done:,}/{total:,}, {_figure(rate)} boards/s, {left} left"


@contextmanager
def progress_display(is_quiet: bool = False) -> Iterator[Progress]:
    pace = _Pace()
    if is_quiet:
        yield lambda *_: stop_if_signalled()
        return
    if not sys.stderr.isatty():
        said_at = time.monotonic()

        def now_and_then(stage: str, done: int, total: int) -> None:
            nonlocal said_at
            text = pace.describe(stage, done, total)
            if time.monotonic() - said_at >= _PLAIN_LINE_SECONDS:
                say(f"{stage}: {text}")
                said_at = time.monotonic()

        yield now_and_then
        return

    from rich import progress
    from rich.console import Console

    columns = ("{task.description}", progress.BarColumn(bar_width=24), "{task.fields[text]}")
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=None, text="")
        yield lambda stage, done, total: bar.update(
            task,
            description=stage,
            completed=done,
            total=total,
            text=pace.describe(stage, done, total),
        )


def say_summary(summary: Summary, output: str) -> None:
    rate = (summary.rows - summary.resumed) / summary.wall_seconds
    say(
        f"Wrote {counted(summary.rows, 'row')} to {output} in "
        f"{duration(summary.wall_seconds * 1e9)} ({_figure(rate)} boards/s)"
    )
    say(f"  status      {listed(summary.counts)}")
    if summary.resumed or summary.reused:
        say(f"  taken over  {listed({'resumed': summary.resumed, 'reused': summary.reused})}")
    if summary.reused or summary.trusted:
        say(f"  on trust    {counted(summary.trusted, 'row')}, too hard to prove again in passing")
    if summary.slowest_ns:
        times = {"median": summary.median_ns, "p99": summary.p99_ns, "slowest": summary.slowest_ns}
        say(f"  solve time  {', '.join(f'{name} {duration(ns)}' for name, ns in times.items())}")
    if summary.busy_share:
        where = "on Ray" if summary.engine == "ray" else "inline"
        say(f"  workers     {summary.workers} {where}, {summary.busy_share:.0%} busy")
    if summary.unlabelled:
        say(f"A limit struck the labels of {counted(summary.unlabelled, 'row')}.")
    if summary.common_fault:
        say(f"Every row is invalid: {summary.common_fault}")
    elif not summary.all_proven:
        say("Some rows are not proven; their message column says why.")


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"


def duration(nanoseconds: float) -> str:
    unit, size = time_unit(nanoseconds)
    return f"{_figure(nanoseconds / size)} {unit}"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
