"""Training and inference, end to end, on two themes in each language."""

import numpy as np
import pytest

from lda_engine import TextOptions, TrainOptions, loads, train
from lda_engine.corpus import build_corpus
from lda_engine.text.languages import function_words

# language: (sentence, words of sport, words of money)
THEMES = {
    "de": (
        "Wir haben über die {} und die {} gesprochen, aber nicht mit den {} oder den {}.",
        "Mannschaften Tore Spieler Trainer Fußbälle Stadien",
        "Banken Zinsen Aktien Kredite Börsen Währungen",
    ),
    "hi": (
        "यह {} और {} के लिए है, लेकिन {} में {} से नहीं।",
        "क्रिकेट टीम खिलाड़ी मैच गेंदबाज़ कप्तान",
        "बैंक ब्याज बाज़ार निवेश रुपया मुद्रा",
    ),
    "zh": (
        "我们的{}和{}，但是{}与{}也是。",
        "足球 球队 比赛 教练 冠军 球迷",
        "银行 利率 股票 投资 市场 货币",
    ),
    "ja": (
        "これは{}の{}ですが、{}と{}もあります。",
        "野球 試合 選手 監督 優勝 チーム",
        "銀行 金利 株価 投資 市場 通貨",
    ),
    "ko": (
        "그리고 그 {}에서 {}의 {}도 또 {}까지 볼 수 있습니다.",
        "야구 경기 선수 감독 우승 관중",
        "은행 금리 주가 투자 시장 통화",
    ),
}


def documents(language):
    sentence, *themes = THEMES[language]
    rng = np.random.default_rng(0)
    return [
        " ".join(sentence.format(*rng.choice(theme.split(), 4)) for _ in range(3))
        for _ in range(20)
        for theme in themes
    ]


@pytest.mark.parametrize("language", THEMES)
def test_topics_are_the_themes(language):
    sentence, *themes = THEMES[language]
    text = TextOptions(stem=language in ("de", "hi"), stop_words=["gesprochen"])
    model = loads(train(documents(language), TrainOptions(n_topics=2, text=text)).to_bytes())
    results = list(model.infer([sentence.format(*theme.split()) for theme in themes]))
    topics = model.topics(top_n=6)
    for theme, result in zip(themes, results, strict=True):
        assert (result.n_tokens, result.n_known) == (4, 4)
        assert {word.word for word in topics[result.topic_id].words} == set(theme.lower().split())
    assert model.info.options.text.language == language


def test_a_corpus_that_is_sorted_by_language_shows_both(tmp_path):
    texts = documents("de") * 150 + documents("hi") * 20
    corpus = build_corpus(texts, TextOptions(), scratch=tmp_path)
    assert corpus.options.language == ("de", "hi")
    assert not set(corpus.vocabulary) & (function_words("de") | function_words("hi"))


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("en", ["Man dies in war", "Troops die", "The hat of the king"]),
        ("en", ["apple banana", "engine wheel"]),
        ("en", ["The card is lost", "Where is my refund?"] * 20 + ["Ich habe die Karte nicht"]),
        ("en", ["The menu of the 北京 branch is not in English"]),
        ("de", ["Karte ist weg", "Wo bleibt die Rechnung?", "Passwort vergessen"]),
        ("es", ["No llega el pedido", "Problema con la tarjeta", "Quiero un reembolso"]),
        ("pt", ["O pedido não chegou", "Problema com o cartão", "Quero um reembolso"]),
        ("fr", ["Le colis est perdu", "Ma carte ne marche pas"]),
        ("ru", ["Карта не работает", "Проблема с заказом"]),
        ("ja", ["カードが届かない", "返金してください", "配送が遅い", "注文確認"]),
        ("zh", ["iPhone 降价", "快递太慢"]),
        # Czech and Thai have no list, and English rules do them no harm.
        ("en", ["Karta se ztratila a nevím, co mám dělat", "Zásilka je na cestě už týden"]),
        ("en", ["ฉันทำงานที่โรงเรียน"]),
    ],
)
def test_the_language_of_a_few_short_texts(tmp_path, expected, texts):
    assert build_corpus(texts, TextOptions(), scratch=tmp_path).options.language == expected


def test_a_language_or_stop_list_that_is_set_keeps_its_meaning():
    for options in ({"language": "en"}, {"stop_list": "none"}):
        assert (
            "und" in train(documents("de"), TrainOptions(n_topics=2, text=options | {"max_df": 1})).vocabulary
        )


def test_a_refit_keeps_the_languages_and_adds_new_ones():
    model = loads(train(documents("de"), TrainOptions(n_topics=2)).to_bytes())
    for texts, expected in (["Banken Zinsen", "Tore Spieler"], "de"), (documents("hi"), ("de", "hi")):
        assert train(texts, TrainOptions(mode="refit"), parent=model).info.options.text.language == expected


def test_stemming_asks_nothing_of_a_found_language_that_has_no_stemmer():
    model = loads(train(documents("zh"), TrainOptions(n_topics=2, text={"stem": True})).to_bytes())
    assert model.info.options.text.language == "zh"


def test_chinese_characters_that_belong_together_are_one_word():
    rng = np.random.default_rng(0)
    frames = ["{}的态度很好", "联系{}没有回复", "这个{}速度太慢", "喜欢{}，价格便宜", "手机质量问题，投诉{}"]
    texts = [rng.choice(frames).format(rng.choice(["客服", "商城"])) for _ in range(60)]
    model = loads(train(texts, TrainOptions(n_topics=2)).to_bytes())
    assert {"客服", "商城", "态度", "价格"} <= set(model.vocabulary)
    assert not set("客服商城") & set(model.vocabulary)
    assert model.infer(["客服"]).n_known.tolist() == [1]


def test_a_korean_noun_that_ends_like_a_particle_is_shown_whole():
    model = train(
        ["매크로 매크로 매크로를 파일이 파일이 파일"], TrainOptions(n_topics=1, text={"language": "ko"})
    )
    assert {word.word for word in model.topic(0).words} == {"매크로", "파일"}
