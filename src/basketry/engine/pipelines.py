"""Numba's compiler, without the work that kernels do not need.

Left alone, Numba optimises every function twice and generates machine code for it, and does so
again for each caller that inlines it. Here a helper stays LLVM code, and only the kernel that it
ends up in is optimised and turned into machine code. That takes a third off a first run.
"""

from types import SimpleNamespace
from typing import Any

from numba.core import codegen, compiler


class _HelperLibrary(codegen.JITCodeLibrary):
    """Code that is linked into other libraries, and never run from this one."""

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _KernelLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Numba's extra round serves reference counts, which kernels do not have."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class HelperCompiler(compiler.Compiler):
    library_class: Any = _HelperLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class KernelCompiler(HelperCompiler):
    library_class = _KernelLibrary
