"""Sends a large task, and fetches a large result, just after the raylet has died."""

import time
from contextlib import suppress

import psutil

from minmoves.execution.ray_session import private_instance

with private_instance(workers=1) as ray:
    echo = ray.remote(max_retries=0)(lambda data: data)
    result = echo.remote(bytes(1_000_000))
    ray.wait([result])
    next(each for each in psutil.Process().children(True) if each.name() == "raylet").kill()
    time.sleep(0.1)
    echo.remote(bytes(1_000_000))
    with suppress(ray.exceptions.RayError):
        result.future().result(30)
print("done")
