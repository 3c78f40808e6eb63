"""Training and inference, end to end, on two themes in each language."""

import numpy as np
import pytest

from lda_engine import TextOptions, TrainOptions, loads, train
from lda_engine.text import TextPipeline, language_notices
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
    text = TextOptions(language=language, stem=language in ("de", "hi"), stop_words=["gesprochen"])
    model = loads(train(documents(language), TrainOptions(n_topics=2, text=text)).to_bytes())
    results = list(model.infer([sentence.format(*theme.split()) for theme in themes]))
    topics = model.topics(top_n=6)
    for theme, result in zip(themes, results, strict=True):
        assert (result.n_tokens, result.n_known) == (4, 4)
        assert {word.word for word in topics[result.topic_id].words} == set(theme.lower().split())
    assert "language_mismatch" not in {notice.code for notice in model.info.warnings}


@pytest.mark.parametrize("language", THEMES)
def test_training_in_the_wrong_language_warns(language):
    model = train(documents(language), TrainOptions(n_topics=2))
    (notice,) = (notice for notice in model.info.warnings if notice.code == "language_mismatch")
    assert f'Set it to "{language}"' in notice.detail


def test_a_mixed_corpus_is_told_its_languages():
    mixed = documents("de") + documents("hi")
    warnings = train(mixed, TrainOptions(n_topics=4, text={"language": "hi"})).info.warnings
    assert any('"hi,de" if the corpus mixes' in notice.detail for notice in warnings)

    model = loads(train(mixed, TrainOptions(n_topics=4, text={"language": "hi,de"})).to_bytes())
    assert not set(model.vocabulary) & (function_words("de") | function_words("hi"))
    assert "language_mismatch" not in {notice.code for notice in model.info.warnings}


def test_a_korean_noun_that_ends_like_a_particle_is_shown_whole():
    model = train(
        ["매크로 매크로 매크로를 파일이 파일이 파일"], TrainOptions(n_topics=1, text={"language": "ko"})
    )
    assert {word.word for word in model.topic(0).words} == {"매크로", "파일"}


def test_english_words_that_are_foreign_function_words_do_not_warn():
    war = ["war", "die", "man", "army", "troops"]
    others = [[f"word{topic}{rank}" for rank in range(10)] for topic in range(5)]
    assert language_notices(TextPipeline.for_text(), [war]) == []
    assert language_notices(TextPipeline.for_text(), [[*war, "hat"], *others]) == []


def test_keeping_ones_own_function_words_does_not_warn():
    pipeline = TextPipeline.for_text(TextOptions(stop_list="none"))
    assert language_notices(pipeline, [sorted(function_words("en") & function_words("nl"))]) == []
