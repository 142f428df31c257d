"""One thread begins to solve on Ray while another's private instance is up, and outlasts it."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import minmoves
from minmoves.execution.ray_session import is_running, muted_ray
from support import random_cells

with muted_ray(loopback=True) as ray:
    start, default_starts = ray.init, []


def refusing_defaults(**options):
    if options.get("address") != "local":
        default_starts.append(threading.current_thread().name)
        raise RuntimeError("a default Ray must never start")
    return start(**options)


def solve_many():
    while not is_running():
        time.sleep(0.01)
    return minmoves.solve(random_cells(1, 1200, 19, 19, 7), "flood", workers=1)


ray.init = refusing_defaults
with ThreadPoolExecutor() as threads:
    later = threads.submit(solve_many)
    assert len(minmoves.solve(["01/10"], "flood", workers=1)) == 1
    assert set(later.result(90)["status"].to_pylist()) == {"optimal"}
assert not default_starts
print("done")
