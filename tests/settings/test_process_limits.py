"""A process that is set up against us gets a message, never a traceback."""

import sys

import pytest

from processes import MINMOVES, finished
from support import write

pytestmark = pytest.mark.slow

SOLVE = (*MINMOVES, "solve", "b.lines", "--puzzle", "flood", "-o", "out.csv")


@pytest.fixture(autouse=True)
def _a_board():
    write("b.lines", "012/112/221")


def test_the_command_compiles_whatever_other_programs_are_told():
    assert "1 optimal" in finished(*SOLVE, environment={"NUMBA_DISABLE_JIT": "1"}).err


def test_the_library_names_the_variable():
    program = "import minmoves; minmoves.solve_board('0', 'flood')"
    run = finished(sys.executable, "-c", program, environment={"NUMBA_DISABLE_JIT": "1"}, code=1)
    assert "RunError: NUMBA_DISABLE_JIT is set" in run.err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not ration addresses")
@pytest.mark.parametrize(
    ("limit", "flags", "cause"),
    [
        ("-v 400000", [], "`ulimit -v` allows 390 MiB"),
        ("-v 2000000", ["--workers", 2], "and Ray needs"),
        ("-n 32", ["--workers", 2], "`ulimit -n` allows 32 open files"),
        ("-n 6", [], "open files"),
    ],
)
def test_a_low_ulimit_is_named(limit, flags, cause):
    run = finished("bash", "-c", f'ulimit {limit}; exec "$@"', "bash", *SOLVE, *flags, code=2)
    assert cause in run.err
    assert "Traceback" not in run.err
