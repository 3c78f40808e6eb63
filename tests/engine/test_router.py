"""Categories from words, pairs and meaning: from labels, from names alone, and several for a document."""

import csv
import random
from pathlib import Path

import numpy as np
import pytest

from lda_engine import Document, TrainOptions, loads, train
from tests.support.tickets import THEMES, tickets

SAMPLES = Path(__file__).parents[1] / "fixtures" / "text"
NAMES = {"billing": "Payments", "shipping": "Parcel delivery", "login": "Password", "hardware": "Devices"}


def labelled(name):
    rows = csv.reader((SAMPLES / name).read_text(encoding="utf-8").splitlines()[1:])
    return [Document(text=text, category=category) for text, category in rows]


def said(rng, *themes, n_words=5):
    return " ".join(word for theme in themes for word in rng.choices(THEMES[theme].split(), k=n_words))


@pytest.mark.parametrize("name", ["negation.csv", "c-sharp.csv", "rare-words.csv"])
def test_small_words_signs_and_rare_words_decide(name):
    documents = labelled(name)
    model = loads(train(documents).to_bytes())
    results = model.infer([document.text for document in documents])
    assert results.category == [document.category for document in documents]
    assert set(results.status) == {"ok"}


def test_a_negation_that_no_document_spells_so_is_understood():
    model = train(labelled("negation.csv"))
    texts = ["I do not want the newsletter", "I do want the newsletter"]
    assert model.infer(texts).category == ["opt_out", "opt_in"]


def test_the_order_of_words_counts():
    routes = {"north": "from Rome to Oslo", "south": "from Oslo to Rome"}
    verbs = ["fly", "drive", "travel", "sail", "ride", "walk"]
    model = train([Document(text=f"{verb} {way}", category=c) for c, way in routes.items() for verb in verbs])
    assert model.infer([f"go {way}" for way in routes.values()]).category == [*routes]


@pytest.fixture(scope="module")
def themed():
    rng = random.Random(0)
    return [Document(text=said(rng, theme), category=theme) for theme in [*THEMES] * 30]


def test_a_word_that_the_corpus_lacks_counts_by_its_meaning_unless_the_guide_is_off(themed):
    unseen = ["money", "shipping", "authentication", "laptop"]
    assert loads(train(themed).to_bytes()).infer(unseen).category == [*THEMES]
    assert train(themed, TrainOptions(guide="none")).infer(unseen[:1]).status == ["no_known_words"]


@pytest.mark.parametrize("text", [{"stop_list": "sklearn"}, {"stop_words": ["not", "don't", "no"]}])
def test_a_stop_list_that_the_caller_gives_holds_for_categories_too(text):
    model = train(labelled("negation.csv"), TrainOptions(text=text))
    denied, wanted = model.infer(["I do not want the newsletter", "I do want the newsletter"])
    assert denied.category_probability == pytest.approx(wanted.category_probability, abs=0.1)
    assert denied.category == wanted.category


@pytest.mark.parametrize("n_labelled", [0, 12])
def test_names_teach_categories_that_have_few_labelled_documents_or_none(n_labelled):
    texts, truth = tickets(*THEMES), [*NAMES.values()] * 40
    documents = [
        Document(text=text, category=truth[at] if at < n_labelled else None) for at, text in enumerate(texts)
    ]
    model = train(documents, TrainOptions(categories=[*NAMES.values()]))
    assert model.infer(texts).category == truth


def test_a_description_teaches_a_name_that_says_nothing():
    described = {"Q1": "refunds and invoices", "Q2": "late parcels", "Q3": "passwords", "Q4": "batteries"}
    texts = tickets(*THEMES)
    assert train(texts, TrainOptions(categories=described)).infer(texts[:4]).category == [*described]


def test_a_document_with_several_categories_teaches_each():
    rng = random.Random(0)
    drawn = [rng.sample([*THEMES], rng.choice([1, 2])) for _ in range(200)]
    model = train([Document(text=said(rng, *themes), category=themes) for themes in drawn])
    (first, second, third), *_ = model.infer([said(rng, "billing", "login")]).top_categories(3)
    assert {first["category"], second["category"]} == {"billing", "login"}
    assert second["probability"] > 0.7 > 0.3 > third["probability"]


@pytest.mark.parametrize("wrong", [0, 0.3])
def test_the_probability_and_the_jobs_accuracy_are_the_chance_of_being_right(wrong):
    rng = random.Random(0)

    def draw(n):
        themes = rng.choices([*THEMES], k=n)
        others = [rng.choice(sorted(set(THEMES) - {theme})) for theme in themes]
        labels = [
            other if rng.random() < wrong else theme for theme, other in zip(themes, others, strict=True)
        ]
        return [said(rng, theme) for theme in themes], labels

    model = train([Document(text=text, category=label) for text, label in zip(*draw(1500), strict=True)])
    results = model.infer(draw(500)[0])
    assert np.mean([each.category_probability for each in results]) == pytest.approx(1 - wrong, abs=0.05)
    assert model.info.quality.accuracy == pytest.approx(1 - wrong, abs=0.05)


@pytest.mark.parametrize("n_subjects", [3, 12])
def test_with_no_options_there_is_a_topic_for_each_clear_subject(n_subjects):
    rng = random.Random(0)
    words = [["".join(rng.choices("bdfgklmnprstvz", k=7)) for _ in range(30)] for _ in range(n_subjects)]
    texts = [" ".join(rng.choices(subject, k=12)) for subject in words * 50]
    assert train(texts).n_topics == n_subjects
