import os

import pytest

from tests.support.server import Server

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # also where a library of the tests imports onnxruntime


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no worker is left running one alone at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("packaging", "durability", "docs"))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server with default settings, shared by tests that each use model names of their own."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running
