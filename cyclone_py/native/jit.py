"""Turns LLVM IR into machine code in this process."""

import weakref
from functools import cache
from importlib.util import find_spec
from typing import Any


@cache
def is_available() -> bool:
    """llvmlite has no wheel for some platforms."""
    return find_spec("llvmlite") is not None


def _close(*in_order: Any) -> None:
    for each in in_order:
        each.close()


class Library:
    """Compiled functions, which live as long as this does."""

    def __init__(self, text: str, *, is_optimised: bool = True) -> None:
        from llvmlite import binding

        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_default_triple().create_target_machine(opt=int(is_optimised), jit=True)
        context = binding.create_context()
        module = binding.parse_assembly(text, context)
        module.verify()
        passes = binding.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options()))
        self._engine = binding.create_mcjit_compiler(module, machine)
        self._engine.finalize_object()
        # The garbage collector might free the context first. At exit, an abandoned search may still be running.
        weakref.finalize(self, _close, self._engine, context).atexit = False

    def address(self, name: str) -> int:
        return int(self._engine.get_function_address(name))
