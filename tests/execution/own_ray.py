"""A program that lets minmoves start a private Ray, and then starts one of its own."""

import os
import signal

import pyarrow.parquet as pq

import minmoves
from minmoves.execution.ray_session import is_running, private_instance

boards = pq.read_table("boards.parquet").slice(0, 50)
handler = signal.getsignal(signal.SIGTERM)
pq.write_table(minmoves.solve(boards, workers=1), "private.parquet")
assert not is_running()
assert "RAY_AUTH_TOKEN" not in os.environ
assert signal.getsignal(signal.SIGTERM) == handler

with private_instance(workers=1) as ray:
    keepsake = ray.put("still here")
    results = minmoves.solve(boards, engine="ray")
    assert not results["worker"][0].as_py().endswith(f":{os.getpid()}")
    assert ray.get(keepsake) == "still here"
    pq.write_table(results, "own.parquet")
