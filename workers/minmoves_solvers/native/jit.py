"""Decorators that compile Python functions with Numba.

Only an `entry` can be called from Python. It is compiled on first use, together with the kernels
that it calls, so a run pays only for the solvers it needs. Kernels allocate nothing.
"""

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core import compiler, types

from minmoves_solvers.native import cache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Mark a function that other kernels call."""
    return _internal(function, forceinline=False)


def inline(function: Function) -> Function:
    """A kernel so small, or so hot, that calling it would cost more than its work."""
    return _internal(function, forceinline=True)


def entry(function: Function) -> Function:
    """Mark a kernel that Python calls. It releases the GIL, so that a run stays interruptible."""
    loaded: dict[Hashable, Callable[..., Any]] = {}
    loading = threading.Lock()

    def build(signature: tuple[Any, ...]) -> Any:
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
        dispatcher.compile(signature)
        return dispatcher.overloads[signature]

    @wraps(function)
    def call(*arguments: Any) -> Any:
        kinds = _kind_of(arguments)
        if kinds not in loaded:
            with loading:  # or each thread of a search would load a copy of its own
                if kinds not in loaded:
                    name = f"{function.__module__}.{function.__name__}"
                    signature = tuple(map(numba.typeof, arguments))
                    loaded[kinds] = cache.load_or_build(name, _identity(function), signature, build)
        return loaded[kinds](*arguments)

    return cast(Function, call)


def _identity(value: Any) -> str:
    """Tell a function from any other of its name, by where it stands and what it encloses."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        enclosed = [_identity(cell.cell_contents) for cell in value.__closure__ or ()]
        return f"{value.__module__}.{value.__qualname__}:{value.__code__.co_firstlineno}{enclosed}"
    if not isinstance(value, int | float | str):
        raise TypeError(f"a kernel may enclose only kernels and plain constants, not {value!r}")
    return repr(value)


def _kind_of(value: Any) -> Hashable:
    """Tells signatures apart as `numba.typeof` does, in a fraction of its time."""
    if isinstance(value, tuple):
        return (type(value), *[getattr(item, "kind", None) or _kind_of(item) for item in value])
    return cast(Hashable, type(value))


class _ForLinking(compiler.Compiler):  # type: ignore[misc]
    """Leaves a kernel as LLVM code, to be optimised once, as part of each entry that calls it.

    Numba would optimise it, and generate machine code for it, again at every level of calls.
    """

    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        library = self.state.library = context.codegen().create_library(function.__qualname__)
        library._optimize_functions = library._optimize_final_module = lambda *_: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        self.state.flags.no_compile = True
        key = object().__sizeof__  # in place of machine code, Numba takes any new built-in
        result = super().compile_extra(function)._replace(entry_point=key)
        context.insert_user_function(result.entry_point, result.fndesc, [library])
        return result


def _internal(function: Function, *, forceinline: bool) -> Function:
    options = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": forceinline}
    dispatcher = numba.njit(pipeline_class=_ForLinking, **options)(function)
    resolve = dispatcher.get_call_template

    # Numba would compile one more copy for each constant that a caller passes.
    def resolve_without_literals(arguments: Any, keywords: Any) -> Any:
        return resolve(tuple(types.unliteral(argument) for argument in arguments), keywords)

    dispatcher.get_call_template = resolve_without_literals
    return cast(Function, dispatcher)
