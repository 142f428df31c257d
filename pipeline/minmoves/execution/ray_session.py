"""Starting, joining and leaving Ray without letting it contact anything else.

Left to its defaults, Ray probes a public address, asks cloud metadata addresses who it is, sends
usage reports, listens on the LAN and attaches to any cluster that it finds. Not all of that has a
setting, so private names are replaced: all of them here, and only while we use Ray.
"""

import ipaddress
import json
import logging
import os
import pkgutil
import re
import secrets
import shutil
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import filelock

import minmoves_solvers
from minmoves import errors
from minmoves.errors import RunError, UsageError, explaining

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # else `uv run` uploads the working folder
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
}
# A larger task or result would go through the raylet's object store. If the driver touches that
# after the raylet has died, Ray ends the process with exit code 1 and without a word.
_NO_OBJECT_STORE = dict.fromkeys(
    ("RAY_max_direct_call_object_size", "RAY_task_rpc_inlined_bytes_limit"), str(400 << 20)
)
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # on Linux too
_FOLDER_PREFIX = "minmoves-ray-"
_LONGEST_FOLDER = 39  # Ray's sockets live there, and their paths are limited
_OBJECT_BYTES_A_WORKER = 100 << 20
_CONNECT_SECONDS, _JOIN_SECONDS, _LEAVE_SECONDS = 4, 45, 3
_JOB_CONFIG = "RAY_JOB_CONFIG_JSON_ENV_VAR"
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
_HTTP2_SETTINGS = b"\4"


stranded = threading.Event()  # Ray could not be left, and would hang an orderly exit too


# Held for as long as a Ray that we started is up. A second thread must wait its turn: if it
# borrowed that instance it would outlive it, and Ray would start another with its defaults.
turn = threading.RLock()
_this_thread = threading.local()


def never_start_ray_from_this_thread() -> None:
    """Ray starts itself, with its defaults, if it is called while no instance is up."""
    from ray._private import auto_init_hook

    _this_thread.is_ours = True
    start = auto_init_hook.auto_init_ray
    if start.__module__ != __name__:

        def start_unless_ours() -> None:
            if not getattr(_this_thread, "is_ours", False):
                start()

        auto_init_hook.auto_init_ray = start_unless_ours


def is_running() -> bool:
    """Say whether the calling program has a Ray of its own."""
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


@contextmanager
def muted_ray(*, loopback: bool, token: str | None = None) -> Iterator[Any]:
    """Import the `ray` module, and make it safe to start."""
    environment = _QUIET | _NO_OBJECT_STORE | (_LOOPBACK_ONLY if loopback else {})
    if token:
        environment |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}
    replacements: dict[str, Any] = {
        "ray._private.node:Node.start_api_server": _nothing,  # makes the metadata look-ups
        "ray._private.worker:print_to_stdstream": _nothing,  # reports deaths on standard output
        "ray._private.utils:set_sigterm_handler": _nothing,  # aborts with a stack dump
        # Read on import, which the calling program may have done already.
        "ray._private.ray_constants:RAY_ENABLE_UV_RUN_RUNTIME_ENV": False,
    }
    if loopback:
        replacements["ray._private.ray_constants:ENABLE_RAY_CLUSTER"] = False
    with ExitStack() as stack:
        stack.enter_context(_environment(environment))
        import ray

        try:
            for name, value in replacements.items():
                path, _, attribute = name.replace(":", ".").rpartition(".")
                owner = pkgutil.resolve_name(path)
                stack.callback(setattr, owner, attribute, getattr(owner, attribute))
                setattr(owner, attribute, value)
            _reread_token()
        except (ImportError, AttributeError) as error:
            raise RunError(
                f"Ray {ray.__version__} cannot be kept off the network ({error})"
            ) from None
        logger = logging.getLogger("ray")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        yield ray
    _reread_token()


@contextmanager
def private_instance(workers: int) -> Iterator[Any]:
    """Start a Ray of our own: on loopback, behind a fresh token, and leaving nothing behind."""
    # A cluster's variables would lead it to that cluster's Redis, or into the enclosing job.
    inherited = [name for name in os.environ if re.match("RAY_(?!memory_)", name)]
    with (
        _environment(dict.fromkeys(inherited)),
        _private_folder() as folder,
        muted_ray(loopback=True, token=secrets.token_hex(32)) as ray,
    ):
        options = {
            "address": "local",
            "num_cpus": workers,
            "num_gpus": 0,
            "resources": {"TPU": 0},  # else it asks a metadata address how many there are
            "include_dashboard": False,
            "object_store_memory": _OBJECT_BYTES_A_WORKER * min(workers + 1, 20),
            "_temp_dir": folder,
        }
        with _in_own_process_groups(ray), _started(ray, options):
            yield ray


def address_of(ray: Any) -> str:
    """Ray's public way to ask would start an instance if the last had just ended."""
    return str(ray._private.worker.global_worker.gcs_client.address)


def private_folder(ray: Any) -> str:
    """Of the private instance, which is removed with it."""
    return str(ray._private.worker.global_worker.node.get_session_dir_path())


@contextmanager
def cluster_at(address: str) -> Iterator[Any]:
    """Join the user's cluster, under the user's token, and ship our packages to its nodes."""
    if address == "auto":
        address = _named_by_environment()
    failure = f"cannot join the Ray cluster at {address}"
    with (
        # Else Ray refuses a driver's runtime environment wherever it overlaps the job's.
        _environment({"RAY_OVERRIDE_JOB_RUNTIME_ENV": "1"}),
        muted_ray(loopback=address != "auto" and _greet(address)) as ray,
    ):

        def join() -> None:
            if address != "auto":
                _require_a_local_node(address)
            _init(ray, {"address": address, "runtime_env": _with_our_packages()})

        try:
            try:
                has_joined = _finishes_within(_JOIN_SECONDS, join)
            except Exception as error:
                raise RunError(f"{failure}: {str(error).strip()}") from error
            if not has_joined:
                raise RunError(f"{failure}: it does not answer")
            yield ray
        finally:
            if not _finishes_within(_LEAVE_SECONDS, ray.shutdown):
                stranded.set()


def _named_by_environment() -> str:
    named = os.environ.get("RAY_ADDRESS", "").strip()
    if not named and _JOB_CONFIG not in os.environ:
        raise UsageError("--address auto needs RAY_ADDRESS, or to run inside a Ray job")
    if "://" in named:
        raise UsageError(
            f"RAY_ADDRESS is {named}; it must be the head's HOST:PORT, such as HEAD:6379"
        )
    return named if ":" in named else "auto"


def _with_our_packages() -> dict[str, Any]:
    """Paths, because within a job Ray makes a deep copy of this."""
    of_job = json.loads(os.environ.get(_JOB_CONFIG, "{}")).get("runtime_env") or {}
    ours = [str(Path(file).parent) for file in (errors.__file__, minmoves_solvers.__file__)]
    return {
        "py_modules": [*ours, *of_job.get("py_modules", ())],
        "excludes": ["__pycache__", *of_job.get("excludes", ())],
        "env_vars": _NO_OBJECT_STORE,
    }


def _require_a_local_node(address: str) -> None:
    """Ray would look for one in silence for a minute."""
    from ray._raylet import GcsClient

    nodes = GcsClient(address=address).get_all_node_info(timeout=_CONNECT_SECONDS).values()
    if not any(
        node.state == node.ALIVE and Path(node.raylet_socket_name).exists() for node in nodes
    ):
        raise OSError(
            "this machine is not one of its nodes. Run minmoves on one, or in a Ray job, or first "
            f"join with `ray start --address {address} --num-cpus 0`"
        )


def _finishes_within(seconds: float, action: Callable[[], None]) -> bool:
    """On another thread, since Ray hears no signal while it waits for the head."""
    outcome: Future[None] = Future()

    def act() -> None:
        try:
            action()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    (thread := threading.Thread(target=act, daemon=True)).start()
    thread.join(seconds)
    return outcome.done() and outcome.result() is None


def _init(ray: Any, options: dict[str, Any]) -> None:
    ray.init(log_to_driver=False, logging_level=logging.CRITICAL, **options)


@contextmanager
def _started(ray: Any, options: dict[str, Any]) -> Iterator[None]:
    try:
        with _signals_deferred():  # interrupted half way, Ray forgets the processes that it started
            try:
                _init(ray, options)
            except Exception as error:
                raise RunError(f"Ray did not start: {str(error).strip()}") from error
        yield
    finally:
        with _signals_deferred():
            ray.shutdown()


@contextmanager
def _in_own_process_groups(ray: Any) -> Iterator[None]:
    """A signal to our whole group would end Ray's processes first, and stall its shutdown.

    Only on Linux, which ends them along with us; elsewhere Ray relies on the shared group.
    """
    services = ray._private.services
    start = services.ConsolePopen
    if sys.platform == "linux":
        services.ConsolePopen = partial(start, process_group=0)
    try:
        yield
    finally:
        services.ConsolePopen = start


def _greet(address: str) -> bool:
    """Check that a gRPC server answers, since Ray would retry for minutes. True if on loopback."""
    host, _, port = address.rpartition(":")
    with (
        explaining(RunError, f"no Ray cluster answers at {address}"),
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS) as connection,
    ):
        if os.environ.get("RAY_USE_TLS", "0").lower() not in ("1", "true"):
            connection.sendall(_HTTP2_GREETING)
            if connection.recv(9)[3:4] != _HTTP2_SETTINGS:
                raise OSError("something else is listening there")
        return ipaddress.ip_address(connection.getpeername()[0]).is_loopback


def _reread_token() -> None:
    from ray._raylet import AuthenticationTokenLoader, Config

    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


def _nothing(*_arguments: Any, **_keywords: Any) -> None:
    pass


@contextmanager
def _environment(values: Mapping[str, str | None]) -> Iterator[None]:
    """Set environment variables for a while. None unsets one."""

    def apply(wanted: Mapping[str, str | None]) -> None:
        for name, value in wanted.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    before = {name: os.environ.get(name) for name in values}
    apply(values)
    try:
        yield
    finally:
        apply(before)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    heard: list[int] = []
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    before = {number: signal.signal(number, lambda n, _: heard.append(n)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if heard:
            signal.raise_signal(heard[0])


@contextmanager
def _private_folder() -> Iterator[str]:
    """Locked while in use, so that a later run can remove what a killed one left."""
    parent = Path(tempfile.gettempdir())
    if len(os.fsencode(parent / _FOLDER_PREFIX)) + 8 > _LONGEST_FOLDER:
        parent = Path("/tmp")
    for lock_path in parent.glob(f"{_FOLDER_PREFIX}*/owner"):
        with suppress(OSError), filelock.FileLock(lock_path, blocking=False):
            shutil.rmtree(lock_path.parent)
    with ExitStack() as stack:
        with explaining(RunError, f"cannot make a folder for Ray in {parent}"):
            folder = Path(tempfile.mkdtemp(prefix=_FOLDER_PREFIX, dir=parent))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            stack.enter_context(filelock.FileLock(folder / "claim"))
            (folder / "claim").rename(folder / "owner")
        yield str(folder)
