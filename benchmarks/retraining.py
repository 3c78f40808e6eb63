"""Whether a model can be retrained unattended: over HTTP, with default options. Quality figures, not timings.

    python -m benchmarks.retraining queries.jsonl.gz commands.jsonl.gz news.jsonl.gz
    python -m benchmarks.retraining newsgroups.jsonl.gz --only stability --size 8000

Each file is JSON Lines (gzip allowed) with `text` and `label`, and serves as the unrelated text of the one
before it. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import corrections, exports
from benchmarks.exports import Export, Rows
from benchmarks.figures import Figure
from lda_engine import train
from lda_engine.fitting.routing import trainer
from tests.support.api import samples
from tests.support.server import Server

HELD_OUT = 2_000
FIRST_MISTAKES = (
    *("cut to 100 rows", "an unrelated text column", "labels shuffled", "High, Medium and Low"),
    *("numeric ids", "two queues swapped", "only the corrections"),
)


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
    """The live version has learned from two thirds of each export's documents."""
    return damage(bench, "broken", bench.train("broken", Export("sound", bench.pool[: bench.size])))


def from_names(bench: Bench) -> Iterator[Figure]:
    """Day one has only the categories' names. The first exports may be broken, or sound but small."""
    rows = bench.pool[: bench.size]
    live = bench.train("named", Export("names", exports.unlabelled(rows)), categories=exports.by_size(rows))
    yield from damage(bench, "named", live, only=FIRST_MISTAKES)
    for export in (Export("a first, small export", rows[-len(rows) // 5 :]), Export("a full one", rows)):
        job = bench.train("named", export)
        bench.went_live.append(job["promoted"])
        yield Figure(export.what, f"{bench.accuracy(job, bench.held_out):.1%}, {fate(job)}")


def damage(bench: Bench, model: str, live: dict[str, Any], only: Container[str] = ()) -> Iterator[Figure]:
    """Each broken export meets the same live version."""
    before, third = bench.accuracy(live, bench.held_out), bench.size // 3
    rows, spare = bench.pool[third:][: bench.size], bench.pool[third + bench.size :]
    answered = zip(spare[:third], bench.answers(live, spare[:third]), strict=True)
    misrouted = [row for row, answer in answered if answer != row["category"]]
    yield Figure("the live version's accuracy", f"{before:.1%}")
    cases = exports.broken_texts(rows, bench.unrelated), exports.broken_labels(rows, spare, misrouted)
    for export in chain(*cases):
        if only and export.what not in only:
            continue
        job = bench.train(model, export)
        accuracy = bench.accuracy(job, bench.held_out)
        lost = 100 * (before - accuracy) if job["promoted"] else 0
        yield Figure(export.what, f"{accuracy:.1%}, {fate(job)}; costs {lost:.1f}", "at most 3", lost <= 3)
        bench.make_live(live)


def clean(bench: Bench) -> Iterator[Figure]:
    """Each job follows the version that is live by then."""
    names = exports.by_size(bench.pool)
    for night, export in enumerate(exports.nights(bench.pool, bench.size, names[len(names) // 2])):
        job, taught = bench.train("clean", export), {row["category"] for row in export.rows}
        bench.went_live.extend([job["promoted"]] if night else [])
        stated = job["quality"]["accuracy"]
        seen = {*map(id, export.rows)}  # a refit learns its routing anew, so all the others can judge it
        others = bench.held_out + ([] if export.mode else [row for row in bench.pool if id(row) not in seen])
        real = bench.accuracy(job, [row for row in others if row["category"] in taught])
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


def cost(bench: Bench) -> Iterator[Figure]:
    """No option leaves the check out, so this times training alone, which overstates a job's ratio."""

    def seconds(rows: Rows) -> float:
        began = time.process_time()
        train(rows, n_threads=1)
        return time.process_time() - began

    rows = bench.pool[: bench.size]
    seconds(rows[:200])
    for what, export in (("all", rows), ("200", rows[:200] + exports.unlabelled(rows[200:]))):
        with patch.object(trainer, "_folds", return_value=[]):
            unchecked = seconds(export)
        ratio = seconds(export) / unchecked
        yield Figure(f"CPU time with the check, {what} labelled", f"{ratio:.2f}x", "at most 2x", ratio <= 2)


def drift(bench: Bench) -> Iterator[Figure]:
    """The two figures of the alert rules, for a model that was not taught one of the categories."""

    def scrape(metric: str) -> Counter[str]:
        found = samples(bench.server, metric, model=job["model"])
        return Counter({one.labels.get("category") or one.labels.get("le", ""): one.value for one in found})

    def moved(rows: Rows) -> tuple[float, str]:
        metrics = "lda_infer_answers_total", "lda_infer_confidence_bucket"
        before = [*map(scrape, metrics)]
        bench.answers(job, rows)
        answers, buckets = (scrape(metric) - earlier for metric, earlier in zip(metrics, before, strict=True))
        shares = scrape("lda_training_answer_share")
        share = sum(max(n / answers.total() - shares[name], 0) for name, n in answers.items())
        return share, f"{share:.3f} moved, {buckets['0.5'] / len(rows):.1%} unsure"

    rows = bench.pool + bench.held_out
    newcomer = exports.by_size(rows)[1]
    known, new = (
        [row for row in rows if (row["category"] == newcomer) is is_new] for is_new in (False, True)
    )
    taught, usual = known[: bench.size], known[bench.size :]
    job = bench.train("drift", Export("first", taught))
    own, quiet, changed = map(moved, (taught, usual, usual + new[: len(usual) // 10]))
    yield Figure("its own training documents", own[1], "under 0.01", own[0] < 0.01)
    yield Figure("usual traffic", quiet[1])
    yield Figure("9% on a new subject", changed[1], "more than usual", changed[0] > quiet[0])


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


def at_a_desk(scenario: Callable[..., Iterator[Figure]], bench: Bench) -> Iterator[Figure]:
    desk = corrections.Desk(bench.server, f"{bench.name}-{scenario.__name__}")
    return scenario(desk, bench.pool, bench.held_out)


SCENARIOS = {each.__name__: partial(at_a_desk, each) for each in corrections.SCENARIOS} | {
    each.__name__: each for each in (broken, clean, from_names, unlabelled, cost, drift, stability)
}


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
