"""Reads documents once, makes a spool of ids, then passes over that for phrases, frequencies and counts."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_engine.corpus.collocations import find_collocations
from lda_engine.corpus.frequency import Frequencies, Selection, select
from lda_engine.corpus.lexicon import Lexicon
from lda_engine.corpus.storage import Batch, DiskShards, RawSpool, Spool
from lda_engine.corpus.survey import Survey
from lda_engine.counts import SHARD_ENTRIES, Shards
from lda_engine.documents import MAX_TOKEN_LENGTH, Document, DocumentLike, as_documents
from lda_engine.errors import EmptyVocabularyError, LimitExceededError, Notice
from lda_engine.limits import DEFAULT_LIMITS, Limits
from lda_engine.progress import Progress, ProgressCallback, ignore_progress
from lda_engine.text.encoder import GivenWords, batches, count
from lda_engine.text.options import TextOptions
from lda_engine.text.phrases import DROPPED
from lda_engine.text.pipeline import TextPipeline
from lda_engine.threads import run_ahead

# Bounds the memory of reading, and the time between two chances to cancel.
_BATCH_CHARACTERS = 1_000_000
# A few empty documents are normal; this share of them points to a wrong column, language or filter.
_NOTABLE_EMPTY_SHARE = 0.05
_SHORTEST_PASSAGE = 200  # tokens: enough to show a subject
_PASSAGES_WANTED = 1000
"""Only fewer documents are cut, and only into about this many, since whole ones group better."""


class Passages(NamedTuple):
    """The long texts, cut up. Two dozen books are too few documents to group, or to tell filler by."""

    shards: Shards
    documents: NDArray[np.intp]
    """The document that each is from."""


@dataclass(kw_only=True)
class Corpus:
    shards: Shards
    """One row for each document, in order, the empty ones too."""
    passages: Passages
    raw: RawSpool
    vocabulary: list[str]
    pipeline: TextPipeline
    options: TextOptions
    """With the languages and filters that were applied, where `pipeline.options` leaves them open."""
    n_documents: int
    n_private: int
    """How many of them, at the end, had no say in the vocabulary."""
    n_tokens: int
    """After the text pipeline, before the frequency filters."""
    term_frequency: NDArray[np.int64]
    document_frequency: NDArray[np.int64]
    has_text: bool
    notices: list[Notice]


def build_corpus(
    documents: Iterable[DocumentLike],
    options: TextOptions,
    *,
    scratch: Path,
    private: Iterable[Document] = (),
    extend: tuple[TextPipeline, Sequence[str]] | None = None,
    parent: TextPipeline | None = None,
    for_topic_id: bool = False,
    limits: Limits = DEFAULT_LIMITS,
    n_threads: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Corpus:
    """Memory grows with the number of distinct words only. The shards last as long as `scratch` does.

    The `private` documents follow the others, and none of their own words or phrases enters the model.
    `extend` is a model's pipeline and vocabulary, which are kept; new words follow the old.
    `parent` is the pipeline of a model that is refitted, whose findings carry over.
    `for_topic_id` lets the stop words count that matter in this corpus.
    """
    if extend:
        extend[0].check_unchanged(options)
        options = extend[0].options.merged(options)
    scratch.mkdir(parents=True, exist_ok=True)
    unread = RawSpool(Path(tempfile.mkdtemp(prefix="raw-", dir=scratch), "documents"))
    survey, checked = Survey(), as_documents(documents, limits)
    for given in batches(checked if extend else survey.take(checked), _BATCH_CHARACTERS):
        unread.append(given)
        progress(Progress(stage="reading", iteration=unread.n_documents))
    n_public, n_public_batches = unread.n_documents, unread.n_batches
    for given in batches(private, _BATCH_CHARACTERS):
        unread.append(given)
    pipeline, old_vocabulary = extend or (survey.pipeline(options, parent, for_topic_id=for_topic_id), ())
    with tempfile.TemporaryFile(dir=scratch) as file:
        analyzer = pipeline.analyzer(old_vocabulary)
        learns_phrases = options.phrases or pipeline.joins_chinese
        lexicon = Lexicon(analyzer, old_vocabulary, keep_gaps=learns_phrases)
        spool, n_documents, n_blank, n_wordless = Spool(file), unread.n_documents, 0, 0
        for raw, words in run_ahead(lambda raw: (raw, lexicon.split(raw)), unread, n_threads):
            batch = lexicon.read(raw, *words)
            spool.append(batch)
            wordless = np.flatnonzero(np.diff(batch.ends, prepend=0) == 0).tolist()
            n_wordless += len(wordless)
            n_blank += sum(isinstance(raw, GivenWords) or not raw[at].strip() for at in wordless)
            progress(Progress(stage="reading", iteration=n_documents))

        def replay() -> Iterator[Batch]:
            for batch in spool:
                progress(Progress(stage="reading", iteration=n_documents))  # so that it can be cancelled
                yield batch

        if not extend and not lexicon.has_text:
            pipeline = TextPipeline.for_tokens(options)
        elif not extend and learns_phrases:
            streams = (
                lexicon.as_terms(batch).ids for batch in islice(replay(), n_public_batches) if batch.is_text
            )
            # ICU cuts a Chinese word that it does not know into its characters.
            among = options.phrases or lexicon.chinese_characters()
            terms = lexicon.terms.take(find_collocations(streams, lexicon.text_frequency(), among).ravel())
            pipeline = replace(pipeline, phrases=tuple(zip(terms[::2], terms[1::2], strict=True)))
        lexicon.add_phrases(pipeline.phrase_terms)
        kept_terms = lexicon.add_terms([*sorted(analyzer.kept), *options.keep_words])
        banned_terms = lexicon.add_terms(pipeline.too_common)

        frequencies = Frequencies(len(lexicon.terms))
        for batch in islice(replay(), n_public_batches):
            frequencies.add(lexicon.as_terms(batch, note_spellings=True))
        _check_has_tokens(frequencies, has_text=lexicon.has_text)
        always = np.zeros(len(lexicon.terms), np.bool_)
        always[kept_terms] = True
        if extend:
            selection = _select_for_update(frequencies, options, pipeline, always, banned_terms)
        else:
            inherited = parent.options if parent else None
            selection = select(frequencies, options, always=always, may_be_empty=False, inherited=inherited)
        vocabulary, term_ids = _vocabulary(lexicon, selection, old_vocabulary)
        if not frequencies.tokens[term_ids].any():
            raise EmptyVocabularyError(
                "The model knows no word of these documents, and `text.min_df` or `text.max_df` keeps every "
                "new word out. Relax that filter for this update."
            )

        # The added last value answers for DROPPED.
        word_of_term = np.full(len(lexicon.terms) + 1, DROPPED, np.int32)
        word_of_term[term_ids] = np.arange(len(term_ids))

        def in_words() -> Iterator[Batch]:
            return (batch._replace(ids=word_of_term[batch.ids]) for batch in map(lexicon.as_terms, replay()))

        shards = _write(in_words(), len(vocabulary), scratch, n_threads)
        passages = _cut(in_words(), np.concatenate([s.lengths() for s in shards]), len(vocabulary), scratch)

    n_old = len(old_vocabulary)
    shown = (
        lexicon.display_words(term_ids[n_old:], vocabulary[n_old:]) if pipeline.rules.kind == "words" else {}
    )
    too_common = (
        pipeline.too_common if extend else tuple(lexicon.terms.take(np.flatnonzero(selection.too_common)))
    )
    return Corpus(
        shards=shards,
        passages=passages,
        raw=unread,
        vocabulary=vocabulary,
        pipeline=replace(pipeline, display_words={**pipeline.display_words, **shown}, too_common=too_common),
        options=selection.options.in_languages(pipeline.languages),
        n_documents=n_documents,
        n_private=n_documents - n_public,
        n_tokens=int(frequencies.tokens.sum()),
        term_frequency=frequencies.tokens[term_ids],
        document_frequency=frequencies.documents[term_ids],
        has_text=lexicon.has_text,
        notices=[
            *survey.notices,
            *_empty_notices(shards, n_documents, n_wordless=n_wordless, n_blank=n_blank),
            *_option_notices(options, has_text=lexicon.has_text),
        ],
    )


def _write(batches: Iterable[Batch], n_words: int, scratch: Path, n_threads: int | None = 1) -> Shards:
    parts = run_ahead(lambda one: count(one.ids, one.weights, one.ends, n_words).counts, batches, n_threads)
    return DiskShards(parts, Path(tempfile.mkdtemp(prefix="shards-", dir=scratch)), entries=SHARD_ENTRIES)


def _cut(batches: Iterable[Batch], lengths: NDArray[np.float64], n_words: int, scratch: Path) -> Passages:
    """`lengths` has each document's tokens. Counts have no order, and stay whole."""
    n_parts = (lengths / max(lengths.sum() / _PASSAGES_WANTED, _SHORTEST_PASSAGE)).astype(np.intp)
    documents: list[int] = []

    def passages() -> Iterator[Batch]:
        first = 0
        for batch in batches:
            parts = n_parts[first : first + len(batch.ends)]
            for at in np.flatnonzero(parts > 1).tolist() if not len(batch.weights) else ():
                ids = batch.ids[batch.ends[at - 1] if at else 0 : batch.ends[at]]
                bounds = np.linspace(0, 1, parts[at] + 1)
                documents.extend([first + at] * parts[at])
                yield batch._replace(ids=ids, ends=(bounds[1:] * len(ids)).astype(np.int64))
            first += len(batch.ends)

    worthwhile = len(lengths) < _PASSAGES_WANTED and n_parts.max() > 1
    shards = _write(passages(), n_words, scratch) if worthwhile else []
    return Passages(shards, np.array(documents, np.intp))


def _select_for_update(
    frequencies: Frequencies,
    options: TextOptions,
    pipeline: TextPipeline,
    always: NDArray[np.bool_],
    banned: NDArray[np.int32],
) -> Selection:
    # New documents often share one theme, whose words the model's `max_df` would remove.
    relaxed = {"max_df": 1.0} if options.max_df == pipeline.options.max_df else {}
    selection = select(frequencies, options.model_copy(update=relaxed), always=always, may_be_empty=True)
    selection.kept[banned] = False
    return replace(selection, options=selection.options.model_copy(update={"max_df": options.max_df}))


def _vocabulary(
    lexicon: Lexicon, selection: Selection, old: Sequence[str]
) -> tuple[list[str], NDArray[np.int64]]:
    """The old words, then the new in alphabetical order; and the id that each has in the lexicon."""
    new_ids = np.flatnonzero(selection.kept[len(old) :]) + len(old)
    new = sorted(zip(lexicon.terms.take(new_ids), new_ids.tolist(), strict=True))
    for term, _ in new:
        if len(term) > MAX_TOKEN_LENGTH:
            raise LimitExceededError(
                f"The token that begins {term[:40]!r} has {len(term):,} characters, past the limit of "
                f"{MAX_TOKEN_LENGTH:,}. Remove it; if it is a whole text, send it as a string, not in a list."
            )
    return [*old, *(term for term, _ in new)], np.array(
        [*range(len(old)), *(id_ for _, id_ in new)], np.int64
    )


def _check_has_tokens(frequencies: Frequencies, *, has_text: bool) -> None:
    if frequencies.n_documents == 0:
        raise EmptyVocabularyError("There are no documents. Give at least one.")
    if frequencies.tokens.any():
        return
    if has_text:
        raise EmptyVocabularyError(
            "Every word is a stop word or a number, and was removed. Change `text.stop_list`, "
            "`text.stop_words`, `text.keep_numbers` or `text.keep_words`."
        )
    raise EmptyVocabularyError(
        "The documents hold no words: they are empty, or all punctuation, URLs and markup. "
        "If they come from a file, check `text_column`."
    )


def _empty_notices(shards: Shards, n_documents: int, *, n_wordless: int, n_blank: int) -> list[Notice]:
    """The wordless had no word before the frequency filters; the blank are among them."""
    n_empty = sum(int(np.count_nonzero(np.diff(shard.indptr) == 0)) for shard in shards)
    if n_empty < _NOTABLE_EMPTY_SHARE * n_documents:
        return []
    causes = {
        "Blank: {:,}. If they should have text, check the column that was read.": n_blank,
        "Only stop words, numbers, addresses, punctuation or a non-answer: {:,}. See `text.stop_words`, "
        "`text.keep_words` and `text.keep_numbers`.": n_wordless - n_blank,
        "Only words that are too rare or too common: {:,}. Relax `text.min_df`, `text.max_df` or "
        "`text.max_features`.": n_empty - n_wordless,
    }
    detail = (
        f"{n_empty:,} of {n_documents:,} documents have no word of the vocabulary, so the model learns "
        f"nothing from them. {' '.join(cause.format(n) for cause, n in causes.items() if n)}"
    )
    return [Notice("empty_documents", detail)]


def _option_notices(options: TextOptions, *, has_text: bool) -> list[Notice]:
    details = [
        f"`text.{name}` holds only {words[0]!r}, which was taken as a word. If it is a file, give its words."
        for name in ("stop_words", "keep_words")
        if len(words := getattr(options, name)) == 1 and options.names_a_file(words[0])
    ]
    if not has_text and (
        unused := [name for name in ("stem", "phrases", "stop_words") if getattr(options, name)]
    ):
        names = ", ".join(f"`text.{name}`" for name in unused)
        details.append(
            f"Tokens and counts are taken as they are, so {names} had no effect. Give text to apply it."
        )
    return [Notice("text_options_unused", detail) for detail in details]
