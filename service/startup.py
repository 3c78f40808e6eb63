"""Starting a process sooner."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keep the garbage collector off what is imported: it is never garbage, and searching it is slow."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
