"""What a corpus shows about how its texts are to be read."""

from lda_engine.corpus.function_words import telling_stop_words
from lda_engine.corpus.storage import RawSpool
from lda_engine.text.detection import EXCERPT_LENGTH, SAMPLE_SIZE, find_languages
from lda_engine.text.options import TextOptions
from lda_engine.text.pipeline import TextPipeline

_SAMPLE_SIZE = 10_000


def pipeline_for(
    corpus: RawSpool, options: TextOptions, parent: TextPipeline | None, *, for_topic_id: bool
) -> TextPipeline:
    """What `parent` found stays, since the documents of a retraining may be too few to show it again."""
    excerpts = [_middle(text) for text in corpus.sample(_SAMPLE_SIZE)]
    found: tuple[str, ...] = ()
    if not options.languages:
        is_known = parent and not parent.options.languages and parent.rules.kind == "words"
        known = parent.languages if parent and is_known else ()
        found = tuple(dict.fromkeys((*known, *find_languages(excerpts[:: len(excerpts) // SAMPLE_SIZE + 1]))))
    pipeline = TextPipeline.for_text(options, found)
    if not for_topic_id or options.stop_list != "auto":
        return pipeline
    telling = telling_stop_words(excerpts, pipeline).union(parent.function_words if parent else ())
    return pipeline.counting(telling) if telling else pipeline


def _middle(text: str) -> str:
    """A text's ends are often headers and footers."""
    start = max(len(text) - EXCERPT_LENGTH, 0) // 2
    return text[start : start + EXCERPT_LENGTH]
