import pytest

from tests.support.api import upload
from tests.support.server import Server


@pytest.fixture(scope="session")
def themes(server):
    """The name of a model with the topics baking, football and space. No test changes it."""
    upload(server, "themes", "baking", "football", "space")
    return "themes"


@pytest.fixture(scope="session")
def strict(tmp_path_factory):
    """A server with keys and low limits, which runs no jobs. Its client sends a write key."""
    env = {
        "LDA_API_KEYS": "first-write-secret, second-write-secret",
        "LDA_READ_API_KEYS": "read-secret",
        "LDA_RUN_JOBS": "false",
        "LDA_MAX_BODY_BYTES": "1MiB",
        "LDA_MAX_FILE_BYTES": "2MiB",
        "LDA_MAX_DOCUMENTS_PER_REQUEST": "500",
        "LDA_MAX_DOCUMENT_LENGTH": "2000",
        "LDA_MAX_TOPICS": "50",
        "LDA_MAX_QUEUED_JOBS": "2",
        "LDA_MAX_CONCURRENT_INFERENCES": "1",
    }
    with Server(tmp_path_factory.mktemp("strict"), env=env) as running:
        running.client.headers["Authorization"] = "Bearer second-write-secret"
        upload(running, "default", "baking", "football")
        yield running
