"""What a retraining is held back for, and what it is not."""

import random

import pytest

from lda_engine import TrainOptions, loads, train
from lda_engine.retraining.promotion import RISKS
from tests.support.tickets import THEMES

QUEUES = ("billing", "shipping", "login")


def export(queues=QUEUES, each=100, seed=1):
    """Each ticket has a few words of its queue, and a few of any."""
    rng, anything = random.Random(seed), " ".join(THEMES[queue] for queue in queues).split()
    return [
        {"text": " ".join(rng.sample(THEMES[queue].split(), 5) + rng.sample(anything, 3)), "category": queue}
        for _ in range(each)
        for queue in queues
    ]


def relabelled(label, rows=None):
    rng = random.Random(0)
    return [row | {"category": label(row["category"], rng)} for row in rows or export()]


def rewritten(text):
    return [row | {"text": text(row["text"])} for row in export()]


def texts(rows):
    return [row["text"] for row in rows]


def shuffled(_, rng):
    return rng.choice(QUEUES)


def swapped(name, _):
    return {"billing": "login", "login": "billing"}.get(name, name)


def risks(documents, parent, **options):
    model = train(documents, TrainOptions(**options), parent=parent, n_threads=1)
    return {warning.code: warning.detail for warning in model.info.warnings if warning.code in RISKS}


@pytest.fixture(scope="module")
def taught():
    return loads(train(export(seed=0), n_threads=1).to_bytes())


@pytest.fixture(scope="module")
def untaught():
    return train(texts(export(seed=0)), TrainOptions(n_topics=3), n_threads=1)


BROKEN = {
    "shuffled": (relabelled(shuffled), {}, "accuracy_fell", "out of step"),
    "shuffled, fresh": (relabelled(shuffled), {"mode": "fresh"}, "accuracy_fell", "out of step"),
    "ids": (relabelled(lambda name, _: str(len(name))), {}, "categories_changed", "column may be the wrong"),
    "swapped": (relabelled(swapped), {}, "categories_changed", "'billing' as 'login'"),
    "queue missing": (export(QUEUES[:2]), {}, "categories_changed", "'login'"),
    "cut": (export(each=5), {}, "corpus_shrank", "15 documents"),
    "crowded out": (export(each=15) + export(["login"], 300), {}, "corpus_shrank", "outside the largest"),
    "cut short": (rewritten(lambda text: text.split()[0]), {}, "text_changed", "cut short"),
    "other language": (rewritten(lambda text: text[::-1]), {}, "text_changed", "language"),
    "update, swapped": (relabelled(swapped), {"mode": "update"}, "categories_changed", "swapped"),
    "update, shuffled": (relabelled(shuffled), {"mode": "update"}, "accuracy_fell", "out of step"),
}


@pytest.mark.parametrize(("rows", "options", "code", "cause"), BROKEN.values(), ids=BROKEN)
def test_a_broken_export_is_a_risk_whose_cause_is_named(taught, rows, options, code, cause):
    assert cause in risks(rows, taught, **options)[code]


SOUND = {
    "other tickets": (export(), {}),
    "grown": (export(seed=0) + export(), {}),
    "new category": (export(THEMES), {}),
    "new category by update": (export(["hardware"]), {"mode": "update"}),
    "fresh": (export(), {"mode": "fresh"}),
    "more topics": (export(), {"n_topics": 9}),
    "flood": (export() + export(["login"], 900, seed=2), {}),
    "queue retired": (export(QUEUES[:2], 150), {"categories": list(QUEUES[:2])}),
}


@pytest.mark.parametrize(("rows", "options"), SOUND.values(), ids=SOUND)
def test_what_is_sound_or_asked_for_is_no_risk(taught, rows, options):
    assert risks(rows, taught, **options) == {}


def test_a_model_of_names_gives_way_to_a_small_export_but_not_to_other_names():
    named = train(texts(export(seed=0)), TrainOptions(categories=list(QUEUES)), n_threads=1)
    assert "categories_changed" in risks(relabelled(lambda name, _: f"q{len(name)}"), named)
    unforeseen = relabelled(lambda *_: "login", export(["hardware"], 20))
    assert risks(export(each=30) + unforeseen, named) == {}
    assert "corpus_shrank" in risks(relabelled(swapped, export(each=30)), named)
    assert "Names may be swapped" in risks(relabelled(swapped), named)["categories_changed"]


def test_an_update_does_not_lower_the_bar_for_the_next_refit(taught):
    updated = train(export(each=4), TrainOptions(mode="update"), parent=taught, n_threads=1)
    assert "corpus_shrank" in risks(export(each=5), updated)
    assert "accuracy_fell" in risks(relabelled(shuffled), updated)


def test_rerouted_counts_categories_where_there_are_some(taught):
    model = train(relabelled(lambda name, _: name[:3]), parent=taught, n_threads=1)
    assert model.changes.rerouted == 1
    assert train(export(), TrainOptions(n_topics=9), parent=taught, n_threads=1).changes.rerouted < 0.05


def test_without_labels_topic_keys_are_judged_unless_the_request_gives_them_up(untaught):
    unrelated = texts(rewritten(lambda text: text[::-1]))
    assert risks(texts(export()), untaught) == {}
    assert risks(texts(export()), untaught, n_topics=8) == {}
    assert risks(export(), untaught) == {}
    assert risks(unrelated, untaught).keys() == {"text_changed", "many_rerouted"}
    assert risks(unrelated, untaught, mode="fresh") == {}


def test_accuracy_is_not_flattered_by_copies_or_by_a_parent_that_knows_the_answers():
    rng = random.Random(0)
    noise = [{"text": f"ticket w{n}a w{n}b", "category": rng.choice(QUEUES)} for n in range(150)] * 3
    first = train(noise, n_threads=1)
    assert first.evaluate(noise).accuracy > 0.9
    assert first.info.quality.accuracy < 0.5
    assert train(noise, parent=first, n_threads=1).info.quality.accuracy < 0.5


def test_merged_topics_bring_their_baseline(untaught):
    first, second, _ = untaught.topic_keys
    merged = train([], TrainOptions(merge=[[first, second]]), parent=untaught)
    assert merged.info.baseline.topics.keys() == {*merged.topic_keys}
    assert merged.info.baseline.topics[first].documents == pytest.approx(200, abs=10)
