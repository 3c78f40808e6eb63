"""Where each blob lives. The first part of a key is its kind; the second starts with its owner's id."""

import re
from uuid import uuid4

_ID_LENGTH = 32


def new_id() -> str:
    return uuid4().hex


def is_id(text: str) -> bool:
    return re.fullmatch(f"[0-9a-f]{{{_ID_LENGTH}}}", text) is not None


def model_key(owner: str, attempt: int = 1) -> str:
    """Each attempt writes its own file, so a worker that has lost its job overwrites nothing."""
    return f"models/{owner}-{attempt}.safetensors"


def kept_documents_key(owner: str, attempt: int = 1) -> str:
    return f"documents/{owner}-{attempt}.parquet"


def corpus_key(corpus_id: str) -> str:
    return f"corpora/{corpus_id}.jsonl.gz"


def job_folder(job_id: str) -> str:
    """Everything in it is erased when the job ends."""
    return f"jobs/{job_id}"


def inline_documents_key(job_id: str) -> str:
    return f"{job_folder(job_id)}/documents.jsonl.gz"


def shard_folder(job_id: str, attempt: int) -> str:
    return f"{job_folder(job_id)}/shards-{attempt}"


def owner_of(key: str) -> str | None:
    """The id of the job, corpus or upload that wrote `key`; None if the service did not write it."""
    kind, _, rest = key.partition("/")
    owner = rest[:_ID_LENGTH]
    return owner if kind in ("models", "documents", "corpora", "jobs") and is_id(owner) else None
