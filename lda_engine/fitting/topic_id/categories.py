"""Teaching topics by the documents' categories: which there are, and the options that follow from them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus.notes import Notes
from lda_engine.counts import Counts
from lda_engine.errors import InvalidOptionsError, Notice, listed
from lda_engine.fitting.topic_id import settings
from lda_engine.fitting.topic_id.options import NO_CATEGORY, Categorised
from lda_engine.limits import Limits
from lda_engine.options import TrainOptions
from lda_engine.spelling import one_spelling


@dataclass(frozen=True, kw_only=True, eq=False)
class Categories:
    names: list[str]
    descriptions: Mapping[str, str]
    labels: Counts
    """A row for each document, with the numbers of the categories that it was given."""
    of_document: NDArray[np.int32]
    """The one whose topics each document counts for: the rarest of its own, or a guess, or none."""
    of_topic: NDArray[np.int32]
    """In an update, those of the model's topics, which stay."""
    notices: list[Notice]

    @classmethod
    def among(
        cls,
        notes: Notes,
        usable: NDArray[np.bool_],
        options: TrainOptions,
        before: Sequence[str | None],
        limits: Limits,
    ) -> Self | None:
        """Those that the options name or a `usable` document has; None if there are none.

        In an update, `before` has the category of each of the model's topics.
        """
        read, given, named = list(notes.category_numbers), notes.categories, options.categories or ()
        uses = np.bincount(given.where(np.repeat(usable, np.diff(given.indptr))).indices, minlength=len(read))
        if not uses.any() and not named:
            return None
        counted = dict.fromkeys(named, 0) | dict(zip(read, uses.tolist(), strict=True))
        spelling = one_spelling(counted, [*named, *filter(None, before)])
        present = [name for name, n in counted.items() if n or name in named]
        names = sorted({*map(spelling.__getitem__, present), *filter(None, before)})
        limits.check("max_topics", len(names), "The number of topics that the documents' categories need")
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}

        def numbered(categories: Iterable[str | None]) -> NDArray[np.int32]:
            return np.array([numbers.get(name, NO_CATEGORY) for name in categories], np.int32)

        labels = given._replace(indices=numbered(map(spelling.get, read))[given.indices])
        labels = labels.where(labels.indices != NO_CATEGORY)
        owners = np.repeat(np.arange(labels.n_documents), np.diff(labels.indptr))
        rarest_last = np.argsort(-np.bincount(labels.indices, minlength=1)[labels.indices], kind="stable")
        of_document = np.full(labels.n_documents, NO_CATEGORY, np.int32)
        of_document[owners[rarest_last]] = labels.indices[rarest_last]
        notices = []
        if lost := [repr(name) for name in read if spelling[name] not in numbers]:
            detail = f"These categories get no topic, as `holdout` took all their documents: {listed(lost)}."
            notices.append(Notice("categories_without_topic", f"{detail} Give each some more."))
        described = named.items() if isinstance(named, dict) else ()
        return cls(
            names=names,
            descriptions={spelling[name]: text for name, text in described},
            labels=labels,
            of_document=of_document,
            of_topic=numbered(before),
            notices=notices,
        )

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
        fixing = {name for name in given if name != "alpha" or isinstance(options.alpha, list)}
        limits.check("max_topics", least, "The number of topics that the documents' categories need")
        if options.n_topics != "auto" and not {"n_topics", "alpha"}.isdisjoint(fixing):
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
        n_topics = min(max(n_topics, least), limits.max_topics)
        outgrown = isinstance(options.alpha, list) and len(options.alpha) != n_topics  # an inherited one
        return {"fit_for": "topic_id", "n_topics": n_topics, **({"alpha": None} if outgrown else {})}

    def of_rows(self, documents: NDArray[np.intp]) -> Categorised:
        labelled = np.diff(self.labels.indptr)[documents] > 0
        return Categorised(self.of_document[documents], labelled, len(self.names), self.of_topic)

    def by_key(self, topic_keys: Sequence[str], of_topic: NDArray[np.int32] | None) -> dict[str, str]:
        pairs = zip(topic_keys, [] if of_topic is None else of_topic.tolist(), strict=False)
        return {key: self.names[number] for key, number in pairs if number != NO_CATEGORY}

    def _fitting_number(self) -> int:
        sizes = np.bincount(self.of_document + 1, minlength=len(self.names) + 1)[1:]
        themes = np.clip(np.sqrt(sizes / settings.DOCUMENTS_A_THEME).round(), 1, settings.MOST_THEMES).sum()
        unlabelled = np.diff(self.labels.indptr) == 0
        spares = unlabelled.mean() * max(settings.SPARES_A_CATEGORY * len(self.names), settings.LEAST_SPARES)
        return int(themes + min(np.ceil(spares), unlabelled.sum() // 10))
