"""Choosing the engine that the settings ask for."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from minmoves.execution import ray_session
from minmoves.execution.auto import AutoEngine
from minmoves.execution.engine import Engine
from minmoves.execution.inline import InlineEngine
from minmoves.settings.job import Running
from minmoves_solvers.core import machine

log = logging.getLogger(__name__)


@contextmanager
def open_engine(running: Running) -> Iterator[Engine]:
    is_in_a_cluster = os.environ.keys() & {"RAY_ADDRESS", "RAY_JOB_CONFIG_JSON_ENV_VAR"}
    if is_in_a_cluster and not (
        running.address or running.engine == "inline" or ray_session.is_running()
    ):
        log.info("Passing over the Ray cluster that the environment names; --address auto uses it.")
    with ExitStack() as stack:
        start_ray = partial(_start_ray, stack, running)
        log.debug("engine: %s", "ray" if running.asks_for_ray else running.engine)
        if running.asks_for_ray:
            yield start_ray()
        else:
            inline = InlineEngine(running.workers or machine.usable_cores())
            stack.callback(inline.close)
            yield (
                inline
                if running.engine == "inline"
                else AutoEngine(inline, start_ray, running.threads or 1)
            )


def _start_ray(stack: ExitStack, running: Running) -> Engine:
    from minmoves.execution.on_ray import ray_engine

    return stack.enter_context(ray_engine(running))
