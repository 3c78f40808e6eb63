"""Teaching topics by the documents' categories: which there are, and the options that follow from them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus.notes import Notes
from lda_engine.errors import InvalidOptionsError, Notice, listed
from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.topic_id.options import NO_CATEGORY, Categorised
from lda_engine.limits import Limits
from lda_engine.options import TrainOptions


@dataclass(frozen=True, eq=False)
class Categories:
    names: list[str]
    of_document: NDArray[np.int32]
    sizes: NDArray[np.intp]
    """The documents that teach each category."""
    n_uncategorised: int
    of_topic: NDArray[np.int32]
    """In an update, those of the model's topics, which stay."""
    notices: list[Notice]

    @classmethod
    def among(cls, notes: Notes, chosen: NDArray[np.bool_], before: Sequence[str | None]) -> Self | None:
        """None unless some document that is `chosen` for training has a category.

        In an update, `before` has the category of each of the model's topics.
        """
        read = list(notes.category_numbers)
        present = np.unique(notes.categories[chosen & (notes.categories != NO_CATEGORY)])
        if not len(present):
            return None
        names = sorted({*(read[number] for number in present), *filter(None, before)})
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}

        def numbered(categories: Sequence[str | None]) -> NDArray[np.int32]:
            return np.array([numbers.get(name, NO_CATEGORY) for name in categories], np.int32)

        of_document = numbered([*read, None])[notes.categories]
        sizes = np.bincount(of_document[chosen] + 1, minlength=len(names) + 1)
        notices = []
        if lost := [repr(name) for name in read if name not in numbers]:
            detail = (
                f"These categories get no topic, as their documents are held out, copies of others, or "
                f"without a known word: {listed(lost)}. Give each some more documents."
            )
            notices.append(Notice("categories_without_topic", detail))
        return cls(names, of_document, sizes[1:], int(sizes[0]), numbered(before), notices)

    def settle(
        self, options: TrainOptions, given: Collection[str], followed: Sequence[str | None], limits: Limits
    ) -> dict[str, object]:
        """`fit_for` and `n_topics`. `given` names the options that the caller set, not inherited.

        In a refit or an update, `followed` has the category of each of the earlier model's topics.
        """
        if "fit_for" in given and options.fit_for == "likelihood":
            raise InvalidOptionsError(
                'Categories teach only a model with `"fit_for": "topic_id"`. Leave out that option, or them.'
            )
        least = len(self.names) + len(self.of_topic) - len(set(self.of_topic.tolist()) - {NO_CATEGORY})
        limits.check("max_topics", least, "The number of topics that the documents' categories need")
        if options.n_topics != "auto" and ("n_topics" in given or isinstance(options.alpha, list)):
            if options.n_topics < least:
                raise InvalidOptionsError(
                    f"The documents' categories need at least {least} topics, and `n_topics` is "
                    f"{options.n_topics}. Leave it out, or ask for more."
                )
            n_topics = options.n_topics
        elif options.candidates:
            raise InvalidOptionsError("Categories decide the number of topics. Leave `candidates` out.")
        elif any(followed):
            n_topics = len(followed) + len(set(self.names).difference(followed))
        else:
            n_topics = self._fitting_number() + len(options.seed_topics or ())
        return {"fit_for": "topic_id", "n_topics": min(max(n_topics, least), limits.max_topics)}

    def of_rows(self, documents: NDArray[np.intp]) -> Categorised:
        return Categorised(self.of_document[documents], len(self.names), self.of_topic)

    def by_key(self, topic_keys: Sequence[str], of_topic: NDArray[np.int32] | None) -> dict[str, str]:
        pairs = zip(topic_keys, [] if of_topic is None else of_topic.tolist(), strict=False)
        return {key: self.names[number] for key, number in pairs if number != NO_CATEGORY}

    def _fitting_number(self) -> int:
        themes = np.clip(
            np.sqrt(self.sizes / settings.DOCUMENTS_A_THEME).round(), 1, settings.MOST_THEMES
        ).sum()
        uncategorised = self.n_uncategorised / (self.n_uncategorised + self.sizes.sum())
        spares = uncategorised * max(settings.SPARES_A_CATEGORY * len(self.names), settings.LEAST_SPARES)
        return int(themes + min(np.ceil(spares), self.n_uncategorised // 10))
