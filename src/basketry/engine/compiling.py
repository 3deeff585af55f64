"""How kernels are compiled, cached and called.

`@kernel` marks a function that Python calls, and `@inline` one that only kernels call. A kernel
takes flat arrays (which it sees as spans), numbers, None and NamedTuples of these. It returns
numbers, allocates nothing, calls no NumPy function and runs without the GIL. Each combination of
argument types is compiled on first use, so code behind `if argument is not None` costs nothing
until somebody needs it.
"""

import hashlib
import os
import re
import sys
import threading
from collections.abc import Callable, Hashable
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, types

from basketry.engine.pipelines import HelperCompiler, KernelCompiler
from basketry.engine.spans import Span

Params = ParamSpec("Params")
Returned = TypeVar("Returned")
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCE_ROOT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^from (basketry\.[\w.]+) import", re.MULTILINE)
_compiling = threading.Lock()


def inline(function: Function) -> Function:
    """Compile `function` into each kernel that calls it."""
    compiler = numba.njit(
        forceinline=True, no_cpython_wrapper=True, pipeline_class=HelperCompiler, **_OPTIONS
    )
    return cast(Function, compiler(function))


def kernel(function: Callable[Params, Returned]) -> Callable[Params, Returned]:
    """Compile `function` when it is first called, and keep the machine code on disk."""
    return _Kernel(function, release_gil=True)


def kernel_with_gil(function: Callable[Params, Returned]) -> Callable[Params, Returned]:
    """A kernel that reads Python objects, and so holds the GIL."""
    return _Kernel(function, release_gil=False)


class _Kernel(Generic[Params, Returned]):
    def __init__(self, function: Callable[Params, Returned], *, release_gil: bool) -> None:
        update_wrapper(self, function)
        self._function = function
        self._release_gil = release_gil
        self._compiled: dict[Hashable, Callable[..., Returned]] = {}

    def __call__(self, *args: Params.args, **_: Params.kwargs) -> Returned:
        shape = _shape_of(args)
        if shape not in self._compiled:
            with _compiling:
                if shape not in self._compiled:
                    self._compiled[shape] = self._compile(tuple(map(_type_of, args)))
        return self._compiled[shape](*args)

    def _compile(self, argument_types: tuple[Any, ...]) -> Callable[..., Returned]:
        dispatcher = numba.njit(nogil=self._release_gil, pipeline_class=KernelCompiler, **_OPTIONS)(
            self._function
        )
        dispatcher._cache = _MachineCodeCache(self._function, argument_types)
        self._compiled[argument_types] = dispatcher  # The machine code lives as long as it does.
        return cast(Callable[..., Returned], dispatcher.compile(argument_types))


def _shape_of(value: Any) -> Hashable:
    """A quick key that is equal for arguments of equal kernel types."""
    if isinstance(value, np.ndarray):
        if value.ndim != 1 or not value.flags.c_contiguous:
            raise TypeError("kernels take flat, contiguous arrays")
        return cast(Hashable, value.dtype)
    if isinstance(value, tuple):
        return (type(value), *map(_shape_of, value))
    return type(value).__name__


def _type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return Span(numba.from_dtype(value.dtype))
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([_type_of(field) for field in value], type(value))
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return types.int64
    return numba.typeof(value)


class _MachineCodeCache(caching.FunctionCache):
    """Numba's disk cache, with one file for each variant of a kernel.

    Numba notices edits to the kernel's own file only, and processes that compile different
    variants at once can mix up their entries in its shared index. So the file name covers every
    source file that the kernel imports, the argument types, the CPU and bounds checking.
    """

    def __init__(self, function: Callable[..., Any], argument_types: tuple[Any, ...]) -> None:
        super().__init__(function)
        settings = sorted(pair for pair in os.environ.items() if _shapes_machine_code(pair[0]))
        variant = (_source_digest(function.__module__), argument_types, settings, _host_cpu())
        if numba.config.CACHE_DIR:
            # Names depend on the source alone, so all installs can share a folder that is set.
            self._cache_path = str(Path(numba.config.CACHE_DIR, "basketry"))
            Path(self._cache_path).mkdir(parents=True, exist_ok=True)
        name = f"{self._impl.filename_base}-{_digest(repr(variant))}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, source_stamp=None)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The base class first imports Numba's whole NumPy library, which no kernel uses.
        compiled = self._load_overload(sig, target_context)
        if compiled is None:
            _announce_compiling()
        return compiled


def _shapes_machine_code(variable: str) -> bool:
    return variable.startswith(("NUMBA_CPU_", "NUMBA_BOUNDSCHECK", "NUMBA_ENABLE_", "NUMBA_OPT"))


@cache
def _host_cpu() -> str:
    from llvmlite import binding

    return f"{binding.get_process_triple()} {binding.get_host_cpu_name()}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def _source_digest(module: str) -> str:
    """A digest of a module's source and of all that it imports from this package."""
    path = _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_text(encoding="utf-8") if path.is_file() else ""
    return _digest(source + "".join(map(_source_digest, _OWN_IMPORT.findall(source))))


@cache
def _announce_compiling() -> None:
    print("basketry: compiling for this CPU. This happens once.", file=sys.stderr, flush=True)
