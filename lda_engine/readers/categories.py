"""The categories that a column's cells name, and the questions that such a column can leave open."""

from lda_engine.readers.options import AmbiguousFileError, ReadOptions
from lda_engine.spelling import category_key

# As R, pandas, SQL, scikit-learn and people mark a missing value. Any may also be a real category.
_MISSING = frozenset(
    r"na n/a n.a <na> #n/a nan null none (none) (blank) \n - -- ? . -1 -99 -999 undefined unknown "  # noqa: SIM905
    "unlabeled unlabelled".split()
)
_LIST_MARKS, _OTHER_MARKS = ",;|#\n", "/+& "
_MOST_NAMES = 10_000


class CategoryColumn:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        none = options.no_category or []
        self._none = {*map(category_key, [*none, *",".join(none).strip("'").split(",")]), ""}
        self._seen: dict[str, str] = {}

    def categories(self, values: list[str]) -> list[str]:
        """Of one cell, which may hold a list."""
        names = [name for name in values if category_key(name) not in self._none]
        if separator := (self._options.category_separator or "").replace(r"\n", "\n"):
            parts = separator.join(names).split(separator)
            names = [part.strip() for part in parts if category_key(part) not in self._none]
        if len(self._seen) < _MOST_NAMES:
            self._seen |= {category_key(name): name for name in names}
        return names

    def check(self) -> None:
        """Call after the last row."""
        marks = [name for key, name in self._seen.items() if key in _MISSING]
        if marks and self._options.no_category is None:
            raise _question(f"{marks[0]!r} may stand for no category", "no_category", ",".join(marks))
        for mark in _LIST_MARKS + _OTHER_MARKS if self._options.category_separator is None else ():
            if name := self._joined_by(mark):
                raise _question(f"{name[:60]!r} may be several categories", "category_separator", mark)

    def _joined_by(self, mark: str) -> str | None:
        """A name whose parts all occur alone, or whose later part comes first elsewhere, unlike a level."""
        splits = {name: [*filter(None, map(category_key, name.split(mark)))] for name in self._seen.values()}
        lists = {name: parts for name, parts in splits.items() if len(set(parts)) > 1}
        firsts = {parts[0] for parts in lists.values()} if mark in _LIST_MARKS else set()
        for name, parts in lists.items():
            if all(part in self._seen for part in parts) or not firsts.isdisjoint(set(parts) - {parts[0]}):
                return name
        return None


def _question(doubt: str, option: str, value: str) -> AmbiguousFileError:
    detail = f"{doubt}. If so, set `{option}` to {value!r}. If it is a category as it stands, set it to ''."
    return AmbiguousFileError(detail, choices={option: [value.replace("\n", r"\n"), ""]})
