"""What a model says about itself. These are stored in the model file and served as they are."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from lda_engine.errors import Notice
from lda_engine.fitting.selection import Candidate
from lda_engine.options import Label, TrainOptions
from lda_engine.progress import Iteration


class FrozenRecord(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class WordWeight(FrozenRecord):
    word: str = Field(description="The word; for a stem, its most common spelling.")
    weight: float = Field(description="The word's probability in the topic.")
    corpus_weight: float = Field(description="The word's probability over all topics.")


class Topic(FrozenRecord):
    """One topic and its top words."""

    topic_id: int = Field(description="The topic's index in gamma, from 0.")
    topic_key: str = Field(description="Follows the topic through retraining; never given to another topic.")
    label: str = Field(description="A user's name for the topic, else a phrase that its documents use.")
    named: bool = Field(description="Whether a user gave the label.")
    category: str | None = Field(None, description="The category that the topic belongs to, if any.")
    ignored: bool = Field(
        description="Whether a user set it aside. Both its shares are then 0, and the others' sum to 1."
    )
    document_share: float = Field(
        description="The share of the training documents whose topic it is. "
        "An estimate where `n_documents` is null."
    )
    n_documents: int | None = Field(
        description="The training documents whose topic it is. Null if the model file does not say."
    )
    share: float = Field(description="The topic's share of the training tokens.")
    alpha: float = Field(description="The topic's document-topic prior.")
    coherence: float | None = Field(
        description="NPMI of the ten top words, -1 to 1. Null for an import, and for a topic that seems junk."
    )
    words: list[WordWeight] = Field(
        description="The top words, best first, without filler or repeated inflections."
    )


class Theme(FrozenRecord):
    """A group of related topics."""

    label: str = Field(description="The topics' category, else a phrase that their documents use.")
    topic_keys: tuple[str, ...] = Field(description="Its topics, the largest first.")
    document_share: float = Field(description="The sum of theirs.")


class Suggestion(FrozenRecord):
    """An edit that seems worth a look."""

    action: Literal["merge", "split", "ignore"] = Field(description="What to do.")
    topic_keys: tuple[str, ...] = Field(description="Two topics for `merge`, the larger first; else one.")
    detail: str = Field(description="Why, in a sentence for people.")


class WordTopic(FrozenRecord):
    """A word's standing in one topic."""

    topic_id: int = Field(description="The topic's index in gamma.")
    word: str = Field(description="The word as the model knows it.")
    weight: float = Field(description="The word's probability in the topic.")
    share: float = Field(description="The share of the word's occurrences that fall to this topic.")


class Quality(FrozenRecord):
    """How good the topics are."""

    coherence: float = Field(
        description="Mean NPMI of the topics, by co-occurrence in the training documents."
    )
    topic_coherence: tuple[float, ...] = Field(description="NPMI of each topic's ten top words, by topic id.")
    diversity: float = Field(description="The share of distinct words among all topics' ten top words.")
    perplexity: float | None = Field(
        description="Document-completion perplexity of the held-out documents; lower is better. "
        "Null without `holdout`."
    )
    accuracy: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The share of the labelled documents that get their category, each judged by a model "
        "that did not learn from it. Null without such documents.",
    )


class CorpusFigures(FrozenRecord):
    """The documents that this version was given."""

    n_documents: int = Field(ge=0, description="All documents, the held-out ones included.")
    n_held_out: int = Field(ge=0, description="Documents set aside by `holdout`.")
    n_tokens: int = Field(ge=0, description="Tokens after the text pipeline.")
    unknown_word_rate: float = Field(
        ge=0, le=1, description="The share of those tokens not in the vocabulary."
    )


class TopicBaseline(FrozenRecord):
    """A topic's part in the training documents. A category's labels are shared evenly among its topics."""

    documents: float = Field(ge=0, description="Documents that the model answers with it, or its category.")
    tokens: float = Field(ge=0, description="Tokens that inference gives to it.")
    labelled: float = Field(0, ge=0, description="Documents that came with its category.")
    checked: float = Field(0, ge=0, description="Those of them that count in `quality.accuracy`.")
    right: float = Field(0, ge=0, description="Those of the checked that got their category.")


class Baseline(FrozenRecord):
    """What the next version and the drift metrics are compared with. It holds nothing of any document."""

    n_documents: int = Field(ge=0, description="The documents learned from, in earlier versions too.")
    topics: dict[str, TopicBaseline] = Field(description="By topic key.")


class ModelInfo(FrozenRecord):
    """Where a model came from. An imported model has only its `source`."""

    source: Literal["trained", "arrays", "scikit-learn", "gensim", "tomotopy", "mallet"] = Field(
        description="How the model was made."
    )
    options: TrainOptions | None = Field(None, description="The options, with every default filled in.")
    requested: dict[str, JsonValue] = Field(
        default_factory=dict,
        description="The options that were given or inherited; retraining inherits these.",
    )
    corpus: CorpusFigures | None = Field(None, description="The size of the training corpus.")
    quality: Quality | None = Field(None, description="Coherence, diversity and held-out perplexity.")
    converged: bool | None = Field(None, description="Whether training settled before `max_iter`.")
    stop_reason: Literal["tolerance", "max_iter"] | None = Field(None, description="Why training stopped.")
    history: tuple[Iteration, ...] = Field((), description="One entry per recorded iteration.")
    warnings: tuple[Notice, ...] = Field((), description="What deserves a look, each with a stable `code`.")
    selection: tuple[Candidate, ...] = Field((), description="The comparison behind `n_topics: auto`.")
    n_corrections: int = Field(0, ge=0, description="The corrections that it learned from.")
    renamed: dict[Label, Label] = Field(
        default_factory=dict, description="From each former name of a category to its present one."
    )
    seeded: dict[str, str] = Field(default_factory=dict, description="Each `seed_topics` entry's topic key.")
    baseline: Baseline | None = Field(None, description="How the model answers its own training documents.")


class TopicRef(FrozenRecord):
    """A topic of one of the two versions compared."""

    topic_id: int = Field(ge=0, description="The topic's index in its version.")
    topic_key: str = Field(description="The topic's key.")
    label: str = Field(description="The topic's label when the versions were compared.")
    named: bool = Field(description="Whether a user gave that label.")
    category: str | None = Field(None, description="The topic's category at that time, if it had one.")
    words: tuple[str, ...] = Field(description="The topic's ten top words.")


class KeptTopic(TopicRef):
    """A topic that is in both versions."""

    previous_id: int = Field(ge=0, description="Its id before; it differs only if the number of topics fell.")
    similarity: float = Field(description="How alike the two are, from 0 to 1.")
    words_gained: tuple[str, ...] = Field(description="Words that entered the top ten.")
    words_lost: tuple[str, ...] = Field(description="Words that left the top ten.")


class Split(FrozenRecord):
    """An earlier topic whose words are now spread over several."""

    source: TopicRef = Field(description="The earlier topic.")
    into: tuple[TopicRef, ...] = Field(description="The topics that share its words now.")


class Merge(FrozenRecord):
    """Earlier topics whose words are now in one."""

    sources: tuple[TopicRef, ...] = Field(description="The earlier topics.")
    into: TopicRef = Field(description="The topic that holds their words now.")


class ChangedId(FrozenRecord):
    """A topic id that no longer means what it did."""

    topic_id: int = Field(ge=0, description="The id.")
    previous_key: str = Field(description="The key of the topic that had the id.")
    topic_key: str | None = Field(
        description="The key of the topic that has it now; null if the id is unused."
    )


class Changes(FrozenRecord):
    """Each topic's fate. Every topic is in `kept`, `new` or `gone`; `split` and `merged` explain some."""

    kept: tuple[KeptTopic, ...] = Field(description="Topics that keep their key and label.")
    new: tuple[TopicRef, ...] = Field(description="Topics with no match in the earlier version.")
    gone: tuple[TopicRef, ...] = Field(description="Earlier topics whose key is retired.")
    split: tuple[Split, ...] = Field(description="Earlier topics that became several.")
    merged: tuple[Merge, ...] = Field(description="Earlier topics that became one.")
    changed_ids: tuple[ChangedId, ...] = Field(description="Every earlier id whose meaning changed.")
    rerouted: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The share of this version's training documents, or of a sample, that get another "
        "category or, where the earlier version gave none, another topic key. "
        "Null if no documents were at hand, as for an upload.",
    )
