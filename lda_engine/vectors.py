"""Built-in word vectors, from which training learns that "hacked" is near "stolen". Serving needs none.

The table is WordLlama's. Its two files are read from the installed package, so nothing is downloaded.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from lda_engine.counts import Counts

_WORD_START = "▁"
_PAST_LATIN = "\u0250"  # the table knows other scripts only letter by letter, which is noise


def _path(name: str) -> str:
    return str(distribution("wordllama").locate_file(f"wordllama/{name}"))


@cache
def _whole_words() -> dict[str, int]:
    """The words that are one piece, in lower case. "Paris" so stands for "paris", which is two."""
    with open(_path("tokenizers/l2_supercat_tokenizer_config.json"), "rb") as file:  # noqa: PTH123
        pieces: dict[str, int] = json.load(file)["model"]["vocab"]
    starts = sorted(piece for piece in pieces if piece[0] == _WORD_START)  # lower case comes last, and stays
    return {piece[1:].lower(): pieces[piece] for piece in starts if piece[1:].isalpha()}


@cache
def _tokenizer() -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(_path("tokenizers/l2_supercat_tokenizer_config.json")).compile()


def common_words() -> list[str]:
    """The English words that the table knows whole."""
    return [word for word in _whole_words() if word.isascii() and len(word) > 2]


def word_vectors(words: Sequence[str]) -> NDArray[np.float32]:
    """(words, 256) the sum of each word's pieces; zeros for a word in another script than Latin."""
    whole = _whole_words()
    pieces = [[whole[word]] if word in whole else [] for word in words]
    if cut := [at for at, word in enumerate(words) if not pieces[at] and word and max(word) < _PAST_LATIN]:
        encodings = _tokenizer().encode_batch([words[at] for at in cut], add_special_tokens=False)
        for at, encoding in zip(cut, encodings, strict=True):
            pieces[at] = encoding.ids
    used, columns = np.unique(
        np.array([piece for word in pieces for piece in word], "i4"), return_inverse=True
    )
    table = load_file(_path("weights/l2_supercat_256.safetensors"))["embedding.weight"][used]
    sums = Counts(np.cumsum([0, *map(len, pieces)]), columns.astype(np.int32), np.ones(len(columns), "f4"))
    vectors: NDArray[np.float32] = sums.to_sparse(len(used)) @ table.astype(np.float32)
    return vectors
