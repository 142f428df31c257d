from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import oracles
from minmoves.generating import candidates, selection
from processes import MINMOVES, finished
from support import refusal, solve, succeeds


def made(options):
    succeeds("generate", *options.split(), "-o", "set.parquet", "--overwrite")
    table = pq.read_table("set.parquet")
    assert table.column_names == ["id", "puzzle", "board"]
    assert table["id"].to_pylist() == list(range(len(table)))
    assert len(table["board"].unique()) == len(table)
    return table


def lengths(options):
    return Counter(solve(made(options))["length"].to_pylist())


def test_a_longer_set_extends_a_shorter_one_and_seeds_differ():
    short, long, other = (
        made(f"flood --size 6x7 --colors 4 {o}")
        for o in ("--count 50 --seed 1", "--count 5000 --seed 1", "--count 50 --seed 2")
    )
    assert long.slice(0, 50) == short != other
    cells = Counter("".join(long["board"].to_pylist()).replace("/", ""))
    assert all(abs(cells[colour] / (5000 * 42) - 0.25) < 0.005 for colour in "0123")


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("flood --size 2x2 --colors 3 --count 81 --seed 1", 81),
        ("flood --size 3x3 --colors 1 --all", 1),
        ("lights-out --size 3x3 --all", 512),
        ("flip --size 4x4 --all --solvable", 4096),
        ("flip --size 4x4 --all --length 6", 256),
        ("fridge --size 64x64 --count 3 --seed 1", 3),
        ("lights-out --size 3x3 --all --up-to-symmetry", 102),  # OEIS A054247
        ("flip --size 2x2 --all --up-to-symmetry", 4),
        ("flood --size 2x2 --colors 4 --all --up-to-symmetry", 11),
    ],
)
def test_how_many_there_are(options, count):
    assert len(made(options)) == count


@pytest.mark.parametrize(
    "options",
    ["flip --size 5x5", "lights-out --size 19x19", "fridge --size 5x7", "fridge --size 4x3"],
)
def test_solvable(options):
    table = made(f"{options} --count 200 --seed 1 --solvable")
    assert set(solve(table)["status"].to_pylist()) == {"optimal"}


def test_lengths_are_the_proven_ones():
    for board in made("flood --size 3x4 --colors 4 --count 20 --seed 1 --length 6..7")[
        "board"
    ].to_pylist():
        assert oracles.fewest_floods(oracles.parse(board)) in (6, 7)
    assert lengths("flood --size 6x6 --count 31 --seed 1 --length 7..9 --balanced") == {
        7: 11,
        8: 10,
        9: 10,
    }
    assert lengths("lights-out --size 12x12 --count 30 --seed 1 --length 1..3 --balanced") == {
        1: 10,
        2: 10,
        3: 10,
    }


@pytest.mark.parametrize(
    "options",
    ["flood --size 4x4 --length 5..7 --balanced --up-to-symmetry", "flip --size 7x7 --length 1..2"],
)
def test_the_set_does_not_depend_on_batching(options, monkeypatch):
    usual = made(f"{options} --count 120 --seed 3")
    monkeypatch.setattr(candidates, "_CELLS_A_BATCH", 500)
    assert made(f"{options} --count 120 --seed 3") == usual


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("flip --size 4x4 --count 1 --seed 1 --length 7", "all 4,096 candidates were tried"),
        ("flip --size 4x4 --count 70 --seed 1 --length 0..6 --balanced", "too few of length 0"),
        ("flood --size 8x8 --count 1 --seed 1 --length 40", "too rare"),
        ("lights-out --size 6x6 --count 37 --seed 1 --length 1", "only 36 of 37"),
        ("flood --size 8x8 --count 1 --seed 1 --length 99", "more than 64 moves"),
        (
            "flood --size 20x20 --count 1 --seed 1 --length 1..99 --node-limit 9",
            "could not be proven",
        ),
        ("flip --size 2x2 --count 17 --seed 1", "such boards number only 16"),
        ("flood --size 8x8 --all", "--all would list"),
        ("flood --size 8x8 --count 5", "--seed"),
        ("flip --size 8x8 --count 5 --seed 1 --colors 3", "flood only"),
        ("flip --size 8x8 --count 5 --seed 1 --length 5..2", "rising range"),
    ],
)
def test_a_request_that_cannot_be_met_ends_with_a_message(options, cause, monkeypatch):
    monkeypatch.setattr(selection, "_PATIENCE", 1 << 20)
    assert cause in refusal("generate", *options.split(), "-o", "set.parquet")
    assert list(Path().iterdir()) == []


def test_a_reader_that_has_seen_enough_ends_it_quietly():
    script = 'set -o pipefail; "$@" generate flip -o - --size 4x4 --all | head -1'
    run = finished("bash", "-c", script, "bash", *MINMOVES, code=141)
    assert (run.out, run.err) == ('"id","puzzle","board"\n', "")
