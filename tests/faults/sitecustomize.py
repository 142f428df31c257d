"""Faults from outside the product, for any Python process that has this folder on its path.

KILL_AT=module:function:call kills the process as that call begins, and POISON=board any process
that is handed that board.
"""

import importlib.abc
import importlib.machinery
import itertools
import os
import signal
import sys


def die():
    os.kill(os.getpid(), signal.SIGKILL)


class Tampering(importlib.abc.MetaPathFinder):
    def __init__(self, module, function, before):
        self.module, self.function, self.before = module, function, before

    def find_spec(self, name, path, target=None):
        if name != self.module:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_tamper(module):
            load(module)
            *owners, attribute = self.function.split(".")
            owner = getattr(module, owners[0]) if owners else module
            original = getattr(owner, attribute)

            def tampered(*arguments, **keywords):
                self.before(*arguments)
                return original(*arguments, **keywords)

            setattr(owner, attribute, tampered)

        spec.loader.exec_module = load_and_tamper
        return spec


if "KILL_AT" in os.environ:
    module_name, function_name, fatal_call = os.environ["KILL_AT"].split(":")
    calls = itertools.count(1)

    def die_in_turn(*_):
        if next(calls) == int(fatal_call):
            die()

    sys.meta_path.insert(0, Tampering(module_name, function_name, die_in_turn))

if "POISON" in os.environ:

    def die_of_poison(shard, *_):
        if len(shard.rows) and os.environ["POISON"] in shard.boards["board"].to_pylist():
            die()

    sys.meta_path.insert(0, Tampering("minmoves_solvers.shard", "solve_shard", die_of_poison))

    def die_while_proving(results, *_):
        if os.environ["POISON"] in results["board"].to_pylist():
            die()

    sys.meta_path.insert(
        0, Tampering("minmoves.proving.minimality", "faults_in", die_while_proving)
    )
