"""The names that a model's categories used to have, which old exports and old corrections still use."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from lda_engine.documents import Document
from lda_engine.errors import InvalidOptionsError, first_problem, listed
from lda_engine.options import MAX_DESCRIPTION_LENGTH, Label, TrainOptions
from lda_engine.spelling import category_key

_NAMES = TypeAdapter(dict[Label, Label])


class Renames:
    """Call it with a category's name, in any spelling, for the name that it has now."""

    def __init__(self, former: Mapping[str, str], in_use: Iterable[str] = ()) -> None:
        """`former` leads from each old name to the present one. A name `in_use` again means itself."""
        taken = set(map(category_key, in_use))
        self.former = {
            old: new
            for old, new in former.items()
            if category_key(old) not in taken or category_key(old) == category_key(new)
        }
        self._by_key = {category_key(old): new for old, new in self.former.items()}

    @classmethod
    def asked(cls, rename: Mapping[str, str], categories: Collection[str]) -> "Renames":
        """A user's renaming of some of `categories`, checked. A new name that exists takes its spelling."""
        try:
            checked = _NAMES.validate_python(dict(rename))
        except ValidationError as error:
            raise InvalidOptionsError(
                f"A name is not valid: {first_problem(error)}.", "invalid_label"
            ) from None
        known = {category_key(name): name for name in categories}
        if missing := [repr(old) for old in checked if category_key(old) not in known]:
            raise InvalidOptionsError(
                f"There is no category {listed(missing)}. "
                f"The model has {listed([*map(repr, sorted(known.values()))]) or 'none'}.",
                "unknown_category",
            )
        leaving = set(map(category_key, checked))
        spellings, former = {key: name for key, name in known.items() if key not in leaving}, {}
        for old, new in checked.items():
            key = category_key(new)
            if key in leaving and key != category_key(old):
                raise InvalidOptionsError(
                    f"{new!r} is both an old name and a new one, so a document with it could mean either. "
                    "Choose another new name."
                )
            former[known[category_key(old)]] = spellings.setdefault(key, new.strip())
        return cls({old: new for old, new in former.items() if old != new})

    def after(self, earlier: Mapping[str, str]) -> dict[str, str]:
        """Every former name, when these renames follow the `earlier` ones."""
        former = {old: self(new) for old, new in earlier.items()} | self.former
        return {old: new for old, new in Renames(former, former.values()).former.items() if old != new}

    def __call__(self, name: str) -> str:
        return self._by_key.get(category_key(name), name)

    def of_topics(self, categories: Mapping[str, str]) -> dict[str, str]:
        return {key: self(name) for key, name in categories.items()}

    def of_documents(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            if self.former and document.category:
                yield replace(document, category=tuple(dict.fromkeys(map(self, document.categories))))
            else:
                yield document

    def of_options(self, options: TrainOptions) -> TrainOptions:
        """A name teaches its category, so an old one goes on doing that as a part of the description."""
        named = options.categories or ()
        if all(self(name) == name for name in named):
            return options
        described: dict[str, str] = {}
        for name in named:
            own = named[name] if isinstance(named, dict) else ""
            parts = described.get(self(name)), name if self(name) != name else "", own
            described[self(name)] = ". ".join(filter(None, parts))[:MAX_DESCRIPTION_LENGTH]
        return options.model_copy(update={"categories": described})
