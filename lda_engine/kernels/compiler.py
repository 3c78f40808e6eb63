"""How kernels are compiled: serial and GIL-free, so that any number of threads may call them.

numba's cache does not notice an edit to a function in another file. After changing `simd.py` or
`special.py`, delete this folder's `__pycache__`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk if a folder is writable."""
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**options)(function))


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    options = {"error_model": "numpy", "forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(no_cfunc_wrapper=True, **options)(function))
