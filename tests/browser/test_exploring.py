"""Looking at a model: charts, downloads, keyboard, phone, size, and users' text."""

import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from lda_engine import Model
from tests.browser.visit import PHONE, bar_words, chart, classify, downloaded, follow, rename, topic_rows
from tests.support.tickets import tickets, write_tickets

pytestmark = pytest.mark.integration

TICKETS = tickets("billing", "shipping", "login")
MARKUP = ["1984", "<b>bold</b>", "<img src=x>", '<a href="x">a</a>', "&amp;", r"$\input{x}$", "%{x}"]


def upload(server, name, beta, vocabulary):
    model = Model.from_arrays(beta, np.full(len(beta), 0.1), vocabulary)
    server.client.post(f"/models/{name}/versions", files={"file": model.to_bytes()}).raise_for_status()
    return f"#model={name}"


@pytest.fixture(scope="module")
def address(server):
    version = server.train(TICKETS, model="ui-tickets", n_topics=3)["version"]
    return f"#model=ui-tickets&version={version}"


def test_the_relevance_slider_demotes_a_word_that_every_topic_uses(visit, server):
    beta = np.array([[0.5, 0.4, 0.1, 1e-9], [0.5, 1e-9, 0.2, 0.3]])
    page = visit(
        server.url, upload(server, "ui-relevance", beta, ["common", "own", "shared", "other"]) + "&topic=0"
    )
    expect(bar_words(page)).to_have_text(["common", "own", "shared", "other"])
    page.get_by_label("Relevance").press("Home")
    expect(bar_words(page)).to_have_text(["own", "common", "shared", "other"])


def test_a_bubble_opens_its_topic_and_the_address_keeps_it(visit, server, address):
    page = visit(server.url, f"{address}&topic=0")
    bubble = chart(page, "Topic map").locator(".textpoint").filter(has_text="2 ")
    bubble.hover(force=True)
    expect(chart(page, "Topic map").locator(".hovertext")).to_contain_text("Topic 2")
    bubble.click(force=True)
    expect(page.locator(".topic-detail")).to_contain_text("Topic 2 ·")
    page.reload()
    expect(page.locator("#topic-2")).to_have_attribute("aria-selected", "true")


def test_tables_charts_and_scored_files_are_downloaded(visit, server, address, tmp_path):
    page = visit(server.url, address)
    assert b"invoice" in downloaded(page, "Download topics as CSV")
    assert rb"\begin{" in downloaded(page, "Download topics as LaTeX")
    expect(bar_words(page).first).to_be_visible()
    assert downloaded(page, "Download word bars as PNG").startswith(b"\x89PNG")
    expect(chart(page, "Topic map").locator(".point")).to_have_count(3)
    assert b"by similarity" in downloaded(page, "Download topic map as SVG")
    follow(page, "Versions")
    assert b"Change in gamma" in downloaded(page, "Download convergence chart as SVG")

    follow(page, "Classify")
    page.get_by_label("File to score").set_input_files(
        write_tickets(tmp_path / "new.csv", ["my invoice", ""])
    )
    rows = list(csv.DictReader(io.StringIO(downloaded(page, "Download scored file").decode("utf-8-sig"))))
    assert [(row["text"], row["topic_id"] != "") for row in rows] == [("my invoice", True), ("", False)]


def test_the_keyboard_alone_opens_renames_and_classifies(visit, server, address):
    def tab_to(target, key="Tab"):
        expect(target).to_be_visible()
        for _ in range(30):
            page.keyboard.press(key)
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"{target} cannot be reached")

    page = visit(server.url, address)
    tab_to(page.get_by_role("listbox"))
    page.keyboard.press("End")
    page.keyboard.press("ArrowUp")
    expect(topic_rows(page).nth(1)).to_have_attribute("aria-selected", "true")
    tab_to(page.get_by_label("Topic name"))
    page.keyboard.type("Typed\n")
    expect(topic_rows(page).nth(1)).to_contain_text("Typed")

    tab_to(page.get_by_role("link", name="Classify"), "Shift+Tab")
    page.keyboard.press("Enter")
    tab_to(page.get_by_label("Text to classify"))
    page.keyboard.type("a parcel")
    page.keyboard.press("Control+Enter")
    expect(page.locator("mark")).to_have_text(["parcel"])


def test_no_view_is_wider_than_a_phone(visit, server, address):
    def assert_fits():
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]

    page = visit(server.url, address, color_scheme="dark", **PHONE)
    topic_rows(page).last.tap()
    expect(bar_words(page).first).to_be_in_viewport()
    rename(page, "W" * 200)
    assert_fits()
    expect(classify(page, "invoice parcel password " + "w" * 300).locator("mark")).to_have_count(3)
    assert_fits()
    for view, content in [("Versions", "Iterations"), ("Train", "Recent jobs")]:
        follow(page, view)
        expect(page.get_by_text(content, exact=True)).to_be_visible()
        assert_fits()


def test_labels_words_and_documents_stay_text(visit, server):
    beta = np.array([np.arange(7.0, 0, -1), np.arange(1.0, 8)]) / 28
    page = visit(server.url, upload(server, "ui-markup", beta, MARKUP) + "&topic=0")
    label, document = "<b>x</b> <img src=x> &lt; 5% _", "<img src=x> <script>a</script> 1984 &lt;"
    expect(bar_words(page)).to_have_text(MARKUP)
    rename(page, label)
    expect(topic_rows(page).filter(has_text=label)).to_have_count(1)
    chart(page, "Topic map").locator(".textpoint").filter(has_text="0 <b>x").hover(force=True)
    expect(chart(page, "Topic map").locator(".hovertext")).to_contain_text(label)
    assert page.locator("main img, .plot a").count() == 0

    page.get_by_label("Relevance").press("ArrowLeft")
    picture = ElementTree.fromstring(downloaded(page, "Download word bars as SVG"))
    texts = ["".join(text.itertext()) for text in picture.findall(".//{*}text")]
    assert set(MARKUP) <= set(texts)
    assert f"Topic 0 of ui-markup@1: {label}" in texts
    latex = downloaded(page, "Download topics as LaTeX").decode()
    assert r"\&lt; 5\% \_" in latex
    assert r"\input" not in latex

    mixture = classify(page, document)
    expect(mixture.get_by_role("group")).to_have_text(document)
    expect(mixture.get_by_role("button").filter(has_text=label)).to_have_count(1)
    assert page.locator("main img, main script").count() == 0


def test_five_hundred_topics_are_listed_without_waiting_for_the_chart_library(visit, server):
    beta = np.random.default_rng(0).dirichlet(np.full(2_000, 0.05), 500)
    large = upload(server, "ui-large", beta, [f"word{n}" for n in range(2_000)])
    page = visit(server.url, "#view=classify&model=ui-large")
    held = []
    page.route("**/plotly.min.js", lambda route: held.append(route))
    with page.expect_request("**/plotly.min.js"):
        page.goto(f"{server.url}/{large}")
    expect(topic_rows(page)).to_have_count(500)
    topic_rows(page).last.click()
    expect(page.locator(".topic-detail")).to_contain_text("Topic 499 ·")
    held[0].continue_()
    expect(chart(page, "Topic map").locator(".point")).to_have_count(500)


def test_a_link_to_a_missing_model_says_so(visit, server, address):
    page = visit(server.url, "#model=ui-tickets&version=999")
    expect(page.get_by_role("heading", name="No such model or version")).to_be_visible()
    follow(page, "Show another")
    expect(topic_rows(page).first).to_be_visible()
