"""Training for the topic id, and topics that can be shown as they come."""

import random
import re
from collections import Counter
from itertools import cycle

import numpy as np
import pytest
from scipy.special import softmax

from lda_engine import (
    LDA,
    Document,
    InvalidOptionsError,
    TextOptions,
    TrainOptions,
    loads,
    train,
)
from lda_engine.counts import Counts
from lda_engine.kernels import grouping
from lda_engine.kernels.table import as_matrix, by_word, zero_table
from tests.support.tickets import THEMES

CHATTER = "okay right gonna basically stuff yeah kinda anyway"


def said(theme, rng, n_words=6):
    """Half of it is chatter that no stop list has, and some words come in the plural."""
    words = rng.choices(THEMES[theme].split(), range(16, 4, -1), k=n_words)
    words = [word + "s" * (rng.random() < 0.3 and word[-1] in "dltr") for word in words]
    return " ".join(rng.sample(words + rng.choices(CHATTER.split(), k=n_words), 2 * n_words))


def corpus(n_documents=240, n_words=6, seed=0):
    rng = random.Random(seed)
    themes = [theme for theme, _ in zip(cycle(THEMES), range(n_documents))]
    return [said(theme, rng, n_words) for theme in themes], themes


TEXTS, LABELS = corpus()
NEW_TEXTS, NEW_LABELS = corpus(80, 3, seed=1)


def routes_each_theme_to_its_own_topic(model):
    pairs = set(zip(NEW_LABELS, model.infer(NEW_TEXTS).topic_id.tolist(), strict=True))
    return len(pairs) == len(THEMES) == len({topic for _, topic in pairs})


def codes(model):
    return [warning.code for warning in model.info.warnings]


@pytest.fixture(scope="module")
def model():
    return train(TEXTS, TrainOptions(n_topics=4))


def test_it_routes_right_and_the_same_at_any_thread_count():
    options = TrainOptions(n_topics=4)
    one, three = (train(TEXTS, options, n_threads=n_threads) for n_threads in (1, 3))
    assert routes_each_theme_to_its_own_topic(one)
    np.testing.assert_array_equal(one.beta, three.beta)
    np.testing.assert_allclose(one.shares, 0.25, atol=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_a_handful_of_documents_is_sorted_right(seed):
    texts = ["refund the charge on my invoice", "the invoice shows a charge", "a charge but no refund"]
    texts += ["the courier lost my parcel", "tracking says the courier has it", "parcel tracking is blank"]
    ids = train(texts, TrainOptions(n_topics=2, seed=seed)).infer(texts).topic_id.tolist()
    assert ids in ([0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0])


@pytest.mark.parametrize(
    "texts", [["word"], ["same words"] * 30, ["one text", ""], ["red fox", "blue whale"], ["a1 b2 c3 " * 900]]
)
@pytest.mark.parametrize("n_topics", [1, 5])
def test_a_degenerate_corpus_gives_a_model_that_loads_and_answers(texts, n_topics):
    model = loads(train(texts, TrainOptions(n_topics=n_topics)).to_bytes())
    assert model.infer(texts[:1])[0].status == "ok"
    assert all(model.default_labels)


def test_the_aim_follows_the_documents_and_the_trainer_and_is_inherited(model):
    def aim(documents, parent=None, **options):
        return train(
            documents, TrainOptions(n_topics=4, max_iter=8, **options), parent=parent
        ).info.options.fit_for

    tokens = [text.split() for text in TEXTS]
    assert (model.info.options.fit_for, aim(TEXTS, algorithm="online")) == ("topic_id", "topic_id")
    assert (aim(tokens), aim(TEXTS, algorithm="gibbs")) == ("likelihood", "likelihood")
    assert (
        aim(tokens, model, mode="refit") == aim(TEXTS, model, mode="update", algorithm="gibbs") == "topic_id"
    )


def test_more_topics_than_subjects_divide_them_and_leave_none_empty():
    texts, themes = corpus(240, 60)
    parts = [f"{theme}{'abc'[number % 3]}" for number, theme in enumerate(themes)]
    texts = [f"{text} {part}x {part}y {part}z" for text, part in zip(texts, parts, strict=True)]
    model = train(texts, TrainOptions(n_topics=12, guide="none"))
    assert len(set(model.infer([f"{part}x" for part in parts]).topic_id.tolist())) >= 10


@pytest.mark.parametrize("taught", [False, True])
def test_the_documents_beyond_the_sample_are_counted_too(monkeypatch, taught):
    monkeypatch.setattr("lda_engine.fitting.topic_id.settings.SAMPLE_TOKENS", 1200)
    monkeypatch.setattr("lda_engine.fitting.topic_id.settings.DOCUMENTS_A_CATEGORY", 1)
    texts, themes = corpus(2400)
    rare = [f"rare{chr(97 + number % 20)}{theme}" for number, theme in enumerate(themes[:80])]
    texts[:80] = map(" ".join, zip(texts[:80], rare, strict=True))
    documents = [
        Document(text=text, category=theme if taught else None)
        for text, theme in zip(texts, themes, strict=True)
    ]
    model = train(documents, TrainOptions(n_topics=4, text={"min_df": 1}))

    assert routes_each_theme_to_its_own_topic(model)
    assert model.infer(rare).topic_id.tolist() == model.infer(texts[80:160]).topic_id.tolist()


def test_the_iterations_follow_max_iter_and_tol(model):
    reports = []
    capped = train(TEXTS, TrainOptions(n_topics=4, max_iter=7, tol=0), progress=reports.append)

    assert [report.record for report in reports if report.record] == list(capped.info.history)
    assert (len(capped.info.history), capped.info.stop_reason) == (7, "max_iter")
    assert model.info.stop_reason == "tolerance"
    assert model.info.history[-1].gamma_change < model.info.options.tol


def test_priors_that_are_given_stay():
    model = train(TEXTS, TrainOptions(n_topics=4, alpha=0.3, eta=0.07))
    assert (model.alpha.tolist(), model.eta) == ([0.3] * 4, 0.07)


def test_a_document_on_two_subjects_gets_a_mixture(model):
    billing, login = "invoice refund payment charge card receipt", "password account reset"
    first, second, both = model.infer([billing, login, f"{billing} {login}"])
    np.testing.assert_allclose(both.theta[[first.topic_id, second.topic_id]], [2 / 3, 1 / 3], atol=0.08)


@pytest.mark.parametrize("fit_for", ["topic_id", "likelihood"])
def test_top_words_and_labels_have_no_filler_twin_handle_or_mask(fit_for):
    texts = [f"@{theme}desk XXXX {text}" for text, theme in zip(TEXTS, LABELS, strict=True)]
    model = loads(train(texts, TrainOptions(n_topics=4, fit_for=fit_for)).to_bytes())
    themes_words = set(" ".join(THEMES.values()).split())
    for topic in model.topics():
        words = [entry.word for entry in topic.words]
        assert {word if word in themes_words else word[:-1] for word in words} <= themes_words
        assert len(stems := {word.removesuffix("s") for word in words}) == 10
        assert {word.removesuffix("s") for word in re.findall(r"\w+", topic.label.lower())} < stems
    assert {"card", "cards", "okay"} <= set(model.vocabulary)


def test_inflections_answer_alike_and_filler_favours_no_topic(model):
    card, cards, padded = model.infer([["card"], {"counts": {"cards": 1}}, "okay card yeah"])
    np.testing.assert_allclose(card.gamma, cards.gamma, rtol=1e-4)
    assert padded.topic_id == card.topic_id
    filler = model.beta[:, model.vocabulary.index("okay")]
    assert filler.max() < 1.01 * filler.min()


def test_a_word_that_the_user_keeps_is_never_filler():
    model = train(TEXTS, TrainOptions(n_topics=4, text=TextOptions(keep_words=["okay"])))
    shown = {entry.word for entry in model.topic(0, top_n=1000).words}
    assert "okay" in shown and "yeah" not in shown


def test_a_few_very_long_documents_are_read_in_passages():
    rng = random.Random(0)
    lectures = [" ".join(said(theme, rng, 400) for theme in rng.sample(list(THEMES), 4)) for _ in range(3)]
    model = train(lectures, TrainOptions(n_topics=4))
    assert routes_each_theme_to_its_own_topic(model)
    assert model.info.corpus.n_documents == 3


@pytest.mark.parametrize("fit_for", ["topic_id", "likelihood"])
def test_a_flood_of_copies_takes_no_topic_and_is_reported(fit_for, model):
    flood = [f"Automatic reply {number}: away until Monday" for number in range(500)]
    flooded = train(TEXTS + flood, TrainOptions(n_topics=4, fit_for=fit_for))
    assert flooded.shares.max() < 0.4
    assert not any("monday" in label for label in flooded.default_labels)
    assert "499 of 740 documents" in flooded.info.warnings[codes(flooded).index("duplicate_documents")].detail
    assert codes(model) == []


@pytest.mark.parametrize("algorithm", ["vem", "online", "gibbs"])
def test_a_learned_alpha_lets_no_topic_swallow_short_documents(algorithm):
    rng = np.random.default_rng(0)
    counts, everyday = np.zeros((2000, 150)), 1 / np.arange(1, 31)
    for row in counts:
        words = rng.choice(30, rng.poisson(2), p=everyday / everyday.sum())
        np.add.at(row, [*words, 30 + 3 * rng.integers(40) + rng.integers(3)], 1)
    max_iter = 150 if algorithm == "gibbs" else 10
    theta = LDA(100, algorithm=algorithm, max_iter=max_iter, random_state=0).fit_transform(counts)
    assert np.bincount(theta.argmax(axis=1)).max() < 0.15 * len(counts)


def test_a_topic_that_swallows_the_corpus_is_reported_with_the_cure():
    model = train(TEXTS, TrainOptions(n_topics=4, alpha=[50.0, 0.01, 0.01, 0.01]))
    assert "leave `alpha`" in model.info.warnings[codes(model).index("dominant_topic")].detail


def test_scores_and_memberships_are_those_of_their_formulas():
    rng = np.random.default_rng(0)
    x, n_groups = rng.poisson(0.3, (30, 50)) + np.eye(30, 50), 19
    memberships, (emphasis, rarity) = rng.dirichlet(np.ones(n_groups), 30), rng.uniform(0.5, 9, (2, 50))
    counts, table, scores = x.T @ memberships, by_word(memberships.T), zero_table(30, n_groups)
    by_group = by_word(counts.T)
    arrays = emphasis.astype("f4"), by_group, by_group.sum(axis=0), rarity.astype("f4")
    grouping.score_documents(Counts.from_sparse(x), *arrays, table, scores)
    expected = np.empty_like(memberships)
    for d, row in enumerate(x):
        others = counts - np.outer(row, memberships[d])
        q = row * emphasis / np.linalg.norm(row * emphasis)
        expected[d] = q @ np.log1p(rarity[:, None] * others / others.sum(axis=0))
    np.testing.assert_allclose(as_matrix(scores, n_groups), expected, atol=1e-4)
    assert grouping.spread(scores, n_groups) == pytest.approx(expected.std(axis=1).mean(), rel=1e-2)

    allowed, kinds = (
        np.array([np.ones(n_groups), np.arange(n_groups) % 3 == 0]),
        np.arange(30, dtype="i4") % 2,
    )
    grouping.move_memberships(scores, 40.0, by_word(allowed.T), kinds, table)
    wanted = softmax(np.where(allowed[kinds], 40 * expected, -np.inf), axis=1)
    np.testing.assert_allclose(as_matrix(table, n_groups), wanted, atol=2e-3)


def test_held_out_perplexity_tells_a_good_model_from_a_poor_one():
    def perplexity(**options):
        return train(TEXTS, TrainOptions(holdout=0.3, **options)).info.quality.perplexity

    assert perplexity(n_topics=4) < perplexity(n_topics=2) < perplexity(n_topics=1)
    assert perplexity(n_topics=4) == pytest.approx(perplexity(n_topics=4, fit_for="likelihood"), rel=0.15)


QUEUES = {"billing": "money", "shipping": "goods", "hardware": "goods", "login": "access"}


def sorted_into(queues, most=None):
    return [
        Document(text=text, category=queues.get(theme) if most is None or number < most else None)
        for number, (text, theme) in enumerate(zip(TEXTS, LABELS, strict=True))
    ]


def routes_to(model, queues):
    return model.infer(NEW_TEXTS).category == [queues.get(theme) for theme in NEW_LABELS]


@pytest.mark.parametrize("most", [8, 240])
def test_categories_teach_the_model_on_all_documents_or_a_few(most):
    assert routes_to(loads(train(sorted_into(QUEUES, most)).to_bytes()), QUEUES)


def test_topics_within_a_category_are_its_sub_themes():
    model = train(sorted_into(QUEUES), TrainOptions(n_topics=4))
    assert Counter(model.categories.values()) == Counter(QUEUES.values())
    assert routes_each_theme_to_its_own_topic(model)


def test_a_spare_topic_collects_what_no_category_covers():
    queues = {"billing": "money", "login": "access"}
    assert routes_to(train(sorted_into(queues, 40)), queues)


def test_retraining_keeps_categories_and_makes_room_for_a_new_one():
    themes = {theme: theme for theme in THEMES}
    old = [document for document in sorted_into(themes) if document.category != "login"]
    new = [document for document in sorted_into(themes) if document.category == "login"]
    parent = train(old)
    for mode, documents in (("update", new), ("refit", old + new)):
        model = train(documents, TrainOptions(mode=mode), parent=parent)
        assert routes_to(model, themes)
        assert model.topic_keys[:3] == parent.topic_keys


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n_topics": 2}, "need at least 3 topics"), ({"fit_for": "likelihood"}, "Categories teach only")],
)
def test_options_that_categories_rule_out_are_refused(options, message):
    with pytest.raises(InvalidOptionsError, match=message):
        train(sorted_into(QUEUES), TrainOptions(**options))


def test_a_category_whose_only_document_is_a_stop_word_is_learned():
    model = train([*sorted_into(QUEUES), Document(text="the", category="lonely")])
    assert model.infer(["the"]).category == ["lonely"]
