from itertools import product
from pathlib import Path

import numpy as np
import pytest

from lda_engine import InvalidOptionsError, Model, TrainOptions, align, loads, resolve_options, train
from lda_engine.documents import Document
from lda_engine.retraining.rerouting import Answers, DocumentSample, Routes
from tests.support.planted import Planted, topic_of, word

PLANTED = Planted.with_topics(12)
ALGORITHMS = ["vem", "gibbs", "online"]


def named(model):
    return model.with_labels({key: f"was {k}" for k, key in enumerate(model.topic_keys)})


def made_of(*topics):
    """A model whose topics are planted ones, by number, or rows of weights."""
    rows = [PLANTED.beta[topic] if isinstance(topic, int) else topic for topic in topics]
    return Model.from_arrays(rows, 0.1, PLANTED.vocabulary)


def retrain(parent, topics, *, n_documents=300, data=1, **options):
    documents = PLANTED.documents(n_documents, topics=topics, seed=data)
    return loads(train(documents, TrainOptions(**options), parent=parent).to_bytes())


def ids(topics):
    return [topic.topic_id for topic in topics]


@pytest.fixture(scope="module")
def parent():
    return named(retrain(None, range(4), n_topics=4, data=0))


def texts(topics, n_documents=300, seed=0):
    """Nearly each on one subject, and a third of each is filler."""
    documents = PLANTED.documents(n_documents, topics=topics, length=12, alpha=0.02, seed=seed)
    rng = np.random.default_rng(seed)
    return [
        " ".join(rng.permutation([*words, *["regards", "customer", "team"][number % 2 :] * 2]))
        for number, words in enumerate(documents)
    ]


def warning(model, code):
    return next((notice.detail for notice in model.info.warnings if notice.code == code), None)


@pytest.fixture(scope="module")
def router():
    options = TrainOptions(n_topics=5, text={"stop_words": ["acme", "ltd"]})
    return loads(named(train(texts(range(5)), options)).to_bytes())


def test_alignment_undoes_a_shuffle_of_topics_and_words():
    before = named(Model.from_arrays(PLANTED.beta[:3], [1, 2, 3], PLANTED.vocabulary))
    shuffled = Model.from_arrays(PLANTED.beta[[2, 0, 1], ::-1], [3, 1, 2], PLANTED.vocabulary[::-1])
    model = align(shuffled, before)

    assert (model.topic_keys, model.labels) == (before.topic_keys, before.labels)
    assert model.alpha.tolist() == [1, 2, 3]
    assert [topic.similarity for topic in model.changes.kept] == pytest.approx([1, 1, 1], abs=1e-3)
    assert model.changes.changed_ids == model.changes.split == model.changes.merged == ()


def test_a_match_is_never_forced():
    before = named(made_of(0, 1, 2))
    model = align(made_of(5, 2, 0), before)

    assert [model.labels.get(key) for key in model.topic_keys] == ["was 0", None, "was 2"]
    assert model.topic_keys[1] not in before.topic_keys
    assert [(topic.label, topic.named) for topic in model.changes.gone] == [("was 1", True)]
    assert [tuple(dict(change).values()) for change in model.changes.changed_ids] == [
        (1, before.topic_keys[1], model.topic_keys[1])
    ]


def test_common_words_do_not_make_a_match():
    before = named(made_of(*(PLANTED.beta[k] + 1.5 * PLANTED.beta[11] for k in range(3))))
    model = align(made_of(*(PLANTED.beta[k] + 1.5 * PLANTED.beta[11] for k in range(3, 6))), before)
    assert not model.labels


def test_a_lone_loose_match_in_another_corpus_carries_no_label():
    before = named(made_of(*range(6)))
    loose = 0.55 * PLANTED.beta[0] + 0.45 * PLANTED.beta[6]

    assert not align(made_of(loose, *range(7, 12)), before).labels
    assert list(align(made_of(0, *range(7, 12)), before).labels.values()) == ["was 0"]
    assert "was 0" in align(made_of(loose, *range(1, 6)), before).labels.values()


def test_with_fewer_topics_only_those_past_the_end_move():
    model = align(made_of(3, 2, 0), made_of(0, 1, 2, 3))

    assert [(topic.previous_id, topic.topic_id) for topic in model.changes.kept] == [(0, 0), (3, 1), (2, 2)]
    assert [(change.topic_id, change.topic_key) for change in model.changes.changed_ids] == [
        (1, model.topic_keys[1]),
        (3, None),
    ]


def test_a_split_and_a_merge_are_reported():
    whole, parts = made_of(0.6 * PLANTED.beta[0] + 0.4 * PLANTED.beta[1], 2), made_of(1, 2, 0)

    divided = align(parts, whole)
    assert [(split.source.topic_id, ids(split.into)) for split in divided.changes.split] == [(0, [0, 2])]
    assert (topic_of(divided, 0), ids(divided.changes.new), divided.changes.merged) == (0, [2], ())

    joined = align(whole, parts)
    assert [(ids(merge.sources), merge.into.topic_id) for merge in joined.changes.merged] == [([0, 2], 0)]
    assert (ids(joined.changes.gone), joined.changes.split) == ([0], ())


def test_words_gained_and_lost():
    row = PLANTED.beta[0].copy()
    row[[3, 100]] = row[[100, 3]]
    kept = align(made_of(row, 1), made_of(0, 1)).changes.kept[0]
    assert (kept.words_gained, kept.words_lost) == ((word(5, 0),), (word(0, 3),))


def test_a_label_does_not_creep_by_small_steps():
    model, labelled = named(made_of(0, 1)), []
    for share in np.arange(0.125, 1.01, 0.125):
        step = made_of((1 - share) * PLANTED.beta[0] + share * PLANTED.beta[2], 1)
        model = loads(align(step, model).to_bytes())
        labelled.append("was 0" in model.labels.values())
    assert labelled == [True] * 5 + [False] * 3


def test_an_upload_cannot_bring_back_a_key_for_another_topic():
    first = made_of(0.5 * PLANTED.beta[0] + 0.5 * PLANTED.beta[1], 2)
    left, right = align(made_of(0, 2), first), align(made_of(1, 2), first)
    assert left.topic_keys == right.topic_keys

    assert align(right, left).topic_keys[0] not in left.topic_keys


def test_keys_are_not_reused_by_siblings_after_a_rollback_or_by_the_same_seed(parent):
    siblings = [retrain(parent, [0, 1, 2, newcomer], n_topics=4, mode="fresh") for newcomer in (4, 5)]
    stranger = retrain(None, range(6, 10), n_topics=4, data=0)

    keys = [*parent.topic_keys, *stranger.topic_keys, *(t.topic_key for m in siblings for t in m.changes.new)]
    assert len(set(keys)) == len(keys) == 10


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("mode", ["fresh", "refit", "update"])
def test_ids_keys_and_labels_survive_retraining(parent, mode, algorithm):
    model = retrain(parent, range(4), n_topics=4, mode=mode, seed=7, algorithm=algorithm)

    assert len({topic_of(model, k) for k in range(4)}) == 4
    assert (model.topic_keys, model.labels) == (parent.topic_keys, parent.labels)
    assert [topic_of(model, k) for k in range(4)] == [topic_of(parent, k) for k in range(4)]


@pytest.mark.parametrize("mode", ["fresh", "refit"])
def test_an_unrelated_corpus_inherits_no_label(parent, mode):
    model = retrain(parent, range(4, 8), mode=mode, n_topics=4)
    assert (dict(model.labels), len(model.changes.gone)) == ({}, 4)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_in_a_refit_a_newcomer_takes_the_place_of_a_leaver(parent, algorithm):
    model = retrain(parent, [0, 2, 3, 7], mode="refit", algorithm=algorithm)

    assert ids(model.changes.gone) == ids(model.changes.new) == [topic_of(parent, 1)] == [topic_of(model, 7)]
    assert len(model.labels) == 3
    np.testing.assert_allclose(model.shares, 0.25, atol=0.07)


def test_a_refit_to_fewer_topics_spares_the_named_ones(parent):
    for k in range(4):
        only = parent.with_labels({parent.topic_keys[k]: "mine"})
        model = retrain(only, range(4), mode="refit", n_topics=3)
        assert (model.n_topics, list(model.labels.values())) == (3, ["mine"])


def test_topics_are_recognised_after_stemming_is_switched_on():
    texts = ["judges ruling appeals courts", "rockets orbiting launches satellites"] * 10
    before = named(train(texts, TrainOptions(n_topics=2)))
    stemmed = train(texts, TrainOptions(mode="refit", text={"stem": True}), parent=before)
    plain = train(texts, TrainOptions(n_topics=2, seed=3, mode="fresh"), parent=stemmed)

    assert "judg" in stemmed.vocabulary
    assert plain.topic_keys == stemmed.topic_keys == before.topic_keys


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_update_learns_new_words_in_a_new_topic_and_keeps_the_rest(parent, algorithm):
    model = retrain(parent, [9], n_documents=60, mode="update", n_topics=5, algorithm=algorithm)

    assert model.vocabulary[: len(parent.vocabulary)] == parent.vocabulary
    assert (model.topic_keys[:4], ids(model.changes.new), topic_of(model, 9)) == (parent.topic_keys, [4], 4)
    old = PLANTED.documents(200, topics=range(4), seed=5)
    assert np.mean(model.infer(old).topic_id == parent.infer(old).topic_id) > 0.95
    np.testing.assert_allclose(
        model.info.quality.topic_coherence[:4], parent.info.quality.topic_coherence, atol=0.1
    )


@pytest.mark.parametrize(("decay", "applied"), [(1.0, 1.0), (0.25, 0.25), (None, 0.75)])
def test_an_update_weighs_earlier_counts_by_the_stated_decay(parent, decay, applied):
    model = retrain(parent, [9], mode="update", n_topics=5, decay=decay)

    assert model.info.options.decay == pytest.approx(applied, rel=1e-3)
    assert model.shares[4] == pytest.approx(1 / (1 + applied), abs=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"text": {"stem": True}}, "`text.stem` differs from the model's"),
        ({"n_topics": 3}, "`n_topics` must be a number from 4 up"),
        ({"n_topics": "auto"}, 'for `auto`, use `"mode": "refit"`'),
    ],
)
def test_an_update_refuses_what_it_cannot_do(parent, options, cause):
    with pytest.raises(InvalidOptionsError, match=cause):
        resolve_options(TrainOptions(mode="update", **options), parent)


def test_options_are_inherited_as_they_were_given():
    given = TrainOptions(n_topics=2, seed=5, max_iter=7, alpha_sum=1, text={"stem": True, "language": "de"})
    parent = loads(train(["Hunde bellen", "Katzen schnurren"], given).to_bytes())

    def resolved(**options):
        return resolve_options(TrainOptions(**options), parent)

    same = resolved(mode="refit", text={"min_df": 3})
    assert (same.n_topics, same.seed, same.max_iter, same.alpha_sum) == (2, 5, 7, 1)
    assert (same.text.stem, same.text.language, same.text.min_df) == (True, "de", 3)
    assert resolve_options(same, parent) == same
    assert resolved(mode="update").text.min_df is None
    other = resolved(mode="refit", algorithm="gibbs", alpha=0.3)
    assert (other.max_iter, other.alpha, other.alpha_sum) == (None, 0.3, None)
    assert resolved(mode="refit", max_iter=None).max_iter is None
    assert resolved() == resolved(mode="refit")
    assert resolved(mode="fresh").seed == 0


@pytest.mark.parametrize("mode", ["refit", "update"])
def test_a_seed_label_names_a_topic_once_and_then_yields_to_the_user(parent, mode):
    key = parent.topic_keys[topic_of(parent, 2)]
    seeded = retrain(parent, range(4), mode=mode, seed_topics={"billing": [word(2, 0), word(2, 1)]})
    assert (seeded.topic_keys, seeded.labels[key]) == (parent.topic_keys, "billing")

    for labels in ({key: "Payments"}, {}):
        assert retrain(seeded.with_labels(labels), range(4), mode=mode).labels == labels


def test_warnings_name_topics_by_their_final_ids():
    documents = [["a", "b"] * 20, ["c", "d"] * 20] * 5
    for seed in range(4):
        before = Model.from_arrays(np.eye(6)[::-1] + np.eye(6)[[4, 5, 2, 3, 0, 1]], 0.1, list("abcdef"))
        model = train(documents, TrainOptions(n_topics=6, seed=seed, mode="fresh"), parent=before)

        expected = model.parameters.topic_warnings()
        assert expected
        assert [notice for notice in model.info.warnings if notice.code.endswith("_topics")] == expected


@pytest.mark.parametrize("mode", ["refit", "update"])
def test_text_keeps_its_topics_and_nothing_is_reported(router, mode):
    options = TrainOptions(mode=mode, seed=1)
    model, unseen = train(texts(range(5), seed=1), options, parent=router), texts(range(5), seed=2)

    assert (model.info.options.fit_for, model.topic_keys) == ("topic_id", router.topic_keys)
    assert np.mean(model.infer(unseen).topic_id == router.infer(unseen).topic_id) > 0.95
    assert model.info.warnings == ()


@pytest.mark.parametrize(
    ("mode", "subjects", "n_topics"),
    [("refit", [0, 1, 2, 3, 7], 5), ("refit", [*range(5), 7], 6), ("update", [7], 6)],
)
def test_a_free_topic_takes_the_new_subject_of_text_and_no_other(router, mode, subjects, n_topics):
    model = train(texts(subjects, seed=1), TrainOptions(mode=mode, n_topics=n_topics), parent=router)

    assert ids(model.changes.new) == [topic_of(model, 7)]
    unseen = texts(range(4), seed=2)
    assert np.mean(model.infer(unseen).topic_id == router.infer(unseen).topic_id) > 0.95
    assert warning(model, "new_subject") is None


def test_seeds_get_their_subject_in_text():
    seeds = {"third": [word(3, 2)], "first": [word(1, 4), word(1, 5)]}
    model = train(texts(range(5)), TrainOptions(n_topics=5, seed_topics=seeds))
    assert model.labels == {
        model.topic_keys[topic_of(model, k)]: label for k, label in ((3, "third"), (1, "first"))
    }


@pytest.mark.parametrize("mode", ["refit", "update"])
def test_a_release_1_model_is_retrained_for_likelihood(mode):
    before = loads((Path(__file__).parents[1] / "fixtures/model-v1.safetensors").read_bytes())
    rng, topics = np.random.default_rng(0), [[word.word for word in topic.words] for topic in before.topics()]
    documents = [" ".join(rng.choice(words, 10)) for words in topics * 10]
    model = train(documents, TrainOptions(mode=mode), parent=before)
    assert (model.info.options.fit_for, model.topic_keys) == ("likelihood", before.topic_keys)


def test_a_new_subject_without_a_topic_is_reported(router):
    model = train(texts([*range(5), 7], seed=1), TrainOptions(mode="refit"), parent=router)

    assert model.topic_keys == router.topic_keys
    assert word(7, 0) in warning(model, "new_subject")
    assert '`"n_topics": 6`' in warning(model, "new_subject")


def test_words_that_were_stop_words_are_no_new_subject():
    signed = [
        f"{text} acme ltd london" if number % 7 == 0 else text for number, text in enumerate(texts(range(5)))
    ]
    before = train(signed, TrainOptions(n_topics=5, text={"stop_words": ["acme", "ltd", "london"]}))
    model = train(signed, TrainOptions(mode="refit", text={"stop_words": ["ltd2"]}), parent=before)

    assert [notice.code for notice in model.info.warnings] == ["options_reset"]
    assert "'acme', 'london', 'ltd' from `text.stop_words`" in warning(model, "options_reset")


def test_a_plain_second_training_is_a_refit(router):
    model = train(texts(range(5), seed=1), parent=router)

    assert (router.info.options.mode, model.info.options.mode) == ("fresh", "refit")
    assert (model.topic_keys, model.info.options.text.stop_words) == (router.topic_keys, ("acme", "ltd"))
    assert model.info.warnings == ()


PARENTS = {
    "plain": {},
    "likelihood": {"fit_for": "likelihood", "holdout": 0.3},
    "options for its corpus": {
        "alpha": [0.1] * 5,
        "seed_topics": {f"seed {k}": [word(k, 0)] for k in range(3)},
        "text": {"min_df": 10},
    },
}


@pytest.mark.parametrize("kind", [*PARENTS, "import"])
def test_a_plain_second_training_takes_any_corpus_and_number_of_topics(kind):
    if kind == "import":
        before = made_of(*range(5))
    else:
        before = loads(train(texts(range(5)), TrainOptions(n_topics=5, **PARENTS[kind])).to_bytes())
    corpora = [["hello"], texts([0], 3), texts(range(6, 9), 40), [["a", "b"], ["c"]], texts(range(5), 40)]
    for documents, options in product(corpora, [{}, {"n_topics": 1}, {"n_topics": 2}, {"n_topics": 9}]):
        model = train(documents, TrainOptions(**options), parent=before)
        assert model.n_topics == options.get("n_topics", 5)
        assert model.infer(documents)[0].status == "ok"


def test_options_given_for_more_topics_than_the_parent_has_get_them(router):
    seeds = {f"seed {k}": [word(k, 0)] for k in range(7)}
    assert resolve_options(TrainOptions(seed_topics=seeds), router).n_topics == 7
    assert resolve_options(TrainOptions(alpha=[0.1] * 10), router).n_topics == 10


def test_naming_the_sampler_in_a_second_training_runs_it(router):
    model = train(texts(range(5)), TrainOptions(algorithm="gibbs", max_iter=8), parent=router)
    assert model.info.history[-1].perplexity > 1


def test_rerouted_is_the_share_of_documents_whose_key_changed(router):
    documents = texts(range(5), seed=1)
    model = loads(train(documents, TrainOptions(mode="fresh", n_topics=10), parent=router).to_bytes())

    assert warning(model, "options_reset") is None
    before, after = (np.array(m.topic_keys)[m.infer(documents).topic_id] for m in (router, model))
    assert model.changes.rerouted == pytest.approx(np.mean(before != after))
    assert align(model, router).changes.rerouted is None


def test_options_that_are_given_anew_are_not_reported(router):
    options = TrainOptions(n_topics=4, text={"stop_words": ["ltd", "acme", "inc"]})
    model = train(texts(range(8, 12)), options, parent=router)

    assert [notice.code for notice in model.info.warnings] == ["text_changed"]
    assert (model.changes.rerouted, dict(model.labels)) == (1, {})


@pytest.mark.parametrize(("subject", "kept"), [(0, True), (7, False)])
def test_a_topic_whose_words_changed_is_matched_by_its_documents(subject, kept):
    """Those of subject 7 go to the same two topics, but the earlier model hardly knows their words."""
    known = np.r_[:60, -20:0]
    earlier = Model.from_arrays(PLANTED.beta[:3, known], 0.1, np.array(PLANTED.vocabulary)[known].tolist())
    before, after = (
        named(earlier),
        made_of(0.3 * PLANTED.beta[0] + 0.7 * PLANTED.beta[7], 1, 2),
    )
    documents = [Document(tokens=[word(0, 0), *[word(subject, 1)] * 5])] * 20

    assert "was 0" not in align(after, before).labels.values()
    model = align(after, before, Routes(*(Answers.of(each, documents, 1) for each in (before, after))))
    assert ("was 0" in model.labels.values()) is kept


@pytest.mark.parametrize(("n_documents", "length", "n_drawn"), [(20_000, 1, 5_000), (1_000, 10_000, 400)])
def test_the_sample_is_bounded_and_from_all_over_the_corpus(n_documents, length, n_drawn):
    drawn, text = DocumentSample(), "x" * length
    documents = [Document(id=str(number), text=text) for number in range(n_documents)]

    assert list(drawn.take(documents)) == documents
    assert len(drawn.documents) == n_drawn
    assert np.mean([int(document.id) for document in drawn.documents]) == pytest.approx(
        n_documents / 2, rel=0.1
    )


def test_a_held_out_document_stays_held_out_in_another_corpus():
    """Each document has a word of its own, which has a topic only if the document was trained on."""
    documents = [[f"own{number}"] * 5 + ["shared"] for number in range(60)]

    def held_out(corpus):
        model = train(corpus, TrainOptions(n_topics=1, holdout=0.25, eta=0.01, text={"min_df": 1}))
        return {word for word, weight in zip(model.vocabulary, model.beta[0], strict=True) if weight < 1e-3}

    first = held_out(documents)
    assert len(first) == 15
    assert held_out(documents[::-1]) == first
    assert len(first - held_out([*documents, *([f"more{number}", "shared"] for number in range(20))])) <= 3


@pytest.mark.parametrize("n_topics", [4, 12])
def test_auto_finds_the_subjects_of_short_texts(n_topics):
    model = train(texts(range(n_topics), 50 * n_topics), TrainOptions(n_topics="auto"))
    assert (model.info.options.fit_for, model.n_topics) == ("topic_id", pytest.approx(n_topics, rel=0.2))
