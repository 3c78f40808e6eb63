"""Model files that are served as they are, with no database or data folder: `serve --model FILE`."""

import hashlib
import logging
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from lda_engine import LDAError, Limits, loads
from service.errors import ConfigurationError, NotFoundError
from service.logs import Outage
from service.settings import Settings
from service.storage.disk import Scratch
from service.storage.records import LoadedModel, ModelRecord, Page, VersionRecord
from service.storage.references import DEFAULT_MODEL, LAST_VERSION, check_name, parse_reference

logger = logging.getLogger(__name__)


class ServedFiles:
    """The part of `Backend` that reads models. A file that cannot be loaded at the start is an error."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.scratch = Scratch(None)
        self.registry = FileRegistry(settings)
        self.catalog = FileCatalog(self.registry)

    def close(self) -> None:
        self.registry.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _File:
    """A path, and the last sound model that it held."""

    def __init__(self, name: str, path: Path, limits: Limits) -> None:
        self._name, self._path, self._limits = name, path, limits
        self._seen = self._signature()
        self.loaded = self._load()

    def follow(self) -> None:
        """The signature is taken first, so a file that changes while it is read is read again."""
        if (signature := self._signature()) == self._seen:
            return
        self._seen = signature
        with Outage(logger, "Could not load a changed file; serving what is loaded", model=self._name):
            loaded = self._load()
            loaded.model.warm_up()
            self.loaded = loaded
            logger.info("Loaded a model", extra={"model": self._name, "version": loaded.version})

    def _signature(self) -> tuple[int, ...] | None:
        """Of what the path leads to now, through any links."""
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _load(self) -> LoadedModel:
        try:
            data, modified = self._path.read_bytes(), self._path.stat().st_mtime
            model = loads(data, limits=self._limits)
        except OSError as error:
            raise ConfigurationError(f"Cannot serve {self._path}: {error.strerror}.") from error
        except LDAError as error:
            raise ConfigurationError(f"Cannot serve {self._path}. {error.detail}") from error
        record = VersionRecord(
            name=self._name,
            # From the contents, so that replicas agree on it with no word between them.
            version=int.from_bytes(hashlib.sha256(data).digest()) % LAST_VERSION + 1,
            live=True,
            parent_version=None,
            source="uploaded",
            job_id=None,
            n_topics=model.n_topics,
            n_words=len(model.vocabulary),
            size_bytes=len(data),
            documents_kept=False,
            created_at=datetime.fromtimestamp(modified, UTC),
        )
        return LoadedModel(record, model)


class FileRegistry:
    """Every model is always loaded, so no method but `preload` blocks."""

    def __init__(self, settings: Settings) -> None:
        self._refresh_seconds = settings.refresh_seconds
        paths = _paths_by_name(settings.model_files)
        self._files = {name: _File(name, paths[name], settings.limits) for name in sorted(paths)}
        self._closed = threading.Event()

    def get(self, reference: str) -> LoadedModel:
        name, version = (reference, None) if reference in self._files else parse_reference(reference)
        if name not in self._files:
            raise NotFoundError(
                f"There is no model named {name!r}. This server has: {', '.join(self._files)}.",
                "model_not_found",
            )
        loaded = self._files[name].loaded
        if version not in (None, loaded.version):
            raise NotFoundError(
                f"There is no {reference}; its file now holds {name}@{loaded.version}.", "version_not_found"
            )
        return loaded

    peek = get

    def preload(self) -> None:
        """Warm the models, and from then on follow their files."""
        for loaded in self.loaded():
            loaded.model.warm_up()
        threading.Thread(target=self._follow, name="model-files", daemon=True).start()

    def loaded(self) -> list[LoadedModel]:
        return [file.loaded for file in self._files.values()]

    @property
    def nbytes(self) -> int:
        return sum(loaded.model.nbytes for loaded in self.loaded())

    def close(self) -> None:
        self._closed.set()

    def _follow(self) -> None:
        while not self._closed.wait(self._refresh_seconds):
            for file in self._files.values():
                file.follow()


class FileCatalog:
    """Each name has one version, which is live."""

    def __init__(self, registry: FileRegistry) -> None:
        self._registry = registry

    def list(self, *, limit: int, offset: int) -> Page[ModelRecord]:
        records = [_with_its_version(loaded) for loaded in self._registry.loaded()]
        return Page(records[offset : offset + limit], len(records))

    def get(self, name: str) -> ModelRecord:
        return _with_its_version(self._registry.get(name))

    def download(self, reference: str) -> tuple[VersionRecord, bytes]:
        loaded = self._registry.get(reference)
        return loaded.record, loaded.model.to_bytes()


def _with_its_version(loaded: LoadedModel) -> ModelRecord:
    return ModelRecord(name=loaded.name, live_version=loaded.version, versions=[loaded.record])


def _paths_by_name(entries: tuple[str, ...]) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for entry in entries:
        name, equals, path = entry.partition("=")
        if not equals or "/" in name:
            name, path = DEFAULT_MODEL, entry
        if check_name(name) in paths:
            raise ConfigurationError(f"Two files would be served as {name!r}. Give each as NAME=FILE.")
        # Not resolved: a link may be pointed elsewhere later.
        paths[name] = Path(path).expanduser().absolute()
    return paths
