"""How kernels are compiled and called.

`@kernel` marks a function that Python calls, and `@inline` one that only kernels call. A kernel
takes flat arrays (which it sees as spans), numbers, None and NamedTuples of these. It returns
numbers, allocates nothing, calls no NumPy function and runs without the GIL. Each combination of
argument types is compiled on first use, so code behind `if argument is not None` costs nothing
until somebody needs it.
"""

import threading
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from functools import update_wrapper
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.core import types

from basketry.engine.caching import MachineCodeCache, source_digest
from basketry.engine.pipelines import HelperCompiler, KernelCompiler
from basketry.engine.spans import Span

Params = ParamSpec("Params")
Returned = TypeVar("Returned")
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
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
        # Read now: by the first call, an upgrade may have replaced the files.
        self._source = source_digest(Path(function.__code__.co_filename))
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
        self._compiled[argument_types] = dispatcher  # The machine code lives as long as it does.
        with ExitStack() as locks:
            name = self._function.__name__
            dispatcher._cache = MachineCodeCache(name, self._source, argument_types, locks)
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
