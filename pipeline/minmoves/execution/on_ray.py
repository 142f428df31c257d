"""Tasks as plain Ray Core tasks.

Any call of Ray's can hang while the head is out of reach, so the main thread makes none.
"""

import logging
import math
import pickle
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from minmoves.errors import RunError, UsageError
from minmoves.execution import ray_session
from minmoves.execution.engine import (
    CannotReachError,
    Engine,
    Result,
    WorkerCrashedError,
    WorkerLostError,
)
from minmoves.execution.portable import portable_task
from minmoves.settings.job import Running
from minmoves.settings.process_limits import require_room_for_ray
from minmoves_solvers.core import machine

log = logging.getLogger(__name__)

_SURVEY_SECONDS = 1.0
_HEAD_LOST_AFTER_SECONDS = 20  # at 60, Ray would end this process itself
_SHUNNED_SECONDS = 15  # A node that is being drained stays alive for 30, but refuses tasks.
_WANTED_SECONDS = 300  # without --workers, an autoscaler is asked for cores to finish in this
_RESUME = "the same command carries on from here"
_RAYLET_DIED = f"Ray's node process (the raylet) died; {_RESUME}"


@contextmanager
def ray_engine(running: Running) -> Iterator[Engine]:
    require_room_for_ray()
    with ExitStack() as stack:
        memory_share, turn = None, stack.enter_context(ExitStack())
        turn.enter_context(ray_session.turn)
        if ray_session.is_running():
            import ray

            turn.close()  # it is the calling program's, which any number of threads may share
            if running.address not in (None, "auto", ray_session.address_of(ray)):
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
        engine = RayEngine(ray, running, memory_share)
        stack.callback(engine.close)
        engine.await_survey()
        yield engine


class _Sent(NamedTuple):
    reference: Any
    node: str | None
    task: bytes


class RayEngine(Engine):
    name = "ray"

    def __init__(self, ray: Any, running: Running, private_share: int | None) -> None:
        self._ray, self._most_workers, self._private_share = ray, running.workers, private_share
        # Left to Ray, all tasks queue for their leases behind those sent to a node that is cut off.
        self._chooses_nodes = running.address is not None
        # The task runner retries, because Ray would neither name the board nor ever give up.
        self._task = ray.remote(max_retries=0)(portable_task())
        self._variants: dict[tuple[str | None, int], Any] = {}
        self._threads_a_task = running.threads or 1
        self._marks = f"minmoves-cores-{uuid.uuid4().hex}"
        if private_share is not None:
            self._marks = f"{ray_session.private_folder(ray)}/cores"
        self._changed = threading.Condition()
        self._waiting: deque[tuple[bytes, Future[Any]]] = deque()
        self._sent: dict[Future[Any], _Sent] = {}
        self._load: Counter[str | None] = Counter()
        self._nodes: dict[str, dict[str, float]] | None = None
        self._shunned_until: dict[str | None, float] = {}
        self._cores = 0
        self._demand = running.workers or 1
        self._failure: RunError | None = None
        self._silence, self._asked_at = 0.0, time.monotonic()
        self._closed = threading.Event()
        self._threads = [
            threading.Thread(target=t, daemon=True) for t in (self._send, self._survey)
        ]
        for thread in self._threads:
            thread.start()

    def await_survey(self) -> None:
        while self.workers() and self._nodes is None:
            time.sleep(0.002)

    def workers(self) -> int:
        # A spell in which this process was stopped says nothing of the head.
        now = time.monotonic()
        self._silence, self._asked_at = self._silence + min(now - self._asked_at, 1), now
        if self._silence > _HEAD_LOST_AFTER_SECONDS:
            raise RunError(f"the head of the Ray cluster does not answer; once it does, {_RESUME}")
        if self._failure:
            raise self._failure
        cores = min(self._cores, self._most_workers or self._cores)
        return max(1, cores // self._width())

    def _width(self) -> int:
        """Count the cores that a task reserves."""
        smallest = min((int(has["CPU"]) for has in (self._nodes or {}).values()), default=1)
        return min(self._threads_a_task, smallest)

    def _cores_to_share(self, node: str | None) -> int:
        nodes = self._nodes or {}
        own = min((has["CPU"] for name, has in nodes.items() if node in (None, name)), default=1)
        return int(own * min(1, (self._most_workers or self._cores) / max(self._cores, 1)))

    def most_in_flight(self) -> int:
        # Where there are cores to spare, a waiting task would start, beyond the user's limit.
        has_spare = self.workers() < self._cores // self._width()
        return self.workers() if has_spare else super().most_in_flight()

    def memory_share(self) -> int:
        nodes = (self._nodes or {}).values()
        least = min((n["memory"] / n["CPU"] for n in nodes if "memory" in n), default=1 << 30)
        # In a pod, that resource is the whole limit, with nothing taken off.
        return self._width() * (self._private_share or int(least * machine.SHARE_FOR_SEARCHES))

    def expect(self, seconds: float, rows: int, shipped_rows: int) -> None:
        wanted = self._most_workers or math.ceil(seconds / _WANTED_SECONDS)
        self._demand = max(1, min(wanted, rows))

    def submit(self, task: Callable[[], Result]) -> Future[Result]:
        future, pickled = Future[Result](), pickle.dumps(task)
        with self._changed:
            self._waiting.append((pickled, future))
            self._changed.notify()
        return future

    def close(self) -> None:
        self._closed.set()
        with self._changed:
            self._changed.notify()
        deadline = time.monotonic() + 2
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _send(self) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        ray_session.never_start_ray_from_this_thread()
        while not self._closed.is_set():
            with self._changed:
                node = self._free_node() if self._chooses_nodes and self._waiting else None
                if not self._waiting or (self._chooses_nodes and node is None):
                    self._changed.wait(_SURVEY_SECONDS)
                    continue
                task, future = self._waiting.popleft()
            try:
                variant = (node, self._width())
                if variant not in self._variants:
                    strategy = NodeAffinitySchedulingStrategy(node, soft=False) if node else None
                    self._variants[variant] = self._task.options(
                        num_cpus=variant[1], scheduling_strategy=strategy
                    )
                reference = self._variants[variant].remote(
                    task, self._marks, self._cores_to_share(node)
                )
                with self._changed:
                    self._sent[future] = _Sent(reference, node, task)
                    self._load[node] += 1
                # Fetched as soon as it is there, because a dying node takes its results with it.
                reference.future().add_done_callback(partial(self._settle, future))
            except Exception as error:
                future.set_exception(RunError(f"Ray did not take a task ({error}); {_RESUME}"))
        # A private instance takes its tasks with it.
        for sent in list(self._sent.values()) if self._private_share is None else ():
            with suppress(Exception):
                self._ray.cancel(sent.reference, force=True)  # nothing less stops compiled code

    def _free_node(self) -> str | None:
        now, width = time.monotonic(), self._width()
        nodes = [n for n in (self._nodes or {}).items() if self._shunned_until.get(n[0], 0) <= now]
        return next((n for n, has in nodes if (self._load[n] + 1) * width <= has["CPU"]), None)

    def _take_back(self, future: Future[Any]) -> _Sent | None:
        """Forget a task that was sent. Return None if it has been settled already."""
        with self._changed:
            if (sent := self._sent.pop(future, None)) is not None:
                self._load[sent.node] -= 1
                self._changed.notify()
            return sent

    def _settle(self, future: Future[Any], task: Future[Any]) -> None:
        errors = self._ray.exceptions
        with self._changed:
            if (sent := self._take_back(future)) is None:
                return
            is_refused = not task.cancelled() and isinstance(
                task.exception(), errors.TaskUnschedulableError
            )
            if sent.node and is_refused:  # It never began, so nothing was lost.
                log.debug("node %s refused a task, and is left out for a while", sent.node[:8])
                self._shunned_until[sent.node] = time.monotonic() + _SHUNNED_SECONDS
                self._waiting.appendleft((sent.task, future))
                return
        try:
            future.set_result(self._unpacked(*task.result()))
        except errors.RayTaskError as error:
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

    def _unpacked(self, outcome: str, content: Any) -> Any:
        if outcome == "done":
            return pickle.loads(content)
        if outcome == "unfit":
            raise RunError(content)
        node, error = content[0], pickle.loads(content[1])
        if self._private_share is None and not isinstance(error, UsageError):
            raise CannotReachError(f"{node}: {error}")
        raise error

    def _survey(self) -> None:
        """Look up the nodes afresh, so that newcomers are used, and state our demand for more."""
        from ray.autoscaler.sdk import request_resources

        ray_session.never_start_ray_from_this_thread()
        stated, own_node = 0, None
        while not self._closed.is_set():
            if not ray_session.is_running():
                self._failure = RunError(f"the calling program has shut Ray down; {_RESUME}")
            with suppress(Exception):  # the silence will tell
                own_node = own_node or self._ray.get_runtime_context().get_node_id()
                alive = {n["NodeID"]: n["Resources"] for n in self._ray.nodes() if n["Alive"]}
                if own_node not in alive:
                    self._failure = RunError(_RAYLET_DIED)
                self._note_nodes(
                    {node: has for node, has in alive.items() if has.get("CPU", 0) >= 1}
                )
                self._silence = 0
                if self._chooses_nodes and self._demand != stated:
                    request_resources(num_cpus=(stated := self._demand))
            self._closed.wait(_SURVEY_SECONDS)
        if stated:
            with suppress(Exception):
                request_resources(num_cpus=0)

    def _note_nodes(self, nodes: dict[str, dict[str, float]]) -> None:
        if not nodes and self._nodes != {}:
            log.warning("no node of the cluster offers a CPU; waiting for one to join")
        with self._changed:
            self._cores, self._nodes = int(sum(has["CPU"] for has in nodes.values())), nodes
            lost = [f for f, sent in self._sent.items() if sent.node and sent.node not in nodes]
            self._changed.notify()
        for future in filter(self._take_back, lost):
            future.set_exception(WorkerLostError("its node is gone"))
