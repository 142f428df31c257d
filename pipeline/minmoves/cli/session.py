"""What every command shares: messages on standard error, and stopping on a signal."""

import atexit
import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from importlib.abc import MetaPathFinder
from types import FrameType

from minmoves_solvers.core.wording import printable

_STOPPING = (signal.SIGINT, signal.SIGTERM)
_LAST_SECONDS = 3.5  # of clearing up, after a second signal
_heard: list[int] = []
_farewell = ["Interrupted."]


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.INFO:
            say(f"[{record.relativeCreated / 1000:8.3f} s] {record.getMessage()}")
            return
        message = ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        if message not in self._said:  # a file that is read twice would warn twice
            self._said.add(message)
            say(message)


class _WithoutPandas(MetaPathFinder):
    """Arrow imports pandas wherever it is installed, which would double the start-up time."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def begin() -> None:
    os.environ.pop("NUMBA_DISABLE_JIT", None)  # meant for other programs: kernels need compiling
    sys.meta_path.insert(0, _WithoutPandas())
    # Collecting garbage among the libraries' own objects is a quarter of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    logger = logging.getLogger("minmoves")
    logger.addHandler(_Messages())
    logger.setLevel(logging.INFO)
    for number in _STOPPING:
        signal.signal(number, _on_signal)
    # A handler cannot run while the main thread waits in a library, as for a bucket that is down.
    signals, wake_up = os.pipe()
    os.set_blocking(wake_up, False)
    signal.set_wakeup_fd(wake_up, warn_on_full_buffer=False)
    threading.Thread(target=_end_on_a_second_signal, args=(signals,), daemon=True).start()


def quietly(is_quiet: bool) -> AbstractContextManager[None]:
    return _logging_from(logging.WARNING) if is_quiet else nullcontext()


def verbosely(is_verbose: bool) -> AbstractContextManager[None]:
    return _logging_from(logging.DEBUG) if is_verbose else nullcontext()


@contextmanager
def _logging_from(least: int) -> Iterator[None]:
    logger = logging.getLogger("minmoves")
    level = logger.level
    logger.setLevel(least)
    try:
        yield
    finally:
        logger.setLevel(level)


def exit_if_stranded(ending: BaseException | None) -> None:
    """A Ray that has lost its head would hang Python's own exit."""
    ray_session = sys.modules.get("minmoves.execution.ray_session")
    if ray_session and ray_session.stranded.is_set() and isinstance(ending, SystemExit):
        sys.stdout.flush()
        os._exit(int(ending.code or 0))


def say(message: str) -> None:
    with suppress(OSError):  # nobody is listening any more
        sys.stderr.write("\n".join([*map(printable, message.split("\n")), ""]))
        sys.stderr.flush()


def on_interrupt_say(message: str) -> None:
    _farewell[0] = message


def say_interrupted() -> None:
    say(_farewell[0])


def signal_heard() -> int | None:
    return _heard[0] if _heard else None


def stop_if_signalled() -> None:
    """For long loops, in case a library has swallowed the first interruption."""
    if _heard:
        raise KeyboardInterrupt


def _on_signal(number: int, _frame: FrameType | None) -> None:
    _heard.append(number)
    if len(_heard) == 1:  # another must not cut the clearing up short
        raise KeyboardInterrupt


def _end_on_a_second_signal(signals: int) -> None:
    heard: list[int] = []
    while len(heard) < 2:
        heard += [number for number in os.read(signals, 1) if number in _STOPPING]
    time.sleep(_LAST_SECONDS)
    say_interrupted()
    os._exit(128 + heard[0])
