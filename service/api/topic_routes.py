"""/topics."""

import pathlib
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, Self

from anyio import to_thread
from fastapi import Path, Query, Request, Response
from pydantic import Field, model_validator

from lda_engine import LimitExceededError, Topic, WordTopic
from service.api import bodies
from service.api.allowance import count_input
from service.api.guards import READ, WRITE, guarded_router
from service.api.runtime import Service
from service.api.schemas import Body, FromVersion, ModelQuery
from service.api.topic_tables import as_csv, as_latex
from service.errors import NotFoundError
from service.storage.records import LoadedModel
from service.storage.references import DEFAULT_MODEL

router = guarded_router("topics")

TopN = Annotated[int, Query(ge=1, le=100_000, description="How many words to give for each topic.")]
Relevance = Annotated[
    float,
    Query(
        ge=0, le=1, description="1 ranks words by weight; less favours words that are rare in other topics."
    ),
]
TopicPath = Annotated[
    str, Path(description="A `topic_id` or a `topic_key`.", openapi_examples={"the first": {"value": "0"}})
]

_MAX_LISTED_WORDS = 500_000  # the list is built whole, an object a word
_LISTED_HERE = 10_000  # words; a longer list would hold up other requests, and so is made in a helper
_WORD_BYTES = 80  # of JSON
_TABLES = {"csv": (as_csv, "text/csv", "csv"), "latex": (as_latex, "text/x-tex", "tex")}


class ListedTopic(Topic):
    """One topic and its top words."""

    match: WordTopic | None = Field(
        None,
        exclude_if=lambda match: match is None,
        description="With `word`: that word's standing in this topic.",
    )


class TopicList(FromVersion):
    """A version's topics."""

    topics: list[ListedTopic] = Field(description="By id; with `word`, by that word's weight.")


class TopicDetail(Topic, FromVersion):
    """One topic of one version."""


class LabelRequest(Body):
    """A topic's name, its category, and whether it is set aside. A field left out stays as it is."""

    # Storage checks both, with the code `invalid_label`.
    label: str | None = Field(
        None,
        description="Follows the topic's key through retraining. Null or empty removes the name.",
        examples=["Baking"],
    )
    category: str | None = Field(
        None,
        description="What /infer answers for this topic and the others that share it. "
        "Follows the key too. Null or empty removes it.",
        examples=["Food"],
    )
    ignored: bool = Field(
        False,
        strict=True,
        description="The topic still catches its documents, but shares, themes, trends and reports set it "
        "aside. Follows the key too.",
    )

    @model_validator(mode="after")
    def _check_something_is_given(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("give `label`, `category` or `ignored`")
        return self


@router.get(
    "/topics",
    summary="List a model's topics",
    response_model=TopicList,
    responses={200: {"content": {kind: {"schema": {"type": "string"}} for _, kind, _ in _TABLES.values()}}},
    openapi_extra=READ,
)
async def list_topics(
    request: Request,
    runtime: Service,
    model: ModelQuery = DEFAULT_MODEL,
    top_n: TopN = 10,
    relevance: Relevance = 1.0,
    format: Annotated[
        Literal["json", "csv", "latex"], Query(description="The format of the answer.")
    ] = "json",
    word: Annotated[
        str | None,
        Query(
            max_length=200, description="Only topics that use this word, ten at most; none if it is unknown."
        ),
    ] = None,
) -> Response:
    loaded = await to_thread.run_sync(runtime.registry.get, model)
    if (n_words := loaded.model.n_topics * min(top_n, len(loaded.model.vocabulary))) > _MAX_LISTED_WORDS:
        raise LimitExceededError(
            f"That would list {n_words:,} words, past the limit of {_MAX_LISTED_WORDS:,}. "
            "Lower `top_n`, or download the model file."
        )
    media_type, headers = "application/json", {}
    if format != "json":
        _, media_type, suffix = _TABLES[format]
        headers = bodies.attachment(f"{loaded.name}-{loaded.version}-topics.{suffix}")
    listing = partial(_listing, top_n, relevance, format, word)
    if n_words <= _LISTED_HERE:
        return Response(await to_thread.run_sync(listing, loaded), media_type=media_type, headers=headers)
    async with runtime.helpers.admit(request) as errand:
        output = errand.folder / "answer"
        await errand.run_with_model(loaded, partial(_write_listing, listing, n_words, output))
        return await bodies.send_file(output, media_type, headers)


def _write_listing(
    listing: Callable[[LoadedModel], bytes], n_words: int, output: pathlib.Path, loaded: LoadedModel
) -> None:
    count_input(n_words * _WORD_BYTES)
    output.write_bytes(listing(loaded))


def _listing(top_n: int, relevance: float, format: str, word: str | None, loaded: LoadedModel) -> bytes:
    if word is None:
        topics = [ListedTopic(**dict(topic)) for topic in loaded.model.topics(top_n, relevance)]
    else:
        # A phrase can match one topic by several words; the heaviest comes first.
        found = loaded.model.find_word(word)
        matches = [one for i, one in enumerate(found) if all(one.topic_id != m.topic_id for m in found[:i])]
        topics = [
            ListedTopic(**dict(loaded.model.topic(m.topic_id, top_n, relevance)), match=m) for m in matches
        ]
    if format == "json":
        return TopicList(model=loaded.name, version=loaded.version, topics=topics).model_dump_json().encode()
    return _TABLES[format][0](topics).encode()


@router.get("/topics/{topic}", summary="Show one topic", openapi_extra=READ)
def get_topic(
    runtime: Service,
    topic: TopicPath,
    model: ModelQuery = DEFAULT_MODEL,
    top_n: TopN = 10,
    relevance: Relevance = 1.0,
) -> TopicDetail:
    loaded = runtime.registry.get(model)
    return _detail(loaded, find_topic(loaded, topic), top_n, relevance)


@router.patch(
    "/topics/{topic}", summary="Name a topic, give it a category or set it aside", openapi_extra=WRITE
)
def label_topic(
    runtime: Service, topic: TopicPath, body: LabelRequest, model: ModelQuery = DEFAULT_MODEL
) -> TopicDetail:
    """All follow the topic's key into every version, and travel in downloads."""
    loaded = runtime.registry.get(model)
    topic_id = find_topic(loaded, topic)
    pinned = f"{loaded.name}@{loaded.version}"
    key, changes = loaded.model.topic_keys[topic_id], body.model_dump(exclude_unset=True)
    return _detail(runtime.backend.catalog.name_topic(pinned, key, **changes), topic_id)


def find_topic(loaded: LoadedModel, id_or_key: str) -> int:
    keys = loaded.model.topic_keys
    for topic_id, key in enumerate(keys):
        if id_or_key in (key, str(topic_id)):
            return topic_id
    raise NotFoundError(
        f"{loaded.name}@{loaded.version} has no topic {id_or_key[:60]!r}. "
        f"Give an id from 0 to {len(keys) - 1}, or a key from GET /topics. "
        f"GET /models/{loaded.name}/changes lists the keys last retired.",
        "topic_not_found",
    )


def _detail(loaded: LoadedModel, topic_id: int, top_n: int = 10, relevance: float = 1.0) -> TopicDetail:
    topic = loaded.model.topic(topic_id, top_n, relevance)
    return TopicDetail(model=loaded.name, version=loaded.version, **dict(topic))
