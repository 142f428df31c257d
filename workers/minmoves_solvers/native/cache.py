"""Compiled kernels on disk: built once a machine, and rebuilt if anything is wrong with them.

Numba's own cache keeps running old code after a callee in another file changes, can be corrupted
by two processes that save at once, and raises when it is damaged. Here a file's name covers every
source file and the processor, its content carries a checksum, and a lock admits one compiler.
"""

import hashlib
import importlib.util
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from minmoves_solvers import COMPILING, NO_LOCKS
from minmoves_solvers.native.machine_code import MachineCode

# This is called before any compilation. It may raise, to do without the kernel.
before_compiling: ContextVar[Callable[[], None]] = ContextVar(
    "hook", default=lambda: logging.getLogger("minmoves").info(COMPILING)
)
# With False, a kernel that another process is compiling raises BusyError instead of waiting.
waits_for_others: ContextVar[bool] = ContextVar("waits", default=True)

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_NUMBA_SETTINGS = ("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "OPT", "BOUNDSCHECK")
_waits: list[float] = []


class BusyError(Exception):
    """Another process is compiling this kernel."""


def seconds_spent() -> float:
    """Say how long this process has spent on loading and compiling kernels."""
    return sum(_waits)


def load_or_build(name: str, identity: str, build: Callable[[], bytes]) -> MachineCode:
    """Give the callable machine code of one entry kernel."""
    started_at = time.perf_counter()
    key = hashlib.sha256(f"{_build_identity()}{identity}".encode()).hexdigest()[:24]
    paths = [folder / f"{name}-{key}" for folder in _folders()]
    compiled = _load(paths)
    if compiled is None:
        before_compiling.get()()
        with _first_writable_locked(paths) as path:
            compiled = _load(paths)  # another process may have built it while we waited
            if compiled is None:
                compiled = build()
                if path is not None:
                    _save(path, compiled)
    code = MachineCode(compiled)
    _waits.append(time.perf_counter() - started_at)
    return code


@cache
def _build_identity() -> str:
    sources = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        sources.update(path.read_bytes())
    # Numba's version is read from its file, because importing it is slow.
    numba = importlib.util.find_spec("numba")
    with suppress(OSError):
        sources.update(Path(str(numba and numba.origin)).with_name("_version.py").read_bytes())
    features = ""
    with suppress(RuntimeError):  # Not every system tells them.
        features = llvm.get_host_cpu_features().flatten()
    processor = (llvm.get_process_triple(), llvm.get_host_cpu_name(), features)
    settings = [os.environ.get(f"NUMBA_{name}") for name in _NUMBA_SETTINGS]
    return repr((sources.hexdigest(), llvmlite.__version__, sys.version, processor, settings))


def _folders() -> list[Path]:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folders = [Path(os.environ.get("MINMOVES_CACHE_DIR") or Path(home, "minmoves"))]
    with suppress(OSError):
        folders.append(Path(tempfile.gettempdir(), f"minmoves-kernels-{os.getuid()}"))
    return folders


def _load(paths: list[Path]) -> bytes | None:
    for path in paths:
        with suppress(OSError), path.open("rb") as file:
            ours = _is_trusted(os.fstat(file.fileno()).st_uid, path.parent)
            checksum, payload = file.read(_CHECKSUM_BYTES), file.read()
            if ours and checksum == hashlib.sha256(payload).digest():
                return payload
    return None


def _is_trusted(owner: int, folder: Path) -> bool:
    """This is code that we will run, so it must be root's or our own."""
    if owner in (0, os.getuid()):
        return True
    with tempfile.TemporaryFile(dir=folder) as ours:  # a network file system may map owners
        return os.fstat(ours.fileno()).st_uid == owner


def _save(path: Path, payload: bytes) -> None:
    with suppress(OSError):  # a full disk costs only another compilation
        path.unlink(missing_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644), "wb") as file:
            file.write(hashlib.sha256(payload).digest() + payload)


@contextmanager
def _first_writable_locked(paths: list[Path]) -> Iterator[Path | None]:
    import filelock  # slow to import, and seldom needed

    for path in paths:
        with ExitStack() as stack:
            try:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = filelock.FileLock(f"{path}.lock", mode=0o600, fallback_to_soft=False)
                stack.enter_context(lock.acquire(blocking=waits_for_others.get()))
            except filelock.Timeout:
                raise BusyError from None
            except OSError as error:
                if error.errno not in NO_LOCKS:  # without one, two processes may both compile
                    continue
            yield path
            return
    yield None
