"""Compiling the E-steps in a second process, while the first compiles what a training needs sooner."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from lda_engine.counts import Counts
from lda_engine.inference import EStep
from lda_engine.kernels.compiler import awaits_compiling
from lda_engine.kernels.expectation import solve_documents
from lda_engine.kernels.table import pack_topics
from lda_engine.threads import available_cores
from lda_engine.training.expectation import Piece, expect


@contextmanager
def compiling_ahead(n_threads: int | None) -> Iterator[None]:
    """The two meet only in the cache on disk, so nothing but time is lost if the second fails."""
    with ExitStack() as stack:
        if (n_threads or available_cores()) > 1 and awaits_compiling(solve_documents):
            # The same modules as this process has, whatever the working directory holds.
            program = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as it; it._compile()"
            with suppress(OSError):
                second = subprocess.Popen(
                    [sys.executable, "-c", program, *sys.path], stderr=subprocess.DEVNULL
                )
                stack.enter_context(second)
                stack.callback(second.kill)
        yield


def _compile() -> None:
    beta, alpha = np.ones((1, 1), np.float32), np.ones(1)
    counts = Counts(np.arange(2), np.zeros(1, np.int32), np.ones(1, np.float32))
    expect(Piece(0, counts), pack_topics(beta, alpha), 1, 1)
    EStep(beta, alpha)(counts)
