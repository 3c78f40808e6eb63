"""Finding a version, and adding one under the promotion rules. Callers supply the transaction."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, insert, select, update

from lda_engine import Notice, Renames
from service.errors import NotFoundError
from service.storage.blobs import Blob
from service.storage.loose_files import adopt
from service.storage.model_file import ModelSummary, TopicNames
from service.storage.records import Publication, VersionRecord
from service.storage.references import Promote, Reference
from service.storage.tables import models, versions


@dataclass(frozen=True, slots=True)
class StoredVersion:
    """A version as the database had it at one moment."""

    record: VersionRecord
    blob: Blob
    documents_key: str | None
    topic_keys: list[str]
    names: TopicNames
    revision: int


@dataclass(frozen=True, slots=True, kw_only=True)
class PendingVersion:
    """A model whose file is in the store, about to become a version."""

    name: str
    blob: Blob
    summary: ModelSummary
    parent_version: int | None
    parent_names: TopicNames
    parent_revision: int = 0
    """The name's revision when the parent was read."""
    source: Literal["trained", "uploaded"] = "trained"
    job_id: str | None = None
    documents_key: str | None = None


RECORD_COLUMNS = (
    *(column for column in versions.c if column.name in VersionRecord.model_fields),
    versions.c.version.is_not_distinct_from(models.c.live_version).label("live"),
    versions.c.documents_key.is_not(None).label("documents_kept"),
)


def look_up(connection: Connection, reference: Reference) -> StoredVersion | None:
    wanted = models.c.live_version if reference.version is None else reference.version
    row = connection.execute(
        select(
            *RECORD_COLUMNS,
            *versions.c["blob_key", "sha256", "documents_key", "topic_keys", "categories"],
            *models.c["labels", "ignored", "renamed", "revision"],
        )
        .join_from(versions, models)
        .where(versions.c.name == reference.name, versions.c.version == wanted)
    ).first()
    if row is None:
        return None
    labels = {key: row.labels[key] for key in row.topic_keys if key in row.labels}
    names = TopicNames(labels, row.categories, sorted({*row.ignored} & {*row.topic_keys}), row.renamed)
    record = VersionRecord.model_validate(row)
    return StoredVersion(record, Blob.from_row(row), row.documents_key, row.topic_keys, names, row.revision)


def find_version(connection: Connection, reference: Reference) -> StoredVersion:
    stored = look_up(connection, reference)
    if stored is not None:
        return stored
    name = reference.name
    newest = connection.scalar(
        select(versions.c.version).where(versions.c.name == name).order_by(versions.c.version.desc()).limit(1)
    )
    if newest is None:
        raise no_such_model(name)
    if reference.version is None:
        raise NotFoundError(
            f"No version of {name!r} is live. Ask for {name}@{newest}, or promote it with "
            f"PUT /models/{name}/live.",
            "no_live_version",
        )
    raise NotFoundError(
        f"There is no {reference}; the newest is {name}@{newest}. GET /models lists every version.",
        "version_not_found",
    )


def no_such_model(name: str) -> NotFoundError:
    return NotFoundError(
        f"There is no model named {name!r}. Train one with POST /train "
        f'{{"model": "{name}", "documents": [...]}} or `lda-service train FILE --model {name}`; '
        "GET /models lists those that exist.",
        "model_not_found",
    )


def erasure_subject(reference: Reference) -> str:
    """Under which the files of a version, or of all a name's versions, wait to be erased."""
    return f"models/{reference.name}/" + (f"{reference.version}/" if reference.version else "")


def change_model(connection: Connection, name: str, **values: object) -> None:
    """Every change to a name goes through here, so that replicas notice it."""
    connection.execute(
        update(models).where(models.c.name == name).values(revision=models.c.revision + 1, **values)
    )


def make_live(connection: Connection, reference: Reference) -> None:
    connection.execute(update(versions).where(_is(reference)).values(held_back=[]))
    change_model(connection, reference.name, live_version=reference.version)


def label_topic(connection: Connection, name: str, key: str, label: str | None) -> None:
    """In every version that has the topic. None removes the label."""
    change_model(connection, name, labels=_edited(_model_row(connection, name).labels, {key: label}))


def set_categories(connection: Connection, version: VersionRecord, changes: Mapping[str, str | None]) -> None:
    """By topic key; None removes one. An edit of the live version follows the keys into all the others."""
    name = version.name
    change_model(connection, name)
    revision = _model_row(connection, name).revision
    edited = versions.c.name == name if version.live else _is(Reference(name, version.version))
    query = select(*versions.c["version", "topic_keys", "categories", "category_revisions"]).where(edited)
    for row in connection.execute(query).all():
        if own := {key: changes[key] for key in row.topic_keys if key in changes}:
            revisions = row.category_revisions | dict.fromkeys(own, revision)
            one = update(versions).where(_is(Reference(name, row.version)))
            connection.execute(
                one.values(categories=_edited(row.categories, own), category_revisions=revisions)
            )


def _is(reference: Reference) -> ColumnElement[bool]:
    return (versions.c.name == reference.name) & (versions.c.version == reference.version)


def ignore_topic(connection: Connection, name: str, key: str, ignored: bool) -> None:
    """Set the topic aside in every version that has it, or bring it back."""
    keys = {*_model_row(connection, name).ignored}
    change_model(connection, name, ignored=sorted(keys | {key} if ignored else keys - {key}))


def _edited(names: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    return {key: name for key, name in {**names, **changes}.items() if name is not None}


def add_version(
    connection: Connection, pending: PendingVersion, promote: Promote, now: ColumnElement[float]
) -> Publication:
    name, summary = pending.name, pending.summary
    model = _model_row(connection, name)
    version = model.last_version + 1
    categories = _renamed_meanwhile(model.renamed, pending).of_topics(_merged_categories(connection, pending))
    losses = _risks_of_promoting(pending, categories, look_up(connection, Reference(name)))
    # What an uploaded file warns of concerns the version that it followed elsewhere.
    risks = [*(summary.risks if pending.source == "trained" else ()), *losses]
    held_back = [
        Notice(risk.code, f"{risk.detail} If that is as you meant it, make {name}@{version} live.")
        for risk in risks
        if promote == "if_stable"
    ]
    promoted = promote != "never" and not held_back
    connection.execute(
        insert(versions).values(
            name=name,
            version=version,
            parent_version=pending.parent_version,
            source=pending.source,
            job_id=pending.job_id,
            n_topics=len(summary.topic_keys),
            n_words=summary.n_words,
            topic_keys=summary.topic_keys,
            categories=categories,
            held_back=[*map(asdict, held_back)],
            documents_key=pending.documents_key,
            created_at=now,
            **asdict(pending.blob),
        )
    )
    adopt(connection, pending.blob.blob_key, pending.documents_key)
    change_model(
        connection,
        name,
        last_version=version,
        live_version=version if promoted else model.live_version,
        renamed=dict(summary.names.renamed.items() - pending.parent_names.renamed.items()) | model.renamed,
        labels=_merged_labels(model.labels, pending, promoted),
        ignored=_merged_ignored(connection, model.ignored, pending, promoted),
    )
    return Publication(model=name, version=version, promoted=promoted, held_back=held_back, warnings=losses)


def _merged_labels(current: dict[str, str], pending: PendingVersion, promoted: bool) -> dict[str, str]:
    """What a user did to a label while the version was being made stands.

    A version that is held back may name topics that have no name, but renames none.
    """
    merged = dict(current)
    for key, label in pending.summary.names.labels.items():
        untouched = current.get(key) == pending.parent_names.labels.get(key)
        if untouched and (promoted or key not in current):
            merged[key] = label
    return merged


def _merged_ignored(
    connection: Connection, current: list[str], pending: PendingVersion, promoted: bool
) -> list[str]:
    """With those that the version brings. One that is held back sets no live topic aside."""
    brought = {*pending.summary.names.ignored} - {*pending.parent_names.ignored}
    live = None if promoted else look_up(connection, Reference(pending.name))
    return sorted(brought.difference(live.topic_keys if live else ()).union(current))


def _renamed_meanwhile(current: dict[str, str], pending: PendingVersion) -> Renames:
    return Renames(dict(current.items() - pending.parent_names.renamed.items()))


def _merged_categories(connection: Connection, pending: PendingVersion) -> dict[str, str]:
    """The version's own, but what a user did to a category while it was being made stands."""
    query = select(*versions.c["categories", "category_revisions"])
    parent = connection.execute(query.where(_is(Reference(pending.name, pending.parent_version)))).first()
    edits = {
        key: parent.categories.get(key)
        for key in pending.summary.topic_keys
        if parent and parent.category_revisions.get(key, 0) > pending.parent_revision
    }
    return _edited(pending.summary.names.categories, edits)


def _model_row(connection: Connection, name: str) -> Row[Any]:
    query = select(models).where(models.c.name == name)
    if connection.execute(query).first() is None:
        connection.execute(insert(models).values(name=name, last_version=0, labels={}, revision=0))
    return connection.execute(query).one()


def _risks_of_promoting(
    pending: PendingVersion, categories: Mapping[str, str], live: StoredVersion | None
) -> list[Notice]:
    """Those that training cannot know of, since users go on naming and promoting while it runs."""
    risks = []
    live_version = live.record.version if live else None
    if live_version != pending.parent_version:
        risks.append(
            Notice(
                "live_version_changed",
                f"The live version changed from {pending.parent_version or 'none'} to "
                f"{live_version or 'none'} while this one was being made.",
            )
        )
    if live and (losses := _losses(pending.summary, {*categories.values()}, live)):
        risks.append(Notice("named_topic_gone", losses))
    return risks


def _losses(new: ModelSummary, categories: set[str], live: StoredVersion) -> str:
    """The labels and categories of topics that are gone. A topic whose category lives on is not missed."""
    names = live.names
    gone = set(live.topic_keys).difference(new.topic_keys, new.merged_keys)
    missed = {key for key in gone if names.categories.get(key) not in categories}
    lost = {
        "Named topics are gone": [label for key, label in names.labels.items() if key in missed],
        "No topic is left in the categories": sorted(
            {names.categories[key] for key in missed & {*names.categories}}
        ),
    }
    return " ".join(f"{what}: {', '.join(map(repr, names))}." for what, names in lost.items() if names)
