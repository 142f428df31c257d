"""Loading and calling a compiled entry, without Numba."""

import ctypes
import pickle
import threading
from array import array

import llvmlite.binding as llvm

SYMBOL = "minmoves_entry"
# An entry returns 0 if all went well, and its result is then in the first word. Otherwise the first
# two words are the address and the size of a pickled exception.
_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)
_linking = threading.Lock()


class MachineCode:
    def __init__(self, object_code: bytes) -> None:
        with _linking:
            llvm.initialize_native_target()
            llvm.initialize_native_asmprinter()
            machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
                jit=True
            )
            # The code lives for as long as its engine does.
            self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
            self._engine.finalize_object()
            self._function = _PROTOTYPE(self._engine.get_function_address(SYMBOL))

    def call(self, words: "array[int]") -> int:
        words.extend((0, 0))
        if self._function(words.buffer_info()[0]):
            kind, arguments, _ = pickle.loads(ctypes.string_at(words[0], words[1]))
            raise kind(*arguments or ())
        return words[0]
