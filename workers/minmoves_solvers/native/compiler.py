"""Having Numba turn kernels into machine code. Nothing else imports Numba but `numba_types`."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba.core import compiler, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, typeof_impl

from minmoves_solvers.native import numba_types
from minmoves_solvers.native.bits import I32, I64
from minmoves_solvers.native.jit import Deferred
from minmoves_solvers.native.machine_code import SYMBOL

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}
_TYPES = {
    "int": types.int64,
    "bool": types.boolean,
    "lanes": numba_types.lanes_type,
    "words": numba_types.SpanType(types.int64),
}
span_operations = numba_types.SPAN_OPERATIONS


@typeof_impl.register(Deferred)  # type: ignore[untyped-decorator]
def _type_of_deferred(deferred: Deferred, _context: Any) -> Any:
    real, typing = deferred.real, numba.core.registry.cpu_target.typing_context
    typing.refresh()  # It must learn of an instruction that was made just now.
    return typing.resolve_value_type(real)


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
        key = object().__sizeof__  # In place of machine code, Numba takes any new built-in.
        result = super().compile_extra(function)._replace(entry_point=key)
        context.insert_user_function(result.entry_point, result.fndesc, [library])
        return result


def dispatcher(function: Callable[..., Any], *, inline: bool = False) -> Any:
    made = numba.njit(pipeline_class=_ForLinking, forceinline=inline, **_OPTIONS)(function)
    resolve = made.get_call_template

    # Numba would compile one more copy for each constant that a caller passes.
    def resolve_without_literals(arguments: Any, keywords: Any) -> Any:
        return resolve(tuple(types.unliteral(argument) for argument in arguments), keywords)

    made.get_call_template = resolve_without_literals
    return made


def instruction(text: str, emit: Callable[..., Any]) -> Any:
    names = text.replace(",", " ").replace("->", " ").split()

    def typed(*given: Any) -> Any:
        """An instruction that is handed wide vectors takes and gives those."""
        vectors = (kind for kind in given if isinstance(kind, numba_types.LanesType))
        own = _TYPES | {"lanes": next(vectors, numba_types.lanes_type)}
        *arguments, result = (own[name] for name in names)
        return result(*arguments), lambda _context, builder, _signature, values: emit(
            builder, *values
        )

    # Numba reads an intrinsic's arity from its Python signature.
    by_arity = (
        lambda context: typed(),
        lambda context, a: typed(a),
        lambda context, a, b: typed(a, b),
        lambda context, a, b, c: typed(a, b, c),
        lambda context, a, b, c, d: typed(a, b, c, d),
    )
    return intrinsic(by_arity[len(names) - 1])


def object_code(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes:
    """Compile an entry for arguments like these, in the form that `MachineCode` loads."""
    signature, made = tuple(map(numba.typeof, arguments)), dispatcher(function, inline=True)
    with global_compiler_lock:
        made.compile(signature)
        compiled = made.overloads[signature]
        codegen = compiled.target_context.codegen()
        library = codegen.create_library(function.__qualname__)
        library.add_ir_module(_taking_words(compiled, library.create_ir_module("entry")))
        module = library._final_module
        module.link_in(compiled.library._get_module_for_linking(), preserve=True)
        # With every caller known, the optimiser passes each kernel only the spans that it uses.
        for each in module.functions:
            if not each.is_declaration and each.name != SYMBOL:
                each.linkage = llvm.Linkage.internal
        passes, builder = codegen._module_pass_manager()
        passes.run(module, builder)
        return bytes(codegen._tm.emit_object(module))


def _taking_words(compiled: Any, module: ir.Module) -> ir.Module:
    """Wrap a kernel in a function that reads its arguments from an array of words."""
    convention, description = compiled.target_context.call_conv, compiled.fndesc
    if description.restype not in (types.none, types.int64, types.boolean):
        raise TypeError(f"an entry returns one number or nothing, not {description.restype}")
    prototype = convention.get_function_type(description.restype, description.argtypes)
    inner = ir.Function(module, prototype, description.llvm_func_name)
    outer = ir.Function(module, ir.FunctionType(I32, [I64.as_pointer()]), SYMBOL)
    builder, (words,) = ir.IRBuilder(outer.append_basic_block()), outer.args

    def word_as(place: int, kind: ir.Type) -> ir.Value:
        word = builder.load(builder.gep(words, [I64(place)]))
        return builder.inttoptr(word, kind) if kind.is_pointer else builder.trunc(word, kind)

    # Numba's first two parameters say where the result and an exception go.
    result_kind, exception_kind, *kinds = prototype.args
    values = [word_as(place, kind) for place, kind in enumerate(kinds)]
    exception = builder.alloca(exception_kind.pointee)
    builder.store(I64(0), words)  # A truth value fills only the lowest byte.
    status = builder.call(inner, [builder.bitcast(words, result_kind), exception, *values])
    with builder.if_then(builder.icmp_signed(">", status, I32(0)), likely=False):
        record = builder.load(builder.load(exception))
        builder.store(builder.ptrtoint(builder.extract_value(record, 0), I64), words)
        size = builder.sext(builder.extract_value(record, 1), I64)
        builder.store(size, builder.gep(words, [I64(1)]))
        builder.ret(status)
    builder.ret(I32(0))
    return module
