"""What corrections teach, and what /evaluate finds in traffic: over HTTP, with default options.

    python -m benchmarks.retraining queries.jsonl.gz commands.jsonl.gz news.jsonl.gz --only corrected

The corpora's labels stand in for the people who correct and label. Quality figures, not timings.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.exports import Rows, by_size, unlabelled
from benchmarks.figures import Figure
from tests.support.server import Server

TAUGHT, TRAFFIC, NEW, CORRECTED, LABELLED = 3_000, 2_000, 60, 100, 200
_NOISE = 0.5  # points of accuracy, by which two sound trainings differ


@dataclass(frozen=True)
class Desk:
    """One model's name on a server."""

    server: Server
    model: str

    def post(self, path: str, **body: object) -> Any:
        return self.server.client.post(path, json=body).raise_for_status().json()

    def train(self, rows: Rows | None, parent: str | None = None, **options: object) -> str:
        """The new version's reference."""
        if parent:
            live = {"version": int(parent.partition("@")[2])}
            self.server.client.put(f"/models/{self.model}/live", json=live).raise_for_status()
        job = self.server.train(rows, model=self.model, **options)
        return f"{self.model}@{job['version']}"

    def correct(self, rows: Rows) -> None:
        self.post(f"/models/{self.model}/corrections", documents=rows)

    def is_right(self, rows: Rows, version: str | None = None) -> np.ndarray:
        """By default of the live version, so a job that is held back teaches nothing."""
        results = self.post("/infer", model=version or self.model, documents=unlabelled(rows))["results"]
        return np.array([one["category"] == row["category"] for one, row in zip(results, rows, strict=True)])

    def accuracy(self, rows: Rows, version: str | None = None) -> float:
        return 100 * float(self.is_right(rows, version).mean())

    def find(self, what: str, rows: Rows) -> Any:
        return self.post("/evaluate", model=self.model, documents=unlabelled(rows), include=[what])[what]


def corrected(desk: Desk, pool: Rows, held_out: Rows) -> Iterator[Figure]:
    """The later export has half the corrected documents, under the answer that was wrong."""
    export, traffic = pool[:TAUGHT], pool[TAUGHT:][:TRAFFIC]
    desk.train(export)
    before = desk.accuracy(held_out)
    wrong = [row for row, is_right in zip(traffic, desk.is_right(traffic), strict=True) if not is_right]
    wrong = wrong[:CORRECTED]
    answers = desk.post("/infer", model=desk.model, documents=unlabelled(wrong))["results"]
    stale = [row | {"category": one["category"]} for row, one in zip(wrong, answers, strict=True)][::2]
    desk.correct(wrong)
    for what, rows in (("the next job, with no documents", None), ("a later refit", export + stale)):
        desk.train(rows)
        learned, now = desk.accuracy(wrong), desk.accuracy(held_out)
        yield Figure(
            f"{len(wrong)} corrections after {what}", f"{learned:.0f}%", "at least 90%", learned >= 90
        )
        others = f"{before:.1f}% to {now:.1f}%"
        yield Figure("  other documents", others, f"no fall past {_NOISE}", now >= before - _NOISE)


def miscorrected(desk: Desk, pool: Rows, held_out: Rows) -> Iterator[Figure]:
    """One at a time, and each from the same version."""
    first, names, costs = desk.train(pool[:TAUGHT]), by_size(pool), []
    before = desk.accuracy(held_out)
    for row in pool[TAUGHT:][:3]:
        desk.correct([row | {"category": names[names.index(row["category"]) - 1]}])
        costs.append(before - desk.accuracy(held_out, desk.train(None, parent=first)))
        desk.server.client.delete(f"/models/{desk.model}/corrections").raise_for_status()
    yield Figure("one bad correction, the worst of 3", f"costs {max(costs):.2f}", "under 1", max(costs) < 1)


def updated(desk: Desk, pool: Rows, held_out: Rows) -> Iterator[Figure]:
    names = by_size(pool)
    old, new = names[0], names[len(names) // 2]
    rest = [row for row in pool if row["category"] != new]
    first = desk.train(rest[:TAUGHT])
    for what, name in (("one category", old), ("a new category", new)):
        others = [row for row in held_out if row["category"] not in (name, new)]
        own = [row for row in held_out if row["category"] == name]
        rows = [row for row in pool[::-1] if row["category"] == name][:LABELLED]
        version = desk.train(rows, mode="update", parent=first)
        changes = (
            f"{desk.accuracy(part, first):.1f}% to {desk.accuracy(part, version):.1f}%"
            for part in (own, others)
        )
        yield Figure(f"an update with {what}", "its documents {}, the others {}".format(*changes))


def new_subjects(desk: Desk, pool: Rows, held_out: Rows) -> Iterator[Figure]:
    """Four categories, from the largest to the smallest, are each left out of training in turn."""
    names, rng = by_size(pool), random.Random(0)
    for number, name in enumerate(names[:: max(len(names) // 4, 1)][:4]):
        rest = [row for row in pool + held_out if row["category"] != name]
        own = Desk(desk.server, f"{desk.model}-{number}")
        own.train(rest[:TAUGHT])
        traffic = [row for row in pool if row["category"] == name][:NEW]
        subjects = own.find("new_subjects", traffic + rng.sample(rest[TAUGHT:], TRAFFIC - len(traffic)))
        if not subjects:
            yield Figure(f"new subject {name}", "not found", "70% of each", False)
            continue
        positions, words = np.array(subjects[0]["positions"]), ", ".join(subjects[0]["words"][:5])
        recall, purity = (positions < len(traffic)).sum() / len(traffic), (positions < len(traffic)).mean()
        found = f"recall {recall:.0%}, purity {purity:.0%} ({words})"
        yield Figure(f"new subject {name}", found, "70% of each", min(recall, purity) >= 0.7)
    desk.train(pool[:TAUGHT])
    quiet = sum(
        not desk.find("new_subjects", rng.sample(pool[TAUGHT:] + held_out, TRAFFIC)) for _ in range(10)
    )
    yield Figure("usual traffic with no new subject", f"{quiet} of 10", "at least 9", quiet >= 9)


def labelled(desk: Desk, pool: Rows, held_out: Rows) -> Iterator[Figure]:
    """From the categories' names and unsorted documents. The labels come as corrections, all at once."""
    rows, scores = pool[:TAUGHT], []
    first = desk.train(unlabelled(rows), categories=by_size(pool))
    start, chosen = desk.accuracy(held_out), desk.find("worth_labelling", rows)[:LABELLED]
    for positions in (chosen, *(random.Random(seed).sample(range(len(rows)), LABELLED) for seed in range(3))):
        desk.correct([rows[at] for at in positions])
        scores.append(desk.accuracy(held_out, desk.train(unlabelled(rows), parent=first)))
        desk.server.client.delete(f"/models/{desk.model}/corrections").raise_for_status()
    best, *by_chance = scores
    found = f"{best:.1f}% if chosen, {', '.join(f'{each:.1f}%' for each in by_chance)} if random"
    yield Figure(f"{LABELLED} labels, from {start:.1f}%", found, "above each", best > max(by_chance))


SCENARIOS = corrected, miscorrected, updated, new_subjects, labelled
