"""The models that this process has loaded, kept in step with the database.

A background thread confirms every loaded reference each `refresh_seconds`. What a request gets
depends on how long ago its reference was last confirmed:

- Within `freshness_seconds`: the loaded model. A job is reported as succeeded only this long after
  it published, so by then no replica still trusts the version before.
- For a little longer: the request waits for the news, or for the new version to load.
- After that, or once a refresh has failed: the loaded model again, since an older answer beats none.

When a name changes, only its live version is loaded again at once. Its fixed versions, of which there may be
hundreds, are set aside until a request asks for one.
"""

import logging
import threading
import time
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from sqlalchemy import Connection, select

from lda_engine import Model
from service.errors import CorruptDataError, NotFoundError
from service.logs import Outage
from service.settings import Settings
from service.storage.blobs import Blobs
from service.storage.database import Database
from service.storage.model_file import read_model
from service.storage.records import LoadedModel
from service.storage.references import Reference, parse_reference
from service.storage.tables import models, versions
from service.storage.versions import StoredVersion, find_version

logger = logging.getLogger(__name__)

# Time for a new version to load, and the longest that a hung database can hold up a request.
_PATIENCE_SECONDS = 1.5
# A reload that failed may have read a whole model file, so it is not repeated at every refresh.
_RETRY_SECONDS = 1.0


@dataclass(slots=True)
class _Entry:
    loaded: LoadedModel
    stored: StoredVersion
    nbytes: int
    confirmed_at: float
    used_at: float = field(default_factory=time.monotonic)
    failing: bool = False
    next_reload_at: float = 0.0
    set_aside: bool = False
    seen_revision: int | None = None
    """The name's revision when the follower last set this aside."""


class Registry:
    def __init__(self, settings: Settings, database: Database, blobs: Blobs) -> None:
        self._settings = settings
        self._database = database
        self._blobs = blobs
        self._freshness = settings.freshness_seconds
        # Replaced whole and never edited, so that readers need no lock.
        self._entries: dict[str, _Entry] = {}
        self._changed = threading.Condition()
        self._loading: WeakValueDictionary[Reference, threading.Lock] = WeakValueDictionary()
        self._closed = threading.Event()
        self._follower = threading.Thread(target=self._follow, name="registry", daemon=True)
        self._follower.start()

    def peek(self, reference: str) -> LoadedModel | None:
        """The model if it can be had without waiting; else None, and `get` will have it."""
        entry = self._find(reference)
        if entry is None or entry.set_aside:
            return None
        entry.used_at = now = time.monotonic()
        overdue = now - entry.confirmed_at - self._freshness
        return None if 0 <= overdue < _PATIENCE_SECONDS and not entry.failing else entry.loaded

    def get(self, reference: str) -> LoadedModel:
        parsed = parse_reference(reference)
        with self._changed:
            while (loaded := self.peek(reference)) is None and (entry := self._find(reference)) is not None:
                if entry.set_aside:
                    # Its time for waiting begins now.
                    entry.confirmed_at = time.monotonic() - self._freshness
                    entry.set_aside = False
                    self._reload_in_background(reference, entry)
                self._changed.wait(self._settings.refresh_seconds)
        return loaded or self._load(parsed)

    def preload(self) -> None:
        """Load live versions, newest first, until the cache is full."""
        live = (
            select(versions.c.name, versions.c.size_bytes)
            .join_from(versions, models)
            .where(versions.c.version == models.c.live_version)
            .order_by(versions.c.created_at.desc())
        )
        rows = []
        with Outage(logger, "Could not list the live models"), self._database.read() as connection:
            rows = list(connection.execute(live))
        for name, size_bytes in rows:
            if self._entries and self.nbytes + size_bytes > self._settings.model_cache_bytes:
                break
            with Outage(logger, "Could not load a live model", model=name):
                self._load(Reference(name))

    def refresh(self, name: str) -> None:
        """Bring what is loaded of `name` up to date now. Whoever changes a name calls this."""
        with self._changed:
            # A load that is under way may have read the database before the change.
            references = {reference for reference in self._loading if reference.name == name}
            for key, entry in self._entries.items():
                if key == name:
                    references.add(Reference(name))
                elif entry.loaded.name == name:
                    entry.set_aside, entry.failing = True, False
        for reference in references:
            self._reload(reference)

    def loaded(self) -> list[LoadedModel]:
        current = (entry for entry in self._entries.values() if not entry.set_aside)
        return list({entry.stored.blob: entry.loaded for entry in current}.values())

    @property
    def nbytes(self) -> int:
        return _size(self._entries)

    def close(self) -> None:
        self._closed.set()
        self._follower.join(_PATIENCE_SECONDS)

    def _find(self, reference: str) -> _Entry | None:
        entry = self._entries.get(reference)
        if entry is None or entry.set_aside:
            name, _, version = reference.partition("@")
            live = self._entries.get(name)
            if live is not None and str(live.loaded.version) == version:
                return live
        return entry

    def _load(self, reference: Reference) -> LoadedModel:
        """Read the database, load and warm the model, and only then swap it in."""
        with self._changed:
            one_at_a_time = self._loading.setdefault(reference, threading.Lock())
        with one_at_a_time:
            asked_at = time.monotonic()
            try:
                stored, model = self.fetch(reference)
            except NotFoundError:
                self._drop({str(reference)})
                raise
            model.warm_up()
            entry = _Entry(LoadedModel(stored.record, model), stored, model.nbytes, asked_at)
            self._install(reference, entry)
            return entry.loaded

    def fetch(self, reference: Reference) -> tuple[StoredVersion, Model]:
        """The version as the database has it now, and its model. This does not add it to the cache."""
        stored = self._look_up(reference)
        while True:
            try:
                return stored, self._model_of(stored)
            except CorruptDataError:
                # The file is not lost if its version was deleted since it was looked up.
                missing, stored = stored.blob, self._look_up(reference)
                if stored.blob == missing:
                    raise

    def _look_up(self, reference: Reference) -> StoredVersion:
        with self._database.read() as connection:
            return find_version(connection, reference)

    def _model_of(self, stored: StoredVersion) -> Model:
        """With its topics' names, and from memory if it is there."""
        for entry in self._entries.values():
            if entry.stored.blob == stored.blob:
                return stored.names.given_to(entry.loaded.model)
        name, version = stored.record.name, stored.record.version
        model = read_model(
            self._blobs, stored.blob, reference=f"{name}@{version}", limits=self._settings.limits
        )
        logger.info("Loaded a model", extra={"model": name, "version": version})
        return stored.names.given_to(model)

    def _install(self, reference: Reference, entry: _Entry) -> None:
        with self._changed:
            entries = dict(self._entries)
            if (replaced := entries.pop(str(reference), None)) is not None:
                entry.used_at = replaced.used_at
            idlest_first = sorted(entries, key=lambda key: entries[key].used_at)
            entries[str(reference)] = entry
            for key in idlest_first:
                if _size(entries) <= self._settings.model_cache_bytes:
                    break
                del entries[key]
            self._entries = entries
            self._changed.notify_all()

    def _reload(self, reference: Reference) -> None:
        try:
            self._load(reference)
        except NotFoundError:
            pass
        except Exception as error:
            entry = self._entries.get(str(reference))
            if entry is not None:
                if not entry.failing:
                    Outage(
                        logger, "Could not follow a change; serving what is loaded", model=str(reference)
                    ).report(error)
                entry.failing = True
                entry.next_reload_at = time.monotonic() + _RETRY_SECONDS

    def _reload_in_background(self, reference: str, entry: _Entry) -> None:
        """A slow load must not keep other models from being confirmed."""
        entry.next_reload_at = float("inf")
        threading.Thread(target=self._reload, args=[parse_reference(reference)], daemon=True).start()

    def _follow(self) -> None:
        outage = Outage(logger, "Could not read the database; serving what is loaded")
        while not self._closed.wait(self._settings.refresh_seconds):
            if not self._entries:
                continue
            with outage:
                self._confirm()
            with self._changed:
                if outage.ongoing:
                    for entry in self._entries.values():
                        entry.failing = True
                self._changed.notify_all()

    def _confirm(self) -> None:
        entries = self._entries
        asked_at = time.monotonic()
        names = {entry.loaded.name for entry in entries.values()}
        with self._database.read() as connection:
            rows = connection.execute(
                select(models.c.name, models.c.revision).where(models.c.name.in_(names))
            )
            revisions = dict(rows.all())
            outdated = {
                parse_reference(reference): entry
                for reference, entry in entries.items()
                if "@" in reference
                and revisions.get(entry.loaded.name, 0) not in (entry.stored.revision, entry.seen_revision)
            }
            existing = _existing(connection, {reference.name for reference in outdated})
        for fixed, entry in outdated.items():
            entry.set_aside, entry.failing, entry.seen_revision = True, False, revisions.get(fixed.name, 0)
        self._drop({str(fixed) for fixed in outdated if fixed not in existing})
        for reference, entry in entries.items():
            if entry.set_aside:
                continue
            if revisions.get(entry.loaded.name) == entry.stored.revision:
                entry.confirmed_at, entry.failing = asked_at, False
            elif asked_at >= entry.next_reload_at:
                self._reload_in_background(reference, entry)

    def _drop(self, references: set[str]) -> None:
        if references:
            with self._changed:
                self._entries = {key: one for key, one in self._entries.items() if key not in references}
                self._changed.notify_all()


def _existing(connection: Connection, names: set[str]) -> set[Reference]:
    query = select(versions.c.name, versions.c.version).where(versions.c.name.in_(names))
    return {Reference(*row) for row in connection.execute(query)} if names else set()


def _size(entries: dict[str, _Entry]) -> int:
    """`news` and `news@3` share their arrays when they are one version."""
    return sum({entry.stored.blob: entry.nbytes for entry in entries.values()}.values())
