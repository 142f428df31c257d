"""Settings of the process under which the libraries cannot work, named instead of crashed on."""

import errno
import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from minmoves.errors import MinmovesError, RunError

# With less, the libraries fail to load, or end the process themselves.
_LEAST_ADDRESS_BYTES, _LEAST_ADDRESS_BYTES_FOR_RAY = 650 << 20, 3 << 30
_LEAST_FILES_FOR_RAY = 64
_FEW_FILES = 256


@contextmanager
def within_limits() -> Iterator[None]:
    """To be entered before Numba or Arrow is imported."""
    if os.environ.get("NUMBA_DISABLE_JIT", "0").strip() not in ("", "0"):
        raise RunError("NUMBA_DISABLE_JIT is set, but the solvers run only compiled; unset it")
    _require_addresses(_LEAST_ADDRESS_BYTES, "minmoves")
    try:
        yield
    except (ImportError, OSError, RuntimeError, MemoryError, SystemError) as error:
        if isinstance(error, MinmovesError):
            raise
        files, addresses = _limit(resource.RLIMIT_NOFILE), _limit(resource.RLIMIT_AS)
        if getattr(error, "errno", None) == errno.EMFILE or (files and files < _FEW_FILES):
            raise RunError(f"{error}; `ulimit -n` allows only {files} open files") from error
        if addresses:
            allowed = f"`ulimit -v` allows only {addresses >> 20:,} MiB"
            raise RunError(f"{str(error)[:200] or 'out of memory'}; {allowed}") from error
        raise


def require_room_for_ray() -> None:
    _require_addresses(_LEAST_ADDRESS_BYTES_FOR_RAY, "Ray")
    if 0 < (files := _limit(resource.RLIMIT_NOFILE)) < _LEAST_FILES_FOR_RAY:
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (_LEAST_FILES_FOR_RAY, hard))
            return
        raise RunError(
            f"`ulimit -n` allows {files} open files, and Ray needs {_LEAST_FILES_FOR_RAY}"
        )


def _require_addresses(least: int, needer: str) -> None:
    if 0 < (allowed := _limit(resource.RLIMIT_AS)) < least:
        raise RunError(
            f"`ulimit -v` allows {allowed >> 20:,} MiB, and {needer} needs {least >> 20:,}; "
            "--memory-limit restrains the searches instead"
        )


def _limit(kind: int) -> int:
    """0 for none."""
    soft = resource.getrlimit(kind)[0]
    return 0 if soft == resource.RLIM_INFINITY else soft
