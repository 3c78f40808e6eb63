"""What people say the right answers were.

They overrule the same texts in a corpus, and join it if it teaches categories. Whatever the new model still
gets wrong is then mended in its router.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from lda_engine.documents import Document
from lda_engine.errors import InvalidDocumentError, InvalidOptionsError, listed
from lda_engine.limits import Limits
from lda_engine.model.model import Model
from lda_engine.options import TrainOptions
from lda_engine.retraining.changes import describe_changes
from lda_engine.retraining.learning import learned


def content_key(document: Document) -> str:
    """The same for two documents whose text differs only in case and spacing."""
    return " ".join(document.as_text().casefold().split())


def checked_corrections(documents: Iterable[Document]) -> Iterator[Document]:
    """Each as its words and its category alone."""
    for position, document in enumerate(documents):
        if not (document.categories and document.as_text().strip()):
            lacking = "text" if document.categories else "category"
            raise InvalidDocumentError(
                f"documents[{position}]: A correction needs a text and its right category, and this one has "
                f"no {lacking}."
            )
        yield replace(document, id=None, fields=None)


class Corrections:
    def __init__(self, documents: Iterable[Document]) -> None:
        """Of two for one text, the later holds."""
        self._by_content = {content_key(each): each for each in checked_corrections(documents)}
        self._met: set[str] = set()
        self._has_labels = False

    def __len__(self) -> int:
        return len(self._by_content)

    def overruling(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Passes a corpus on, with the corrected categories in place of the old ones."""
        for document in documents:
            if self and document.category:
                self._has_labels = True
                if correction := self._by_content.get(key := content_key(document)):
                    self._met.add(key)
                    document = replace(document, category=correction.category)
            yield document

    def joining(self, options: TrainOptions) -> Iterator[Document]:
        """Those that the corpus lacked, once it has passed. Alone, they would displace all categories."""
        if self._has_labels or options.categories:
            yield from (each for key, each in self._by_content.items() if key not in self._met)

    def learned_by(self, model: Model, sample: Sequence[Document], limits: Limits) -> Model:
        """`sample` has some of the model's training documents, whose answers should stay."""
        if self:
            others = [each for each in sample if content_key(each) not in self._by_content]
            model = learned(model, list(self._by_content.values()), others, limits)
        return replace(model, info=model.info.model_copy(update={"n_corrections": len(self)}))


def unchanged(parent: Model, asked: TrainOptions) -> Model:
    """Where a job with corrections and no documents starts: the parent's successor, with the same topics."""
    before = parent.info.options
    changed = [
        f"`{name}`"
        for name in sorted(asked.model_fields_set - {"seed"})
        if getattr(asked, name) not in (None, "update" if name == "mode" else getattr(before, name, None))
    ]
    if changed:
        raise InvalidOptionsError(
            f"Corrections alone change only the routing, so {listed(changed)} cannot apply. "
            "Give documents too, or leave that out.",
            "nothing_to_train_on",
        )
    options = before and before.model_copy(update={"mode": "update", "merge": None, "split": None})
    return replace(
        parent,
        info=parent.info.model_copy(update={"options": options, "warnings": ()}),
        changes=describe_changes(parent, parent, parent.parameters.leading_words, np.eye(parent.n_topics)),
    )
