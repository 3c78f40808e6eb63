"""Everything that users do to stored models. Each change is seen at once in the process that made it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, Row, delete, exists, select

from lda_engine import Label, Limits, Model, align, loads
from service.errors import ConflictError, InvalidRequestError, NotFoundError
from service.storage import layout
from service.storage.categories import rename_categories
from service.storage.database import Database, read_page
from service.storage.loose_files import LooseFiles, awaits_erasure
from service.storage.model_file import ModelSummary, TopicNames
from service.storage.records import LoadedModel, ModelRecord, Page, Publication, VersionRecord
from service.storage.references import Promote, Reference, check_name, parse_reference
from service.storage.registry import Registry
from service.storage.tables import corrections, job_is_unfinished, jobs, models, versions
from service.storage.versions import (
    RECORD_COLUMNS,
    PendingVersion,
    StoredVersion,
    add_version,
    change_model,
    erasure_subject,
    find_version,
    ignore_topic,
    label_topic,
    make_live,
    no_such_model,
    set_categories,
)

_LABEL: TypeAdapter[str] = TypeAdapter(Label)
_LONGEST_LABEL = _LABEL.json_schema()["maxLength"]
_HAS_VERSIONS = exists().where(versions.c.name == models.c.name)
_EXISTING = select(models.c.name, models.c.live_version).where(_HAS_VERSIONS)


@dataclass(frozen=True, slots=True)
class Snapshot(LoadedModel):
    """A version as it was at this revision of its name, so that later edits can be told apart."""

    revision: int


class Catalog:
    def __init__(self, database: Database, files: LooseFiles, registry: Registry, limits: Limits) -> None:
        self._database = database
        self._files = files
        self._registry = registry
        self._limits = limits

    def list(self, *, limit: int = 100, offset: int = 0) -> Page[ModelRecord]:
        with self._database.read() as connection:
            rows, total = read_page(connection, _EXISTING.order_by(models.c.name), limit, offset)
            return Page(_with_versions(connection, rows), total)

    def get(self, name: str) -> ModelRecord:
        with self._database.read() as connection:
            return _find_model(connection, check_name(name))

    def deleted_names(self) -> set[str]:
        with self._database.read() as connection:
            return set(connection.scalars(select(models.c.name).where(~_HAS_VERSIONS)))

    def live(self, name: str) -> Snapshot | None:
        """The live version as the database has it now: what a new version should be matched to."""
        try:
            return self._load(Reference(check_name(name)))
        except NotFoundError:
            return None

    def publish(
        self,
        name: str,
        model: Model,
        *,
        parent: Snapshot | None,
        promote: Promote = "if_stable",
        documents: Path | None = None,
    ) -> Publication:
        """Add a model that was trained here, with `parent.model` as its parent, and its kept documents."""
        pending = self._store(check_name(name), model, parent)
        if documents is not None:
            blob = self._files.put(layout.new_documents_key(), documents)
            pending = replace(pending, documents_key=blob.blob_key)
        return self._add(pending, promote)

    def upload(self, name: str, data: bytes, *, promote: Promote = "if_stable") -> Publication:
        check_name(name)
        model = loads(data, limits=self._limits)
        parent = self.live(name)
        if parent is not None:
            model = align(model, parent.model)
        return self._add(replace(self._store(name, model, parent), source="uploaded"), promote)

    def download(self, reference: str) -> tuple[VersionRecord, bytes]:
        """The model file, with the labels and categories as they are now."""
        loaded = self._load(parse_reference(reference))
        return loaded.record, loaded.model.to_bytes()

    def promote(self, name: str, version: int) -> ModelRecord:
        reference = parse_reference(f"{check_name(name)}@{version}")
        # Loading it first keeps a version whose file is damaged from going live.
        self._registry.get(str(reference))
        with self._database.write() as connection:
            find_version(connection, reference)
            make_live(connection, reference)
            record = _find_model(connection, name)
        self._registry.refresh(name)
        return record

    def name_topic(
        self, reference: str, topic_key: str, *, ignored: bool | None = None, **changes: str | None
    ) -> LoadedModel:
        """Set a topic's `label` or `category`. None or "" removes one."""
        parsed = parse_reference(reference)
        changes = {kind: _checked_name(kind, name) for kind, name in changes.items()}
        with self._database.write() as connection:
            stored = _version_with(connection, parsed, [topic_key])
            if "label" in changes:
                label_topic(connection, parsed.name, topic_key, changes["label"])
            if "category" in changes:
                set_categories(connection, stored.record, {topic_key: changes["category"]})
            if ignored is not None:
                ignore_topic(connection, parsed.name, topic_key, ignored)
        self._registry.refresh(parsed.name)
        return self._load(Reference(parsed.name, stored.record.version))

    def edit_categories(
        self,
        name: str,
        *,
        rename: Mapping[str, str],
        topics: Mapping[str, str | None] | None = None,
        version: int | None = None,
    ) -> TopicNames:
        """Gives the names of `version` afterwards: by default the live one, or else the newest."""
        topics = {key: _checked_name("category", category) for key, category in (topics or {}).items()}
        with self._database.write() as connection:
            record = _find_model(connection, check_name(name))
            reference = Reference(name, version or record.live_version or record.versions[0].version)
            rename_categories(connection, name, rename)
            set_categories(connection, _version_with(connection, reference, topics).record, topics)
            shown = find_version(connection, reference)
        self._registry.refresh(name)
        return shown.names

    def delete(self, reference: str, *, force: bool = False) -> None:
        """Delete one version that is not live, or with `force` a name and all its versions."""
        parsed = parse_reference(reference)
        subject = erasure_subject(parsed)
        with self._database.write(frees_room=True) as connection:
            try:
                _check_deletable(connection, parsed, force)
            except NotFoundError:
                if not awaits_erasure(connection, subject):
                    raise
            else:
                self._remove_versions(connection, parsed)
        self._registry.refresh(parsed.name)
        self._database.empty_log()
        self._files.erase(subject)

    def _remove_versions(self, connection: Connection, reference: Reference) -> None:
        name = reference.name
        doomed = delete(versions).where(versions.c.name == name)
        if reference.version is None:
            change_model(connection, name, live_version=None, labels={}, ignored=[], renamed={})
            connection.execute(delete(corrections).where(corrections.c.name == name))
        else:
            change_model(connection, name)
            doomed = doomed.where(versions.c.version == reference.version)
        rows = connection.execute(doomed.returning(*versions.c["version", "blob_key", "documents_key"]))
        for version, *keys in rows.all():
            for key in filter(None, keys):
                self._files.note(connection, key, subject=erasure_subject(Reference(name, version)))

    def _load(self, reference: Reference) -> Snapshot:
        stored, model = self._registry.fetch(reference)
        return Snapshot(stored.record, model, stored.revision)

    def _store(self, name: str, model: Model, parent: Snapshot | None) -> PendingVersion:
        return PendingVersion(
            name=name,
            blob=self._files.put(layout.new_model_key(), model.to_bytes()),
            summary=ModelSummary.of(model),
            parent_version=parent.version if parent else None,
            parent_names=TopicNames.of(parent.model) if parent else TopicNames(),
            parent_revision=parent.revision if parent else 0,
        )

    def _add(self, pending: PendingVersion, promote: Promote) -> Publication:
        with self._database.write() as connection:
            publication = add_version(connection, pending, promote, self._database.now)
        self._registry.refresh(pending.name)
        return publication


def _with_versions(connection: Connection, rows: Sequence[Row[*tuple[Any, ...]]]) -> list[ModelRecord]:
    by_name: dict[str, list[VersionRecord]] = {row.name: [] for row in rows}
    query = select(*RECORD_COLUMNS).join_from(versions, models).where(versions.c.name.in_(by_name))
    for version in connection.execute(query.order_by(versions.c.version.desc())):
        by_name[version.name].append(VersionRecord.model_validate(version))
    return [
        ModelRecord(name=row.name, live_version=row.live_version, versions=by_name[row.name]) for row in rows
    ]


def _find_model(connection: Connection, name: str) -> ModelRecord:
    rows = connection.execute(_EXISTING.where(models.c.name == name)).all()
    if not rows:
        raise no_such_model(name)
    return _with_versions(connection, rows)[0]


def _version_with(connection: Connection, reference: Reference, topic_keys: Iterable[str]) -> StoredVersion:
    stored = find_version(connection, reference)
    if unknown := sorted({*topic_keys}.difference(stored.topic_keys)):
        raise NotFoundError(
            f"{reference} has no topic {unknown[0][:80]!r}. GET /topics lists its topics.", "topic_not_found"
        )
    return stored


def _check_deletable(connection: Connection, reference: Reference, force: bool) -> None:
    name = reference.name
    users = select(jobs.c.id).where(job_is_unfinished, jobs.c.model == name)
    if reference.version is None:
        _find_model(connection, name)
        if not force:
            raise ConflictError(
                f"Deleting {name!r} removes every version, the live one too. Add force=true to do that, "
                f"or name one version, as in {name}@1.",
                "force_required",
            )
    else:
        if find_version(connection, reference).record.live:
            raise ConflictError(
                f"{reference} is live. Promote another version first, or delete {name!r} with force=true.",
                "version_is_live",
            )
        users = users.where(jobs.c.parent_version == reference.version)
    user = connection.scalar(users)
    if user is not None:
        raise ConflictError(f"Job {user} uses {reference}. Wait for it to end, or cancel it.", "model_in_use")


def _checked_name(kind: str, name: str | None) -> str | None:
    """By the engine's own rule: a stored name that it refused would keep the model from loading."""
    try:
        return _LABEL.validate_python(name.strip()) if name else None
    except ValidationError:
        raise InvalidRequestError(
            f"A {kind} needs 1 to {_LONGEST_LABEL} characters, not only spaces, and cannot hold NUL. "
            "To remove it, send null.",
            "invalid_label",
        ) from None
