import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError

import numpy as np
import pytest

from lda_engine import InvalidDocumentError, InvalidOptionsError, Model, TrainOptions, train
from tests.support.planted import Planted

VOCABULARY = ["people", "court", "judge", "stock", "market", "AAPL"]
BETA = np.array([[0.4, 0.35, 0.25, 0, 0, 0], [0.45, 0, 0, 0.3, 0.15, 0.1]])


@pytest.fixture(scope="module")
def model():
    return Model.from_arrays(BETA, [0.1, 0.2], VOCABULARY)


def test_every_document_gets_one_result_in_order(model):
    documents = ["Court, judge", "", {"id": 7, "text": "zzz"}, ["stock", "x"], {"counts": {"market": 3}}]
    inference = model.infer(documents)

    assert [(r.id, r.topic_id, r.n_tokens, r.n_known, r.status) for r in inference] == [
        (None, 0, 2, 2, "ok"),
        (None, None, 0, 0, "no_known_words"),
        ("7", None, 1, 0, "no_known_words"),
        (None, 1, 2, 1, "ok"),
        (None, 1, 3, 3, "ok"),
    ]
    empty = inference[1]
    assert (empty.topic_key, empty.label, empty.probability) == (None, None, None)
    assert inference.topic_id.tolist() == [0, -1, -1, 1, 1]
    assert inference.status == [result.status for result in inference]
    np.testing.assert_array_equal(inference.probability, [r.probability or np.nan for r in inference])
    np.testing.assert_allclose(inference.gamma.sum(axis=1), 0.3 + inference.n_known, rtol=1e-5)
    np.testing.assert_allclose(inference.theta.sum(axis=1), 1)


def test_no_documents_give_no_results(model):
    inference = model.infer([])
    assert list(inference) == []
    assert inference.theta.shape == (0, 2)


def test_a_lone_string_is_not_read_as_a_list_of_letters(model):
    with pytest.raises(InvalidDocumentError, match="Give a list of documents"):
        model.infer("court")


def test_gamma_does_not_depend_on_batch_order_threads_or_reloading():
    planted = Planted.with_topics(6)
    model = train(planted.documents(200), TrainOptions(n_topics=6))
    documents = planted.documents(60, alpha=1.0, seed=1)
    together = model.infer(documents).gamma

    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda document: model.infer([document]).gamma[0], documents))
    np.testing.assert_array_equal(alone, together)
    np.testing.assert_array_equal(model.infer(documents[::-1], n_threads=2).gamma[::-1], together)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).infer(documents).gamma, together)


def test_one_word_a_million_times_is_finite_with_many_topics_and_a_tiny_alpha():
    beta = np.random.default_rng(0).dirichlet(np.full(50, 0.05), 1_000)
    model = Model.from_arrays(beta, 1e-6, [f"w{i}" for i in range(50)])
    document = {"counts": {"w3": 1_000_000}}

    assert model.infer([document]).gamma.sum() == pytest.approx(1_000_000, rel=1e-4)
    assert model.explain([document])[0].topics[0].words[0].word == "w3"


def test_a_model_cannot_be_changed(model):
    for array in (model.beta, model.alpha, model.shares):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    with pytest.raises(FrozenInstanceError):
        model.topic_keys = ()
    with pytest.raises(TypeError):
        model.labels["key"] = "label"


def test_labels_are_replaced_as_a_whole_and_show_everywhere(model):
    named = model.with_labels({model.topic_keys[1]: "Markets", "t-of-another-version": "Gone"})

    assert dict(named.labels) == {model.topic_keys[1]: "Markets"}
    assert [(topic.label, topic.named) for topic in named.topics()] == [
        ("people, court, judge", False),
        ("Markets", True),
    ]
    assert named.infer(["stock"])[0].label == "Markets"
    assert named.with_labels({}).label(1) == model.label(1) == "people, stock, market"


@pytest.mark.parametrize("label", ["", "  ", "a\0", "x" * 201, "\ud800", 5])
def test_a_label_that_could_not_be_stored_is_refused(model, label):
    with pytest.raises(InvalidOptionsError, match="A label is not valid"):
        model.with_labels({model.topic_keys[0]: label})


def test_words_come_heaviest_first_and_relevance_demotes_the_shared_one(model):
    assert [(w.word, round(w.weight, 6)) for w in model.topic(0, 2).words] == [
        ("people", 0.4),
        ("court", 0.35),
    ]
    assert [word.word for word in model.topic(0, 3, relevance=0.3).words] == ["court", "judge", "people"]
    assert len(model.topic(0, 100).words) == len(VOCABULARY)


@pytest.mark.parametrize("arguments", [(2,), (-1,), (0, 0), (0, 5, 1.5), (0, 5, float("nan"))])
def test_a_topic_request_out_of_range_is_refused(model, arguments):
    with pytest.raises(InvalidOptionsError):
        model.topic(*arguments)


def test_an_explanation_accounts_for_gamma_and_places_each_word(model):
    text = "😀 Court, judge, court; stock and AAPL people"
    (explanation,), gamma = model.explain([text]), model.infer([text]).gamma[0]

    for topic in explanation.topics:
        tokens = gamma[topic.topic_id] - model.alpha[topic.topic_id]
        assert sum(word.weight for word in topic.words) == pytest.approx(tokens, abs=1e-3)
    assert explanation.topics[0].words[0].word == "court"
    assert [(text[span.start : span.end], span.topic_id) for span in explanation.spans] == [
        ("Court", 0),
        ("judge", 0),
        ("court", 0),
        ("stock", 1),
        ("AAPL", 1),
        ("people", 0),
    ]
    assert model.explain(["zzz"])[0].topics == []


def test_a_word_is_found_in_any_case(model):
    assert [hit.topic_id for hit in model.find_word("People")] == [1, 0]
    assert model.find_word("aapl")[0].share == pytest.approx(1)
    assert model.find_word("zzz") == model.find_word("") == []


def test_the_map_keeps_the_distances_of_three_topics():
    beta = np.array([[0.9, 0.1, 0, 0], [0.7, 0.3, 0, 0], [0, 0, 0.5, 0.5]])
    points = Model.from_arrays(beta, 0.1, list("abcd")).topic_map()

    hellinger = np.linalg.norm(np.sqrt(beta)[:, None] - np.sqrt(beta), axis=2) / np.sqrt(2)
    np.testing.assert_allclose(np.linalg.norm(points[:, None] - points, axis=2), hellinger, atol=1e-5)
    assert Model.from_arrays([[1.0]], 1, ["a"]).topic_map().tolist() == [[0, 0]]
