"""The service's branch of the exception tree. Errors have a stable code and know no HTTP status."""

from dataclasses import fields

from lda_engine import LDAError, Limits

SETTING_NAMES = {each.name: f"LDA_{each.name.upper()}" for each in fields(Limits)}
"""What the service's users call the engine's limits."""


class ServiceError(LDAError):
    code = "service_error"


class InvalidRequestError(ServiceError):
    code = "invalid_request"


class NotFoundError(ServiceError):
    code = "not_found"


class ConflictError(ServiceError):
    """The request is well formed, but the present state forbids it."""

    code = "conflict"


class QueueFullError(ServiceError):
    code = "queue_full"


class UnavailableError(ServiceError):
    """The database or the blob store is away. The same request may succeed later."""

    code = "unavailable"


class DiskFullError(ServiceError):
    code = "disk_full"


class CorruptDataError(ServiceError):
    """A stored file is missing or is not what was written."""

    code = "corrupt_data"


class ConfigurationError(ServiceError):
    code = "invalid_settings"
