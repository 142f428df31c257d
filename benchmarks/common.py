"""What the benchmarks share. Each prints Markdown tables, and compares only within its own run."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow.compute as pc
import pyarrow.parquet as pq

MINMOVES = (sys.executable, "-m", "minmoves")
FLOOD_INLINE = ("--puzzle", "flood", "--engine", "inline")

# A child's peak memory starts from its parent's, so the measuring parent must be a small one.
_MEASURE = """
import json, os, subprocess, sys, time
began = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True)
out = child.stdout.read()
_, status, usage = os.wait4(child.pid, 0)
megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(json.dumps([time.perf_counter() - began, megabytes, os.waitstatus_to_exitcode(status), out]))
"""


class Measured(NamedTuple):
    seconds: float
    peak_mb: float
    code: int
    out: str


def measure(*command: object, codes: Sequence[int] = (0,)) -> Measured:
    process = subprocess.run(
        [sys.executable, "-c", _MEASURE, *map(str, command)],
        capture_output=True,
        text=True,
        check=True,
    )
    measured = Measured(*json.loads(process.stdout))
    if measured.code not in codes:
        sys.exit(f"{command} exited with {measured.code}:\n{process.stderr}")
    return measured


def generate(path: str, puzzle: str, size: str, count: int, *flags: object) -> None:
    boards = ("--size", size, "--count", count, "--seed", 1)
    measure(*MINMOVES, "generate", puzzle, "-o", path, *boards, *flags)


def solve_command(boards: object, *flags: object) -> tuple[object, ...]:
    return (*MINMOVES, "solve", boards, "-o", "out.parquet", "--overwrite", *flags)


def options_of(description: str, *, needs_sets: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--baseline",
        type=lambda text: Path(text).absolute(),
        metavar="PATH",
        help="another installation's minmoves command, to be timed beside this one",
    )
    if needs_sets:
        parser.add_argument("--sets", type=existing_path, required=True)
    return parser


def by(program: Path, command: Sequence[object]) -> tuple[object, ...]:
    """One of our commands, as another installation would run it."""
    return (program, *command[len(MINMOVES) :])


def existing_path(text: str) -> Path:
    """Absolute, since the scripts work in a scratch folder."""
    return Path(text).resolve(strict=True)


def quickest(rounds: int, *commands: Sequence[object]) -> list[Measured]:
    """Each command's best run. They take turns, so that a noisy spell falls on all alike."""
    runs = [[measure(*command) for command in commands] for _ in range(rounds)]
    return [min(column) for column in zip(*runs, strict=True)]


def solver_seconds(command: Sequence[object]) -> float:
    """Of a `solve_command`."""
    measure(*command, codes=(0, 1))
    return pc.sum(pq.read_table("out.parquet")["solve_ns"]).as_py() / 1e9


@contextmanager
def scratch_folder() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}" if isinstance(value, int) or value >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


# Only the reading of the input and the writing of the result are timed.
JUST_PYARROW = """
import sys, time, pyarrow.parquet as pq
result = pq.read_table(sys.argv[2])
began = time.perf_counter()
pq.read_table(sys.argv[1])
pq.write_table(result, "copy.parquet")
print(time.perf_counter() - began)
"""
