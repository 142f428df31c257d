"""The binary formats beside Parquet, and `grade` on many answers and on long ones."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

from common import (
    MINMOVES,
    by,
    generate,
    measure,
    options_of,
    print_table,
    quickest,
    scratch_folder,
    solve_command,
)
from minmoves.formats.objects import as_table
from minmoves.grading.extraction import Vocabulary
from minmoves.grading.submissions import answers_in
from minmoves.settings.commands import Grading
from minmoves_solvers.codec.decoding import decode

MILLION = 1_000_000
REPEATED = (
    *("(", "[", "[(", "(1,", "(1,2) ", "[1,2],", "1 ", " ", "\n", "1 x\n", "{", "}"),
    *("<answer>", "</answer>", "<answer ", "\\boxed{", "\\boxed{}", "\\text{", "```", "```a\n"),
)


def formats() -> Iterator[list[object]]:
    """Each beside a Parquet file with the same column, since the result file carries it."""
    generate("set.parquet", "lights-out", "5x5", MILLION, "--solvable")
    table = pq.read_table("set.parquet").combine_chunks()
    (group,) = decode(table.to_batches()[0]).groups
    for name, boards in {"text": table, "lists": as_table(group.cells, "board")}.items():
        pq.write_table(boards.select(["board"]), f"{name}.parquet")
        feather.write_feather(boards.select(["board"]), f"{name}.arrow")
    for kind in ("uint8", "int64"):
        np.save(f"lists.{kind}.npy", group.cells.astype(kind))
    names = sorted(path.name for path in Path().glob("*.*") if path.stem != "set")
    commands = (solve_command(name, "--puzzle", "lights-out") for name in names)
    seconds = {name: run.seconds for name, run in zip(names, quickest(5, *commands), strict=True)}
    for name, own in seconds.items():
        yield [name, own, own / seconds[f"{name.partition('.')[0]}.parquet"]]


def grading(baseline: Path | None) -> Iterator[list[object]]:
    for puzzle, size, *flags in (("lights-out", "5x5", "--solvable"), ("flood", "6x6")):
        generate(f"{puzzle}.parquet", puzzle, size, MILLION, *flags)
        measure(*solve_command(f"{puzzle}.parquet", "--engine", "inline"))
        answers = pq.read_table("out.parquet", columns=["id", "moves"])
        pq.write_table(answers, "answers.parquet")
        frame = answers.to_pandas().assign(moves=answers["moves"].to_pylist())
        frame.to_csv("answers.csv", index=False)
        frame.to_json("answers.jsonl", orient="records", lines=True)
        for name in ("answers.parquet", "answers.csv", "answers.jsonl"):
            command = (*MINMOVES, "grade", "out.parquet", name)
            ours, *theirs = quickest(2, command, *([by(baseline, command)] if baseline else []))
            ratio = ours.seconds / theirs[0].seconds if theirs else None
            yield [f"{puzzle} {size}, {name}", ours.seconds, ratio]


def extraction_seconds(reply: str) -> float:
    table, times = pa.record_batch({"moves": [reply]}), []
    for _ in range(3):
        began = time.perf_counter()
        answers_in(table, Grading(extract=True), Vocabulary())
        times.append(time.perf_counter() - began)
    return min(times)


def extraction() -> Iterator[list[object]]:
    for piece in REPEATED:
        short, long = (extraction_seconds(piece * (n // len(piece))) for n in (100_000, MILLION))
        yield [f"`{piece!r}`", long * 1e3, long / short]


if __name__ == "__main__":
    options = options_of(__doc__).parse_args()
    with scratch_folder():
        print_table(["A reply of", "1M characters (ms)", "Relative to 100,000"], extraction())
        print_table(["solve, 1M 5x5 from", "Seconds", "Relative to Parquet"], formats())
        print_table(
            ["grade, 1M answers", "Seconds", "Relative to the baseline"], grading(options.baseline)
        )
