"""What a corpus shows about how its texts are to be read: its boilerplate, languages and stop words."""

import heapq
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lda_engine.corpus.boilerplate import Boilerplate, find_boilerplate
from lda_engine.corpus.function_words import telling_stop_words
from lda_engine.corpus.non_answers import NonAnswers
from lda_engine.documents import Document
from lda_engine.errors import Notice
from lda_engine.text.analyzer import WordAnalyzer, WordRules
from lda_engine.text.boilerplate import MOST_KEYS, Eraser
from lda_engine.text.detection import find_languages
from lda_engine.text.options import TextOptions
from lda_engine.text.pipeline import TextPipeline

# The sample's bytes, and what a text weighs beside its own. They bound the survey's time and memory.
_SAMPLE_SIZE, _OVERHEAD = 3_000_000, 240
_END_LENGTH = 2000  # characters; of a longer text only the two ends are kept, where boilerplate stands
_N_EXAMPLES = 3


class _Drawn(NamedTuple):
    lot: float
    position: int
    text: str
    n_cut: int
    category: str | None

    @property
    def size(self) -> int:
        return len(self.text.encode()) + _OVERHEAD


class Survey:
    """Keeps a random sample of the texts that go by, since a corpus may be sorted by language or sender."""

    def __init__(self) -> None:
        self._sample: list[_Drawn] = []
        self._non_answers = NonAnswers()
        self.notices: list[Notice] = []

    def take(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Passes the documents on."""
        draw, least, size = random.Random(0).random, 0.0, 0
        for position, document in enumerate(documents):
            if text := document.text:
                self._non_answers.note(text, is_labelled=bool(document.category))
                if (lot := draw()) > least:
                    n_cut = max(len(text) - 2 * _END_LENGTH, 0)
                    text = text[:_END_LENGTH] + text[_END_LENGTH + n_cut :]
                    drawn = _Drawn(lot, position, text, n_cut, next(iter(document.categories), None))
                    heapq.heappush(self._sample, drawn)
                    size += drawn.size
                    while size > _SAMPLE_SIZE:
                        least = self._sample[0].lot
                        size -= heapq.heappop(self._sample).size
            yield document

    def pipeline(
        self, options: TextOptions, parent: TextPipeline | None, *, for_topic_id: bool
    ) -> TextPipeline:
        """What `parent` found stays, since the documents of a retraining may be too few to show it again."""
        sample, self._sample = sorted(self._sample, key=lambda drawn: drawn.position), []
        analyzer = WordAnalyzer(WordRules.resolve(options, "words"), options)
        texts = [analyzer.without_markup(drawn.text) for drawn in sample]
        keys = self._boilerplate(sample, texts, parent.boilerplate if parent else ())
        texts = Eraser(keys).erase(texts) if keys else texts

        languages: tuple[str, ...] = ()
        if not options.languages:
            is_known = parent and parent.rules.kind == "words" and not parent.options.languages
            languages = (*(parent.languages if parent and is_known else ()), *find_languages(texts))
        pipeline = TextPipeline.for_text(options, tuple(dict.fromkeys(languages)))
        if for_topic_id and options.stop_list == "auto":
            telling = telling_stop_words(texts, pipeline).union(parent.function_words if parent else ())
            pipeline = pipeline.counting(telling) if telling else pipeline
        return replace(pipeline, boilerplate=keys)

    def _boilerplate(
        self, sample: Sequence[_Drawn], texts: Sequence[str], known: Sequence[int]
    ) -> tuple[int, ...]:
        found = find_boilerplate(texts, [drawn.category for drawn in sample]) if texts else None
        if found:
            self.notices.append(_notice(found, sample))
        self.notices += self._non_answers.notices()
        keys = self._non_answers.revise([*(found.keys if found else ()), *known])
        return tuple(sorted(list(dict.fromkeys(keys))[:MOST_KEYS]))


def _notice(found: Boilerplate, sample: Sequence[_Drawn]) -> Notice:
    """It points to examples and quotes none, because the model's file holds it."""
    examples = []
    for passage in found.examples[:_N_EXAMPLES]:
        drawn = sample[passage.text]
        start = passage.start + (drawn.n_cut if passage.start >= _END_LENGTH else 0)
        share = max(passage.n_texts / len(sample), 0.01)
        examples.append(f"at character {start + 1:,} of documents[{drawn.position}] (in {share:.0%} of all)")
    return Notice(
        "boilerplate",
        f"About {found.share:.0%} of a document's words were set aside as boilerplate: passages such as "
        "signatures and templates, which recur whatever the subject. The model passes over them in new texts "
        f"too. See the passage {', and '.join(examples)}. To keep a word, add it to `text.keep_words`.",
    )
