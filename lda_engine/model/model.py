"""The trained model."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import TypeAdapter, ValidationError

from lda_engine.documents import DocumentLike, DrawnDocuments, are_sound_texts, as_documents
from lda_engine.errors import InvalidDocumentError, InvalidOptionsError, first_problem
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.model import accuracy, converters, file, suggestions, themes, traffic, views
from lda_engine.model.contents import Contents
from lda_engine.model.descriptions import ModelInfo, Suggestion, Theme, Topic, WordTopic
from lda_engine.model.explanation import Explanation, explain_document
from lda_engine.model.naming import Naming
from lda_engine.model.renaming import Renames
from lda_engine.model.results import Inference
from lda_engine.model.scoring import score
from lda_engine.options import Label
from lda_engine.readers.frames import FrameDocuments, unframed

_NAMES = TypeAdapter(dict[str, Label])


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model(Contents):
    """An immutable topic model, safe to share between threads.

    Get one from `train`, `load`, or one of the methods `Model.from_*`.
    """

    @classmethod
    def from_arrays(
        cls,
        beta: ArrayLike,
        alpha: ArrayLike,
        vocabulary: Iterable[str],
        *,
        stemmer: str | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> Self:
        """A model trained elsewhere.

        `beta` is K x V, with probabilities or counts in its rows; `alpha` is K numbers, or one for all.
        If the words are stems, `stemmer` names the Snowball stemmer that made them: "porter", "german".
        Words that seem to be stems are refused without it; "none" says that they are not.
        """
        parameters = converters.from_arrays(beta, alpha, vocabulary, stemmer, limits)
        return cls.with_new_keys(parameters, ModelInfo(source="arrays"))

    @classmethod
    def from_sklearn(cls, lda: Any, vectorizer: Any, *, limits: Limits = DEFAULT_LIMITS) -> Self:
        """From a fitted `LatentDirichletAllocation` (or `LDA`) and the `CountVectorizer` that fed it."""
        parameters = converters.from_sklearn(lda, vectorizer, limits)
        return cls.with_new_keys(parameters, ModelInfo(source="scikit-learn"))

    @classmethod
    def from_gensim(cls, lda: Any, *, stemmer: str | None = None, limits: Limits = DEFAULT_LIMITS) -> Self:
        """From an `LdaModel`, `LdaMulticore` or `EnsembleLda`. `stemmer` is as for `from_arrays`."""
        parameters = converters.from_gensim(lda, stemmer, limits)
        return cls.with_new_keys(parameters, ModelInfo(source="gensim"))

    @classmethod
    def from_tomotopy(cls, lda: Any, *, stemmer: str | None = None, limits: Limits = DEFAULT_LIMITS) -> Self:
        """From a trained `LDAModel`. `stemmer` is as for `from_arrays`."""
        parameters = converters.from_tomotopy(lda, stemmer, limits)
        return cls.with_new_keys(parameters, ModelInfo(source="tomotopy"))

    @classmethod
    def from_mallet(
        cls, path: str | os.PathLike[str], *, stemmer: str | None = None, limits: Limits = DEFAULT_LIMITS
    ) -> Self:
        """From the file of `train-topics --output-state`. `stemmer` is as for `from_arrays`."""
        parameters = converters.from_mallet(Path(path), stemmer, limits)
        return cls.with_new_keys(parameters, ModelInfo(source="mallet"))

    @property
    def beta(self) -> NDArray[np.float64]:
        """(K, V) word probabilities; each row sums to 1."""
        return self.parameters.precise_beta

    @property
    def alpha(self) -> NDArray[np.float64]:
        """(K,) the document-topic prior."""
        return self.parameters.alpha

    @property
    def eta(self) -> float | None:
        """The topic-word prior; None for a model made from arrays."""
        return self.parameters.eta

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The words of beta's columns."""
        return self.parameters.vocabulary

    @property
    def default_labels(self) -> tuple[str, ...]:
        """Each topic's label until a user gives it one."""
        return self.parameters.default_labels

    @property
    def nbytes(self) -> int:
        """About how much memory the model takes while it serves."""
        return self.parameters.nbytes

    @cached_property
    def may_backtrack(self) -> bool:
        """Whether an imported `token_pattern` could spend seconds on even a short text."""
        rules = self.parameters.pipeline.rules
        return rules.kind == "count_vectorizer" and rules.may_backtrack

    @cached_property
    def naming(self) -> Naming:
        keys = self.topic_keys
        labels = tuple(map(self.labels.get, keys, self.default_labels))
        return Naming(keys, labels, tuple(map(self.categories.get, keys)))

    def label(self, topic_id: int) -> str:
        """A user's name for the topic, else its default label."""
        return self.naming.labels[topic_id]

    def with_labels(self, labels: Mapping[str, str]) -> Self:
        """A copy with these users' labels and no others. Keys of other models' topics are ignored."""
        return replace(self, labels=self._checked("label", labels))

    def with_categories(self, categories: Mapping[str, str]) -> Self:
        """A copy with these categories, by topic key, and no others. Other models' keys are ignored."""
        return replace(self, categories=self._checked("category", categories))

    def with_renamed_categories(self, rename: Mapping[str, str]) -> Self:
        """A copy with new names for some categories. A name that exists merges the two.

        Training that follows it, and `evaluate`, read the old names as the new.
        """
        asked = Renames.asked(rename, {*self.categories.values()})
        info = self.info.model_copy(update={"renamed": asked.after(self.info.renamed)})
        return replace(self, categories=asked.of_topics(self.categories), info=info)

    @property
    def renames(self) -> Renames:
        return Renames(self.info.renamed, self.categories.values())

    def with_ignored(self, keys: Iterable[str]) -> Self:
        """A copy in which these topics, and no others, are set aside. They still catch their documents."""
        if isinstance(keys, str):
            raise InvalidOptionsError(f"Give a list of topic keys, such as [{keys[:20]!r}].")
        return replace(self, ignored=frozenset(keys).intersection(self.topic_keys))

    def _checked(self, kind: str, names: Mapping[str, str]) -> dict[str, str]:
        try:
            return _NAMES.validate_python({key: names[key] for key in self.topic_keys if key in names})
        except ValidationError as error:
            raise InvalidOptionsError(f"A {kind} is not valid: {first_problem(error)}.") from None

    def warm_up(self) -> None:
        """Build the tables and compile the kernels now, so that the first request does not wait for them."""
        word = self.vocabulary[0]
        self.infer([word, [word]])

    def infer(
        self,
        documents: Iterable[DocumentLike],
        *,
        include: Collection[Literal["confidence"]] = (),
        min_confidence: float | None = None,
        n_threads: int | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> Inference:
        """Run the variational E-step: one result a document, in order, whatever else is in the batch.

        An answer below `min_confidence` has the status `uncertain`. `include` changes nothing.
        """
        if include and set(include) != {"confidence"}:
            raise InvalidOptionsError(f'`include` is {include!r}. Give ["confidence"], or leave it out.')
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InvalidOptionsError(f"`min_confidence` is {min_confidence}. Give a number from 0 to 1.")
        if type(documents) is not list:
            documents = unframed(documents, limits)
        if are_sound_texts(documents, limits):
            encoded, ids = self.parameters.encoder.encode(documents, n_threads), None
        else:
            batch = list(as_documents(documents, limits))
            encoded, ids = self.parameters.encoder.encode(batch, n_threads), [each.id for each in batch]
        inference = score(
            self.parameters,
            self.naming,
            encoded,
            ids=ids,
            min_confidence=min_confidence or 0.0,
            n_threads=n_threads,
        )
        if type(documents) is FrameDocuments:
            inference._origin = documents.origin
        return inference

    def evaluate(
        self,
        documents: Iterable[DocumentLike],
        *,
        compare: "Model | None" = None,
        include: Collection[traffic.Finding] = (),
        scratch: Path | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> accuracy.Evaluation:
        """Compare the answers with the documents' `category`, reading them once and in bounded memory.

        A model without categories gets suggestions, for which the documents are spooled under `scratch`.
        With another model to `compare`, or something to `include`, the documents need no category.
        """

        def infer_under(categories: Mapping[str, str]) -> accuracy.Infer:
            return partial(replace(self, categories=categories).infer, limits=limits)

        if not {*include} <= {*(known := get_args(traffic.Finding))}:
            raise InvalidOptionsError(f"`include` is {include!r}. Give a list of some of {list(known)}.")
        read = self.renames.of_documents(as_documents(unframed(documents, limits), limits))
        drawn = DrawnDocuments(*traffic.SEARCHED)
        if compare:
            own, other = (partial(model.infer, limits=limits) for model in (self, compare))
            comparing = traffic.Comparing(own, other, self.renames, compare.renames)
            read = comparing.take(read)
        read = drawn.take(read) if include else read
        found = accuracy.evaluate(infer_under, self.topic_keys, self.categories, read, limits, scratch)
        if not (found.n_documents or (found.n_skipped and (compare or include))):
            raise InvalidDocumentError(
                f"None of the {found.n_skipped:,} documents has a category, so there is nothing to compare "
                "with. Give each the field category, or read the file with `category_column`.",
                "no_categories",
            )
        if include:
            found = traffic.with_findings(found, self, self.naming, drawn, include, scratch, limits)
        return found.model_copy(update={"comparison": comparing.result()}) if compare else found

    def explain(
        self,
        documents: Iterable[DocumentLike],
        *,
        top_k: int = 3,
        top_n: int = 10,
        limits: Limits = DEFAULT_LIMITS,
    ) -> list[Explanation]:
        """For each document, the `top_n` words behind its `top_k` topics, and each word's place and topic."""
        _require_positive(top_k=top_k, top_n=top_n)
        batch = list(as_documents(unframed(documents, limits), limits))
        encoded = self.parameters.encoder.encode(batch)
        counts, gamma = encoded.counts, score(self.parameters, self.naming, encoded, n_threads=1).gamma
        return [
            explain_document(self.parameters, document.text, counts.rows(d, d + 1), gamma[d], top_k, top_n)
            for d, document in enumerate(batch)
        ]

    def topics(self, top_n: int = 10, relevance: float = 1.0) -> list[Topic]:
        """Every topic, by id. A `relevance` under 1 favours the words that are rare in other topics."""
        return [self.topic(topic_id, top_n, relevance) for topic_id in range(self.n_topics)]

    def topic(self, topic_id: int, top_n: int = 10, relevance: float = 1.0) -> Topic:
        """One of `topics`."""
        _require_positive(top_n=top_n)
        if not 0 <= relevance <= 1:
            raise InvalidOptionsError(f"`relevance` is {relevance}. Give a number from 0 to 1.")
        if not 0 <= topic_id < self.n_topics:
            raise InvalidOptionsError(f"There is no topic {topic_id}. Ids run from 0 to {self.n_topics - 1}.")
        key, quality = self.topic_keys[topic_id], self.info.quality
        profile = self.parameters.profiles[topic_id] if self.parameters.profiles else None
        # A foreign language's everyday words always come together, which would make junk the most coherent.
        is_scored = not (profile and profile.is_junk)
        return Topic(
            topic_id=topic_id,
            topic_key=key,
            label=self.label(topic_id),
            named=key in self.labels,
            category=self.categories.get(key),
            ignored=key in self.ignored,
            document_share=self.document_shares[topic_id],
            n_documents=round(profile.n_documents) if profile else None,
            alpha=self.alpha[topic_id],
            share=self.shares[topic_id],
            coherence=quality.topic_coherence[topic_id] if quality and is_scored else None,
            words=views.ranked_words(self.parameters, topic_id, top_n, relevance),
        )

    def themes(self, n: int | None = None) -> list[Theme]:
        """The topics in `n` groups, the largest first. A smaller `n` only joins the groups of a larger one.

        Without `n`, each category is a theme, and the other topics form as many as read well.
        """
        if n is not None:
            _require_positive(n=n)
        return themes.themes(self, n)

    def suggestions(self) -> list[Suggestion]:
        """Likely twins to `merge`, mixed topics to `split`, and junk to ignore."""
        return suggestions.suggestions(self)

    def topic_map(self) -> NDArray[np.float64]:
        """(K, 2) coordinates in which similar topics are close."""
        return views.map_coordinates(self.parameters)

    def find_word(self, word: str, *, top_k: int = 10) -> list[WordTopic]:
        """The topics in which the word weighs most, heaviest first; empty if the model does not know it."""
        _require_positive(top_k=top_k)
        return views.topics_of_word(self.parameters, word, top_k)

    def to_bytes(self) -> bytes:
        """The model file's contents."""
        return file.encode(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. A failure leaves an earlier file at `path` as it was."""
        with file.replacing(Path(path)) as stream:
            stream.write(self.to_bytes())

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes]]:
        # The kernels cannot be pickled, and the file outlasts upgrades.
        return _unpickle, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"Model({self.n_topics} topics, {len(self.vocabulary):,} words)"

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return views.html_table(repr(self), self.topics())


def loads(data: bytes, *, limits: Limits = DEFAULT_LIMITS) -> Model:
    """Read and fully validate a model file's contents. Nothing in them is executed."""
    return Model(**vars(file.decode(data, limits)))


def load(path: str | os.PathLike[str], *, limits: Limits = DEFAULT_LIMITS) -> Model:
    """Read and fully validate a model file."""
    return loads(Path(path).read_bytes(), limits=limits)


def _unpickle(data: bytes) -> Model:
    """Pickles name this function, so it stays here. Limits guard against files; a pickle is trusted."""
    return loads(data, limits=Limits(**dict.fromkeys(asdict(DEFAULT_LIMITS), sys.maxsize)))


def _require_positive(**sizes: int) -> None:
    for name, size in sizes.items():
        if size < 1:
            raise InvalidOptionsError(f"`{name}` is {size}. Give 1 or more.")
