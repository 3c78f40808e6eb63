"""Every setting of the service. Each is read from the environment variable `LDA_<NAME>`."""

import csv
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ByteSize, Field, NonNegativeInt, PositiveInt, SecretStr, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from lda_engine import Limits


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _split_row(value: object) -> object:
    """As a row of CSV, so that a path with a comma can be quoted."""
    if isinstance(value, str):
        return [cell for row in csv.reader([value], skipinitialspace=True) for cell in row if cell]
    return value


_Keys = Annotated[tuple[SecretStr, ...], NoDecode, BeforeValidator(_split_commas)]
_Origins = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_commas)]
_Bytes = Annotated[ByteSize, Field(gt=0)]
_Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]

_ENGINE = Limits()


class Settings(BaseSettings):
    """Sizes may carry a unit, as in `LDA_MAX_FILE_BYTES=20GiB`. An empty variable counts as unset."""

    # Input is hidden from validation errors because it may be a key or a password.
    model_config = SettingsConfigDict(
        env_prefix="LDA_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    # Where state lives
    data_dir: Path = Path("lda-data")
    database_url: str | None = Field(default=None, repr=False)
    store_url: str | None = Field(default=None, repr=False)
    dask_scheduler: str | None = None
    model_files: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_row)] = ()

    # Access
    api_keys: _Keys = ()
    read_api_keys: _Keys = ()
    allow_anonymous: bool = False
    trusted_origins: _Origins = ()

    # What a request may bring
    max_body_bytes: _Bytes = ByteSize(256 * 2**20)
    max_file_bytes: _Bytes = ByteSize(4 * 2**30)
    max_unpacked_bytes: _Bytes = ByteSize(_ENGINE.max_unpacked_bytes)
    max_documents_per_request: PositiveInt = 100_000
    max_document_length: PositiveInt = _ENGINE.max_document_length
    max_explained_length: PositiveInt = 1_000_000
    max_topics: PositiveInt = _ENGINE.max_topics
    max_model_cells: PositiveInt = _ENGINE.max_model_cells
    request_memory_bytes: _Bytes = ByteSize(256 * 2**20)
    read_seconds: _Seconds = 4

    # Serving
    max_concurrent_inferences: PositiveInt = 64
    client_timeout_seconds: _Seconds = 60
    helper_processes: PositiveInt = 2
    model_cache_bytes: _Bytes = ByteSize(2 * 2**30)
    refresh_seconds: _Seconds = 0.2
    # Longer than load balancers keep a connection (Google's: 600), so that they close it first.
    keep_alive_seconds: PositiveInt = 620
    drain_seconds: NonNegativeInt = 0
    shutdown_seconds: _Seconds = 25
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)] = "INFO"

    # Jobs
    run_jobs: bool = True
    max_queued_jobs: PositiveInt = 100
    training_threads: PositiveInt | None = None
    embedding_model: str | None = None
    poll_seconds: _Seconds = 0.2
    lease_seconds: _Seconds = 15
    max_attempts: PositiveInt = 3
    trainer_silence_seconds: _Seconds = 300
    trainer_stall_seconds: _Seconds = 86_400

    # Clean-up
    cleanup_seconds: _Seconds = 600
    job_retention_seconds: _Seconds = 30 * 86_400
    orphan_retention_seconds: _Seconds = 86_400

    @model_validator(mode="after")
    def _lease_outlasts_heartbeats(self) -> Self:
        if self.lease_seconds < 3 * self.poll_seconds:
            raise ValueError(
                "LDA_LEASE_SECONDS must be at least three times LDA_POLL_SECONDS, "
                "or a healthy worker would lose its job between heartbeats."
            )
        return self

    @property
    def limits(self) -> Limits:
        return Limits(**{limit.name: int(getattr(self, limit.name)) for limit in fields(Limits)})

    @property
    def freshness_seconds(self) -> float:
        """How long a process trusts what it last read about a model: one missed refresh is forgiven."""
        return 2 * self.refresh_seconds
