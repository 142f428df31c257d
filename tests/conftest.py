import pyarrow as pa
import pytest
from hypothesis import HealthCheck, settings

from result_files import BOARDS
from support import answers, as_texts, random_cells, solve, solved_file, write

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,  # the first example may compile kernels
    database=None,
    suppress_health_check=list(HealthCheck),
)
# For a long search with a fresh seed: pytest --hypothesis-profile fresh
settings.register_profile(
    "fresh", settings.get_profile("seeded"), derandomize=False, max_examples=2000, print_blob=True
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def workload():
    """A few seconds of mixed boards, and the answers of an undisturbed run."""
    flood = as_texts(random_cells(1, 400, 19, 19, 7)) + as_texts(random_cells(2, 300, 7, 9, 5))
    boards = flood + as_texts(random_cells(3, 300, 4, 4, 2))
    order = [(row * 7) % 1000 for row in range(1000)]
    table = pa.table(
        {
            "note": [f"n{row}" for row in order],
            "puzzle": ["flood" if row < len(flood) else "flip" for row in order],
            "board": [boards[row] for row in order],
        }
    )
    return table, answers(solve(table))


@pytest.fixture
def expected(workload):
    """Puts the workload in boards.parquet."""
    write("boards.parquet", workload[0])
    return workload[1]


@pytest.fixture
def results():
    return solved_file(write("boards.parquet", BOARDS))
