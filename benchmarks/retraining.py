"""Whether topics keep their ids, keys and labels through retraining. Quality figures, not timings.

    python -m benchmarks.retraining newsgroups.jsonl.gz --unrelated ap.txt.gz

The corpus is JSON Lines (gzip allowed) with `text` and `label`. The exit status is 1 if a target is missed.
"""

import argparse
import gzip
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from lda_engine import Model, TrainOptions, read_documents, train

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
class Bench:
    pool: Posts
    held_out: Posts
    args: argparse.Namespace

    def train(self, posts: Posts, parent: Model | None = None, *, seed: int = 0, **options: object) -> Model:
        defaults = {"n_topics": self.args.topics, "algorithm": self.args.algorithm}
        chosen = TrainOptions.model_validate(defaults | options | {"seed": self.args.seed + seed})
        return train(posts.texts, chosen, parent=parent, n_threads=self.args.threads)

    def ids(self, model: Model, posts: Posts) -> np.ndarray:
        return model.infer(posts.texts, n_threads=self.args.threads).topic_id

    def profiles(self, model: Model, absent: str = "") -> dict[str, np.ndarray]:
        """For each subject, (K,) the share of each topic's held-out tokens that comes from that subject."""
        posts = self.held_out[self.held_out.subjects != absent]
        theta = model.infer(posts.texts, n_threads=self.args.threads).theta
        theta = np.where(theta == theta.max(axis=1, keepdims=True), theta, 0)
        totals = np.maximum(theta.sum(axis=0), 1e-9)
        return {s: theta[posts.subjects == s].sum(axis=0) / totals for s in np.unique(posts.subjects)}


def refit(bench: Bench) -> Iterator[Figure]:
    """Train on one set of posts, then refit on others with another seed."""
    size, held_out = bench.args.size, bench.held_out
    first, second = bench.pool[:size], bench.pool[size : 2 * size]
    before = bench.train(first)
    after = bench.train(second, before, seed=1, mode="refit", holdout=0.0)
    fresh = bench.train(second, before, seed=1)
    ids = bench.ids(before, held_out)
    kept = np.mean(ids == bench.ids(after, held_out))
    yield Figure("refit: held-out posts that keep their id", f"{kept:.1%}", "at least 85%", kept >= 0.85)
    yield Figure("refit: topics that keep their key", f"{len(after.changes.kept)} of {before.n_topics}")
    ours, theirs = _perplexity(after, held_out), _perplexity(fresh, held_out)
    ratio = f"{ours:,.0f} / {theirs:,.0f} = {ours / theirs:.3f}"
    yield Figure("refit: perplexity over a fresh fit's", ratio, "at most 1.03", ours <= 1.03 * theirs)
    yield Figure(
        "fresh, then matched: posts that keep their id", f"{np.mean(ids == bench.ids(fresh, held_out)):.1%}"
    )
    if not bench.args.skip_peer:
        old, new = (_sklearn_ids(bench, posts, seed) for seed, posts in enumerate((first, second)))
        table = np.zeros((bench.args.topics,) * 2)
        np.add.at(table, (old, new), 1)
        best = table[linear_sum_assignment(table, maximize=True)].sum() / len(old)
        yield Figure("scikit-learn: posts that keep their id", f"{np.mean(old == new):.1%}")
        yield Figure("scikit-learn: the same under the best renumbering", f"{best:.1%}")


def _perplexity(model: Model, posts: Posts) -> float:
    from lda_engine.documents import Document
    from lda_engine.evaluation.measures import perplexity

    parameters = model._parameters
    counts = parameters.encoder.encode([Document(text=text) for text in posts.texts]).counts
    return perplexity(parameters.beta, parameters.alpha, [counts])


def _sklearn_ids(bench: Bench, posts: Posts, seed: int) -> np.ndarray:
    vectorizer = CountVectorizer(stop_words="english", min_df=2, max_df=0.95)
    lda = LatentDirichletAllocation(bench.args.topics, max_iter=30, random_state=bench.args.seed + seed)
    lda.fit(vectorizer.fit_transform(posts.texts))
    return lda.transform(vectorizer.transform(bench.held_out.texts)).argmax(axis=1)


def update(bench: Bench) -> Iterator[Figure]:
    """Train without the newcomer, then update with its posts and one more topic."""
    newcomer, wanted = bench.args.newcomer, bench.args.words
    before = bench.train(bench.pool[bench.pool.subjects != newcomer])
    posts = bench.pool[bench.pool.subjects == newcomer]
    after = bench.train(posts, before, mode="update", n_topics=before.n_topics + 1)
    new = [topic.words for topic in after.changes.new]
    found = any(set(wanted) <= set(words) for words in new)
    yield Figure(
        "update: the new topic's words", " | ".join(map(" ".join, new)), f"has {', '.join(wanted)}", found
    )
    others = bench.held_out[bench.held_out.subjects != newcomer]
    kept = np.mean(bench.ids(before, others) == bench.ids(after, others))
    yield Figure("update: other posts that keep their id", f"{kept:.1%}", "at least 90%", kept >= 0.9)
    caught = np.mean(bench.ids(after, bench.held_out[bench.held_out.subjects == newcomer]) == before.n_topics)
    yield Figure("update: the newcomer's posts in the new topic", f"{caught:.1%}")
    yield Figure("update: vocabulary", f"{len(before.vocabulary):,} to {len(after.vocabulary):,} words")


def chain(bench: Bench) -> Iterator[Figure]:
    """Ten refits at fixed K, in which one subject enters and another leaves: at once, then little by little."""
    steps = np.arange(CHAIN_LENGTH + 1)
    yield from _chain(bench, "abrupt chain", (steps >= 3) * 1.0, (steps < 6) * 1.0)
    ramp = np.clip((steps - 1) / (CHAIN_LENGTH - 3), 0, 1)
    yield from _chain(bench, "gradual chain", ramp, 1 - ramp)


def _chain(bench: Bench, name: str, entering: np.ndarray, leaving: np.ndarray) -> Iterator[Figure]:
    newcomer, leaver, pool = bench.args.newcomer, bench.args.leaver, bench.pool
    rng = np.random.default_rng(bench.args.seed)

    def corpus(step: int) -> Posts:
        presence = np.select(
            [pool.subjects == newcomer, pool.subjects == leaver], [entering[step], leaving[step]], 1
        )
        return pool[rng.random(len(pool)) < presence * bench.args.size / len(pool)]

    first = bench.train(corpus(0))
    subjects = _subjects(bench.profiles(first, absent=newcomer))
    model = first = first.with_labels({first.topic_keys[k]: subject for k, subject in subjects.items()})
    crept = set()
    for step in range(1, CHAIN_LENGTH + 1):
        model = bench.train(corpus(step), model, seed=step, mode="refit")
        profiles = bench.profiles(
            model, absent=newcomer if not entering[step] else leaver * (not leaving[step])
        )
        now = _subjects(profiles)
        crept |= {
            f"{model.label(k)} onto {subject}"
            for k, subject in now.items()
            if model.labels.get(model.topic_keys[k], subject) != subject
        }

    own = [k for k, subject in now.items() if subject == newcomer]
    has_new_key = bool(own) and not {model.topic_keys[k] for k in own} & set(first.topic_keys)
    words = " | ".join(model.default_labels[k] for k in own) or "none"
    yield Figure(f"{name}: the newcomer's topic", words, "under a new key", has_new_key)
    left = {key for key, label in first.labels.items() if label == leaver}
    retired = left - set(model.topic_keys)
    yield Figure(
        f"{name}: the leaver's keys retired",
        f"{len(retired)} of {len(left)}",
        "all",
        bool(left) and retired == left,
    )
    yield Figure(f"{name}: labels that crept", "; ".join(sorted(crept)) or "none", "none", not crept)
    stayed = len(first.labels) - len(left)
    yield Figure(f"{name}: other labels still in use", f"{len(model.labels.keys() - left)} of {stayed}")
    yield Figure(
        f"{name}: first keys still in use",
        f"{len(set(first.topic_keys) & set(model.topic_keys))} of {first.n_topics}",
    )


def _subjects(profiles: dict[str, np.ndarray]) -> dict[int, str]:
    """The topics whose posts are mostly of one subject."""
    return {
        int(k): str(subject) for subject, shares in profiles.items() for k in np.flatnonzero(shares > 0.5)
    }


def unrelated(bench: Bench) -> Iterator[Figure]:
    """Name every topic, then retrain on another corpus. Labels that carry over are listed with both topics' words."""
    if not bench.args.unrelated:
        yield Figure("unrelated corpus", "not run", "needs --unrelated", False)
        return
    texts = np.array([document.text for document in read_documents(bench.args.unrelated)], object)
    before = bench.train(bench.pool[: bench.args.size])
    before = before.with_labels(dict(zip(before.topic_keys, before.default_labels, strict=True)))
    for mode in ("fresh", "refit"):
        after = bench.train(Posts(texts, texts), before, mode=mode)
        carried = [f"{topic.label} -> {' '.join(topic.words)}" for topic in after.changes.kept]
        yield Figure(
            f"unrelated corpus, {mode}: labels carried", "; ".join(carried) or "none", "none", not carried
        )


def auto(bench: Bench) -> Iterator[Figure]:
    """Corpora drawn from the LDA model itself, with topics that share words."""
    n_words, rng = 2_000, np.random.default_rng(bench.args.seed)
    for n_topics in (5, 15, 40):
        beta = rng.dirichlet(np.full(n_words, 0.05), n_topics)
        mixtures = rng.dirichlet(np.full(n_topics, 0.1), bench.args.size // 4) @ beta
        rows = rng.multinomial(100, mixtures / mixtures.sum(axis=1, keepdims=True))
        documents = np.array([{"counts": {f"w{w}": row[w] for w in np.flatnonzero(row)}} for row in rows])
        chosen = bench.train(Posts(documents, documents), n_topics="auto").n_topics
        yield Figure(
            f"auto on {n_topics} planted topics", chosen, "within 20%", abs(chosen - n_topics) <= n_topics / 5
        )


SCENARIOS = {scenario.__name__: scenario for scenario in (refit, update, chain, unrelated, auto)}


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
    parser.add_argument("--threads", type=int)
    parser.add_argument("--newcomer", default="sci.space", help="the label that enters")
    parser.add_argument(
        "--words", nargs="+", default=["orbit", "launch"], help="expected of the newcomer's topic"
    )
    parser.add_argument("--leaver", default="sci.crypt", help="the label that leaves")
    parser.add_argument(
        "--skip-peer", action="store_true", help="leave scikit-learn out, which takes longest"
    )
    args = parser.parse_args()

    posts = read_posts(args.corpus)
    n_pool = round(len(posts) * (1 - HELD_OUT_SHARE))
    bench, missed = Bench(posts[:n_pool], posts[n_pool:], args), False
    for name in args.only:
        for figure in SCENARIOS[name](bench):
            verdict = f"  [{figure.target}: {'met' if figure.met else 'MISSED'}]" if figure.target else ""
            print(f"{figure.what}: {figure.value}{verdict}", flush=True)
            missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
