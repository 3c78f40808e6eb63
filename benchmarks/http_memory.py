"""The memory and time that one request takes, for input of the costliest shapes, and what others feel of it.

    python -m benchmarks.http_memory files [PATTERN]              # costly files, then honest large ones
    python -m benchmarks.http_memory bodies [--mib 8] [PATTERN]   # shapes of JSON

Needs Linux. With a pattern, only the cases that match it run. "Peak" is what all the server's processes hold
together, and "small" is the longest that a small /infer waited meanwhile. No kernel enforces the cap: the
server must stay under it by itself. The exit status is 1 if a case passes the cap, or ends in an error of the
server's, or is honest and is refused.
"""

import argparse
import gzip
import io
import itertools
import json
import re
import string
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import numpy as np

from lda_engine import Model
from tests.durability.processes import warm_process_of
from tests.support.api import helpers_of, watching_memory
from tests.support.server import Server, wait_until

Case = tuple[str, str, str | tuple[str, bytes] | None]
"""A route and a name, and the JSON or the file to post, if any."""

MIB = 2**20
CAP = 1024 * MIB
FILE_ROUTES = ("/corpora", "/corpora/preview", "/infer/file")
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


def bodies(size: int) -> Iterator[Case]:
    for name, items in documents(size):
        yield "/infer", name, f'{{"documents":[{items}]}}'
        if name in EVERYWHERE:
            for route in ("/evaluate", "/train"):
                yield route, name, f'{{"documents":[{items}]}}'
            for route in FILE_ROUTES:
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


def word_file(paragraph: str, size: int) -> bytes:
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f"<w:p>{paragraph}</w:p>" * (size // (len(paragraph) + 11))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        )
    return file.getvalue()


def files() -> Iterator[Case]:
    names = ",\n ".join(f"=?utf-8?q?N=C3=A9_{n}?= <user{n}@example.com>" for n in range(10_000))
    ligatures, sentence = "\ufdfa" * 3_000_000, "ab cd efg " * 30
    run = '<w:r><w:rPr><w:rFonts w:ascii="Arial"/><w:sz w:val="22"/></w:rPr><w:t>ab cd efg ab </w:t></w:r>'
    mail = f"From a@example.com Mon Jan  1 00:00:00 2024\nFrom: a@example.com\nSubject: ab\n\n{sentence}\n\n"
    for name, filename, content in (
        ("10,000 encoded names", "a.eml", f"From: a@example.com\nTo: {names}\nSubject: ab\n\ncd efg\n"),
        ("unclosed font tags", "a.html", "".join(f"<p><font size={n}>ab" for n in range(3300))),
        ("5 MB of Word XML", "a.docx", word_file("<w:r><w:t>ab</w:t></w:r>", 5_000_000)),
        ("a long text of U+FDFA", "a.txt", ligatures),
        ("20,000 options", "a.html", "<p>ab<select>" + "<option>cd</option>" * 20_000),
        ("deeply nested HTML", "a.html", "<div>" * 200_000 + "ab"),
        ("honest: the longest text", "a.txt", "語" + "ab " * 3_333_000),
        (
            "honest: 50 MB of rows",
            "a.csv.gz",
            gzip.compress(f"text\n{f'{sentence}{chr(10)}' * 170_000}".encode()),
        ),
        ("honest: 5,000 mails", "a.mbox", mail * 5000),
        ("honest: a book in HTML", "a.html", f"<p>{sentence}<i>ab</i></p>" * 25_000),
        ("honest: a book in Word", "a.docx", word_file(run * 10, 10_000_000)),
    ):
        for route in FILE_ROUTES:
            yield route, name, (filename, content.encode() if isinstance(content, str) else content)
    for name, items in (
        ("a long text of U+FDFA", [{"text": ligatures, "category": "ab"}]),
        ("honest: 50 MB of articles", [{"text": sentence * 10, "category": "ab"}] * 17_000),
    ):
        for route in ("/infer", "/evaluate", "/train"):
            yield route, name, json.dumps({"documents": items}, ensure_ascii=False)
    yield "/models/wide/versions", "mostly vocabulary", ("m", model(2, 2_000_000).to_bytes())
    yield "/models/many/versions", "honest: 1,000 topics", ("m", model(1000, 10_000).to_bytes())
    for route in ("/topics?model=many&top_n=500", "/models/many/map"):
        yield route, "honest: 1,000 topics", None


def model(n_topics: int, n_words: int) -> Model:
    vocabulary = ["ab", "cd", "efg", *distinct("%s", 5 * n_words).split(",")]
    return Model.from_arrays(
        np.random.default_rng(0).random((n_topics, len(vocabulary))), 0.1, vocabulary, stemmer="none"
    )


def longest_wait(url: str, over: threading.Event) -> float:
    waits = [0.0]
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        while not over.wait(0.02):
            waits.append(
                client.post("/infer", json={"documents": ["ab"]}).raise_for_status().elapsed.total_seconds()
            )
    return max(waits)


def helpers_seconds(server: Server) -> float:
    """The processor time of all helpers so far, living or ended."""
    ended = warm_process_of(server.process.pid).cpu_times()
    living = sum(sum(helper.cpu_times()[:2]) for helper in helpers_of(server))
    return ended.children_user + ended.children_system + living


def passes(server: Server, case: Case) -> bool:
    route, name, body = case
    request: dict[str, Any] = {"files": {"file": body}} if body else {}
    if isinstance(body, str):
        request = {"content": body.encode(), "headers": {"Content-Type": "application/json"}}
    # Each case gets a new helper: memory that one has kept would hide what the next case takes.
    for helper in helpers_of(server):
        helper.kill()
    wait_until(lambda: not warm_process_of(server.process.pid).children())
    over, began, used = threading.Event(), time.monotonic(), helpers_seconds(server)
    with ThreadPoolExecutor(1) as pool, watching_memory(server) as totals:
        waited = pool.submit(longest_wait, server.url, over)
        try:
            response = server.client.request("POST" if body else "GET", route, **request)
        finally:
            over.set()
    outcome = response.status_code if response.is_success else response.json()["code"]
    sizes = int(response.request.headers.get("content-length", 0)), max(totals) - totals[0], max(totals)
    figures = "".join(f"{size / MIB:>7.0f}" for size in sizes)
    seconds, used = time.monotonic() - began, helpers_seconds(server) - used
    times = f"{seconds:>9.1f}{used:>7.1f}{waited.result() * 1000:>10.0f}"
    print(f"{route:<30}{name:<38}{outcome:>17}{figures}{times}", flush=True)
    return max(totals) < CAP and response.status_code < (400 if name.startswith("honest") else 500)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenario", choices=["files", "bodies"])
    parser.add_argument("pattern", nargs="?", default="", help="for a route, a space and a case's name")
    parser.add_argument("--mib", type=int, default=8, help="the size of a body")
    args = parser.parse_args()
    cases = files() if args.scenario == "files" else bodies(args.mib * MIB)
    with tempfile.TemporaryDirectory() as folder, Server(folder, env={"LDA_RUN_JOBS": "false"}) as server:
        file = {"file": ("m", model(100, 1000).to_bytes())}
        server.client.post("/models/default/versions", files=file).raise_for_status()
        print(f"{'Sizes in MiB':<85}   body  taken   peak  seconds    CPU  small ms")
        passed = [passes(server, case) for case in cases if re.search(args.pattern, " ".join(case[:2]))]
    print(f"{sum(passed)} of {len(passed)} cases pass, under a cap of {CAP // MIB:,} MiB.")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
