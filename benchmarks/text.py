"""The text pipeline beside CountVectorizer, and the memory that building a large corpus takes.

python -m benchmarks.text CORPUS [--documents 1000000]
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from lda_engine import TextOptions, as_document, read_documents
from lda_engine.corpus import build_corpus
from lda_engine.text import Encoder


def stream(texts: Sequence[str], n_documents: int, length: int) -> Iterator[str]:
    """Repeats the texts, each time with a word never seen before, as an order number would be."""
    beginnings = [" ".join(text.split()[:length]) for text in texts]
    for number, text in enumerate(islice(cycle(beginnings), n_documents)):
        yield f"{text} ref{number}"


def microseconds(work: Callable[[Sequence[str]], object], texts: Sequence[str], batch: int) -> float:
    """For each document, in CPU time, over one pass: a second would find every rare word remembered."""
    started = time.process_time()
    for start in range(0, len(texts), batch):
        work(texts[start : start + batch])
    return (time.process_time() - started) / len(texts) * 1e6


def encode(encoder: Encoder, texts: Sequence[str]) -> object:
    return encoder.encode([as_document(text) for text in texts])


def compare_encoding(texts: Sequence[str], scratch: Path) -> None:
    from sklearn.feature_extraction.text import CountVectorizer

    training, unseen = texts[: len(texts) // 2], texts[len(texts) // 2 :]
    for name, options in {
        "default": TextOptions(),
        "stem, phrases": TextOptions(stem=True, phrases=True),
    }.items():
        corpus = build_corpus(training, options, scratch=scratch)
        vectorizer = CountVectorizer(vocabulary=corpus.vocabulary)
        for batch in (1, 1000):
            figures = []
            for work in (partial(encode, Encoder(corpus.pipeline, corpus.vocabulary)), vectorizer.transform):
                work(training[:1])
                figures.append(microseconds(work, unseen, batch))
            ours, theirs = figures
            print(
                f"encode ({name}), {batch} a call: {ours:.0f} µs a document, "
                f"CountVectorizer {theirs:.0f} µs, {theirs / ours:.1f}x"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--documents", type=int, default=1_000_000, help="of the large corpus")
    parser.add_argument("--length", type=int, default=100, help="words kept of each of those")
    parser.add_argument("--phrases", action="store_true", help="also stem and learn phrases for it")
    arguments = parser.parse_args()
    texts = [document.text or "" for document in read_documents(arguments.corpus)]
    with tempfile.TemporaryDirectory() as scratch:
        options = TextOptions(stem=arguments.phrases, phrases=arguments.phrases)
        started = time.process_time()
        corpus = build_corpus(
            stream(texts, arguments.documents, arguments.length), options, scratch=Path(scratch)
        )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"build_corpus: {corpus.n_documents:,} documents, {corpus.n_tokens:,} tokens, "
            f"{time.process_time() - started:.1f} s of CPU, peak of the process {peak:.0f} MiB"
        )
        compare_encoding(texts, Path(scratch))


if __name__ == "__main__":
    main()
