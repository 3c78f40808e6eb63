"""The memory that one request adds to a server and its helpers, for bodies of the costliest shapes.

    python -m benchmarks.http_memory [--mib 8] [PATTERN]

Needs Linux. With a pattern, only the cases that match it run. "Excess" is what a request takes beyond ten
times its body and its answer; the manual states an allowance for it.
"""

import argparse
import gzip
import itertools
import json
import re
import string
import tempfile
from collections.abc import Iterator

import numpy as np

from lda_engine import Model
from tests.support.api import added_memory
from tests.support.server import Server

MIB = 2**20
EVERYWHERE = ("articles", "one nest of lists", "one object of counts")  # the others go to /infer alone


def distinct(form: str, size: int) -> str:
    """About `size` bytes of short words that all differ, each put into `form`."""
    words = map("".join, itertools.product(string.ascii_letters, repeat=4))
    return ",".join(form % word for word in itertools.islice(words, size // (len(form) + 3)))


def repeated(item: str, size: int) -> str:
    return ",".join([item] * (size // (len(item.encode()) + 1)))


def documents(size: int) -> Iterator[tuple[str, str]]:
    """What goes between the brackets of `documents`."""
    length, token, count = min(size, 10_000_000) - 10, '"%s"', '"%s":1'
    yield "empty lists", repeated("[]", size)
    yield "empty texts", repeated('""', 300_000)
    yield "articles", repeated(token % ("ab cd efg " * 300), size)
    yield "lists of tokens", repeated(f"[{distinct(token, 1000)}]", size)
    yield "objects with fields", repeated('{"text":"ab","fields":{' + distinct(count, 8000) + "}}", size)
    yield "one nest of lists", f"[{repeated('[[]]', size)}]"
    yield "one list of numbers", f"[{repeated('1e1', size)}]"
    yield "one list of tokens", f"[{distinct(token, size)}]"
    yield "one object of counts", '{"counts":{' + distinct(count, size) + "}}"
    yield "one id", '{"text":"","id":"😀' + "a" * size + '"}'
    yield "one text", token % ("😀" + "ab " * (length // 3))
    yield "one text of strange words", token % distinct("é%s", length)
    yield "one text of two scripts", token % ("語" + "ab " * (length // 3))
    yield "one text of markup", token % ("a@b.c " * (length // 6))


def cases(size: int) -> Iterator[tuple[str, str, str | tuple[str, bytes]]]:
    """Each case's route and name, and its JSON or its file."""
    for name, items in documents(size):
        yield "/infer", name, f'{{"documents":[{items}]}}'
        if name in EVERYWHERE:
            for route in ("/evaluate", "/train"):
                yield route, name, f'{{"documents":[{items}]}}'
            for route in ("/corpora", "/corpora/preview", "/infer/file"):
                yield route, name, ("a.json", f"[{items}]".encode())
    explained = json.dumps(
        {"documents": ["語" + "ab " * (min(size, 10**6) // 3 - 1)], "include": ["explain"]}
    )
    yield "/infer", "one text, explained", explained
    extras = {"documents": ["ab"] * 2000, "top_k": 99, "include": ["theta", "confidence"]}
    yield "/infer", "every extra", json.dumps(extras)
    yield "/infer", "a long name", '{"documents":[],"model":"😀' + "a" * (size - 100) + '"}'
    yield "/infer", "no object", f"[{repeated('[]', size)}]"
    for part in (size, 2_000_000, 250_000):
        yield "/infer", f"{part:,} bytes of unknown options", "{" + distinct('"%s":1', part) + "}"
    for part in (size, 490_000, 250_000):
        yield (
            "/train",
            f"{part:,} bytes of bad priors",
            f'{{"documents":["a"],"alpha":[{repeated("0", part)}]}}',
        )
    yield "/corpora", "a row of empty cells", ("a.csv", b"text\n" + b"," * size)
    yield "/corpora", "one line, compressed", ("a.txt.gz", gzip.compress(b"a" * MIB) * 1000)
    yield "/corpora", "one record, compressed", ("a.jsonl.gz", gzip.compress(b"[[]," * MIB) * 100)
    yield "/corpora", "one line of lists", ("a.jsonl", f"[{repeated('[]', size)}]".encode())
    for name, n_topics, n_words in (("large", 100, size // 400), ("wide", 2, size // 16)):
        file = "m", model(n_topics, n_words).to_bytes()
        yield f"/models/{name}/versions", f"a {name} model", file
        yield f"/models/{name}/versions", f"a {name} model, matched to the last", file


def model(n_topics: int, n_words: int) -> Model:
    vocabulary = ["ab", "cd", "efg", *distinct("%s", 5 * n_words).split(",")]
    return Model.from_arrays(np.random.default_rng(0).random((n_topics, len(vocabulary))), 0.1, vocabulary)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="", help="for a route, a space and a case's name")
    parser.add_argument("--mib", type=int, default=8, help="the size of a body")
    args = parser.parse_args()
    # Memory that the allocator keeps from one case would hide what the next one takes.
    env = {"LDA_RUN_JOBS": "false", "MALLOC_MMAP_THRESHOLD_": "131072"}
    with tempfile.TemporaryDirectory() as folder, Server(folder, env=env) as server:
        post = server.client.post
        post(
            "/models/default/versions", files={"file": ("m", model(100, 1000).to_bytes())}
        ).raise_for_status()
        post("/infer/file", files={"file": ("a.txt", "ab\ncd")}).raise_for_status()
        print(f"{'MiB':<66}{'status':>6}{'body':>7}{'answer':>7}{'taken':>7}{'excess':>7}")
        for route, name, body in cases(args.mib * MIB):
            if not re.search(args.pattern, f"{route} {name}"):
                continue
            if isinstance(body, str):
                request = {"content": body.encode(), "headers": {"Content-Type": "application/json"}}
            else:
                request = {"files": {"file": body}}
            response, taken = added_memory(server, route, **request)
            sent, answer = int(response.request.headers["content-length"]), len(response.content)
            figures = (sent, answer, taken, max(0, taken - 10 * sent - answer))
            row = "".join(f"{figure / MIB:>7.0f}" for figure in figures)
            print(f"{route:<24}{name:<42}{response.status_code:>6}{row}", flush=True)


if __name__ == "__main__":
    main()
