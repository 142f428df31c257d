"""Choosing the engine that the settings ask for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from minmoves.execution.auto import AutoEngine
from minmoves.execution.engine import Engine
from minmoves.execution.inline import InlineEngine
from minmoves.settings.job import Running


@contextmanager
def open_engine(running: Running) -> Iterator[Engine]:
    with ExitStack() as stack:
        start_ray = partial(_start_ray, stack, running)
        if running.asks_for_ray:
            yield start_ray()
        else:
            inline = InlineEngine()
            stack.callback(inline.close)
            yield inline if running.engine == "inline" else AutoEngine(inline, start_ray)


def _start_ray(stack: ExitStack, running: Running) -> Engine:
    from minmoves.execution.on_ray import ray_engine

    return stack.enter_context(ray_engine(running))
