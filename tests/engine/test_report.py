"""The report, and the quotes in it."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from lda_engine import LDAError, keep_documents, make_report
from tests.support.api import THEMES, model_of

MODEL = model_of("baking", "football", "space")
BAKING, FOOTBALL, SPACE = MODEL.topic_keys
NAMED = MODEL.with_labels({BAKING: "Cakes", FOOTBALL: "Sport", SPACE: "Junk"})


def said(html, selector="main"):
    return [" ".join(node.text().split()) for node in LexborHTMLParser(html).css(selector)]


def half_a_year(product="loan", field="product", text="The dough needs more flour."):
    """From April, a product's documents turn to baking."""
    return [
        {
            "text": text if at < (30 if month > 3 and name == product else 4) else "What a goal!",
            "fields": {"day": f"2024-0{month}", "shop": "north" if at % 2 else "south", field: name},
        }
        for month in range(1, 7)
        for name in ("card", product)
        for at in range(40)
    ]


def test_typical_documents_are_clear_short_and_unlike_each_other():
    good = [
        "The dough needs more flour before it goes in the oven.",
        "Far too much butter and sugar in this cake, for me.",
    ]
    poor = [
        " ".join(THEMES["baking"] * 40),
        "flour",
        "yeast 4711-0815 http://shop.example/a/b?c=1 #2 #3 #4 #5",
    ]
    page = keep_documents(MODEL, poor + [good[0]] * 5 + good[1:]).documents(BAKING)

    assert {each.text for each in page.items[:2]} == set(good)
    assert page.total == len(page.items) == 9


def test_a_long_document_is_quoted_by_its_sentences_on_the_topic():
    chatter = "We had a long drive that day and talked of many other things on the way there and back. " * 4
    (quote,) = said(make_report(MODEL, [f"{chatter}The dough needs flour. {chatter}"]), "blockquote")
    assert "The dough needs flour." in quote
    assert quote.startswith("… ") and quote.endswith(" …") and len(quote) < 260


def test_a_report_tells_the_counts_the_planted_change_and_what_was_set_aside(tmp_path):
    others = [{"text": "orbit"}] * 7 + [{"text": "zzz"}] * 2 + [{"text": "goal"}] * 20
    html = make_report(NAMED.with_ignored([SPACE]), half_a_year() + others, tmp_path / "report.html")

    assert (tmp_path / "report.html").read_bytes() == html.encode()
    assert said(html, ".theme > header .figures") == ["75% · 374 documents", "25% · 126 documents"]
    assert said(html, ".rose p") == [
        "It rose from 10% in Jan–Mar 2024 to 42% in Apr–Jun 2024. "
        "Most of all where product is loan: from 10% to 75% of 120 documents."
    ]
    assert said(html, ".move h3") == ["Cakes", "Sport"]
    assert "The dough needs more flour." in said(html, "blockquote")
    assert "orbit" not in html
    for part in "Junk was ignored, with its 7 documents", "for 2 documents", "20 documents with no date":
        assert part in said(html, ".notes")[0]


def test_users_text_stays_text_and_nothing_is_fetched():
    markup = '</title></style><img src="x"><script>{{ 7*7 }}</script>'
    model = MODEL.with_labels({BAKING: markup}).with_categories({FOOTBALL: markup + "!"})
    html = make_report(model, half_a_year(markup, markup, f"flour {markup}"), title=markup, source=markup)

    page = LexborHTMLParser(html)
    assert not page.css("script, img, link, [src]")
    assert all(link.attributes["href"].startswith("#") for link in page.css("[href]"))
    assert said(html, "title")[0] == said(html, "h1")[0] == said(html, ".rose h3")[0] == markup
    assert f"where {markup} is {markup}" in said(html, ".rose p")[0]


@pytest.mark.parametrize(
    ("model", "documents", "sentence"),
    [
        (MODEL, None, "no quotes or trends"),
        (MODEL, [], "0 documents"),
        (MODEL.with_ignored(MODEL.topic_keys), half_a_year(), "0 topics"),
        (MODEL, [{"text": "flour", "fields": {"day": "1/2/2024"}}], "do not settle"),
        (MODEL, [{"text": "flour", "fields": {"day": "2024-01-02"}}], "2 January 2024"),
        (MODEL, half_a_year()[:240], "No share changed"),
    ],
)
def test_a_report_says_what_it_lacks(model, documents, sentence):
    assert sentence in said(make_report(model, documents))[0]


def test_by_must_hold_dates():
    with pytest.raises(LDAError, match="'shop' does not hold dates"):
        make_report(MODEL, half_a_year(), by="shop")
