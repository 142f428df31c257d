"""The one function that Ray runs."""

from collections.abc import Callable
from importlib import metadata
from typing import Any

import minmoves_solvers

# How many parts of its version each dependency must share with the driver's.
_MATCHED = {"numpy": 1, "pyarrow": 1, "numba": 2}


def portable_task() -> Callable[..., tuple[str, Any]]:
    """A closure, so that Ray sends its code: it must work where our packages do not."""
    expected = {name: metadata.version(name).split(".")[:parts] for name, parts in _MATCHED.items()}
    version = minmoves_solvers.__version__

    def solve(task: bytes, marks: str = "", cores: int = 1) -> tuple[str, Any]:
        """`done` and the pickled result, or what went wrong."""
        import importlib
        import pickle
        import socket

        node = f"node {socket.gethostname()}"
        for name, wanted in (expected | {"minmoves_solvers": version.split(".")}).items():
            need = f"{node} needs {name} {'.'.join(wanted)}, as the driver has"
            try:
                found = importlib.import_module(name).__version__
            except ImportError as error:
                return "unfit", f"{need}, but cannot import it: {error}"
            if found.split(".")[: len(wanted)] != wanted:
                return "unfit", f"{need}, but has {found}"
        try:
            with importlib.import_module("minmoves_solvers.core.idle_cores").sharing(marks, cores):
                return "done", pickle.dumps(pickle.loads(task)())
        except MemoryError:
            return "unfit", f"{node} ran out of memory"
        except Exception as error:
            if (
                isinstance(error, ImportError | OSError)
                or type(error).__module__ == "minmoves.errors"
            ):
                return "refused", (node, pickle.dumps(error))
            raise

    return solve
