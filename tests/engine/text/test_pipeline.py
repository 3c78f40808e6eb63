import copy
import json
from pathlib import Path

import pytest
from pydantic import ValidationError
from Stemmer import algorithms

from lda_engine import (
    InvalidModelError,
    InvalidOptionsError,
    TextOptions,
    TrainOptions,
    read_documents,
    train,
)
from lda_engine.text import TextPipeline
from lda_engine.text.languages import LANGUAGES
from tests.support.text import terms_of

FIXTURE = Path(__file__).parents[2] / "fixtures" / "text_pipeline_v1.json"


def tokenize(text, **options):
    return terms_of(TextPipeline.for_text(TextOptions(**options)), text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Stocks fell on Wall Street.", "stocks fell wall street"),
        ("The bill for a call to the system: 2FA, e404", "bill call system 2fa e404"),
        ("They won't say who won the research prize", "say won research prize"),
        ("Anna’s and the dogs' bowl, we'll see", "anna dogs bowl see"),
        ("It cost 1,200.50 in 1988, x 3", "cost x"),
        ("node.js in the U.S., snake_case _really_ ____", "node.js u.s snake_case really"),
        ("STRASSE Straße ｆｕｌｌ ﬁne Cafe\u0301 CAFÉ", "strasse strasse full fine café café"),
        ("hy\u00adphen Windows™ wait…go zero\u200bwidth \ufeffbom", "hyphen windows wait go zero width bom"),
        ("nul\0byte half\ud83dpair good👍🏽job", "nul byte half pair good job"),
        ("\x1b[1;31mError\x1b[0m: disk \x1b[Kfull\u00a0again\u00a0today", "error disk full today"),
        ("C#, C++11, f#/R and .NET (ASP.NET) on S3", "c# c++ f# r .net asp.net s3"),
        ("用C#和.NET开发", "用 c# 和 .net 开发"),
        ("order#123, x+z, notepad++ and a .network", "order x z notepad network"),
        (r"b'Caf\xc3\xa9\xe2\x80\x99s bad\xe2\x80\xa6 late \xf0\x9f\x98\xa1'", "café bad late"),
        (r"broken\nboiler\r\n\tcold\\nroom, it\'s caf\xe9", "broken boiler cold room café"),
        (r"na\u00efve\ud83d\ude00joke\ud83d \U0001f600 https:\/\/t.co\/abc", "naïve joke"),
        ("amount_x000D_\n_x000d_Thanks<U+2026>gr<U+00FC>n<U+0001F600>", "amount thanks grün"),
        ("annual%20r%C3%A9sum%C3%A9, 50%discount", "annual résumé discount"),
        (r"C:\temp\new and \\nas\share\reports", "c temp new nas share reports"),
        ("Error:timeout", "error timeout"),
        ("short " + "x" * 65, "short"),
        ("भारतीय क्रिकेट टीम", "भारतीय क्रिकेट टीम"),
        ("ฉันทำงานที่โรงเรียน", "ฉัน ทำงาน ที่ โรงเรียน"),
        ("서울 날씨", "서울 날씨"),
    ],
)
def test_default_tokens(text, expected):
    assert tokenize(text) == expected.split()


@pytest.mark.parametrize(
    "noise",
    [
        "https://example.com/some/path?query=word#part",
        "(http://de.wikipedia.org/wiki/Köln)",
        "www.my-shop.example",
        "WWW.EXAMPLE.DE",
        "example.com",
        "bit.ly/3abcDEF",
        "first.last+tag@mail.example.co.uk",
        "<mailto:jörg@example.de>",
        '<a href="page.html" class="big link">',
        "</div><br/><input disabled>",
        "<!DOCTYPE html><!-- a <b>comment</b> -->",
        "<style>p { color: red }</style><SCRIPT>if (one<two) alert()</script>",
        "&nbsp;&amp;&#8212;&lt;div&gt;",
    ],
)
def test_addresses_and_markup_are_no_words(noise):
    assert tokenize(f"alpha {noise} omega") == ["alpha", "omega"]


def test_handles_and_masks_are_dropped_unless_they_are_kept():
    text = "@AmericanAir @jo_e.x paid XXXX on XX/XX/2019 for card xxxx1234, (@ann) at Exxon @ noon"
    assert tokenize(text) == ["paid", "card", "exxon", "noon"]
    assert tokenize("@Override @ann xxx", keep_words=["override", "xxx"]) == ["override", "xxx"]


def test_text_that_only_resembles_markup_is_kept():
    assert tokenize("if cost<budget and gain>loss") == ["cost", "budget", "gain", "loss"]
    assert tokenize("caf&eacute; me@support asp.net input/output") == [
        "café",
        "support",
        "asp.net",
        "input",
        "output",
    ]
    assert tokenize("联系a@example.com谢谢https://example.com/a朋友") == ["联系", "谢谢", "朋友"]


@pytest.mark.parametrize(
    "piece",
    ["<!--", "<script>", "<a ", "a@", "a.", "l'", "&a", "://", "\u0301\u0316", "1,", "\\n", "\\", "%E2", "+"],
)
def test_a_long_run_of_one_piece_ends(piece):
    # A quadratic step would run into the suite's timeout.
    tokens = tokenize(f"premier {piece * 300_000} dernier", language="fr", stop_words=["e2"])
    assert tokens == ["premier", "dernier"]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Das Recht und der Weg über die Straße", "recht weg strasse"),
        ("es", "El trabajo de los Estados Unidos", "trabajo estados unidos"),
        ("fr", "L’homme qu'il voit n'a pas d'argent aujourd'hui", "homme voit argent aujourd'hui"),
        ("it", "La storia dell'arte e un'idea", "storia arte idea"),
        ("tr", "Türkiye'nin IŞIK ve İstanbul'da", "türkiye ışık istanbul"),
        ("el", "Ο ΝΟΜΟΣ και ο νόμος είναι", "νομοσ νόμοσ"),
        ("ru", "Это её жизнь и работа", "жизнь работа"),
        ("ar", "ذهب في المَدْرَسَة", "ذهب المدرسة"),
        ("hi", "भारतीय टीम ने घर में मैच जीता है", "भारतीय टीम घर मैच जीता"),
        ("zh", "我们的球队在北京参加了比赛", "球队 北京 参加 比赛"),
        ("ja", "私は東京で寿司を注文しました", "東京 寿司 注文"),
        ("ja", "開発者がディストリビューションを使って再起動させると", "開発者 ディストリビューション 起動"),
        ("ja", "猫はパーティションの値を読んでいます。うどんが安い", "猫 パーティション 値 うどん 安い"),
        ("ko", "저는 서울에서 친구들과 영화를 봤습니다", "서울 친구 영화"),
        ("ko", "배송이 빠르고 맛은 좋아요. 앱을 설치했는데 PDF가 없네요", "배송 맛 앱 설치 pdf"),
        (
            "ko",
            "전문가 회의 결과 가을 화면 광고 접근권한 서울지하철 바다",
            "전문가 회의 결과 가을 화면 광고 접근권한 서울지하철 바다",
        ),
        ("ar", "أحمد احمد إسلام ٱسلام مستشفى مستشفي الرحمٰن", "احمد احمد اسلام اسلام مستشفي مستشفي الرحمن"),
        ("ar", "أمام امام إمام وهٰذا", "امام"),
        ("en,fr", "The dog's bowl et l'homme", "dog bowl homme"),
        (["zh", "ja"], "我的猫 车", "猫 车"),
    ],
)
def test_languages_keep_content_words_only(language, text, expected):
    assert tokenize(text, language=language) == expected.split()


INFLECTIONS = {
    "ar": "الكتاب كتاب", "ca": "camions camió", "da": "bilerne bilen", "de": "Häuser Haus",
    "el": "δρόμος δρόμοι", "en": "running runs", "es": "trabajos trabajo", "fi": "talossa talosta",
    "fr": "chevaux cheval", "hi": "लड़कों लड़का", "hu": "házak házban", "id": "bukunya buku",
    "it": "libri libro", "nl": "boeken boek", "no": "bilene bilen", "pl": "domami domach",
    "pt": "livros livro", "ro": "copacul copac", "ru": "книги книга", "sv": "bilarna bilen",
    "tr": "kitaplar kitap",
}  # fmt: skip


@pytest.mark.parametrize("language", [code for code, each in LANGUAGES.items() if each.has_stemmer])
def test_stemming_joins_inflections(language):
    assert len(set(tokenize(INFLECTIONS[language], language=language))) == 2
    first, second = tokenize(INFLECTIONS[language], language=language, stem=True)
    assert first == second


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ({"stop_list": "none"}, "the bill isn't due", ["the", "bill", "not", "due"]),
        ({"stop_list": "none"}, "Don’t, dont, cannot, CAN'T", ["not"] * 4),
        ({"keep_words": ["can't"]}, "can't won't", ["can't"]),
        ({"stop_list": "sklearn"}, "the bill isn't due, we've paid", ["paid"]),
        ({"keep_numbers": True}, "error 404 in 3.11", ["error", "404", "3.11"]),
        ({"stop_words": ["Ticket"]}, "TICKET's tickets", ["tickets"]),
        ({"stop_words": ["ticket"], "stem": True}, "tickets closed", ["close"]),
        ({"stop_words": ["kind regards"]}, "a kind word. Kind regards", ["kind", "word"]),
        ({"keep_words": ["IT", "r", "404"]}, "IT uses R, not 404 or 500", ["it", "uses", "r", "404"]),
        ({"keep_words": ["C++", "covid-19"]}, "c++, C and COVID-19", ["c++", "c", "covid-19"]),
        ({"keep_words": ["billing"], "stem": True}, "billing bills", ["billing", "bill"]),
    ],
)
def test_options(options, text, expected):
    assert tokenize(text, **options) == expected


def test_languages_go_by_code_or_name():
    assert {TextOptions(language=name).language for name in ("de", "DE", "de-AT", "de_CH", "German")} == {
        "de"
    }


def test_several_languages_each_bring_their_stemmer():
    assert TextOptions(language="en, German").language == TextOptions(language=["en", "de", "en"]).language
    assert TextOptions(language=["de"]).language == "de"
    pipeline = TextPipeline.for_text(TextOptions(language=["en", "de", "ru", "ja"], stem=True))
    pipeline = TextPipeline.from_dict(json.loads(json.dumps(pipeline.to_dict())))
    assert terms_of(pipeline, "running und Häuser and книги") == terms_of(pipeline, "runs Haus книга")


def test_kept_words_are_spared_by_the_grammar():
    assert tokenize("고양이를 매크로", language="ko", keep_words=["고양이", "매크로"]) == ["고양이", "매크로"]
    assert tokenize("高級車のツールバー", language="ja", keep_words=["車", "バー"])[-3:] == [
        "車",
        "ツール",
        "バー",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "klingon"}, r"'klingon' is unknown.*de \(German\).*zh \(Chinese\)"),
        ({"language": "zh", "stem": True}, "no stemmer for Chinese"),
        ({"language": []}, "'' is unknown"),
        ({"min_df": 1.5}, r"\nmin_df\b"),
        ({"min_df": 2.0}, r"\nmin_df\b"),
        ({"min_df": -1}, r"\nmin_df\b"),
        ({"max_df": float("nan")}, r"\nmax_df\b"),
        ({"max_features": 0}, r"\nmax_features\b"),
        ({"stop_words": "the"}, r"\nstop_words\b"),
        ({"keep_words": ["\ud800"]}, r"\nkeep_words\b"),
        ({"stemming": True}, r"\nstemming\b"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValidationError, match=message):
        TextOptions(**options)


def test_an_update_may_change_only_the_frequency_filters():
    pipeline = TextPipeline.for_text(TextOptions(language="de", stop_words=["aa", "bb"]))
    pipeline.check_unchanged(TextOptions(min_df=3, language="German", stop_words=["bb", "aa"]))
    with pytest.raises(InvalidOptionsError, match=r"text\.stem"):
        pipeline.check_unchanged(TextOptions(stem=True))
    pipeline.check_unchanged(TextOptions(language="auto"))
    TextPipeline.for_text(found=["de"]).check_unchanged(TextOptions(language="de"))


PINNED = json.loads(FIXTURE.with_name("text_pipeline_v2.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(("language", "text", "expected"), PINNED["texts"], ids=range(len(PINNED["texts"])))
def test_version_2_still_gives_its_tokens(language, text, expected):
    """If this fails after an upgrade of ICU or Python, stored models would read text otherwise."""
    assert terms_of(TextPipeline.from_dict(PINNED["pipelines"][language]), text) == expected.split("|")


def test_every_stemmer_still_gives_its_stems():
    """If this fails after an upgrade of PyStemmer, stored models would lose words of their vocabulary."""
    saved = PINNED["pipelines"]["en"]
    for stemmer, text, expected in PINNED["stemmers"]:
        pipeline = TextPipeline.from_dict(saved | {"rules": saved["rules"] | {"stemmer": stemmer}})
        assert terms_of(pipeline, text) == expected.split("|"), stemmer
    assert {stemmer for stemmer, _, _ in PINNED["stemmers"]} == set(algorithms())


def test_version_1_still_gives_its_tokens():
    """The saved stop list, which is not today's, is the one applied."""
    saved = json.loads(FIXTURE.read_text(encoding="utf-8"))
    pipeline = TextPipeline.from_dict(saved)
    tokens = terms_of(
        pipeline, "The companies' shares and Wall Street <b>rose</b> 5% at https://example.com, C++ said"
    )
    assert tokens == ["compani", "share", "and", "wall street", "rose", "c++"]
    assert pipeline.display("compani") == "companies"
    assert terms_of(pipeline, "@support xxxx") == ["support", "xxxx"]
    assert terms_of(pipeline, "أحمد الرحمٰن 서울에서") == ["أحمد", "الرحمٰن", "서울에서"]
    assert copy.deepcopy(pipeline) == pipeline


@pytest.mark.parametrize(
    "damage",
    [{"version": 4}, {"rules": {"kind": "words"}}, {"phrases": [["a"]]}, {"options": {"language": "xx"}}],
)
def test_a_damaged_pipeline_is_refused(damage):
    with pytest.raises(InvalidModelError, match="text pipeline"):
        TextPipeline.from_dict(TextPipeline.for_text().to_dict() | damage)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("\ufeff# mine\r\nfür\r\n\r\nkind regards\r\nc#\r\n#tag\r\n", ("für", "kind regards", "c#", "#tag")),
        (" | Snowball's remark, here\naber  | but\nalle\n", ("aber", "alle")),
        ('"one", "two"\n', ("one", "two")),
        ("one two\n", ("one", "two")),
    ],
)
def test_a_word_list_is_read_from_a_path(tmp_path, content, words):
    (path := tmp_path / "stop.txt").write_bytes(content.encode())
    assert TextOptions(stop_words=path).stop_words == TextOptions(keep_words=path).keep_words == words
    with pytest.raises(ValidationError, match="stop_words"):
        TextOptions(stop_words=str(path))


@pytest.mark.parametrize("name", ["printed-bytes.csv", "x000D.csv"])
def test_escapes_give_no_words(name):
    vocabulary = train(read_documents(FIXTURE.with_name("text") / name), TrainOptions(n_topics=3)).vocabulary
    assert {"address", "account"} <= set(vocabulary)
    assert [word for word in vocabulary if not word.isalpha() or word == "b"] == []
