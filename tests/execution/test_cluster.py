import json
import socket
import sys
import threading
from importlib import metadata
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from minmoves.execution.portable import portable_task
from processes import finished
from support import TESTS, answers, refusal, write

pytestmark = pytest.mark.slow

NUMBA = metadata.version("numba").rpartition(".")[0]


def test_a_node_joins_and_is_lost_in_mid_run(workload):
    """Renaming the colours makes each copy a new board, and keeps its length."""
    table, expected = workload
    copies = [
        table.set_column(
            2, "board", pa.array(b.replace("6", colour) for b in table["board"].to_pylist())
        )
        for colour in "6789abcdefghijkl"
    ]
    write("boards.parquet", pa.concat_tables(copies))
    write("few.parquet", table)
    finished(sys.executable, TESTS / "execution" / "two_nodes.py")
    report = json.loads(Path("report.json").read_text())
    assert (report["was_running"], report["lost_node"]["code"]) == (True, 0), report
    found = answers(pq.read_table("out.parquet"))
    found["moves"] = [
        moves and [min(move, 6) for move in moves] if puzzle == "flood" else moves
        for moves, puzzle in zip(
            found["moves"], table["puzzle"].to_pylist() * len(copies), strict=True
        )
    ]
    assert found == {name: values * len(copies) for name, values in expected.items()}
    drained = report["drained_node"]
    assert (drained["code"], "was lost" in drained["err"]) == (0, False), drained["err"]
    assert 1 <= drained["err"].count("refused a task") <= 3, drained["err"]
    assert report["wrong_token"]["code"] == report["old_numba"]["code"] == 2
    assert "token" in report["wrong_token"]["err"].lower()
    assert f"needs numba {NUMBA}, as the driver has, but has 0.1.0" in report["old_numba"]["err"]
    assert "Traceback" not in str(report)


def test_a_missing_dependency_is_named(monkeypatch):
    task = portable_task()
    monkeypatch.setitem(sys.modules, "numba", None)
    assert f"needs numba {NUMBA}, as the driver has, but cannot import it" in task(b"")[1]


@pytest.mark.parametrize("server", ["closed", "silent", "foreign"])
def test_an_address_without_a_cluster_is_refused(server, expected):
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if server != "closed":
            listener.listen()
        if server == "foreign":
            threading.Thread(
                target=lambda: listener.accept()[0].sendall(b"HTTP/1.1 400\r\n")
            ).start()
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        said = refusal("solve", "boards.parquet", "-o", "out.parquet", "--address", address)
    assert f"no Ray cluster answers at {address}" in said
    assert sorted(path.name for path in Path().iterdir()) == ["boards.parquet"]
