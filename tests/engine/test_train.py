import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

from lda_engine import (
    InvalidOptionsError,
    LimitExceededError,
    Limits,
    TrainOptions,
    loads,
    resolve_options,
    train,
)
from tests.support.planted import Planted, topic_of, word

PLANTED = Planted.with_topics(5)
DOCUMENTS = PLANTED.documents(300)
ALGORITHMS = ["vem", "gibbs", "online"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_planted_topics_are_recovered_and_a_seed_repeats_the_model(algorithm, tmp_path):
    options = TrainOptions(n_topics=5, algorithm=algorithm)
    model, again = (train(iter(DOCUMENTS), options, scratch=tmp_path) for _ in range(2))

    assert PLANTED.worst_error(model.beta, model.vocabulary) < 0.15
    np.testing.assert_array_equal(again.beta, model.beta)
    assert again.topic_keys == model.topic_keys
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("documents", [["hello"], ["Cats purr.", "", "Dogs bark at cats."]])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_first_try_with_next_to_nothing_trains_and_retrains(documents, algorithm):
    model = None
    for mode in ("fresh", "update", "refit"):
        options = TrainOptions(algorithm=algorithm, mode=mode, holdout=0.5)
        model = loads(train(documents, options, parent=model).to_bytes())
        assert model.infer(documents)[0].status == "ok"
        assert model.n_topics <= 2


def test_given_priors_stay_fixed():
    by_sum = train(DOCUMENTS, TrainOptions(n_topics=5, alpha_sum=50, eta_sum=200, max_iter=3))
    by_value = train(DOCUMENTS, TrainOptions(n_topics=2, alpha=[0.5, 2], eta=0.25, max_iter=3))

    assert (by_sum.alpha.tolist(), by_sum.eta) == ([10] * 5, 200 / len(PLANTED.vocabulary))
    assert (by_value.alpha.tolist(), by_value.eta) == ([0.5, 2], 0.25)


def test_a_model_shows_its_resolved_options_and_unknown_word_rate():
    info = train([["a", "b", "a"], ["a", "c"]], TrainOptions(n_topics=1, text={"min_df": 2})).info

    assert info.options.max_iter >= len(info.history) > 0
    assert info.requested == {"mode": "fresh", "n_topics": 1, "text": {"min_df": 2}}
    assert info.corpus.unknown_word_rate == pytest.approx(2 / 5)


def test_progress_goes_through_the_stages_and_can_stop_training():
    stages = []
    train(DOCUMENTS, TrainOptions(candidates=[2, 5]), progress=lambda report: stages.append(report.stage))
    assert list(dict.fromkeys(stages)) == ["reading", "selecting", "training", "evaluating"]

    def cancel(report):
        if report.stage == "selecting":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(DOCUMENTS, TrainOptions(n_topics="auto"), progress=cancel)


@pytest.mark.parametrize(
    "options",
    [
        {"n_topics": 0},
        {"n_topics": True},
        {"topics": 5},
        {"alpha": 0},
        {"eta": float("nan")},
        {"tol": float("inf")},
        {"holdout": 1},
        {"seed": -1},
        {"seed_topics": {"billing": []}},
    ],
)
def test_malformed_options_are_refused(options):
    with pytest.raises(ValidationError) as caught:
        TrainOptions(**options)
    assert {fault["loc"][0] for fault in caught.value.errors()} == set(options)


def test_a_prior_is_not_given_in_two_ways():
    with pytest.raises(ValidationError, match="give `alpha` or `alpha_sum`, not both"):
        TrainOptions(alpha=1, alpha_sum=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mode": "refit"}, "`refit` continues from a live model, and there is none"),
        ({"decay": 0.5}, '`decay` applies only to `"mode": "update"`'),
        ({"n_topics": 3, "alpha": [1, 2]}, "has 2 values, and `n_topics` is 3"),
        ({"n_topics": 3, "candidates": [2, 3]}, '`candidates` applies only to `"n_topics": "auto"`'),
        ({"n_topics": 1, "seed_topics": {"a": ["x"], "b": ["y"]}}, "names 2 topics, more than the 1 asked"),
    ],
)
def test_options_that_cannot_work_are_refused_without_documents(options, cause):
    with pytest.raises(InvalidOptionsError, match=cause):
        resolve_options(TrainOptions(**options))


@pytest.mark.parametrize("options", [{"n_topics": 5}, {"candidates": [2, 5]}])
@pytest.mark.parametrize("limit", [{"max_topics": 4}, {"max_model_cells": 5 * 120 - 1}])
def test_a_model_past_a_limit_is_not_trained(options, limit):
    with pytest.raises(LimitExceededError, match=f"raise `{next(iter(limit))}`"):
        train(DOCUMENTS, TrainOptions(**options), limits=Limits(**limit))


@pytest.mark.parametrize("n_topics", [5, 15])
def test_auto_finds_the_planted_number_and_keeps_its_table(n_topics):
    model = train(Planted.with_topics(n_topics).documents(50 * n_topics), TrainOptions(n_topics="auto"))

    assert model.n_topics == pytest.approx(n_topics, rel=0.2)
    assert [row.n_topics for row in model.info.selection if row.chosen] == [model.info.options.n_topics]
    assert model.info.selection[0].n_topics < model.n_topics < model.info.selection[-1].n_topics


def test_auto_parts_two_small_subjects_that_every_coarser_grouping_joins():
    rng = np.random.default_rng(0)
    subjects = [[name + letter for letter in "abcdefghijkl"] for name in ("sea", "law", "art", "gas", "oil")]
    subjects[4][:4] = subjects[3][:4]
    model = train([" ".join(rng.choice(words, 12)) for words in (subjects[:3] + subjects) * 100])

    assert len(set(model.infer([*map(" ".join, subjects)]).topic_key)) == 5


@pytest.mark.parametrize("algorithm", ["gibbs", "online"])
def test_auto_chooses_among_candidates_with_the_other_trainers(algorithm):
    model = train(DOCUMENTS, TrainOptions(candidates=[2, 5, 20], algorithm=algorithm))
    assert [(row.n_topics, row.chosen) for row in model.info.selection] == [
        (2, False),
        (5, True),
        (20, False),
    ]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_seeds_name_their_topics_and_leave_the_rest_free(algorithm):
    seeds = {
        "billing": [word(3, 4), word(3, 9), "nowhere"],
        "login": [word(1, 2).upper()],
        "lost": ["absent"],
    }
    model = train(DOCUMENTS, TrainOptions(n_topics=5, seed_topics=seeds, algorithm=algorithm))

    assert (model.label(topic_of(model, 3)), model.label(topic_of(model, 1))) == ("billing", "login")
    assert sorted(model.labels.values()) == ["billing", "login"]
    assert PLANTED.worst_error(model.beta, model.vocabulary) < 0.15
    partly, wholly = (notice.detail for notice in model.info.warnings if notice.code == "seed_words_missing")
    assert "of 'billing' are not in the vocabulary: 'nowhere'. The others guide the topic." in partly
    assert "of 'lost' are not in the vocabulary: 'absent'. None is left, so no topic has" in wholly


@pytest.mark.parametrize("partner", [1, 2, 3])
def test_seeds_decide_what_the_documents_leave_open(partner):
    seeds = {"pair": [word(k, rank) for k in (0, partner) for rank in range(3)]}
    model = train(PLANTED.documents(300, topics=range(4)), TrainOptions(n_topics=3, seed_topics=seeds))
    assert [k for k in range(4) if model.label(topic_of(model, k)) == "pair"] == [0, partner]


def test_importing_the_engine_leaves_the_heavy_libraries_out():
    heavy = {"sklearn", "pyarrow", "distributed", "scipy.optimize"}
    code = f"import sys, lda_engine; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
