"""Shards as plain Ray Core tasks."""

import logging
import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib import metadata
from typing import Any

import pyarrow as pa

import minmoves_solvers
from minmoves.errors import RunError
from minmoves.execution import machine, ray_session
from minmoves.execution.engine import Engine, WorkerCrashedError, WorkerLostError
from minmoves.settings.job import Running
from minmoves.settings.process_limits import require_room_for_ray
from minmoves_solvers.shard import Report, Shard

log = logging.getLogger(__name__)

_SURVEY_SECONDS = 1.0
_RAYLET_DIED = "Ray's node process (the raylet) died; the same command carries on from here"
# How many parts of its version each dependency must share with the driver's.
_MATCHED = {"numpy": 1, "pyarrow": 1, "numba": 2}


@contextmanager
def ray_engine(running: Running) -> Iterator[Engine]:
    require_room_for_ray()
    with ExitStack() as stack:
        memory_share = None
        if ray_session.is_running():
            import ray

            if running.address not in (None, ray.get_runtime_context().gcs_address):
                raise RunError(
                    f"this program is already connected to a Ray other than {running.address}"
                )
        elif running.address:
            ray = stack.enter_context(ray_session.cluster_at(running.address))
        else:
            workers = running.workers or machine.usable_cores()
            log.info("Starting Ray with %d worker%s.", workers, "s" * (workers > 1))
            ray = stack.enter_context(ray_session.private_instance(workers))
            memory_share = machine.memory_share(workers)
        engine = RayEngine(ray, running.workers, memory_share)
        if memory_share is None:  # a private instance takes its tasks with it
            stack.callback(engine.cancel_all)
        yield engine


class RayEngine(Engine):
    name = "ray"

    def __init__(self, ray: Any, most_workers: int | None, memory_share: int | None) -> None:
        self._ray, self._most_workers, self._fixed_share = ray, most_workers, memory_share
        # The scheduler retries, because Ray would neither name the board nor ever give up.
        self._task = ray.remote(num_cpus=1, max_retries=0)(_portable_task())
        self._running: dict[Future[Report], Any] = {}
        self._nodes: list[dict[str, float]] | None = None
        self._surveyed_at = 0.0

    def workers(self) -> int:
        cores = max(1, self._cores())
        return min(cores, self._most_workers or cores)

    def most_in_flight(self) -> int:
        # Where there are cores to spare, a waiting shard would start, beyond the user's limit.
        return self.workers() if self.workers() < self._cores() else super().most_in_flight()

    def memory_share(self) -> int:
        shares = (node["memory"] / node["CPU"] for node in self._survey() if "memory" in node)
        return self._fixed_share or int(min(shares, default=1 << 30))

    def submit(self, shard: Shard) -> Future[Report]:
        # A pickled slice would carry its whole parent.
        own_rows = replace(shard, boards=pa.concat_batches([shard.boards]))
        reference, future = self._task.remote(pickle.dumps(own_rows)), Future[Report]()
        self._running = {old: task for old, task in self._running.items() if not old.done()}
        self._running[future] = reference
        # Fetched as soon as it is there, because a dying node takes its results with it.
        reference.future().add_done_callback(lambda task: self._settle(task, future))
        return future

    def cancel_all(self) -> None:
        for future, reference in self._running.items():
            if not future.done():
                self._ray.cancel(reference, force=True)  # nothing less stops compiled code

    def _settle(self, task: Future[Any], future: Future[Report]) -> None:
        errors = self._ray.exceptions
        try:
            result = task.result()
            if isinstance(result, str):
                raise RunError(result)
            future.set_result(pickle.loads(result))
        except (errors.RayTaskError, errors.TaskUnschedulableError) as error:
            future.set_exception(RunError(f"a Ray task failed: {error}"))
        except errors.RuntimeEnvSetupError as error:
            future.set_exception(RunError(f"Ray cannot set up its workers: {str(error).strip()}"))
        except errors.LocalRayletDiedError:
            future.set_exception(RunError(_RAYLET_DIED))
        except (errors.WorkerCrashedError, errors.OutOfMemoryError) as error:
            future.set_exception(WorkerCrashedError(type(error).__name__))
        except errors.RayError as error:
            future.set_exception(WorkerLostError(type(error).__name__))
        except BaseException as error:
            future.set_exception(error)

    def _cores(self) -> int:
        return int(sum(node["CPU"] for node in self._survey()))

    def _survey(self) -> list[dict[str, float]]:
        """The resources of the nodes that can work, looked up afresh so that newcomers are used."""
        if self._nodes is None or time.monotonic() - self._surveyed_at > _SURVEY_SECONDS:
            alive = {n["NodeID"]: n["Resources"] for n in self._ray.nodes() if n["Alive"]}
            if self._ray.get_runtime_context().get_node_id() not in alive:
                raise RunError(_RAYLET_DIED)
            nodes = [node for node in alive.values() if node.get("CPU", 0) >= 1]
            if not nodes and self._nodes != []:
                log.warning("no node of the cluster offers a CPU; waiting for one to join")
            self._nodes, self._surveyed_at = nodes, time.monotonic()
        return self._nodes


def _portable_task() -> Callable[[bytes], bytes | str]:
    """A closure, so that Ray sends its code: nodes need not have the driver's package."""
    expected = {name: metadata.version(name).split(".")[:parts] for name, parts in _MATCHED.items()}
    version = minmoves_solvers.__version__

    def solve(shard: bytes) -> bytes | str:
        """The report, or what is wrong with this node."""
        import importlib
        import pickle
        import socket

        for name, wanted in (expected | {"minmoves_solvers": version.split(".")}).items():
            need = f"node {socket.gethostname()} needs {name} {'.'.join(wanted)}, as the driver has"
            try:
                found = importlib.import_module(name).__version__
            except ImportError as error:
                return f"{need}, but cannot import it: {error}"
            if found.split(".")[: len(wanted)] != wanted:
                return f"{need}, but has {found}"
        solve_shard = importlib.import_module("minmoves_solvers.shard").solve_shard
        try:
            return pickle.dumps(solve_shard(pickle.loads(shard)))
        except MemoryError:
            return f"node {socket.gethostname()} ran out of memory"

    return solve
