"""Decorators that mark Python functions as kernels.

Only an `entry` can be called from Python. It is compiled on first use, together with the kernels
that it calls, so a run pays only for the solvers it needs. Kernels allocate nothing.

Importing Numba takes longer than solving a thousand boards. So nothing here imports it until there
is something to compile, and an entry is plain machine code that takes its arguments as words.
"""

import threading
from array import array
from collections.abc import Callable, Hashable
from functools import cached_property, partial, wraps
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

from minmoves_solvers.native import cache
from minmoves_solvers.native.machine_code import MachineCode

Function = TypeVar("Function", bound=Callable[..., Any])


class Deferred:
    """Stands for something of Numba's, which is made when a kernel that uses it is compiled."""

    def __init__(self, make: Callable[[Any], Any], function: Any = None) -> None:
        """`make` is handed the module `compiler`."""
        self._make, self.function = make, function

    @cached_property
    def real(self) -> Any:
        return self._make(_compiler())


def kernel(function: Function) -> Function:
    """Mark a function that other kernels call."""
    return cast(Function, Deferred(lambda numba: numba.dispatcher(function), function))


def inline(function: Function) -> Function:
    """Mark a kernel so small, or so hot, that calling it would cost more than its work."""
    return cast(Function, Deferred(lambda numba: numba.dispatcher(function, inline=True), function))


def instruction(signature: str, emit: Callable[..., Any]) -> Any:
    """Make a function for kernels whose body is the LLVM code that `emit(builder, *values)` writes.

    A signature reads like `lanes, int -> bool`. `words` is a span of int64.
    """
    return Deferred(lambda numba: numba.instruction(signature, emit))


def entry(function: Function) -> Function:
    """Mark a kernel that Python calls. It releases the GIL, so that a run stays interruptible.

    It takes integers, spans and tuples of those, and returns one number or nothing.
    """
    loaded: dict[Hashable, MachineCode] = {}
    loading = threading.Lock()

    def build(arguments: tuple[Any, ...]) -> bytes:
        return cast(bytes, _compiler().object_code(function, arguments))

    @wraps(function)
    def call(*arguments: Any) -> int:
        words: list[int] = []
        kinds: list[object] = []
        _flatten(arguments, words, kinds)
        if (key := tuple(kinds)) not in loaded:
            with loading:  # Otherwise each thread of a search would load a copy of its own.
                if key not in loaded:
                    name = f"{function.__module__}.{function.__name__}"
                    identity = f"{_identity(function)}{kinds}"
                    loaded[key] = cache.load_or_build(name, identity, partial(build, arguments))
        return loaded[key].call(array("q", words))

    return cast(Function, call)


def _compiler() -> ModuleType:
    from minmoves_solvers.native import compiler

    return compiler


def _flatten(values: tuple[Any, ...], words: list[int], kinds: list[object]) -> None:
    """Lay the arguments out as words, in the order of Numba's calling convention."""
    for value in values:
        if (kind := getattr(value, "kind", None)) is not None:  # It is a span.
            words += value.words
            kinds.append(kind)
            continue
        kinds.append(type(value))
        if isinstance(value, tuple):
            _flatten(value, words, kinds)
            kinds.append(len(value))
        else:
            words.append(value)


def _identity(value: Any) -> str:
    """Tell a function from any other of its name, by where it stands and what it encloses."""
    value = value.function if isinstance(value, Deferred) else value
    if isinstance(value, FunctionType):
        enclosed = [_identity(cell.cell_contents) for cell in value.__closure__ or ()]
        return f"{value.__module__}.{value.__qualname__}:{value.__code__.co_firstlineno}{enclosed}"
    if not isinstance(value, int | float | str):
        raise TypeError(f"a kernel may enclose only kernels and plain constants, not {value!r}")
    return repr(value)
