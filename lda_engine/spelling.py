"""When two names are spellings of one category."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufe0f\ufeff]")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")  # as pandas writes a column of codes that has a gap


@lru_cache(maxsize=2**12)
def category_key(name: str) -> str:
    """The same for names that differ only in case, spacing, Unicode form or a full stop, or as 1.0 and 1."""
    key = " ".join(unicodedata.normalize("NFKC", _INVISIBLE.sub("", name)).casefold().split())
    key = key.removesuffix(".") or key
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(key)) else key


def one_spelling(counts: Mapping[str, int], settled: Iterable[str] = ()) -> dict[str, str]:
    """From each counted name to its category's: the one in `settled`, such as a model's, or the commonest.

    A tie goes by the name, so that the documents' order does not matter.
    """
    ranked = sorted(counts, key=lambda name: (-counts[name], len(name), name.isupper(), name))
    chosen = {category_key(name): name for name in (*reversed(ranked), *settled)}
    return {name: chosen[category_key(name)] for name in counts}
