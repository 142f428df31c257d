"""Where shards run: in this process or on Ray, behind one small seam. Ray is imported only here."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from minmoves.engines.auto import AutoEngine
from minmoves.engines.inline import InlineEngine
from minmoves.engines.seam import Engine
from minmoves.job import Running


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
    from minmoves.engines.on_ray import ray_engine

    return stack.enter_context(ray_engine(running))
