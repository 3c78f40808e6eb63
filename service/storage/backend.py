"""One installation's storage, opened: what routes, workers and the command line share."""

from typing import Self

from service.errors import ConfigurationError
from service.settings import Settings
from service.storage.blobs import Blobs
from service.storage.catalog import Catalog
from service.storage.corpora import Corpora
from service.storage.corrections import Corrections
from service.storage.database import Database
from service.storage.disk import NO_ROOM, Scratch, disk_full
from service.storage.kept import Kept
from service.storage.loose_files import LooseFiles
from service.storage.registry import Registry


class Backend:
    """Opens the stores and migrates the database. Thread-safe; all but `registry.peek` may block."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        data_dir = settings.data_dir.absolute()
        store = Blobs(settings.store_url or (data_dir / "blobs").as_uri())
        try:
            data_dir.mkdir(parents=True, exist_ok=True)
            self.scratch = Scratch(data_dir / "scratch")
            self.scratch.sweep()
            self.database = Database(settings)
        except OSError as error:
            if error.errno in NO_ROOM:
                raise disk_full(error.errno) from error
            raise ConfigurationError(
                f"Cannot use {error.filename}: {error.strerror}. Set LDA_DATA_DIR to a writable folder."
            ) from error
        # Each database has its own folder in the store. Otherwise a process pointed at the wrong
        # database would clean up the documents of jobs that it does not know.
        self.blobs = Blobs(f"{store.url.rstrip('/')}/{self.database.installation_id}")
        self.loose_files = LooseFiles(self.database, self.blobs)
        self.registry = Registry(settings, self.database, self.blobs)
        self.catalog = Catalog(self.database, self.loose_files, self.registry, settings.limits)
        self.kept = Kept(self.database, self.loose_files, self.registry)
        self.corrections = Corrections(self.database, settings.limits)
        self.corpora = Corpora(self.database, self.loose_files, self.scratch, settings.limits)

    def close(self) -> None:
        self.registry.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
