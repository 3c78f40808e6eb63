"""How kernels are compiled: serial and GIL-free, so that any number of threads may call them.

They cannot allocate. Without numba's reference counts they compile sooner, and threads share no counter.
"""

import gc
import hashlib
import inspect
import logging
import pickle
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _source_digest(folder: Path) -> str:
    return _digest(*(file.read_bytes() for file in sorted(folder.glob("*.py"))))


@cache
def _announce() -> None:
    logging.getLogger("lda_engine").info("Compiling the kernels for this CPU. This is done only once.")


class _MachineCode:
    """A kernel's compiled forms, each in a file whose name says what it was compiled from and for.

    numba's own files go by the kernel's module alone, and so miss a change to what it inlines.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        sources = [_source_digest(Path(file).parent) for file in (__file__, inspect.getfile(function))]
        self._folder, self._name = folder, f"{function.__module__}.{function.__name__}"
        self._current = f"{self._name}-{_digest(numba.__version__, sources)}"

    def _path(self, key: object) -> Path:
        return self._folder / f"{self._current}-{_digest(key)}.nbc"

    def has_any(self) -> bool:
        return any(self._folder.glob(f"{self._current}-*.nbc"))

    def load(self, key: object) -> Any:
        try:
            # zlib's checksum tells a damaged file, which is then compiled again like a missing one.
            return pickle.loads(zlib.decompress(self._path(key).read_bytes()))
        except (OSError, zlib.error):
            _announce()
            return None

    def save(self, key: object, code: Any) -> None:
        partial = self._folder / f"{self._name}-{uuid.uuid4().hex}.partial"
        partial.write_bytes(zlib.compress(dumps(code), 1))
        partial.replace(self._path(key))
        for file in self._folder.glob(f"{self._name}-*.nbc"):
            if not file.name.startswith(self._current):
                file.unlink()


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _MachineCode(Path(self.cache_path), function)

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(OSError):  # a full disk only costs the next process its time
            super().save_overload(signature, code)


class _KernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """Compiling makes millions of objects, and searching them for garbage would take a fifth of it."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk if a folder is writable."""
    compiled = numba.njit(nogil=True, pipeline_class=_KernelCompiler, **_OPTIONS)(function)
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def awaits_compiling(function: Any) -> bool:
    """Whether a kernel has yet to be compiled, and another process could do that for this one."""
    cache = function._cache
    return not function.signatures and isinstance(cache, _Cache) and not cache._cache_file.has_any()


class _Fragment(JITCodeLibrary):  # type: ignore[misc]
    """Optimised only as part of a kernel. numba would make machine code of it at each level of nesting."""

    # Without machine code, there is nowhere to put the function's Python environment, nor any use for it.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _FragmentCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, _: None, *rest: Any) -> None:
        super().__init__(typing, target, _Fragment(target.codegen(), "fragment"), *rest)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "pipeline_class": _FragmentCompiler}
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))
