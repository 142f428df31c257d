import json
import platform
import sys
from pathlib import Path

import pytest

from processes import MINMOVES, finished
from support import TESTS, write

pytestmark = pytest.mark.slow

SOLVE = (*MINMOVES, "solve", "boards.parquet", "-o", "out.parquet", "--overwrite")


def times_announced(cache, *flags, **options):
    write("boards.parquet", {"puzzle": ["fridge"] * 64, "board": ["-+/++"] * 64})
    run = finished(*SOLVE, *flags, environment={"MINMOVES_CACHE_DIR": str(cache)}, **options)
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
