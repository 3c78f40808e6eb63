"""Signatures, templates and non-answers neither form topics nor sway an answer; what people mean stays."""

import csv
import random
import re
from pathlib import Path

import pytest

from lda_engine import TextOptions, TrainOptions, loads, read_documents, train
from lda_engine.corpus import build_corpus
from tests.support.signatures import TEMPLATES, signed
from tests.support.text import terms_of

SAMPLES = Path(__file__).parents[2] / "fixtures" / "text"
SUBJECTS = {
    "delivery": "parcel courier depot tracking van box street driver shipment package porch neighbour",
    "billing": "invoice refund charge statement fee tax amount payment receipt balance debit price",
    "login": "password username reset locked code browser captcha token profile login expired verify",
    "heating": "boiler radiator thermostat cold valve pressure gas furnace pipe leak pump timer",
}


def messages(n, subjects=SUBJECTS):
    rng, names = random.Random(0), list(subjects)
    return [
        " ".join(rng.sample(SUBJECTS[names[at % len(names)]].split(), 6)).capitalize() + "."
        for at in range(n)
    ]


@pytest.fixture
def pipeline_of(tmp_path):
    def pipeline_of(documents, parent=None, **options):
        return build_corpus(documents, TextOptions(**options), scratch=tmp_path, parent=parent).pipeline

    return pipeline_of


@pytest.fixture(scope="module")
def signed_texts():
    return signed(messages(1200), 0.7, random.Random(0))


@pytest.fixture(scope="module")
def model(signed_texts):
    return loads(train(signed_texts, TrainOptions(n_topics=4)).to_bytes())


def notice(model, code):
    return next(each.detail for each in model.info.warnings if each.code == code)


def assert_topics_are(truths, texts):
    model = train(texts, TrainOptions(n_topics=3))
    pairs = set(zip(truths, (result.topic_id for result in model.infer(texts)), strict=True))
    assert len(pairs) == len({topic_id for _, topic_id in pairs}) == 3


def test_signatures_form_no_topics():
    rows = list(csv.DictReader((SAMPLES / "signatures.csv").read_text(encoding="utf-8").splitlines(True)))
    assert_topics_are([row["truth"] for row in rows], [row["body"] for row in rows])


def test_quoted_mails_form_no_topics():
    path = SAMPLES / "quoted-replies.mbox"
    truths = re.findall(r"Message-ID: <\d+\.(\w+)@", path.read_text(encoding="utf-8"))
    assert_topics_are(truths, [document.text for document in read_documents(path)])


def test_no_template_sways_an_answer(model):
    text = "Boiler pressure is falling."
    (plain,) = model.infer([text])
    for result in model.infer(signed([text] * 200, 1, random.Random(1))):
        assert result.topic_id == plain.topic_id
        assert result.probability == pytest.approx(plain.probability, abs=0.05)
    own = set(" ".join(SUBJECTS.values()).split())
    assert all({word.word for word in topic.words} <= own for topic in model.topics(top_n=10))


def test_the_job_points_to_a_passage_and_the_model_holds_none(model, signed_texts):
    start, position = re.search(
        r"character (\d+) of documents\[(\d+)\]", notice(model, "boilerplate")
    ).groups()
    passage = signed_texts[int(position)][int(start) - 1 :][:20]
    assert any(passage in template for template in TEMPLATES)
    assert b"confidential" not in model.to_bytes()


def test_explanations_point_past_boilerplate(model):
    text = "[EXTERNAL] Café boiler 🙂 leak. Sent from my iPhone"
    assert [text[span.start : span.end] for span in model.explain([text])[0].spans] == ["boiler", "leak"]


def test_a_writers_own_words_stay_though_a_disclaimer_has_them(pipeline_of, signed_texts):
    pipeline = pipeline_of(signed_texts)
    assert "money" not in terms_of(pipeline, TEMPLATES[8].format(text="Boiler leak", number=1))
    assert "money" in terms_of(pipeline, "How do we transfer money to another bank?")
    assert "iphone" in terms_of(pipeline, "Sent from my iPhone"), "a document is never emptied"


def test_a_sentence_encoder_is_given_the_writers_own_words(pipeline_of, signed_texts):
    texts = [TEMPLATES[6].format(text="Boiler leak, again!")]
    assert pipeline_of(signed_texts).analyzer().own_wording(texts) == ["Boiler leak, again!"]


def test_a_very_long_text_loses_its_boilerplate_too(model):
    texts = [TEMPLATES[6].format(text="leak " * n) for n in (3, 14_000, 45_000)]
    assert model.infer(texts).n_tokens.tolist() == [3, 14_000, 45_000]


def test_kept_words_are_spared(pipeline_of, signed_texts):
    pipeline = pipeline_of(signed_texts, keep_words=["iPhone"])
    assert terms_of(pipeline, "Boiler leak. Sent from my iPhone") == ["boiler", "leak", "iphone"]


PHRASE = "My card has not arrived."


@pytest.mark.parametrize("share", [0, 0.7, 1])
@pytest.mark.parametrize("rest", [[""] * 200, messages(200, ["delivery"])], ids=["alone", "with details"])
def test_a_phrase_that_customers_repeat_is_no_boilerplate(pipeline_of, rest, share):
    texts = signed([*messages(800), *(f"{PHRASE} {each}" for each in rest)], share, random.Random(0))
    assert {"card", "arrived"} <= set(
        terms_of(pipeline_of(texts), f"{PHRASE} Boiler leak since the weekend.")
    )


def test_a_signature_is_told_from_messages_that_recur_more_often_than_it(pipeline_of):
    pipeline = pipeline_of(signed(messages(5) * 100, 0.7, random.Random(0)))
    assert terms_of(pipeline, TEMPLATES[6].format(text=messages(1)[0])) == messages(1)[0][:-1].lower().split()


def test_a_passage_that_tells_the_category_is_no_boilerplate(pipeline_of):
    texts = [f"{text} {PHRASE}" if at < 100 else text for at, text in enumerate(messages(400))]
    labelled = [
        {"text": text, "category": "Cards" if PHRASE in text else f"Other {at % 3}"}
        for at, text in enumerate(texts)
    ]
    assert "card" not in terms_of(pipeline_of(texts), texts[0])
    assert "card" in terms_of(pipeline_of(labelled), texts[0])


def test_a_clean_corpus_has_nothing_to_look_for(pipeline_of):
    assert pipeline_of(messages(1000)).boilerplate == ()


def test_boilerplate_is_found_in_a_script_without_spaces(pipeline_of):
    rng = random.Random(0)
    subjects = ["足球 球队 比赛 教练 冠军 球迷 联赛 进球", "银行 利率 股票 投资 市场 货币 基金 贷款"]
    texts = ["".join(rng.sample(subjects[at % 2].split(), 6)) for at in range(200)]
    footer = "本邮件含有保密信息，仅限指定收件人阅读。"
    pipeline = pipeline_of([text + footer * (rng.random() < 0.5) for text in texts])
    assert terms_of(pipeline, "银行利率" + footer) == ["银行", "利率"]


def test_a_disclaimer_does_not_decide_the_language(pipeline_of):
    texts = [TEMPLATES[6].format(text=f"Die {text[:-1]} ist nicht da.") for text in messages(100)]
    assert pipeline_of(texts).languages == ("de",)


@pytest.mark.parametrize("mode", ["refit", "update"])
def test_a_retraining_keeps_what_it_knew(model, mode):
    once = TEMPLATES[6].format(text="Boiler leak.")
    retrained = train([*messages(40), once], TrainOptions(mode=mode, text={"min_df": 1}), parent=model)
    assert "confidential" not in retrained.vocabulary
    assert retrained.infer([once]).n_tokens.tolist() == retrained.infer(["Boiler leak."]).n_tokens.tolist()


def test_non_answers_get_no_topic():
    texts = [document.text for document in read_documents(SAMPLES / "non-answers.csv")]
    model = train([*texts, *["Price"] * 5], TrainOptions(n_topics=3))
    silent = [*{text for text in texts if len(text.split()) < 4}, "NO IDEA!"]
    assert {result.topic_id for result in model.infer(silent)} == {None}
    assert not {"comment", "nil", "nope", "sure"} & set(model.vocabulary)
    assert "price" in model.vocabulary
    assert notice(model, "non_answers").startswith("60 documents")


def test_a_non_answer_with_a_category_is_learned(pipeline_of):
    texts = [*messages(40), *["Nil", "No comment"] * 5]
    taught = pipeline_of([*texts, {"text": "nil.", "category": "Content"}], parent=pipeline_of(texts))
    assert (terms_of(taught, "Nil"), terms_of(taught, "No comment")) == (["nil"], [])
