"""How kernels are compiled: serial and GIL-free, so that any number of threads may call them.

They cannot allocate. Without numba's reference counts they compile sooner, and threads share no counter.
"""

import hashlib
import inspect
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that only Python calls, and keep the machine code on disk if that is possible."""
    compiled: Any

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        nonlocal compiled
        n_forms = len(compiled.overloads)
        try:
            if not n_forms:
                files.discard_unless_sound(compiled.stats.cache_path)
            result = compiled(*arguments, **named)
        except OSError:  # The cache's, such as a full disk. The kernel has not run yet.
            compiled = in_memory
            return compiled(*arguments, **named)
        if len(compiled.overloads) > n_forms:
            files.seal(compiled.stats.cache_path)
        return result

    files = _CacheFiles(function)
    function.__qualname__ = files.qualified_name
    compiled = in_memory = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    return cast(Function, call)


class _CacheFiles:
    """The files in which numba keeps one kernel, and a seal that holds their checksum.

    numba notices neither a change to what a kernel inlines from another module, nor damage to its machine
    code. But it names the files after the function, so a digest of the sources goes into that name.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        module, name = Path(inspect.getfile(function)), function.__name__
        sources = _source_digest(Path(__file__).parent) + _source_digest(module.parent)
        # The image brings files for several families of CPU, which may share a folder.
        self.qualified_name = f"{sources}.{numba.config.CPU_NAME or 'host'}.{name}"
        self._of_any_source = f"{module.stem}.*.{name}-*"
        self._of_this_source = f"{module.stem}.{sources}.*"
        self._prefix = f"{module.stem}.{self.qualified_name}-"

    def discard_unless_sound(self, folder: str | None) -> None:
        if folder and self._is_sealed(Path(folder)):
            return
        _announce()
        for file in Path(folder).glob(self._of_any_source) if folder else ():
            if file.name.startswith(self._prefix) or not file.match(self._of_this_source):
                file.unlink(missing_ok=True)

    def seal(self, folder: str | None) -> None:
        if folder and not self._is_sealed(Path(folder)):
            with suppress(OSError):  # only costs the next process its time
                seal = Path(folder, f"{self._prefix}seal.nbs")
                seal.unlink(missing_ok=True)  # It may be a link into the image.
                seal.write_bytes(self._checksum(Path(folder)))

    def _is_sealed(self, folder: Path) -> bool:
        try:
            return (folder / f"{self._prefix}seal.nbs").read_bytes() == self._checksum(folder)
        except OSError:
            return False

    def _checksum(self, folder: Path) -> bytes:
        return _digest(folder.glob(f"{self._prefix}*.nb[ci]")).encode()


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:12]


@cache
def _source_digest(folder: Path) -> str:
    return _digest(folder.glob("*.py"))


@cache
def _announce() -> None:
    logging.getLogger("lda_engine").info("Compiling the kernels for this CPU. This is done only once.")
