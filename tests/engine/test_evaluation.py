from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from lda_engine import Document, Model, TrainOptions, train
from lda_engine.corpus.subsets import Subset, has_words, hold_out, sample
from lda_engine.counts import Counts
from lda_engine.evaluation import measures
from tests.support.planted import Planted

PLANTED = Planted.with_topics(5)


def in_shards(matrix, n_shards):
    return [Counts.from_sparse(part) for part in np.array_split(matrix, n_shards)]


@pytest.mark.parametrize("n_shards", [1, 7])
def test_coherence_is_npmi_by_its_definition_however_the_corpus_is_cut(n_shards):
    present = PLANTED.counts(2_500) > 0
    words = np.array([[0, 1, 2, 3], [0, 20, 41, 102]])

    def npmi(first, second):
        joint = np.mean(present[:, first] & present[:, second])
        return np.log(joint / present[:, first].mean() / present[:, second].mean()) / -np.log(joint)

    expected = [np.mean([npmi(*pair) for pair in combinations(row, 2)]) for row in words]
    np.testing.assert_allclose(measures.coherence(words, 120, in_shards(present, n_shards)), expected)


def test_coherence_at_its_extremes():
    present = np.array([[1, 1, 0, 1, 1, 0], [0, 0, 1, 1, 1, 0]])
    pairs = np.array([[0, 1], [0, 2], [3, 4], [0, 5]])
    np.testing.assert_allclose(measures.coherence(pairs, 6, in_shards(present, 1)), [1, -1, 0, -1], atol=0.06)


def test_diversity_counts_distinct_words():
    assert measures.diversity(np.array([[0, 1], [1, 2]])) == 0.75


def test_the_perplexity_of_a_uniform_model_is_the_size_of_its_vocabulary():
    uniform = np.full((3, 120), 1 / 120, np.float32)
    assert measures.perplexity(uniform, np.ones(3), in_shards(PLANTED.counts(50), 2)) == pytest.approx(120)


def test_perplexity_predicts_tokens_that_inference_did_not_see():
    # Documents of one token give nothing away, so the true topics can do no better than their mixture.
    single = in_shards(PLANTED.counts(4_000, length=1), 1)
    beta, mixture = PLANTED.beta.astype(np.float32) + 1e-12, PLANTED.beta.mean(axis=0)
    entropy = -(mixture @ np.log(mixture))
    assert measures.perplexity(beta, np.full(5, 0.1), single) == pytest.approx(np.exp(entropy), rel=0.05)


def test_held_out_perplexity_falls_towards_the_true_number_of_topics_and_stays_there():
    documents = PLANTED.documents(400)
    two, five, twenty = (
        train(documents, TrainOptions(n_topics=k, holdout=0.2)).info.quality.perplexity for k in (2, 5, 20)
    )
    assert five < 0.7 * two
    assert twenty < 1.2 * five


def test_a_split_parts_the_documents_exactly():
    shards = in_shards(np.diag(np.arange(1, 101)), 3)
    chosen = hold_out(has_words(shards), 0.25, np.random.default_rng(0).random(100))
    kept, held = (Counts.concatenate(Subset((shards, side))).data.tolist() for side in (~chosen, chosen))

    assert len(held) == 25
    assert sorted(kept + held) == list(range(1, 101))


def test_a_sample_is_bounded_and_drawn_from_every_shard():
    drawn = sample(in_shards(np.diag(np.arange(1, 101)), 4), 20, seed=0)
    assert np.bincount(drawn.indices // 25).tolist() == [5, 5, 5, 5]


def test_held_out_documents_are_not_trained_on():
    model = train(PLANTED.documents(100), TrainOptions(n_topics=5, holdout=0.3))

    assert (model.info.corpus.n_documents, model.info.corpus.n_held_out) == (100, 30)
    assert model.parameters.topic_tokens.sum() == pytest.approx(70 * 40, rel=1e-3)


def test_a_taught_categorys_topics_are_never_to_be_ignored_or_merged():
    documents = [
        Document(text=f"turn the kitchen light {state} now please", category=state)
        for state in ("on", "off") * 30
    ]
    model = train(documents, TrainOptions(categories=["on", "off", "unheard of"]))

    def codes(parameters):
        return {notice.code for notice in parameters.topic_warnings()}

    assert codes(replace(model.parameters, router=None)) == {"dead_topics", "duplicate_topics"}
    assert codes(model.parameters) == set()


def test_dead_and_duplicate_topics_are_named():
    parameters = Model.from_arrays(PLANTED.beta[[0, 1, 2, 1, 3]], 0.1, PLANTED.vocabulary).parameters
    dead, twins = replace(parameters, topic_tokens=np.array([500.0, 500, 500, 500, 1])).topic_warnings()

    assert (dead.code, twins.code) == ("dead_topics", "duplicate_topics")
    assert dead.detail == "These topics have almost no tokens: 4. Ignore them, or try a smaller `n_topics`."
    assert (
        twins.detail
        == "These topics have nearly the same words: 1 and 3. Merge them, or try a smaller `n_topics`."
    )


def test_a_good_run_has_no_warning_and_a_cut_one_says_so():
    documents = PLANTED.documents(300)
    good, cut = (train(documents, TrainOptions(n_topics=5, max_iter=n)).info for n in (None, 1))

    assert (good.warnings, good.converged, good.quality.perplexity) == ((), True, None)
    assert "not_converged" in [notice.code for notice in cut.warnings]
    assert cut.stop_reason == "max_iter"
