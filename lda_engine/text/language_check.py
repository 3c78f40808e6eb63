"""Notices topics that are filled with the function words of another language than the one chosen."""

from collections import Counter
from collections.abc import Sequence

from lda_engine.errors import Notice
from lda_engine.text.breaking import fold
from lda_engine.text.languages import LANGUAGES, function_words
from lda_engine.text.pipeline import TextPipeline

# English topics may well hold "die", "war" and "man", but not as this much of their top words.
_SHARE = 0.1
_DISTINCT_WORDS = 4


def language_notices(pipeline: TextPipeline, top_words: Sequence[Sequence[str]]) -> list[Notice]:
    """`top_words` holds the heaviest words of each topic, about ten."""
    if pipeline.rules.kind != "words":
        return []
    chosen = pipeline.options.language
    seen = Counter(fold(pipeline.display(word)) for words in top_words for word in words)
    expected = function_words(chosen).union(map(fold, pipeline.options.keep_words))
    foreign = [word for word, _ in seen.most_common() if word not in expected]
    matches = {code: [word for word in foreign if word in function_words(code)] for code in LANGUAGES}
    code = max(matches, key=lambda code: sum(seen[word] for word in matches[code]))
    words = matches[code]
    if len(words) < _DISTINCT_WORDS or sum(seen[word] for word in words) < _SHARE * seen.total():
        return []
    return [
        Notice(
            "language_mismatch",
            f"Top words such as {', '.join(words[:5])} are {LANGUAGES[code].name} function words, but "
            f'text.language is "{chosen}". Set it to "{code}", or add them to text.stop_words if the corpus '
            "mixes languages.",
        )
    ]
