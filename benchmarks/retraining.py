"""Whether topics keep their ids, keys and labels through retraining. Quality figures, not timings.

    python -m benchmarks.retraining newsgroups.jsonl.gz --unrelated ap.txt.gz

The corpus is JSON Lines (gzip allowed) with `text` and `label`. Training, naming and inference go over HTTP
to a server that the script starts. The exit status is 1 if a target is missed.
"""

import argparse
import gzip
import json
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from lda_engine import read_documents
from tests.support.server import Server

HELD_OUT_SHARE = 0.15
CHAIN_LENGTH = 10


class Figure(NamedTuple):
    what: str
    value: object
    target: str = ""
    met: bool = True


@dataclass(frozen=True)
class Posts:
    texts: np.ndarray
    subjects: np.ndarray

    def __getitem__(self, rows: slice | np.ndarray) -> "Posts":
        return Posts(self.texts[rows], self.subjects[rows])

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True)
class Version:
    """One version of a model, as a caller of the service sees it."""

    client: httpx.Client
    ref: str

    def _get(self, path: str) -> httpx.Response:
        return self.client.get(path).raise_for_status()

    def info(self) -> dict[str, Any]:
        return self._get(f"/models/{self.ref}").json()

    def topics(self) -> list[dict[str, Any]]:
        return self._get(f"/topics?model={self.ref}").json()["topics"]

    def changes(self) -> dict[str, Any]:
        return self._get(f"/models/{self.ref}/changes").json()

    def name_topics(self, labels: Mapping[int, str]) -> None:
        for topic_id, label in labels.items():
            self.client.patch(
                f"/topics/{topic_id}?model={self.ref}", json={"label": label}
            ).raise_for_status()

    def ids(self, posts: Posts) -> np.ndarray:
        """Each post's topic id; -1 if it has none."""
        answer = self.client.post("/infer", json={"model": self.ref, "documents": posts.texts.tolist()})
        ids = [result["topic_id"] for result in answer.raise_for_status().json()["results"]]
        return np.array([-1 if topic_id is None else topic_id for topic_id in ids])

    def subjects(self, posts: Posts) -> dict[int, str]:
        """The topics of which more than half the posts are of one subject."""
        ids, found = self.ids(posts), {}
        for topic_id in np.unique(ids[ids >= 0]):
            subjects, counts = np.unique(posts.subjects[ids == topic_id], return_counts=True)
            if counts.max() > counts.sum() / 2:
                found[int(topic_id)] = str(subjects[counts.argmax()])
        return found

    def accuracy(self, posts: Posts) -> float:
        """The share of the posts that are of their topic's commonest subject."""
        ids = self.ids(posts)
        sizes = (np.unique(posts.subjects[ids == k], return_counts=True)[1] for k in np.unique(ids[ids >= 0]))
        return sum(counts.max() for counts in sizes) / len(posts)

    def warning(self, code: str) -> str | None:
        return next((found["detail"] for found in self.info()["warnings"] if found["code"] == code), None)


@dataclass(frozen=True)
class Bench:
    server: Server
    pool: Posts
    held_out: Posts
    args: argparse.Namespace

    def train(self, name: str, documents: np.ndarray, *, seed: int = 0, **options: object) -> Version:
        defaults = {"n_topics": self.args.topics, "algorithm": self.args.algorithm, "promote": "always"}
        job = self.server.train(
            documents.tolist(), model=name, seed=self.args.seed + seed, **defaults | options
        )
        return Version(self.server.client, f"{name}@{job['version']}")


def refit(bench: Bench) -> Iterator[Figure]:
    """Train on one set of posts, then refit on others with another seed."""
    size, held_out = bench.args.size, bench.held_out
    first, second = bench.pool[:size], bench.pool[size : 2 * size]
    before = bench.train("refit", first.texts)
    fresh = bench.train("refit", second.texts, seed=1, mode="fresh", promote="never")
    after = bench.train("refit", second.texts, seed=1, mode="refit")
    ids = before.ids(held_out)
    kept = np.mean(ids == after.ids(held_out))
    yield Figure("refit: held-out posts that keep their id", f"{kept:.1%}", "at least 90%", kept >= 0.9)
    yield Figure(
        "refit: topics that keep their key", f"{len(after.changes()['kept'])} of {bench.args.topics}"
    )
    yield Figure("refit: rerouted", f"{after.changes()['rerouted']:.1%}")
    yield Figure(
        "refit: accuracy, and a fresh fit's",
        f"{after.accuracy(held_out):.1%}, {fresh.accuracy(held_out):.1%}",
    )
    alarm = after.warning("new_subject")
    yield Figure("refit: new_subject", alarm or "none", "none", not alarm)
    yield Figure(
        "fresh, then matched: posts that keep their id", f"{np.mean(ids == fresh.ids(held_out)):.1%}"
    )
    if not bench.args.skip_peer:
        old, new = (_sklearn_ids(bench, posts, seed) for seed, posts in enumerate((first, second)))
        table = np.zeros((bench.args.topics,) * 2)
        np.add.at(table, (old, new), 1)
        best = table[linear_sum_assignment(table, maximize=True)].sum() / len(old)
        yield Figure("scikit-learn: posts that keep their id", f"{np.mean(old == new):.1%}")
        yield Figure("scikit-learn: the same under the best renumbering", f"{best:.1%}")


def _sklearn_ids(bench: Bench, posts: Posts, seed: int) -> np.ndarray:
    vectorizer = CountVectorizer(stop_words="english", min_df=2, max_df=0.95)
    lda = LatentDirichletAllocation(bench.args.topics, max_iter=30, random_state=bench.args.seed + seed)
    lda.fit(vectorizer.fit_transform(posts.texts))
    return lda.transform(vectorizer.transform(bench.held_out.texts)).argmax(axis=1)


def update(bench: Bench) -> Iterator[Figure]:
    """Train without the newcomer, then update with its posts and one more topic."""
    newcomer, wanted, n_topics = bench.args.newcomer, bench.args.words, bench.args.topics
    pool, held_out = bench.pool, bench.held_out
    before = bench.train("update", pool.texts[pool.subjects != newcomer])
    after = bench.train("update", pool.texts[pool.subjects == newcomer], mode="update", n_topics=n_topics + 1)
    new = [topic["words"] for topic in after.changes()["new"]]
    found = any(set(wanted) <= set(words) for words in new)
    words = " | ".join(map(" ".join, new))
    yield Figure("update: the new topic's words", words, f"has {', '.join(wanted)}", found)
    ids, is_new = after.ids(held_out), held_out.subjects == newcomer
    kept = np.mean(before.ids(held_out[~is_new]) == ids[~is_new])
    yield Figure("update: other posts that keep their id", f"{kept:.1%}", "at least 90%", kept >= 0.9)
    yield Figure("update: the newcomer's posts in the new topic", f"{np.mean(ids[is_new] == n_topics):.1%}")
    yield Figure("update: vocabulary", f"{before.info()['n_words']:,} to {after.info()['n_words']:,} words")


def new_subject(bench: Bench) -> Iterator[Figure]:
    """Train without the newcomer, then refit on other posts that include it, with as many topics."""
    size, wanted = bench.args.size, bench.args.words
    first, second = bench.pool[:size], bench.pool[size : 2 * size]
    bench.train("subject", first.texts[first.subjects != bench.args.newcomer])
    after = bench.train("subject", second.texts, mode="refit")
    # The warning is only for a subject that got no topic.
    told = after.warning("new_subject") or " | ".join(
        " ".join(new["words"]) for new in after.changes()["new"]
    )
    found = any(word in told for word in wanted)
    yield Figure("new_subject, or the new topics", told or "none", f"has {' or '.join(wanted)}", found)


def chain(bench: Bench) -> Iterator[Figure]:
    """Ten refits at fixed K, in which one subject enters and another leaves: at once, then gradually."""
    steps = np.arange(CHAIN_LENGTH + 1)
    yield from _chain(bench, "abrupt", (steps >= 3) * 1.0, (steps < 6) * 1.0)
    ramp = np.clip((steps - 1) / (CHAIN_LENGTH - 3), 0, 1)
    yield from _chain(bench, "gradual", ramp, 1 - ramp)


def _chain(bench: Bench, name: str, entering: np.ndarray, leaving: np.ndarray) -> Iterator[Figure]:
    newcomer, leaver = bench.args.newcomer, bench.args.leaver
    rng = np.random.default_rng(bench.args.seed)

    def presence(posts: Posts, step: int) -> np.ndarray:
        changing = [posts.subjects == newcomer, posts.subjects == leaver]
        return np.select(changing, [entering[step], leaving[step]], 1)

    def train(step: int, mode: str) -> tuple[Version, dict[int, str]]:
        pool, held_out = bench.pool, bench.held_out
        drawn = rng.random(len(pool)) < presence(pool, step) * bench.args.size / len(pool)
        version = bench.train(name, pool.texts[drawn], seed=step, mode=mode)
        return version, version.subjects(held_out[presence(held_out, step) > 0])

    version, subjects = train(0, "fresh")
    version.name_topics(subjects)
    first, crept = version.topics(), set()
    for step in range(1, CHAIN_LENGTH + 1):
        version, subjects = train(step, "refit")
        topics = version.topics()
        crept |= {
            f"{topics[k]['label']} onto {subject}"
            for k, subject in subjects.items()
            if topics[k]["named"] and topics[k]["label"] != subject
        }

    first_keys, keys = ({topic["topic_key"] for topic in listed} for listed in (first, topics))
    own = [topics[k] for k, subject in subjects.items() if subject == newcomer]
    has_new_key = bool(own) and all(topic["topic_key"] not in first_keys for topic in own)
    words = " | ".join(topic["label"] for topic in own) or "none"
    yield Figure(f"{name} chain: the newcomer's topic", words, "under a new key", has_new_key)
    left = {topic["topic_key"] for topic in first if topic["label"] == leaver}
    retired = f"{len(left - keys)} of {len(left)}"
    yield Figure(f"{name} chain: the leaver's keys retired", retired, "all", bool(left) and not left & keys)
    yield Figure(f"{name} chain: labels that crept", "; ".join(sorted(crept)) or "none", "none", not crept)
    named = {topic["topic_key"] for topic in first if topic["named"]} - left
    yield Figure(f"{name} chain: other labels still in use", f"{len(named & keys)} of {len(named)}")
    yield Figure(f"{name} chain: first keys still in use", f"{len(first_keys & keys)} of {len(first_keys)}")


def unrelated(bench: Bench) -> Iterator[Figure]:
    """Name every topic, then retrain on another corpus. Any label that carries over is listed."""
    if not bench.args.unrelated:
        yield Figure("unrelated corpus", "not run", "needs --unrelated", False)
        return
    texts = np.array([document.text for document in read_documents(bench.args.unrelated)], object)
    before = bench.train("unrelated", bench.pool.texts[: bench.args.size])
    before.name_topics({topic["topic_id"]: topic["label"] for topic in before.topics()})
    for mode in ("fresh", "refit"):
        kept = bench.train("unrelated", texts, mode=mode, promote="never").changes()["kept"]
        carried = "; ".join(f"{topic['label']} -> {' '.join(topic['words'])}" for topic in kept)
        yield Figure(f"unrelated corpus, {mode}: labels carried", carried or "none", "none", not kept)


def auto(bench: Bench) -> Iterator[Figure]:
    """Texts drawn from the LDA model itself, with topics that share words."""
    n_words, rng = 2_000, np.random.default_rng(bench.args.seed)
    words = np.array([f"w{number}" for number in range(n_words)])
    for n_topics in (5, 15, 40):
        beta = rng.dirichlet(np.full(n_words, 0.05), n_topics)
        mixtures = rng.dirichlet(np.full(n_topics, 0.1), bench.args.size // 4) @ beta
        rows = rng.multinomial(100, mixtures / mixtures.sum(axis=1, keepdims=True))
        documents = np.array([" ".join(np.repeat(words, row)) for row in rows], object)
        chosen = bench.train(f"auto-{n_topics}", documents, n_topics="auto").info()["n_topics"]
        is_close = abs(chosen - n_topics) <= n_topics / 5
        yield Figure(f"auto on {n_topics} planted topics", chosen, "within 20%", is_close)


SCENARIOS = {scenario.__name__: scenario for scenario in (refit, update, new_subject, chain, unrelated, auto)}


def read_posts(path: Path) -> Posts:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return Posts(np.array([row["text"] for row in rows], object), np.array([row["label"] for row in rows]))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="in random order; the last 15%% are held out")
    parser.add_argument("--unrelated", type=Path, help="a corpus on other subjects, in any supported format")
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--size", type=int, default=8_000, help="posts in a training set")
    parser.add_argument("--topics", type=int, default=20)
    parser.add_argument("--algorithm", default="vem")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--newcomer", default="sci.space", help="the label that enters")
    parser.add_argument(
        "--words", nargs="+", default=["orbit", "launch"], help="expected of the newcomer's topic"
    )
    parser.add_argument("--leaver", default="sci.crypt", help="the label that leaves")
    parser.add_argument(
        "--skip-peer", action="store_true", help="leave scikit-learn out, which takes longest"
    )
    args = parser.parse_args()

    posts, missed = read_posts(args.corpus), False
    n_pool = round(len(posts) * (1 - HELD_OUT_SHARE))
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        bench = Bench(server, posts[:n_pool], posts[n_pool:], args)
        for name in args.only:
            for figure in SCENARIOS[name](bench):
                verdict = f"  [{figure.target}: {'met' if figure.met else 'MISSED'}]" if figure.target else ""
                print(f"{figure.what}: {figure.value}{verdict}", flush=True)
                missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
