import json
import os
import platform
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from minmoves_solvers.native import cache
from processes import MINMOVES, finished
from support import ROOT, TESTS, as_texts, pressed, random_cells, write

pytestmark = pytest.mark.slow

SOLVE = (*MINMOVES, "solve", "boards.parquet", "-o", "out.parquet", "--overwrite")


def times_announced(folder, *flags, **options):
    write("boards.parquet", {"puzzle": ["fridge"] * 64, "board": ["-+/++"] * 64})
    run = finished(*SOLVE, *flags, environment={"MINMOVES_CACHE_DIR": str(folder)}, **options)
    return run.err.count("Compiling kernels")


def test_only_what_is_needed_is_compiled_once_and_damage_mends_itself(tmp_path):
    assert times_announced(tmp_path / "cache", "--workers", 2) == 1
    kernels = sorted(path for path in Path("cache").iterdir() if path.suffix != ".lock")
    assert [path.name.split(".")[2] for path in kernels] == ["notation", "pieces", "fridge"]
    assert times_announced(tmp_path / "cache") == 0
    kernels[0].write_bytes(kernels[0].read_bytes()[:1000])
    kernels[1].write_bytes(kernels[1].read_bytes().replace(b"\x48", b"\x49"))
    assert times_announced(tmp_path / "cache") == 1
    assert times_announced(tmp_path / "cache") == 0


def test_an_unwritable_cache_moves_to_the_temporary_folder(tmp_path):
    unusable = write("file", "").resolve() / "cache"
    assert [times_announced(unusable, temporary=tmp_path) for _ in range(2)] == [1, 0]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 target")
def test_a_generic_processor_gives_the_same_answers_and_node_counts():
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    run = finished(sys.executable, TESTS / "signature.py", environment=generic)
    assert json.loads(run.out) == json.loads((TESTS / "signature.json").read_text())


def test_nothing_is_compiled_after_the_compile_command():
    """It uses the usual cache, as filling another would take a minute."""
    finished(*MINMOVES, "compile")
    hook = {
        "PYTHONPATH": str(TESTS / "faults"),
        "KILL_AT": "minmoves_solvers.native.cache:_first_writable_locked:1",
    }
    boards = [
        pressed("fridge", random_cells(1, 1, 11, 11, 2))[0],
        np.zeros((19, 19), int),
        np.zeros((9, 9), int),
    ]
    write(
        "more.parquet",
        {
            "puzzle": ["fridge", "flip", "flip"],
            "board": as_texts(boards[0][None]) + [as_texts(b[None])[0] for b in boards[1:]],
        },
    )
    inputs = (ROOT / "data" / "sample.parquet", "more.parquet")
    finished(*MINMOVES, "solve", *inputs, "-o", "out.parquet", environment=hook)
    finished(*MINMOVES, "verify", "out.parquet", environment=hook)


def test_compile_reaches_the_kernels_of_labels_proofs_and_other_rules():
    inputs = (ROOT / "data" / "sample.parquet", TESTS / "cases" / "rules.jsonl")
    run = finished(sys.executable, TESTS / "solvers" / "after_compiling.py", *inputs)
    assert run.out == "[]\n"


def test_a_cache_is_trusted_where_the_file_system_maps_owners(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: 1000)
    assert not cache._is_trusted(1234, tmp_path)
    monkeypatch.setattr(os, "fstat", lambda _: mock.Mock(st_uid=1234))
    assert cache._is_trusted(1234, tmp_path)
