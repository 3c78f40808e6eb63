"""Loads the imports and kernels that most work needs, and compiles those that this machine lacks."""

import ctypes
from contextlib import suppress

from lda_engine import Model, TrainOptions, train

# Words that the built-in vectors know whole, so that an idle process need not hold their tokenizer.
_TEXTS = ["farm field horse village", "ship anchor island voyage"] * 10
_FOOTER = "\nThis message is confidential and is meant only for the person who is named above."


def _small_model() -> Model:
    return Model.from_arrays([[2, 1], [1, 2]], 0.1, ["farm", "ship"])


def load_compiler() -> None:
    """numba loads most of itself with the first kernel. This needs few, should they have to be compiled."""
    _small_model().find_word("farm")


def rehearse(*, training: bool) -> None:
    """It runs on one thread, so that a fork afterwards finds no lock held."""
    model = _small_model()
    model.warm_up()
    model.explain(_TEXTS[:1])
    if training:
        first = train(_TEXTS, TrainOptions(n_topics=2), n_threads=1)
        options = TrainOptions(n_topics=2, fit_for="likelihood", mode="fresh")
        train([text + _FOOTER for text in _TEXTS], options, parent=first, n_threads=1).to_bytes()


def release_freed_memory() -> None:
    """glibc keeps what loading has freed, which is tens of megabytes."""
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).malloc_trim(0)
