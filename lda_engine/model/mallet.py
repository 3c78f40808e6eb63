"""Reads the state that MALLET's `train-topics --output-state` writes: a line for each token."""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.errors import InvalidModelError
from lda_engine.limits import Limits
from lda_engine.model.parameters import check_size
from lda_engine.readers.formats import GZIP_SIGNATURE

_HEADER = re.compile(rb"#doc source pos typeindex type topic\s+#alpha : (.+)\n#beta : (.+)\n")
# Both the source and the word may hold spaces.
_TOKEN = re.compile(rb"^\d+ .* \d+ (\d{1,10}) (.+) (\d{1,10})\r?$", re.MULTILINE)
_CHUNK_BYTES = 2**20  # also more than the header, or any line
_CURE = "Give the file that `mallet train-topics --output-state` wrote."


class State(NamedTuple):
    counts: NDArray[np.float64]
    """(K, V)."""
    alpha: list[float]
    eta: float
    vocabulary: list[str]


def read_state(path: Path, limits: Limits) -> State:
    try:
        return _parse(_chunks(path, limits), limits)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InvalidModelError(f"The MALLET state is damaged or cut short. {_CURE}") from None
    except UnicodeDecodeError:
        raise InvalidModelError(
            "The MALLET state is not UTF-8. Train with Java's -Dfile.encoding=UTF-8, or convert the file."
        ) from None


def _chunks(path: Path, limits: Limits) -> Iterator[bytes]:
    """Whole lines. MALLET gzips the state whatever its name, and people unpack it."""
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_SIGNATURE) else file
        while chunk := stream.read(_CHUNK_BYTES) + stream.readline(_CHUNK_BYTES):
            limits.check("max_unpacked_bytes", stream.tell(), "The unpacked size of the MALLET state")
            yield chunk


def _parse(chunks: Iterator[bytes], limits: Limits) -> State:
    chunk = next(chunks, b"")
    if not (header := _HEADER.match(chunk)):
        raise InvalidModelError(f"This is not the state of a MALLET topic model. {_CURE}")
    try:
        alpha, eta = [*map(float, header[1].split())], float(header[2])
    except ValueError:
        raise InvalidModelError(f"The MALLET state's alpha or beta is not a number. {_CURE}") from None
    seen: Counter[tuple[bytes, bytes, bytes]] = Counter()
    chunk = chunk[header.end() :]
    while chunk:
        tokens = _TOKEN.findall(chunk)
        if len(tokens) != chunk.count(b"\n") or not chunk.endswith(b"\n"):
            raise InvalidModelError(f"The MALLET state has a line that is no token, or is cut short. {_CURE}")
        seen.update(tokens)
        limits.check("max_model_cells", len(seen), "The number of the state's pairs of word and topic")
        chunk = next(chunks, b"")
    if not seen or max(int(topic) for _, _, topic in seen) >= len(alpha):
        raise InvalidModelError(f"The MALLET state has no tokens, or a topic without an alpha. {_CURE}")

    in_order = dict.fromkeys(word for _, word, _ in sorted(seen, key=lambda token: int(token[0])))
    columns = {word: column for column, word in enumerate(in_order)}
    check_size(len(alpha), len(columns), limits)
    counts = np.zeros((len(alpha), len(columns)))
    for (_, word, topic), count in seen.items():
        counts[int(topic), columns[word]] += count
    return State(counts, alpha, eta, [word.decode() for word in columns])
