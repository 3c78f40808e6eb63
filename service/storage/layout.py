"""Where each blob lives. The first part of a key is its kind."""

import re
from uuid import uuid4

JOBS = "jobs"

_ID = "[0-9a-f]{32}"


def new_id() -> str:
    return uuid4().hex


def is_id(text: str) -> bool:
    return re.fullmatch(_ID, text) is not None


def new_model_key() -> str:
    """No key is used twice, so not even a job that runs again after a restore overwrites a file."""
    return f"models/{new_id()}.safetensors"


def new_documents_key() -> str:
    return f"documents/{new_id()}.parquet"


def corpus_key(corpus_id: str) -> str:
    return f"corpora/{corpus_id}.jsonl.gz"


def job_folder(job_id: str) -> str:
    """Everything in it is erased when the job ends."""
    return f"{JOBS}/{job_id}"


def inline_documents_key(job_id: str) -> str:
    return f"{job_folder(job_id)}/documents.jsonl.gz"


def shard_folder(job_id: str, attempt: int) -> str:
    return f"{job_folder(job_id)}/shards-{attempt}"


def job_of(key: str) -> str | None:
    """The id of the job in whose folder `key` is."""
    match = re.match(f"{JOBS}/({_ID})/", key)
    return match and match[1]


def is_lasting(key: str) -> bool:
    """Whether it is the key of a model, of kept documents or of a corpus."""
    return re.match(f"(models|documents|corpora)/{_ID}", key) is not None
