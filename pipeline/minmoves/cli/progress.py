"""Progress and the closing summary, on standard error; plain when that is no terminal."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from minmoves.cli.session import say, stop_if_signalled
from minmoves.records import Progress, Summary
from minmoves.reporting.durations import time_unit
from minmoves_solvers.core.wording import counted

_PLAIN_LINE_SECONDS, _JSON_LINE_SECONDS = 10, 1
_SAMPLE_ROWS, _SAMPLE_SECONDS = 8, 2  # With less than this, an estimate would be a guess.


class _Estimate:
    """The rate and the time left, over the current stage."""

    def __init__(self) -> None:
        self._stage, self._began_at, self._done_before = "", 0.0, 0

    def describe(self, stage: str, done: int, total: int) -> str:
        stop_if_signalled()
        if stage != self._stage:
            self._stage, self._began_at, self._done_before = stage, time.monotonic(), done
        rows, seconds = done - self._done_before, time.monotonic() - self._began_at
        if rows < _SAMPLE_ROWS or seconds < _SAMPLE_SECONDS or stage == "Compiling":
            return f"{done:,}/{total:,}"
        rate = rows / seconds
        left = timedelta(seconds=round((total - done) / rate))
        return f"{done:,}/{total:,}, {_figure(rate)} boards/s, {left} left"


@contextmanager
def progress_display(is_quiet: bool = False) -> Iterator[Progress]:
    estimate = _Estimate()
    if is_quiet:
        yield lambda *_: stop_if_signalled()
        return
    if not sys.stderr.isatty():
        said_at = time.monotonic()

        def now_and_then(stage: str, done: int, total: int) -> None:
            nonlocal said_at
            text = estimate.describe(stage, done, total)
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
            text=estimate.describe(stage, done, total),
        )


@contextmanager
def progress_lines() -> Iterator[Progress]:
    """Write a line of JSON as a stage begins and ends, and one a second in between."""
    began_at, said_at, last_said = time.monotonic(), 0.0, ("", -1)

    def report(stage: str, done: int, total: int) -> None:
        nonlocal said_at, last_said
        stop_if_signalled()
        now, has_ended = time.monotonic(), done == total and (stage, done) != last_said
        if stage != last_said[0] or has_ended or now - said_at >= _JSON_LINE_SECONDS:
            seconds = round(now - began_at, 3)
            say(json.dumps({"stage": stage, "done": done, "rows": total, "seconds": seconds}))
            said_at, last_said = now, (stage, done)

    yield report


def say_summary(summary: Summary, output: str) -> None:
    rate = (summary.rows - summary.resumed) / summary.wall_seconds
    rows, seconds = counted(summary.rows, "row"), duration(summary.wall_seconds * 1e9)
    if summary.is_current:
        say(f"{output} is up to date, and was left as it is: {rows}, checked in {seconds}")
    else:
        say(f"Wrote {rows} to {output} in {seconds} ({_figure(rate)} boards/s)")
    say(f"  status      {listed(summary.counts)}")
    if summary.resumed:
        say(f"  kept        {summary.resumed:,} resumed from the run that was stopped")
    if summary.reused:
        say(f"  kept        {summary.reused:,} reused from earlier results")
    if summary.trusted:
        hard = counted(summary.trusted, "hard board")
        say(f"  unchecked   the earlier proofs of {hard}; `verify --minimal` checks those")
    if summary.slowest_ns:
        times = {"median": summary.median_ns, "p99": summary.p99_ns, "slowest": summary.slowest_ns}
        say(f"  solve time  {', '.join(f'{name} {duration(ns)}' for name, ns in times.items())}")
    if summary.engine == "ray":
        workers = counted(summary.workers, "Ray worker")
        say(f"  ran on      {workers}, at work for {summary.busy_share:.0%} of the time")
    elif summary.busy_share:
        say("  ran on      this process alone, without Ray")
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
