"""Confidence in a trained model. `test_categories.py` has the fallback of an import."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.preprocessing import normalize

from lda_engine import TrainOptions, as_documents, loads, train
from tests.support.tickets import tickets

TEXTS = tickets("billing", "shipping", "login", each=60)
SEEN, UNSEEN = TEXTS[:120], TEXTS[120:]
CLOSE_CALL = "invoice refund payment parcel courier delivery"
STRAY = "Roast the chicken in a box with lemon, garlic and thyme"


def confidence(model, documents):
    return model.infer(documents).confidence


@pytest.fixture(scope="module")
def model():
    return train(SEEN, TrainOptions(n_topics=3))


@pytest.mark.parametrize(("fit_for", "form"), [("topic_id", str), ("likelihood", str), (None, str.split)])
def test_it_is_low_for_a_stray_text_and_for_a_close_call(fit_for, form):
    model = train(map(form, SEEN), TrainOptions(n_topics=3, fit_for=fit_for))
    stray, close, unknown = confidence(model, [*map(form, [STRAY, CLOSE_CALL, "zzz"])])

    assert unknown == 0 < stray < 0.05 < close < 0.3
    assert 0.45 < np.median(confidence(model, [*map(form, UNSEEN)])) <= 1


def test_the_kernel_agrees_with_the_formula(model):
    parameters, texts = model.parameters, [*UNSEEN[:5], CLOSE_CALL, STRAY]
    inference, frequency = model.infer(texts), parameters.term_frequency
    idf = np.log((frequency.sum() + 1) / (frequency + 0.5))
    joint = model.beta**parameters.centroids.power * model.shares[:, None]
    topics = idf * (frequency * joint / joint.sum(axis=0)) ** 0.75
    counts = parameters.encoder.encode(list(as_documents(texts))).counts
    documents = idf * np.log1p(counts.to_sparse(len(idf)).toarray())
    cosines = documents @ topics.T / np.outer(*(np.linalg.norm(m, axis=1) for m in (documents, topics)))
    likeness = np.average(cosines, axis=1, weights=inference.theta * (inference.theta >= 0.05))
    x = likeness * (inference.n_known / inference.n_tokens) ** 2
    damped = normalize(documents / idf)
    posterior = softmax(damped @ np.log(model.beta.T) * parameters.centroids.power, axis=1)
    chance = np.minimum(inference.probability, posterior[np.arange(len(texts)), inference.topic_id])

    expected = chance * x**2 / (x**2 + parameters.likeness_bar**2)
    np.testing.assert_allclose(confidence(model, texts), expected, rtol=1e-4)


def test_it_depends_on_neither_the_batch_nor_the_file_nor_the_order_of_topics(model):
    scores = confidence(model, UNSEEN)
    reordered = replace(model, parameters=model.parameters.reordered(np.array([2, 0, 1])))

    assert [confidence(model, [text])[0] for text in UNSEEN] == scores.tolist()
    assert confidence(loads(model.to_bytes()), UNSEEN).tolist() == scores.tolist()
    np.testing.assert_allclose(confidence(reordered, UNSEEN), scores, rtol=1e-4)
    assert confidence(model, []).shape == (0,)


def test_a_call_between_topics_of_one_category_is_not_close(model):
    merged = model.with_categories(dict.fromkeys(model.topic_keys, "All"))

    assert confidence(merged, [CLOSE_CALL]) > 1.8 * confidence(model, [CLOSE_CALL])


def test_a_category_on_one_topic_leaves_the_confidence_of_texts_on_the_others(model):
    before = model.infer(UNSEEN)
    after = model.with_categories({model.topic_keys[0]: "First"}).infer(UNSEEN)

    assert set(after.category) == {"First", None}
    np.testing.assert_allclose(after.confidence, before.confidence)


def test_an_update_on_one_new_subject_leaves_the_others_as_they_were(model):
    updated = train(["battery screen cable"] * 20, TrainOptions(mode="update", n_topics=4), parent=model)

    np.testing.assert_allclose(confidence(updated, UNSEEN), confidence(model, UNSEEN), atol=0.03)
    assert confidence(updated, ["battery screen cable"]) > 0.45


def test_a_word_is_found_only_in_the_topics_that_use_it(model):
    (hit,) = model.find_word("pallet")

    assert (hit.topic_id, hit.share) == (model.infer(["parcel"])[0].topic_id, pytest.approx(1, abs=0.01))
    assert len(model.find_word("ticket")) == 3
