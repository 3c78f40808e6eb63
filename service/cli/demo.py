"""A first model, trained on real text that every user has: the standard library's docstrings."""

import ast
import json
import re
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

from lda_engine import ProgressCallback, TrainOptions, train
from service.storage.backend import Backend

NAME = "default"
EXAMPLE = "The server accepts a connection on its socket and sends a response to the client."

_NOT_LIBRARY = {
    "site-packages",
    "dist-packages",
    "test",
    "tests",
    "idlelib",
    "lib2to3",
    "turtledemo",
    "encodings",
}
_EXAMPLE_SESSION = re.compile(r"^\s*>>>.*?(?:\n\s*\n|\Z)", re.MULTILINE | re.DOTALL)
_PLAIN_WORD = re.compile(r"(?<![\w.'-])[A-Za-z]{3,}(?![\w('-]|\.\w)")
_MIN_WORDS = 15  # a one-line docstring says too little of its subject
OPTIONS = TrainOptions(n_topics=20)


def docstrings() -> Iterator[str]:
    """The prose of each docstring. Files are parsed, never imported, so none of their code runs."""
    library = Path(sysconfig.get_path("stdlib"))
    packages = (path for path in library.iterdir() if path.is_dir() and path.name not in _NOT_LIBRARY)
    for path in sorted(
        [*library.glob("*.py"), *(file for package in packages for file in package.rglob("*.py"))]
    ):
        if _NOT_LIBRARY.isdisjoint(path.relative_to(library).parts):
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(path.read_bytes())
            for docstring in _docstrings_in(module):
                words = _PLAIN_WORD.findall(_EXAMPLE_SESSION.sub("", docstring))
                if len(words) >= _MIN_WORDS:
                    yield " ".join(words)


def _docstrings_in(node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[str]:
    yield ast.get_docstring(node) or ""
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _docstrings_in(child)


def publish(backend: Backend, progress: ProgressCallback) -> None:
    with backend.scratch.directory() as scratch:
        model = train(docstrings(), OPTIONS, scratch=scratch, progress=progress)
    backend.catalog.publish(NAME, model, parent=None)


def welcome(host: str, port: int, *, needs_key: bool) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"
    key = ' -H "Authorization: Bearer $KEY"' if needs_key else ""
    body = json.dumps({"documents": [EXAMPLE]})
    return (
        f"\nTopic explorer:  {address}/\nSwagger UI:      {address}/docs\n\nFrom another terminal:\n\n"
        f"  curl {address}/infer{key} -H 'Content-Type: application/json' -d '{body}'\n"
    )
