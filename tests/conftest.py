import pytest

from tests.support.server import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server with default settings, shared by tests that each use model names of their own."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running
