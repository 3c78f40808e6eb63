"""Whether a model can be retrained unattended: over HTTP, with default options. Quality figures, not timings.

    python -m benchmarks.retraining queries.jsonl.gz commands.jsonl.gz news.jsonl.gz
    python -m benchmarks.retraining newsgroups.jsonl.gz --only stability --size 8000

Each file is JSON Lines (gzip allowed) with `text` and `label`, and serves as the unrelated text of the one
before it. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import exports
from benchmarks.exports import Export, Rows
from benchmarks.figures import Figure
from tests.support.server import Server

HELD_OUT = 2_000


@dataclass(frozen=True)
class Bench:
    server: Server
    name: str
    pool: Rows
    held_out: Rows
    unrelated: Rows
    size: int
    went_live: list[bool] = field(default_factory=list)
    """Each clean retraining's fate."""

    def train(self, model: str, export: Export, **options: object) -> dict[str, Any]:
        return self.server.train(export.rows, model=f"{self.name}-{model}", mode=export.mode, **options)

    def answers(self, job: dict[str, Any], rows: Rows, answer: str = "category") -> np.ndarray:
        body = {"model": f"{job['model']}@{job['version']}", "documents": [row["text"] for row in rows]}
        results = self.server.client.post("/infer", json=body).raise_for_status().json()["results"]
        return np.array([result.get(answer) for result in results], object)

    def accuracy(self, job: dict[str, Any], rows: Rows) -> float:
        return float(np.mean(self.answers(job, rows) == np.array([row["category"] for row in rows], object)))

    def make_live(self, job: dict[str, Any]) -> None:
        live = self.server.client.put(f"/models/{job['model']}/live", json={"version": job["version"]})
        live.raise_for_status()


def fate(job: dict[str, Any]) -> str:
    return (
        "live" if job["promoted"] else "held back for " + ", ".join(why["code"] for why in job["held_back"])
    )


def broken(bench: Bench) -> Iterator[Figure]:
    """Each export meets the same live version, which has learned from two thirds of its documents."""
    size, pool = bench.size, bench.pool
    live = bench.train("broken", Export("sound", pool[:size]))
    before, rows, spare = (
        bench.accuracy(live, bench.held_out),
        pool[size // 3 :][:size],
        pool[size * 4 // 3 :],
    )
    answered = zip(spare[: size // 3], bench.answers(live, spare[: size // 3]), strict=True)
    misrouted = [row for row, answer in answered if answer != row["category"]]
    yield Figure("the live version's accuracy", f"{before:.1%}")
    cases = exports.broken_texts(rows, bench.unrelated), exports.broken_labels(rows, spare, misrouted)
    for export in chain(*cases):
        job = bench.train("broken", export)
        accuracy = bench.accuracy(job, bench.held_out)
        cost = 100 * (before - accuracy) * job["promoted"]
        yield Figure(export.what, f"{accuracy:.1%}, {fate(job)}; costs {cost:.1f}", "at most 3", cost <= 3)
        bench.make_live(live)


def clean(bench: Bench) -> Iterator[Figure]:
    """Each job follows the version that is live by then."""
    names = exports.by_size(bench.pool)
    for night, export in enumerate(exports.nights(bench.pool, bench.size, names[len(names) // 2])):
        job, taught = bench.train("clean", export), {row["category"] for row in export.rows}
        bench.went_live.extend([job["promoted"]] if night else [])
        stated = job["quality"]["accuracy"]
        real = bench.accuracy(job, [row for row in bench.held_out if row["category"] in taught])
        figures = f"{fate(job)}; quality.accuracy {stated:.1%}, held out {real:.1%}"
        if export.mode == "update":  # its figure is about its own few documents, some of them seen before
            yield Figure(export.what, figures)
        else:
            yield Figure(export.what, figures, "within 2 points", abs(stated - real) <= 0.02)


def unlabelled(bench: Bench) -> Iterator[Figure]:
    """The same without labels, where callers route on topic keys."""
    pool, keys = exports.unlabelled(bench.pool), np.zeros(0)
    for night, export in enumerate(exports.nights(pool, bench.size, None)):
        job = bench.train("topics", export)
        now = bench.answers(job, bench.held_out, "topic_key")
        if night:
            bench.went_live.append(job["promoted"])
            yield Figure(export.what, f"{fate(job)}; {np.mean(now == keys):.1%} keep their key")
        if job["promoted"]:
            live, keys = job, now
    for export in exports.broken_texts(pool[: bench.size], bench.unrelated):
        job = bench.train("topics", export)
        kept = np.mean(bench.answers(job, bench.held_out, "topic_key") == keys)
        is_safe = kept >= 0.7 or not job["promoted"]
        yield Figure(export.what, f"{fate(job)}; {kept:.1%} keep their key", "held back, or 70%", is_safe)
        bench.make_live(live)


def corrections(bench: Bench) -> Iterator[Figure]:
    from benchmarks.corrections import measures

    return measures(bench.server, bench.name, bench.pool, bench.held_out)


def stability(bench: Bench) -> Iterator[Figure]:
    """Train 20 topics on one set of documents, then train on others with another seed."""
    pool, size = exports.unlabelled(bench.pool), bench.size
    first = bench.train("stable", Export("first", pool[:size]), n_topics=20)
    keys = bench.answers(first, bench.held_out, "topic_key")
    for mode in ("fresh", "refit"):
        job = bench.train(
            "stable", Export(mode, pool[size:][:size], mode), n_topics=20, seed=1, promote="never"
        )
        kept = np.mean(bench.answers(job, bench.held_out, "topic_key") == keys)
        target = ("at least 90%", kept >= 0.9) if mode == "refit" else ()
        yield Figure(f"{mode}: held-out documents that keep their topic", f"{kept:.1%}", *target)


SCENARIOS = {each.__name__: each for each in (broken, clean, unlabelled, corrections, stability)}


def measure(server: Server, args: argparse.Namespace) -> Iterator[Figure]:
    corpora, went_live = [exports.read_rows(path, args.categories) for path in args.corpora], list[bool]()
    for number, (path, rows) in enumerate(zip(args.corpora, corpora, strict=True)):
        unrelated = corpora[(number + 1) % len(corpora)][::-1]
        bench = Bench(
            server, f"m{number}", rows[:-HELD_OUT], rows[-HELD_OUT:], unrelated, args.size, went_live
        )
        for name in args.only:
            print(f"\n{path.name}: {name}")
            yield from SCENARIOS[name](bench)
    if went_live:
        print()
        share = f"{sum(went_live)} of {len(went_live)}"
        yield Figure("clean retrainings that went live", share, "19 in 20", np.mean(went_live) >= 0.95)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+", help=f"{HELD_OUT:,} documents of each are held out")
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS)[:-1])
    parser.add_argument("--size", type=int, default=3_000, help="documents in a job")
    parser.add_argument("--categories", type=int, default=12, help="more labels are grouped into so many")
    args, missed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        for figure in measure(server, args):
            print(figure, flush=True)
            missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
