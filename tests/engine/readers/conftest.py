import pytest

from lda_engine import DEFAULT_LIMITS, ReadOptions, read_documents


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """The (id, content) pairs of a file with this name and these contents, as an upload would be read."""
    path = tmp_path_factory.mktemp("readers") / "upload"

    def read(name, contents, *, limits=DEFAULT_LIMITS, **options):
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        documents = read_documents(path, ReadOptions(**options), filename=name, limits=limits)
        return [(d.id, d.text if d.text is not None else d.tokens or d.counts) for d in documents]

    return read
