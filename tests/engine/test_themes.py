"""Shares, labels, themes, suggestions and edits, on made-up complaints."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from lda_engine import Document, InvalidOptionsError, TrainOptions, load, loads, train
from tests.support.api import THEMES, model_of, texts_on

SUBJECTS = {
    "cancellation fee": "charged refund wallet deducted penalty unfair",
    "surge pricing": "charged refund wallet expensive fare doubled",
    "account locked": "login password email verification code reset",
    "GPS map": "login screen location route pin frozen",
}


def complaints(n=60, seed=0, subjects=SUBJECTS):
    rng = np.random.default_rng(seed)
    return [
        "I have had it with the {}, as the {} and the {} are in my {}.".format(
            phrase, *rng.choice(subjects[phrase].split(), 3, replace=False)
        )
        for phrase in subjects
        for _ in range(n)
    ]


def keys(model, texts):
    return np.array(model.infer(texts).topic_key)


def key_of(model, text):
    return model.infer([text])[0].topic_key


def edited(parent, documents=(), **options):
    return loads(train(documents, TrainOptions(**options), parent=parent).to_bytes())


@pytest.fixture(scope="module")
def model():
    return loads(train(complaints(), TrainOptions(n_topics=4)).to_bytes())


def test_document_share_counts_documents_however_long():
    long = [" ".join([text] * 9) for text in texts_on("baking")[:20]]
    trained = train([*long, *texts_on("football"), *texts_on("football", seed=1)], TrainOptions(n_topics=2))
    baking = trained.topic(trained.infer(["flour"])[0].topic_id)
    assert (baking.n_documents, baking.document_share) == (20, pytest.approx(0.2))
    assert baking.share > 0.6


def test_default_labels_are_the_documents_phrases_as_they_spell_them(model):
    assert sorted(model.default_labels) == sorted(SUBJECTS)


def test_a_label_names_things_rather_than_verbs_units_or_fragments():
    rng, fillers = np.random.default_rng(0), ["today", "again", "yesterday", "somehow", "already", "twice"]
    frames = {
        "auto top up": "{} the auto top up. {}",
        "invoice": "{}, they explain {} the invoice, which says 40 dollars.",
        "parcel (delayed)": "The parcel is {}, {}. Delayed.",
    }
    texts = [frame.format(*rng.choice(fillers, 2)) for frame in frames.values() for _ in range(40)]
    options = TrainOptions(n_topics=3, text={"language": "en"})
    assert sorted(train(texts, options).default_labels) == sorted(frames)


def test_top_words_are_those_that_the_topic_uses():
    rng = np.random.default_rng(0)
    shared = [f"{text} {'urgent' * (rng.random() < 0.9)}" for text in texts_on("baking", "space", "law")]
    trained = train(shared + texts_on("football"), TrainOptions(n_topics=4))
    football = trained.topic(trained.infer(["goal"])[0].topic_id, top_n=len(THEMES["football"]))
    assert {word.word for word in football.words} == set(THEMES["football"])


def test_a_phrase_of_few_documents_stays_out_of_the_file():
    private = ["The GPS map of Jane Roe is frozen."] * 30 + [f"The route of Jane Roe, {n}." for n in "abc"]
    trained = train(complaints() + private, TrainOptions(n_topics=5))
    assert "GPS map" in trained.default_labels
    assert b"jane roe" not in trained.to_bytes().lower()


def test_chinese_labels_have_no_spaces_within_a_phrase():
    rng = np.random.default_rng(0)
    subjects = {"客服态度": "电话 回复 投诉 解决 问题", "物流速度": "快递 包装 送货 收到 仓库"}
    texts = [
        "图文：" * (name == "物流速度")
        + "{}，{}{name}，{}".format(*rng.choice(words.split(), 3, replace=False), name=name)
        for name, words in subjects.items()
        for _ in range(40)
    ]
    labels = train(texts, TrainOptions(n_topics=2)).default_labels
    assert {label.split(" & ")[0] for label in labels} == set(subjects)


@pytest.mark.parametrize(
    ("language", "frame", "name", "others"),
    [
        ("fr", "{}, l'éditeur graphique. {}", "éditeur graphique", "vite bien enfin parfois encore hier"),
        ("ko", "{}, 윈도우 매니저를. {}", "윈도우 매니저", "오늘 어제 내일 아침 저녁 주말"),
        ("ja", "{}、MIDI シーケンサ。{}", "MIDI シーケンサ", "今日 昨日 明日 午前 午後 週末"),
    ],
)
def test_a_label_has_no_joined_article_or_particle_and_keeps_its_spaces(language, frame, name, others):
    rng = np.random.default_rng(0)
    texts = [frame.format(*rng.choice(others.split(), 2)) for _ in range(40)] + complaints(10)
    labels = train(texts, TrainOptions(n_topics=2, text={"language": language})).default_labels
    assert name in labels


def test_themes_nest_and_join_what_is_related(model):
    levels = [[set(theme.topic_keys) for theme in model.themes(n)] for n in (9, 3, 2, 1)]
    assert [len(level) for level in levels] == [4, 3, 2, 1]
    for finer, coarser in pairwise(levels):
        assert all(any(group <= larger for larger in coarser) for group in finer)
    assert {key_of(model, "cancellation fee"), key_of(model, "surge pricing")} in levels[2]
    assert len({theme.label for theme in model.themes(2)}) == 2


def test_categories_are_the_themes_even_against_the_words(model):
    fee, surge, locked, gps = (key_of(model, phrase) for phrase in SUBJECTS)
    sorted_by_hand = model.with_categories({fee: "A", gps: "A", surge: "B", locked: "B"})
    found = {theme.label: set(theme.topic_keys) for theme in sorted_by_hand.themes()}
    assert found == {"A": {fee, gps}, "B": {surge, locked}}


def test_a_merge_needs_no_documents_and_lasts_through_a_refit(model):
    fee, _, locked, _ = (key_of(model, phrase) for phrase in SUBJECTS)
    merged = edited(model.with_labels({locked: "Mine"}), merge=[[fee, locked]])
    expected = np.where(keys(model, complaints(seed=1)) == locked, fee, keys(model, complaints(seed=1)))
    assert (keys(merged, complaints(seed=1)) == expected).all()
    topic = merged.topic(merged.topic_keys.index(fee))
    assert (topic.label, topic.n_documents) == ("Mine", 120)
    assert [source.topic_key for source in merged.changes.merged[0].sources] == [fee, locked]

    refitted = train(complaints(seed=2), parent=merged)
    assert refitted.info.options.merge is None
    assert (keys(refitted, complaints(seed=1)) == expected).all()


@pytest.mark.parametrize("fit_for", ["topic_id", "likelihood"])
def test_a_mixed_topic_splits_into_its_subjects_and_the_others_stay(fit_for):
    whole = train(texts_on("baking", "space", "law"), TrainOptions(n_topics=3, fit_for=fit_for))
    key, law = key_of(whole, "flour"), key_of(whole, "judge")
    mixed = edited(whole, merge=[[key, key_of(whole, "orbit")]])
    documents = texts_on("baking", "space", "space", "law", seed=1)
    split = edited(mixed, documents, split={key: 2})
    (new,) = (topic.topic_key for topic in split.changes.new)
    for later in (split, train(documents, parent=split)):
        assert keys(later, documents).tolist() == [new] * 40 + [key] * 80 + [law] * 40
    assert (split.beta[split.topic_keys.index(law)] == whole.beta[whole.topic_keys.index(law)]).all()


def test_taught_categories_survive_a_split_and_become_one_in_a_merge():
    names = np.repeat(["Fees", "Prices", "App", "App"], 60).tolist()
    labelled = [Document(text=text, category=name) for text, name in zip(complaints(), names, strict=True)]
    taught = train(labelled)
    split = edited(taught, labelled, split={key_of(taught, "GPS map"): 2})
    assert split.infer(complaints(seed=1)).category == names
    assert key_of(split, "GPS map frozen") != key_of(split, "account locked password")

    merged = edited(split, merge=[[key_of(split, "cancellation fee"), key_of(split, "surge pricing")]])
    for later in (merged, train(labelled, parent=merged)):
        assert later.infer(complaints(seed=1)).category == ["Fees"] * 120 + ["App"] * 120
        assert later.n_topics == 3


def test_an_import_can_be_merged():
    imported = model_of("baking", "football", "space")
    first, second, third = imported.topic_keys
    merged = edited(imported, merge=[[third, first]])
    assert keys(merged, ["flour", "goal", "orbit"]).tolist() == [third, second, third]


@pytest.mark.parametrize(
    ("options", "documents", "message"),
    [
        (lambda a, b: {"merge": [[a, "t-0"]]}, [], "no topic with the key 't-0'"),
        (lambda a, b: {"merge": [[a, b]], "split": {b: 2}}, [], "twice"),
        (lambda a, b: {"merge": [[a, b]], "n_topics": 9}, [], "`n_topics` cannot apply"),
        (lambda a, b: {"split": {a: 2}}, [], "there are none"),
        (lambda a, b: {"split": {a: 2}}, ["cancellation fee"], "only 1 of the documents"),
        (lambda a, b: {"split": {a: 2}}, ["cancellation fee"] * 9, "too much alike"),
    ],
)
def test_an_impossible_edit_says_why(model, options, documents, message):
    with pytest.raises(InvalidOptionsError, match=message):
        edited(model, documents, **options(key_of(model, "cancellation fee"), key_of(model, "GPS map")))


def test_twins_and_mixed_topics_are_suggested():
    def suggested(n_topics, subjects):
        trained = train(complaints(subjects=subjects), TrainOptions(n_topics=n_topics))
        return {(one.action, *sorted(one.topic_keys)) for one in trained.suggestions()}, trained

    apart = {"GPS map": SUBJECTS["GPS map"], "surge pricing": SUBJECTS["surge pricing"]}
    assert suggested(2, apart)[0] == set()
    found, trained = suggested(1, apart)
    assert found == {("split", *trained.topic_keys)}
    found, trained = suggested(3, apart | {"price hike": SUBJECTS["surge pricing"]})
    assert found == {("merge", *sorted(key_of(trained, text) for text in ("surge pricing", "price hike")))}


def test_a_topic_of_other_languages_is_junk_and_has_no_coherence():
    rng, words = np.random.default_rng(0), "bahut bekar hai nahi paisa wapas aplikasi tidak bisa"
    foreign = [" ".join(rng.choice(words.split(), 7, replace=False)) for _ in range(30)]
    trained = train(complaints() + foreign, TrainOptions(n_topics=5))
    junk = key_of(trained, foreign[0])
    assert [one.topic_keys for one in trained.suggestions() if one.action == "ignore"] == [(junk,)]
    assert [topic.topic_key for topic in trained.topics() if topic.coherence is None] == [junk]


def test_a_subject_that_many_topics_mention_is_not_hidden_as_filler():
    rng = np.random.default_rng(0)
    subjects = SUBJECTS | {"": "rude late car smell shouted behaviour"}
    rates = np.repeat([0.25, 0.25, 0.2, 0.2, 0.8], 120)
    texts = [
        text + " driver" * (rng.random() < rate) + " honestly" * (rng.random() < 0.3)
        for text, rate in zip(complaints(120, subjects=subjects), rates.tolist(), strict=True)
    ]
    trained = train(texts, TrainOptions(n_topics=5))
    shown = [word.word for word in trained.topic(trained.infer(["rude car"])[0].topic_id).words]
    assert "driver" in shown
    assert "honestly" not in shown


def test_an_older_file_gets_shares_themes_and_merges():
    stored = load(Path(__file__).parents[1] / "fixtures" / "model-v2.safetensors")
    assert [topic.n_documents for topic in stored.topics()] == [None] * stored.n_topics
    assert sum(theme.document_share for theme in stored.themes()) == pytest.approx(1)
    first, second, *others = texts = [" ".join(words[:5]) for words in stored.parameters.top_words]
    merged = edited(stored, merge=[[key_of(stored, first), key_of(stored, second)]])
    assert keys(merged, texts).tolist() == keys(stored, [first, first, *others]).tolist()
